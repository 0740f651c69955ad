"""A model's folder gives the IDs and the roles that transformers' AutoTokenizer does."""

import json
from pathlib import Path
from string import ascii_letters

import pytest
from support.data import vocab_file
from support.references import SentencePiece
from support.tiny_files import DOCUMENT, MERGES_TXT, PAIR, RANKS, TOKENIZER_JSON, VOCAB, write_files

import piecework
from piecework import catalog
from piecework.errors import FormatError, UnsupportedError
from piecework.formats.detect import read_files
from piecework.formats.source import File
from piecework.spec import Roles

CONFIG = "tokenizer_config.json"
GENERIC = {"tokenizer_class": "PreTrainedTokenizerFast"}
TEXTS = [
    *("", "abc", " Hello  world", "É中a It's 12345", "a<x>b <x> c", "<x>a <y>  b", "a <z> <Z>b<w>"),
    *("<s>a</s> b<pad>", "[CLS]a [MASK]", "a<extra_id_0> b <extra_id_2>", "<|endoftext|>e\u0301"),
]
MARKERS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
VOCAB_TXT = "\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *ascii_letters, "É", "é", "中", "##a"])


def token(content, **flags):
    unset = dict.fromkeys(["lstrip", "rstrip", "single_word", "normalized", "special"], False)
    return {"content": content, **unset, **flags}


def numbered(first_id, *tokens):
    return {"added_tokens_decoder": dict(enumerate(tokens, first_id))}


def with_json(config, document=DOCUMENT, **others):
    files = {"tokenizer.json": document, CONFIG: GENERIC | config}
    return files | {f"{name}.json": value for name, value in others.items()}


def with_pair(markers, config):
    vocab = VOCAB | {marker: id for id, marker in enumerate(markers, len(VOCAB))}
    return {"vocab.json": vocab, "merges.txt": MERGES_TXT, CONFIG: config}


def llama(**config):
    names = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>", "add_bos_token": True}
    config = {"tokenizer_class": "LlamaTokenizer"} | names | config
    return {"tokenizer.model": Path("mistral-v1/tokenizer.model"), CONFIG: config}


def bert(**config):
    return {
        "vocab.txt": VOCAB_TXT.encode(),
        CONFIG: {"tokenizer_class": "BertTokenizer", "pad_token": "[PAD]"} | config,
    }


