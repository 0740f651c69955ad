"""A model's folder gives the IDs and the roles that transformers' AutoTokenizer does."""

import json
from pathlib import Path
from string import ascii_letters

import pytest
from support.data import vocab_file
from support.references import SentencePiece
from support.tiny_files import DOCUMENT, MERGES_TXT, PAIR, RANKS, TOKENIZER_JSON, VOCAB, write_files
from tokenizers import Tokenizer, models, pre_tokenizers, processors

import piecework
from piecework import catalog
from piecework.errors import FormatError, InputError, UnsupportedError
from piecework.formats.detect import read_files
from piecework.formats.settings.classes import BY_ALIAS, BY_MODEL_TYPE
from piecework.formats.settings.whisper import language_number
from piecework.formats.source import File
from piecework.spec import Roles

CONFIG = "tokenizer_config.json"
GENERIC = {"tokenizer_class": "PreTrainedTokenizerFast"}
TEXTS = [
    *("", "abc", " Hello  world", "É中a It's 12345", "a<x>b <x> c", "<x>a <y>  b", "a <z> <Z>b<w>"),
    *("<s>a</s> b<pad>", "[CLS]a [MASK]", "a<extra_id_0> b <extra_id_2>", "<|endoftext|>e\u0301"),
    *("a <mask> b", "a </s> [SEP] b"),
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


def of_class(name, markers, **config):
    return with_pair(markers, {"tokenizer_class": f"{name}Tokenizer"} | config)


def of_type(model_type, files, **config):
    return files | {CONFIG: config, "config.json": {"model_type": model_type}}


def translator(name, model_type, **config):
    """A tokenizer.json that frames with the default language. The classes rebuild its steps as they are."""
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", "a", "▁a", *LANGUAGES, "<mask>"]
    if model_type == "BPE":
        model = models.BPE({piece: id for id, piece in enumerate(pieces)}, [("▁", "a")], unk_token="<unk>")
    else:
        model = models.Unigram([(piece, -1.0) for piece in pieces], 3)
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.add_special_tokens([*pieces[:4], *pieces[7:]])
    tokenizer.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 2)])
    return with_json({"tokenizer_class": f"{name}Tokenizer"} | config, json.loads(tokenizer.to_str()))


LANGUAGES = ["eng_Latn", "nob_Latn", "en_XX", "ro_RO", "__fra__", "__deu__"]
BERT_MARKERS = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]"]
WHISPER_MARKERS = [
    *("<|endoftext|>", "<|startoftranscript|>", "<|en|>", "<|zh|>", "<|de|>"),
    *("<|translate|>", "<|transcribe|>", "<|notimestamps|>"),
]
CLIP_MARKERS = [*(letter + "</w>" for letter in ascii_letters), "<|startoftext|>", "<|endoftext|>"]
STRIPS = token("<mask>", lstrip=True, normalized=True, __type="AddedToken")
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
    "a mask with flags": of_class("Roberta", MARKERS, mask_token=STRIPS),
    "flags in the old map": of_class("Bart", MARKERS)
    | {"special_tokens_map.json": {"mask_token": {"content": "<mask>", "rstrip": True}}},
    "the last mention's flags": of_class("Roberta", MARKERS, eos_token=STRIPS | {"content": "</s>"}),
    "an extra token with flags": of_class(
        "GPT2", MARKERS, additional_special_tokens=[STRIPS | {"special": True}]
    ),
    "markers that the class does not name": of_class("CodeGen", MARKERS),
    "qwen2 resets flags": of_class("Qwen2", MARKERS, mask_token=STRIPS, add_prefix_space=True),
    "longformer": of_class("Longformer", MARKERS),
    "blenderbot": of_class("Blenderbot", MARKERS),
    "neox": of_class("GPTNeoX", [], add_eos_token=True),
    "deberta": of_class("Deberta", BERT_MARKERS),
    "clip": of_class("CLIP", CLIP_MARKERS),
    "whisper": of_class("Whisper", WHISPER_MARKERS),
    "whisper with a task": of_class(
        "Whisper", WHISPER_MARKERS, language="German", task="translate", predict_timestamps=True
    ),
    "deberta by its type": of_type("deberta", with_pair(BERT_MARKERS, {}), do_lower_case=False),
    "a type that overrules": of_type("qwen2", with_pair([], {}), tokenizer_class="GPT2Tokenizer"),
    "a tokenizer.json gains a space": with_json(
        END | {"tokenizer_class": "GPT2Tokenizer", "bos_token": None, "add_prefix_space": True}
    ),
    "bert lowercases by default": bert(),
    "bert with other markers": bert(
        cls_token="<x>", unk_token="[PAD]", mask_token=STRIPS | {"content": "[MASK]"}
    ),
    "mpnet": bert(tokenizer_class="MPNetTokenizer"),
    "an unframed llama": of_type("idefics", llama()),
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


