"""GGUF files of our own, and llama.cpp's test vectors."""

import math
import os
import struct
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import small
from support.data import DATA, vocab_file
from support.gguf_files import write_gguf
from support.references import sentencepiece_message
from support.tiny_files import VOCAB

import piecework
from piecework import catalog
from piecework.engine import usable_kernels
from piecework.errors import FormatError, LimitError, PieceworkError, UnsupportedError
from piecework.formats.detect import read_files
from piecework.formats.gguf.pre_tokenizers import PRE_TOKENIZERS
from piecework.formats.source import File
from piecework.spec import Roles
from piecework.spec.alphabet import spell
from piecework.spec.models import WordLevel

BPE = {"model": "gpt2", "pre": "gpt-2", "tokens": list(VOCAB), "merges": ["a b", "ab c"]}
SPM = {
    "model": "llama",
    "tokens": ["<unk>", "<s>", "</s>", "▁", "a", "b", "ab", "▁a", "<u>"],
    "scores": [0.0, 0.0, 0.0, -1.0, -1.0, -1.0, -2.0, -3.0, 0.0],
    "token_type": [2, 3, 3, 1, 1, 1, 1, 1, 4],
}
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
MARKED = {
    "model": "gpt2",
    "tokens": [*BYTES, *"▁ab\n", "▁a", "a▁", "\n\n", "a\n"],
    "merges": ["a \n", "a ▁", "▁ a", "\n \n"],
    "bos_token_id": 0,
}
PLAIN = {
    "model": "gpt2",
    "tokens": [*"?abi1 \u0307", "ab", "11"],
    "merges": ["a b", "1 1"],
    "unknown_token_id": 0,
}
RWKV = {"model": "rwkv", "tokens": ["<s>", *(repr(bytes([byte]))[2:-1] for byte in range(256))]}

# As llama.cpp splits each text. Those of raon follow its regex.
WORDS = {
    "afmoe": "aB|'s| éÉ\u0301x| y| |1|234|567|中文かな한|,~\n|/|    | z|\u200cq|!\n\n",
    "chameleon": "aB|'|s| éÉ|\u0301|x| y| |1|2|3|4|5|6|7|中文かな한|,|~|\n|/|    | z|\u200c|q|!|\n|\n",
    "deepseek-llm": "aB|'|s| éÉ|\u0301|x| y| |1234567|中文かな한|,~|\n|/|    | z|\u200c|q|!|\n|\n",
    "deepseek-v3": "aB|'s| éÉ\u0301x| y| |123|456|7|中文かな|한|,~\n|/|    | z|\u200cq|!\n\n",
    "exaone-moe": "aB|'s| éÉ\u0301x y| |1|2|3|4|5|6|7|中文かな한|,~\n|/|    | z|\u200cq|!\n|\n",
    "flint": "aB's| éÉ\u0301x| y| |123|456|7|中文かな|한|,~\n|/|    | z|\u200cq|!\n\n",
    "jais-2": "aB|'s| éÉ|\u0301x| y| |123|456|7|中文かな한|,~\n|/|    | z|\u200cq|!\n\n",
    "k2-horizon": "aB|'s| éÉ\u0301x| y| |123|456|7|中文かな한|,~\n|/|    | z\u200cq|!\n\n",
    "kimi-k2": "aB's| éÉ|\u0301x| y| |123|456|7|中文|かな한|,~\n|/|    | z|\u200cq|!\n\n",
    "laguna": "aB|'s| éÉ|\u0301x| y| |1|2|3|4|5|6|7|中文かな한|,~|\n|/|    | z|\u200cq|!|\n\n",
    "minicpm5": "aB|'s| éÉ|\u0301x| y| |123|456|7|中文かな한|,~\n|/|    | z|\u200cq|!\n\n",
    "qwen35": "aB|'s| éÉ\u0301x| y| |1|2|3|4|5|6|7|中文かな한|,~\n|/|    | z|\u200cq|!\n\n",
    "seed-coder": "aB|'s| éÉ|\u0301x| y| |1|2|3|4|5|6|7|中文かな한|,~|\n|/|    | z|\u200cq|!|\n\n",
    "spark2_5": "aB|'s| éÉ\u0301x| y| |1|2|3|4|5|6|7|中文かな|한|,~|\n|/|    | z|\u200cq|!|\n|\n",
    "superbpe": "aB's éÉ\u0301x y |1|234|567|中文かな한,~\n/     z\u200cq!\n\n",
    "tekken": "a|B|'s| éÉ\u0301x| y| |1|2|3|4|5|6|7|中文かな한|,~\n/|    | z|\u200cq|!\n\n",
    "tekken-num3": "a|B|'s| éÉ\u0301x| y| |1|234|567|中文かな한|,~\n/|    | z|\u200cq|!\n\n",
    "tiny_aya": "aB's| éÉ\u0301x| y| |1|234|567|中文かな한|,~\n/|    | z|\u200cq|!\n\n",
    "ufakzeka": "aB|'s| éÉ|\u0301x| y| |1|2|3|4|5|6|7|中文かな한|,~\n|/|    | z|\u200cq|!\n\n",
    "youtu": "aB's| éÉ\u0301x| y| |1|2|3|4|5|6|7|中文かな|한|,~\n/|    | z|\u200cq|!\n\n",
    "zonos3": "aB's éÉ\u0301x y |123|456|7|中文かな한|,~\n/|    | z\u200cq!\n\n",
    "raon": "aB|'|s éÉ\u0301x y| |1|234|567|中文かな|한|,~\n/|    | z|\u200c|q|!\n\n",
}