HAS_X = DOCUMENT | {"added_tokens": [{"id": 258, **token("<x>")}]}
END = dict.fromkeys(["eos_token", "unk_token"], "<|endoftext|>")
FOLDERS = {
    "numbered": with_json(numbered(258, token("<x>", special=True), token("<y>", lstrip=True, rstrip=True))),
    "a gap is closed": with_json(numbered(300, token("<x>"), token("ab"), token("<y>"))),
    "flags are replaced": with_json(numbered(258, token("<x>", lstrip=True, special=True)), HAS_X),
    "named": with_json({"pad_token": "<x>", "eos_token": "<y>", "image_token": "<w>", "bos_token": None}),
    "named and numbered": with_json(numbered(258, token("<x>")) | {"eos_token": "<x>"}),
    "named and in the file": with_json({"eos_token": "<x>"}, HAS_X),
    "named, numbered and in the file": with_json(numbered(258, token("<x>")) | {"eos_token": "<x>"}, HAS_X),
    "extra and in the file": with_json({"additional_special_tokens": ["<x>"]}, HAS_X),
    "extra and numbered": with_json(numbered(258, token("<x>")) | {"additional_special_tokens": ["<x>"]}),
    "named with flags": with_json({"eos_token": token("<y>", rstrip=True, __type="AddedToken")}),
    "extra": with_json({"additional_special_tokens": ["<z>", "<x>"], "eos_token": "<y>"}),
    "extra by name": with_json({"extra_special_tokens": {"image_token": "<z>"}}),
    "old files": with_json(
        {"eos_token": "<w>"},
        added_tokens={"<y>": 259, "<x>": 258},
        special_tokens_map={"eos_token": "<y>", "pad_token": {"content": "<z>", "lstrip": True}},
    ),
    "old files give way": with_json(
        numbered(258, token("<x>")), added_tokens={"<y>": 259}, special_tokens_map={"eos_token": "<z>"}
    ),
    "a tokenizer.json keeps its framing": with_json({"bos_token": "<s>", "add_bos_token": True}),
    "smollm2": {name: Path("SmolLM2-135M-Instruct", name) for name in ("tokenizer.json", CONFIG)},
    "gpt2": with_pair(
        ["<|endoftext|>"],
        END | {"tokenizer_class": "GPT2Tokenizer", "bos_token": "<|endoftext|>", "add_bos_token": True},
    ),
    "roberta": with_pair(
        MARKERS,
        {"tokenizer_class": "RobertaTokenizer", "add_prefix_space": True}
        | {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>"},
    ),
    "qwen2": with_pair(
        [], END | {"tokenizer_class": "Qwen2Tokenizer", "pad_token": "<x>"} | numbered(258, token("<x>"))
    ),
    "bert": bert(do_lower_case=True, **numbered(61, token("<Z>", normalized=True))),
    "bert with accents": bert(do_lower_case=True, strip_accents=False, tokenize_chinese_chars=False),
    "bert with capitals": bert(do_lower_case=False, strip_accents=True),
    "llama": llama(**numbered(32000, token("<x>", special=True), token("<y>", normalized=True))),
    "legacy llama": llama(legacy=True, add_eos_token=True, pad_token="<pad>"),
    "bare llama": llama(add_prefix_space=False, add_bos_token=False),
    "t5": {
        "spiece.model": Path("t5-small/spiece.model"),
        CONFIG: {"tokenizer_class": "T5Tokenizer", "extra_ids": 3},
    },
}


def write(folder, files):
    def data(value):
        if isinstance(value, Path):
            return vocab_file(value.as_posix()).read_bytes()
        return value if isinstance(value, bytes) else json.dumps(value).encode()

    return write_files(folder, {name: data(value) for name, value in files.items()})


def spec_of(folder):
    files = [File(path, Path(path).read_bytes()) for path in catalog.locate(folder).files]
    return read_files(files, pattern=None, encoding=None)[0]


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_is_read_as_transformers_reads_it(tmp_path, name):
    from transformers import AutoTokenizer

    folder = write(tmp_path, FOLDERS[name])
    ours, theirs = piecework.load(folder), AutoTokenizer.from_pretrained(folder, local_files_only=True)
    # transformers turns Mistral's scores into merges, which join runs of spaces too early.
    for text in [text.replace("  ", " ") for text in TEXTS] if name.endswith("llama") else TEXTS:
        assert ours.encode(text, add_special=True, parse_special=True) == theirs.encode(text), text
    added = theirs.backend_tokenizer.get_added_tokens_decoder()
    assert ours.special_tokens == {each.content: id for id, each in added.items() if each.special}
    assert ours.vocab_size == len(theirs)
    assert spec_of(folder).roles == Roles(theirs.bos_token_id, theirs.eos_token_id, theirs.pad_token_id)


def test_a_sentencepiece_model_in_a_folder_still_merges_by_its_scores(tmp_path):
    folder = write(tmp_path, llama())
    expected = SentencePiece(folder / "tokenizer.model").encode("Hello  world")
    assert piecework.load(folder).encode("Hello  world") == expected


def test_a_file_by_itself_takes_no_settings(tmp_path):
    folder = write(tmp_path, FOLDERS["numbered"])
    assert (piecework.load(folder).vocab_size, piecework.load(folder / "tokenizer.json").vocab_size) == (
        260,
        258,
    )


def test_a_rank_file_keeps_the_stated_ids(tmp_path):
    folder = write(
        tmp_path, {"tiktoken.model": RANKS, CONFIG: numbered(300, token("<x>")) | {"eos_token": "<y>"}}
    )
    assert piecework.load(folder, pattern="gpt2").encode("<x><y>", parse_special=True) == [300, 301]


def test_a_spare_control_piece_can_be_renamed(tmp_path):
    config = numbered(10, token("<x>", special=True))
    tokenizer = piecework.load(write(tmp_path, {"m": Path("mistral-v3/tokenizer.model"), CONFIG: config}))
    assert (tokenizer.encode("<x>", parse_special=True), tokenizer.id_to_token(10)) == ([10], "<x>")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"tokenizer_class": "XLMRobertaTokenizer"}, "what 'XLMRobertaTokenizer' does"),
        (numbered(0, token("<s>")), "renumbers its SentencePiece file, as '<s>' from 1 to 0"),
    ],
)
def test_a_model_that_renumbers_its_pieces_is_refused(tmp_path, config, message):
    with pytest.raises(UnsupportedError, match=message):
        piecework.load(write(tmp_path, {"m": Path("mistral-v1/tokenizer.model"), CONFIG: config}))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (CONFIG, b'{"eos_tok', "cut short"),
        (CONFIG, [], "must be an object"),
        (CONFIG, {"eos_token": 5}, "eos_token has content=5"),
        (CONFIG, {"additional_special_tokens": "<x>"}, "must be a list"),
        (CONFIG, {"added_tokens_decoder": {"x": token("<x>")}}, "'<x>' has the ID 'x'"),
        (CONFIG, numbered(10**12, token("<x>")), "has the ID 1000000000000"),
        (CONFIG, numbered(258, token("<x>", special="yes")), r"added_tokens_decoder\.258 has special='yes'"),
        ("added_tokens.json", {"<x>": -1}, "'<x>' has the ID -1"),
        ("special_tokens_map.json", {"eos_token": {}}, "eos_token has no 'content'"),
    ],
)
@pytest.mark.parametrize("main", [{"tokenizer.json": TOKENIZER_JSON}, PAIR], ids=["json", "pair"])
def test_a_fault_is_named_with_its_place(tmp_path, main, name, content, message):
    with pytest.raises(FormatError, match=f"{name}.*{message}"):
        piecework.load(write(tmp_path, main | {name: content}))