@pytest.mark.parametrize(
    "files",
    [
        translator("Nllb", "BPE"),
        translator("Nllb", "BPE", src_lang="nob_Latn"),
        translator("Nllb", "BPE", src_lang="nob_Latn", legacy_behaviour=True),
        translator("MBart", "Unigram", src_lang="ro_RO"),
        translator("MBart50", "Unigram", src_lang="ro_RO"),
        translator("SeamlessM4T", "BPE", src_lang="deu"),
        *(FOLDERS[name] for name in ("whisper with a task", "deberta", "clip", "mpnet")),
    ],
)
def test_a_text_and_a_pair_are_framed_as_the_class_frames_them(tmp_path, files):
    from transformers import AutoTokenizer

    folder = write(tmp_path, files)
    theirs, framing = AutoTokenizer.from_pretrained(folder, local_files_only=True), spec_of(folder).framing
    assert piecework.load(folder).encode("a", add_special=True) == theirs("a").input_ids
    (a,) = theirs.encode("a", add_special_tokens=False)
    pair = theirs("a", "a", return_token_type_ids=True)
    slots = [(a if slot.id is None else slot.id, slot.type_id) for slot in framing.pair]
    assert slots == list(zip(pair.input_ids, pair.token_type_ids, strict=True))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("whisper", {"language": "zh", "task": "transcribe"}),
        ("bert", {"do_lower_case": False}),
        ("roberta", {"add_prefix_space": False}),
        ("qwen2", {"add_prefix_space": True}),
    ],
)
def test_a_setting_wins_over_the_tokenizer_json_that_was_saved_without_it(tmp_path, name, change):
    from transformers import AutoTokenizer

    saved = tmp_path / "saved"
    AutoTokenizer.from_pretrained(write(tmp_path, FOLDERS[name])).save_pretrained(saved)
    write(saved, {CONFIG: json.loads((saved / CONFIG).read_bytes()) | change})
    ours, alone = (
        piecework.load(source).encode_batch(TEXTS, add_special=True, parse_special=True).tolist()
        for source in (saved, saved / "tokenizer.json")
    )
    assert ours == AutoTokenizer.from_pretrained(saved)(TEXTS).input_ids != alone


def test_whispers_languages_are_those_of_transformers():
    from transformers.models.whisper import tokenization_whisper as theirs

    for name, code in theirs.TO_LANGUAGE_CODE.items():
        assert language_number(name) == language_number(code) == list(theirs.LANGUAGES).index(code)


def test_the_model_types_stand_for_the_classes_that_they_do_in_transformers():
    from transformers.models.auto.tokenization_auto import TOKENIZER_MAPPING_NAMES

    for model_type, name in BY_MODEL_TYPE.items():
        theirs = TOKENIZER_MAPPING_NAMES[model_type].removesuffix("Tokenizer")
        assert BY_ALIAS.get(theirs, theirs) == name, model_type


@pytest.mark.parametrize(
    "files",
    [of_class("Qwen3_5", []), of_type("qwen3_5", with_pair([], {}), tokenizer_class="Qwen2Tokenizer")],
)
def test_the_pair_of_qwen35_has_its_own_pattern(tmp_path, files):
    from transformers.models.qwen3_5.tokenization_qwen3_5 import PRETOKENIZE_REGEX

    assert spec_of(write(tmp_path, files)).splitters[0].pattern.source == PRETOKENIZE_REGEX


def test_clip_decodes_the_ends_of_words_as_spaces(tmp_path):
    tokenizer = piecework.load(write(tmp_path, FOLDERS["clip"]))
    assert tokenizer.decode(tokenizer.encode(" Hello\n world ")) == "hello world"