VECTORS = (
    "bert-bge command-r deepseek-coder deepseek-llm falcon gemma-4 gpt-2 llama-bpe llama-spm mpt phi-3 qwen2 "
    "qwen35 refact starcoder"
)


@pytest.mark.parametrize("name", VECTORS.split())
def test_the_vectors_of_llama_cpp(name, monkeypatch):
    path = DATA.part("gguf") / f"ggml-vocab-{name}.gguf"
    between = "\n__ggml_vocab_test__\n"
    texts = path.with_suffix(".gguf.inp").read_bytes().decode().removesuffix(between).split(between)
    expected = [
        list(map(int, line.split())) for line in path.with_suffix(".gguf.out").read_text().splitlines()
    ]
    assert len(expected) > 40
    for kernel in usable_kernels():
        monkeypatch.setenv("PIECEWORK_KERNEL", kernel)
        assert list(map(piecework.load(path).encode, texts)) == expected, kernel


@pytest.fixture
def write(tmp_path):
    return lambda base, **changes: write_gguf(tmp_path / "some.gguf", **base | changes)


def read(data):
    return read_files([File("some.gguf", data)], pattern=None, encoding=None)[0]


@pytest.mark.parametrize("big_endian", [False, True])
def test_spm_prefixes_each_gap_and_starts_with_bos(write, big_endian, kernel):
    path = write(SPM, big_endian=big_endian)
    tokenizer = piecework.load(path)
    assert tokenizer.encode("ab a<u>a</s>", add_special=True, parse_special=True) == [1, 3, 6, 7, 8, 7, 2]
    assert tokenizer.decode([3, 6, 7]) == "ab a"
    assert read(path.read_bytes()).roles == Roles(bos=1, eos=2)


@pytest.mark.parametrize(
    ("changes", "ids"),
    [
        ({"add_space_prefix": False}, [1, 7, 8, 4]),
        ({"metaspace__prepend_scheme": "first"}, [1, 7, 8, 4]),
        ({"add_bos_token": False, "add_eos_token": True}, [3, 7, 8, 7, 2]),
        ({"bos_token_id": 2}, [2, 3, 7, 8, 7]),
        ({"bos_token_id": 2**32 - 1}, [1, 3, 7, 8, 7]),
    ],
)
def test_spm_follows_the_settings(write, changes, ids):
    assert piecework.load(write(SPM, **changes)).encode(" a<u>a", add_special=True) == ids


def test_some_names_change_how_tokens_match(write):
    assert piecework.load(write(SPM, name="Phi-3 mini")).encode("<u>  a") == [8, 7]
    tokens = [*VOCAB, "<|im_end|>", "<|fim_prefix|>", "<|channel|>"]
    tokenizer = piecework.load(write(BPE, tokens=tokens, token_type=[1] * 258 + [1, 4, 3]))
    assert tokenizer.special_tokens == {"<|im_end|>": 258, "<|fim_prefix|>": 259}
    assert tokenizer.encode("<|channel|>") == [260]


@pytest.mark.parametrize(
    ("tokens", "entries", "special"),
    [
        (
            "<|prefix|> <|suffix|> <|middle|> <|ifm|im_end|>",
            {},
            "<|prefix|> <|suffix|> <|middle|> <|ifm|im_end|>",
        ),
        ("<PRE>", {"fim_pre_token_id": 0}, ""),
        ("<PRE>", {"fim_pre_token_id": 2**32 - 1}, "<PRE>"),
        ("<|end|> <|call|>", {}, "<|end|> <|call|>"),
        ("<|end|> <|call|> <|flush|>", {}, "<|call|> <|flush|>"),
        ("<|end|> <|calls|> <|return|>", {}, "<|calls|> <|return|>"),
        ("</s>", {}, "</s>"),
        ("</s> <|tool_response>", {}, "<|tool_response>"),
    ],
)
def test_some_spellings_are_special(write, tokens, entries, special):
    tokenizer = piecework.load(write(BPE, tokens=[*VOCAB, *tokens.split()], **entries))
    assert list(tokenizer.special_tokens) == special.split()


@pytest.mark.parametrize(("pre", "bos"), [("dbrx", 11), ("glm4", None), ("chatglm-bpe", None)])
def test_the_default_bos_depends_on_the_pre_tokenizer(write, pre, bos):
    assert read(write(BPE, pre=pre).read_bytes()).roles.bos == bos
    assert read(write(BPE, pre=pre, bos_token_id=5).read_bytes()).roles.bos == 5


def test_a_token_ends_at_a_nul(write):
    tokenizer = piecework.load(write({}, model="llama", tokens=[*SPM["tokens"], "\0", *BYTES]))
    assert tokenizer.encode("a\0") == [7, tokenizer.token_to_id("<0x00>")]


@pytest.mark.parametrize("pre", PRE_TOKENIZERS)
def test_every_stage_is_native(write, pre):
    entries = {"bytes": BPE, "marked": MARKED, "plain": PLAIN}[PRE_TOKENIZERS[pre].spelling]
    stages = piecework.load(write(entries | {"pre": pre})).info().stages
    assert [stage for stage in stages if not stage.native] == []


@pytest.mark.parametrize("pre", [name for name, pre in PRE_TOKENIZERS.items() if pre.spelling == "bytes"])
def test_every_pre_tokenizer_keeps_all_the_text(write, pre):
    tokenizer = piecework.load(write(BPE, pre=pre))
    text = "abc It's 12345, ÉCOLE\u3000中文 $~\r\n\n  x\u0301 "
    assert (tokenizer.encode(text)[0], tokenizer.decode(tokenizer.encode(text))) == (257, text)


@pytest.mark.parametrize(
    ("pre", "words"),
    [
        ("gpt-2", ["aB", "ĠÃīCO", "Ġ12345", "!"]),
        ("llama-bpe", ["aB", "ĠÃīCO", "Ġ", "123", "45", "!"]),
        ("qwen2", ["aB", "ĠÃīCO", "Ġ", *"12345", "!"]),
        ("falcon", ["aB", "ĠÃīCO", "Ġ", "123", "45", "!"]),
        ("gpt-4o", ["a", "B", "ĠÃī", "CO", "Ġ", "123", "45", "!"]),
    ],
)
def test_a_name_decides_the_split(write, pre, words):
    text = "".join(words)
    runs = [text[start:end] for end in range(len(text) + 1) for start in range(end - 1)]
    merges = [f"{run[:cut]} {run[cut:]}" for run in runs for cut in range(1, len(run))]
    tokenizer = piecework.load(write(BPE, pre=pre, tokens=[*VOCAB, *runs], merges=merges))
    assert [piece.token for piece in tokenizer.pieces("aB ÉCO 12345!")] == words


def tokens_of(path, text, **options):
    tokenizer = piecework.load(path)
    return [tokenizer.id_to_token(id) for id in tokenizer.encode(text, **options)]


@pytest.mark.parametrize("pre", WORDS)
def test_a_name_splits_as_in_llama_cpp(write, pre, kernel):
    words = [spell(word.encode()) for word in WORDS[pre].split("|")]
    vocab = {word: id for id, word in enumerate(dict.fromkeys(words))}
    tokenizer = small.of_spec(replace(read(write(BPE, pre=pre).read_bytes()), model=WordLevel(vocab)))
    assert tokenizer.encode(WORDS[pre].replace("|", "")) == [vocab[word] for word in words]


@pytest.mark.parametrize(
    ("changes", "tokens"),
    [
        ({"pre": "sarvam-moe"}, ["a▁", "a", "\n\n", "a", "<0xC3>", "<0xA9>"]),
        ({"pre": "domyn-small", "metaspace__prepend_scheme": "first"}, ["▁", "a▁", "a", "\n\n", "a"]),
        ({"pre": "mmbert"}, ["▁a", "▁a", "\n\n", "▁a", "<0xC3>", "<0xA9>"]),
        ({"model": "gemma4", "pre": "gpt-2", "add_bos_token": False}, ["<0x00>", "a▁", "a", "\n\n", "a"]),
        ({"pre": "granite-embed-multi-311m"}, ["<0x00>", "a▁", "a", "\n\n", "a"]),
    ],
)
def test_bpe_over_characters_marks_spaces_and_keeps_lines_apart(write, changes, tokens, kernel):
    text = "a a\n\na" + "é" * ("<0xC3>" in tokens)
    assert tokens_of(write(MARKED, **changes), text, add_special=True) == tokens