def test_half_of_a_pair_takes_the_settings_beside_it(tmp_path):
    folder = write(tmp_path, FOLDERS["deberta"])
    assert piecework.load(folder / "merges.txt").encode("ab", add_special=True) == [259, 256, 260]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (of_class("Luke", MARKERS), "tokenizer_config.json: .* what 'LukeTokenizer' does to a vocab.json"),
        (of_class("Bert", MARKERS), "what 'BertTokenizer' does to a vocab.json"),
        (of_type("luke", with_pair(MARKERS, {})), "/config.json: .* what the model type 'luke' does"),
        (with_pair(BERT_MARKERS, {"do_lower_case": False}), "name no tokenizer class .* add .* config.json"),
    ],
)
def test_a_pair_of_an_unknown_class_is_refused_unless_the_pattern_is_given(tmp_path, files, message):
    with pytest.raises(UnsupportedError, match=message):
        piecework.load(write(tmp_path, files))
    assert piecework.load(tmp_path, pattern="gpt2").encode("abc", add_special=True) == [257]


@pytest.mark.parametrize(
    ("files", "error", "message"),
    [
        (of_type("albert", llama()), UnsupportedError, "the model type 'albert' does to a SentencePiece"),
        (of_type("esm", bert()), UnsupportedError, "the model type 'esm' does to a vocab.txt"),
        (translator("Nllb", "BPE", src_lang="xx"), UnsupportedError, "'xx', for src_lang, is not in the"),
        (of_class("Whisper", []), UnsupportedError, "startoftranscript.*added_tokens.json"),
        (of_class("Whisper", WHISPER_MARKERS, language="elvish"), FormatError, "language='elvish'"),
        (of_class("Whisper", WHISPER_MARKERS, language="yue"), FormatError, "language='yue'"),
        (of_class("Whisper", WHISPER_MARKERS, task="sing"), FormatError, "task='sing'"),
        (of_class("Roberta", MARKERS, cls_token=None), FormatError, "has no 'cls_token'"),
        (
            {
                "tiktoken.model": RANKS,
                CONFIG: {"auto_map": {"AutoTokenizer": ["own.TikTokenTokenizer", None]}},
            },
            InputError,
            "with pattern=",
        ),
    ],
)
def test_what_the_settings_leave_open_is_not_guessed(tmp_path, files, error, message):
    with pytest.raises(error, match=message):
        piecework.load(write(tmp_path, files))


def kimi(template):
    config = numbered(258, token("[BOS]", special=True), token("<|call|>", lstrip=True)) | {
        "auto_map": {
            "AutoTokenizer": ["moonshotai/Kimi-K2-Instruct--tokenization_kimi.TikTokenTokenizer", None]
        },
        "bos_token": "[BOS]",
        "add_bos_token": True,
        "chat_template": template,
    }
    return {"tiktoken.model": RANKS, CONFIG: config, "tokenization_kimi.py": b"raise SystemExit"}


def test_a_kimi_folder_has_reserved_tokens_and_no_framing(tmp_path):
    tokenizer = piecework.load(write(tmp_path, kimi("")))
    text = "[BOS] <|call|><|reserved_token_513|>"
    assert tokenizer.encode(text, add_special=True, parse_special=True) == [258, 32, 259, 513]
    assert max(tokenizer.encode(text)) < 258
    assert (tokenizer.vocab_size, tokenizer.token_to_id("<|reserved_token_258|>")) == (514, None)


def test_kimi_sorts_the_keys_of_tools(tmp_path):
    template = "{% if tools %}[BOS]{{ tools | tojson }}{% endif %}{{ messages[0].content }}"
    tokenizer, chat = piecework.load(write(tmp_path, kimi(template))), [{"role": "user", "content": "abc"}]
    tools = [{"type": "function", "function": {"name": "[BOS]", "Z": [{"items": None, "a": 1.5}, []]}}]
    expected = [258, *tokenizer.encode(json.dumps(tools, sort_keys=True) + "abc")]
    assert tokenizer.encode_chat(chat, tools=tools) == expected
    assert tokenizer.encode_chat(chat) == [257]


def test_kimi_refuses_tools_that_its_code_would_write(tmp_path):
    template = "{% if tools %}{{ tools_ts_str or tools | tojson }}{% endif %}{{ messages[0].content }}"
    tokenizer, chat = piecework.load(write(tmp_path, kimi(template))), [{"role": "user", "content": "abc"}]
    assert tokenizer.encode_chat(chat) == [257]
    with pytest.raises(InputError, match="writes its tools as TypeScript"):
        tokenizer.encode_chat(chat, tools=[{"type": "function", "function": {"name": "f"}}])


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