def test_bpe_over_characters_decodes_markers_and_bytes(write):
    tokenizer = piecework.load(write(MARKED, model="gemma4"))
    assert tokenizer.decode(tokenizer.encode(" a é\n")) == " a é\n"


@pytest.mark.parametrize(
    ("base", "changes", "text", "tokens"),
    [
        (PLAIN, {"pre": "soprano"}, "AB \t11İxx", ["ab", " ", "1", "1", "i", "\u0307", "?", "?"]),
        (PLAIN, {"pre": "whitespace"}, "ab axb", ["ab", " ", "a", "b"]),
        (PLAIN, {"model": "whitespace", "pre": "whitespace"}, "ab a b AB", ["ab", "a", "b"]),
        (
            PLAIN,
            {"model": "whitespace", "pre": "whitespace", "normalizer__lowercase": True},
            "AB İ",
            ["ab", "i"],
        ),
        (BPE, {"pre": "nemotron-3.5-embed"}, "[\u200c<\u200c", ["[", "<"]),
        (BPE, {"pre": "raon"}, "e\u0301", ["Ã", "©"]),
        (BPE, {"tokens": ["!", "!!"], "merges": ["! !"]}, "!\x04!!", ["!", "!!"]),
    ],
)
def test_bpe_rewrites_text_and_does_not_merge_across_what_it_drops(
    write, base, changes, text, tokens, kernel
):
    assert tokens_of(write(base, **changes), text) == tokens


def test_rwkv_takes_the_longest_token_over_bytes(write, kernel):
    tokenizer = piecework.load(write(RWKV, tokens=[*RWKV["tokens"], "ab", "bcd", r"\n\\", r" \xc3"]))
    ids = tokenizer.encode("abcd\n\\ é", add_special=True)
    assert ids == [257, 1 + ord("c"), 1 + ord("d"), 259, 260, 1 + 0xA9]
    assert tokenizer.decode(ids) == "abcd\n\\ é"


def test_bpe_takes_a_merge_at_its_first_rank_and_whole_words_by_name(write):
    entries = BPE | {"tokens": [*VOCAB, "bc"], "merges": ["a b", "b c", "a b"], "bos_token_id": 0}
    assert piecework.load(write(entries)).encode("abc", add_special=True) == [256, 99]
    assert piecework.load(write(entries, pre="llama-bpe")).encode("abc", add_special=True) == [0, 257]


def test_wpm_has_no_longest_word(write):
    tokens = ["[UNK]", "[CLS]", "[SEP]", "▁a", "a", "▁!", "▁A", "▁\u1112"]
    ids = {"unknown_token_id": 0, "bos_token_id": 1, "seperator_token_id": 2}
    entries = {"model": "bert", "tokens": tokens, "token_type": [3, 3, 3, 1, 1, 1, 1, 1], **ids}
    tokenizer = piecework.load(write(entries))
    assert tokenizer.encode("Áa!\va ax", add_special=True) == [1, 3, 4, 5, 3, 0, 2]
    assert tokenizer.encode("a" * 200) == [3] + [4] * 199
    assert tokenizer.encode("한") == [7]
    assert tokenizer.decode([3, 4, 3, 5]) == "aa a!"
    assert piecework.load(write(entries, normalizer__lowercase=False)).encode("A") == [6]


def test_ugm_normalizes_as_sentencepiece_but_adds_in_double_precision(write):
    message = sentencepiece_message(vocab_file("t5-small/spiece.model").read_bytes())
    entries = {
        "model": "t5",
        "tokens": [piece.piece for piece in message.pieces],
        "scores": [piece.score for piece in message.pieces],
        "token_type": [piece.type for piece in message.pieces],
        "precompiled_charsmap": message.normalizer_spec.precompiled_charsmap,
    }
    ours = piecework.load(write(entries, add_space_prefix=True, remove_extra_whitespaces=True))
    for file, text in [("spiece.model", "  Ｈello  \uff21\u0301 中文 "), ("tokenizer.json", "no 88888")]:
        twin = piecework.load(vocab_file(f"t5-small/{file}"))
        assert ours.encode(text, add_special=True) == twin.encode(text, add_special=True)


def test_the_weights_are_not_read(write, tmp_path, kernel):
    path = write(BPE)
    metadata = catalog.read_tokenizer_part(str(path))
    os.truncate(path, 40 * 10**9)  # a hole, which takes no room
    assert catalog.read_tokenizer_part(str(path)) == metadata
    assert piecework.load(tmp_path).encode("abc") == [257]
    path.unlink()


@pytest.mark.parametrize(
    ("base", "changes", "error", "message"),
    [
        (BPE, {"pre": "novel"}, UnsupportedError, "the pre-tokenizer 'novel'"),
        (BPE, {"model": "novel"}, UnsupportedError, "the tokenizer model 'novel'"),
        (SPM, {"model": "plamo2"}, UnsupportedError, "the tokenizer model 'plamo2', which .* ties"),
        (BPE, {"model": "hybriddna"}, UnsupportedError, "the tokenizer model 'hybriddna', which .* k-mers"),
        (BPE, {"model": "rwkv"}, UnsupportedError, "without the single byte 0x00"),
        (BPE, {"metaspace__prepend_scheme": "first"}, UnsupportedError, "'gpt-2' with the prepend scheme"),
        (MARKED, {"model": "gemma4", "merges": ["a ▁"]}, UnsupportedError, "which no merges make"),
        (SPM, {"metaspace__prepend_scheme": "odd"}, UnsupportedError, "the prepend scheme 'odd'"),
        ({}, {}, FormatError, "holds no tokenizer"),
        ({}, {"model": "llama"}, FormatError, "has no 'tokenizer.ggml.tokens'"),
        (BPE, {"merges": ["a b", "b c"]}, FormatError, "merge 2 .* needs the token 'bc'"),
        (BPE, {"merges": [1]}, FormatError, "has 1 in tokenizer.ggml.merges"),
        (BPE, {"pre": 1}, FormatError, "pre=1, which must be a string"),
        (SPM, {"scores": [math.nan] * 9}, FormatError, "piece 0 .* has the score nan"),
        (SPM, {"scores": [0.0]}, FormatError, "9 pieces, but 1 scores"),
        (SPM, {"token_type": [9] * 9}, FormatError, "piece 0 .* has the type 9"),
        (SPM, {"tokens": ["a"] * 9}, FormatError, "piece 0 .* appears again"),
        (SPM, {"tokens": [b"\xff".decode("latin-1")]}, FormatError, "tokens' is not UTF-8 in string 0"),
        (SPM, {"model": "t5", "precompiled_charsmap": b"\xff" * 9}, FormatError, "charsmap is damaged"),
    ],
)
def test_a_fault_is_named_with_its_place(write, base, changes, error, message):
    data = write(base, **changes).read_bytes()
    with pytest.raises(error, match=rf"^some\.gguf.*{message}"):
        read(data if base is BPE else data.replace("ÿ".encode(), b"\xff\xff"))


def test_a_repeated_key_is_refused(write):
    data = write(SPM, bos_token_id=1, eos_token_id=2).read_bytes()
    with pytest.raises(FormatError, match="bos_token_id' appears twice"):
        read(data.replace(b"eos_token_id", b"bos_token_id"))


def test_absurd_sizes_are_refused_before_anything_is_read(write):
    path = write(SPM)
    data, huge = path.read_bytes(), struct.pack("<Q", 2**60)
    count = data.index(b"ggml.tokens") + len(b"ggml.tokens") + 8
    for at, error, place in [
        (16, FormatError, "header"),
        (count, FormatError, "tokens"),
        (24, LimitError, "key 0"),
    ]:
        path.write_bytes(data[:at] + huge + data[at + 8 :])
        with pytest.raises(error, match=f"{place}.* claims 1,152,921,504,606,846,976"):
            piecework.load(path)
    with pytest.raises(UnsupportedError, match="GGUF version 1,"):
        read(b"GGUF\1\0\0\0" + data[8:])


def test_metadata_cut_anywhere_is_refused(write):
    data = catalog.read_tokenizer_part(str(write(SPM)))
    for size in range(4, len(data)):
        with pytest.raises(FormatError, match=r"^some\.gguf: .* runs past the end of the file"):
            read(data[:size])


def test_damage_gives_a_tokenizer_or_a_one_line_error(write):
    data = write(SPM).read_bytes()

    @settings(max_examples=400)
    @given(at=st.integers(4, len(data)), junk=st.binary(min_size=1, max_size=3))
    def survives(at, junk):
        try:
            outcome = type(read(data[:at] + junk + data[at + len(junk) :]).model).__name__
        except PieceworkError as error:
            outcome = str(error)
        assert outcome == "ScoreBpe" or (outcome.startswith("some.gguf") and "\n" not in outcome)

    survives()
