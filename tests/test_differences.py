"""Each row of docs/differences.md, run on both sides: the reference does what the row says, and so do we."""

import re
from functools import cache
from pathlib import Path

import pytest
import sentencepiece
import tiktoken
from support import small
from support.charsmaps import charsmap, packed, units_of
from support.data import vocab_file
from support.small import BYTE_LEVEL, added_token
from support.tiny_files import VOCAB

import piecework
from piecework.compat import tiktoken as our_tiktoken
from piecework.errors import FormatError, InputError, LimitError, UnsupportedError
from piecework.spec import patterns

CHECKS = {}
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
BYTE_BPE = {"type": "BPE", "vocab": VOCAB, "merges": [["a", "b"], ["ab", "c"]]}
FAILS = "fails"


def row(start):
    """Marks the check of the row whose case starts like this."""
    return lambda check: CHECKS.setdefault(start, check)


def numbered(tokens):
    return {token: id for id, token in enumerate(tokens)}


def bpe(tokens, merges=(), **options):
    return {"type": "BPE", "vocab": numbered(tokens), "merges": list(merges), **options}


def unigram(tokens, **options):
    return {"type": "Unigram", "vocab": [[token, -1.0] for token in tokens], **options}


def file(model, **parts):
    return {"version": "1.0", "model": model, **parts}


def outcome(call):
    try:
        return call()
    except BaseException as error:  # a panic is no Exception
        if isinstance(error, KeyboardInterrupt):
            raise
        return FAILS


def only_we_refuse(document, error=FormatError):
    small.reference_of(document)
    with pytest.raises(error):
        small.of_document(document)


def ids(document, text):
    """The reference's, then ours. So for the next two."""
    theirs = outcome(lambda: small.reference_of(document).encode(text).ids)
    return theirs, small.of_document(document).encode(text, add_special=True, parse_special=True)


def spans(document, text):
    ours = small.of_document(document).pieces(text, parse_special=True)
    theirs = small.reference_of(document).encode(text)
    assert theirs.ids == [piece.id for piece in ours]
    return theirs.offsets, [(piece.start, piece.end) for piece in ours]


def decoded(document, numbers, skip=False):
    theirs = outcome(lambda: small.reference_of(document).decode(numbers, skip_special_tokens=skip))
    return theirs, small.of_document(document).decode(numbers, skip_special=skip)


def precompiled(table):
    return {"type": "Precompiled", "precompiled_charsmap": table}


def replacing(old, new):
    return {"type": "Replace", "pattern": {"String": old}, "content": new}


def template(count):
    marks = [{"SpecialToken": {"id": "a", "type_id": 0}}] * count
    texts = [{"Sequence": {"id": name, "type_id": 0}} for name in "AB"]
    tokens = {"a": {"id": "a", "ids": [0], "tokens": ["a"]}}
    return {
        "type": "TemplateProcessing",
        "single": marks + texts[:1],
        "pair": texts,
        "special_tokens": tokens,
    }


def encodings(**special):
    ranks = {bytes([byte]): byte for byte in range(256)}
    options = {"pat_str": patterns.O200K.source, "mergeable_ranks": ranks, "special_tokens": special}
    return tiktoken.Encoding("small", **options), our_tiktoken.Encoding("small", **options)


@cache
def mistral():
    path = vocab_file("mistral-v1/tokenizer.model")
    return sentencepiece.SentencePieceProcessor(model_file=str(path)), piecework.load(path)


@row("A special token's text")
def _():
    document = file(bpe("<x>"), added_tokens=[added_token("<x>", 3, special=True)])
    assert ids(document, "<x>") == ([3], [3])
    assert small.of_document(document).encode("<x>") == [0, 1, 2]
    assert outcome(lambda: encodings(x=256)[0].encode("x")) == FAILS


@row("The model can build")
def _():
    document = file(bpe(["a", "b", "ab"], [["a", "b"]]), added_tokens=[added_token("ab", 2, special=True)])
    assert small.reference_of(document, parse_special=False).encode("ab").ids == [2]
    assert small.of_document(document).encode("ab") == [0, 1]


@row("One special token is a prefix")
def _():
    theirs, ours = encodings(x=256, xy=257)
    assert theirs.encode("xy", allowed_special="all") in ([257], [256, 121])
    assert ours.encode("xy", allowed_special="all") == [257]


@row("Padding, truncation or dropout")
def _():
    model = bpe(["a", "aa"], [["a", "a"]])
    cut = {"direction": "Right", "max_length": 1, "strategy": "LongestFirst", "stride": 0}
    pad = {"strategy": {"Fixed": 3}, "direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "a"}
    assert ids(file(model, truncation=cut), "aaaa") == ([1], [1, 1])
    assert ids(file(model, padding=pad), "aaaa") == ([1, 1, 0], [1, 1])
    assert ids(file(model | {"dropout": 1.0}), "aa") == ([0, 0], [1])


@row("A lone surrogate")
def _():
    assert ids(file(bpe("\ufffd")), "\ud800") == (FAILS, [0])
    assert encodings()[0].encode("\ud800") == list("\ufffd".encode())


@row("A million spaces")
def _():
    text, (theirs, ours) = " " * 10**6 + "a", encodings()
    assert outcome(lambda: theirs.encode(text)) == FAILS
    assert ours.encode(text) == list(text.encode())


@row("Two tokens with one ID")
def _():
    document = file(bpe("") | {"vocab": {"a": 0, "b": 0}})
    only_we_refuse(document)


@row("BPE names an unknown token")
def _():
    assert ids(file(bpe("a", unk_token="?")), "aba") == (FAILS, [0, 0])


@row("Unigram with no unknown token")
def _():
    document = file(unigram(["ab"]))
    assert ids(document, "ab") == (FAILS, [0])
    with pytest.raises(InputError):
        small.of_document(document).encode("b")


@row("Normalized added tokens")
def _():
    for is_special, winner in ((False, 1), (True, 2)):
        added = [
            added_token("Xy", 1, normalized=True),
            added_token("xY", 2, normalized=True, special=is_special),
        ]
        theirs, ours = ids(file(bpe("a"), added_tokens=added, normalizer={"type": "Lowercase"}), "XY")
        assert theirs in ([1], [2])
        assert ours == [winner]


@row("Normalizers, pre-tokenizers or decoders grow")
def _():
    most, more = (file(bpe("a"), normalizer=replacing("a", "a" * size)) for size in (1088, 1089))
    assert ids(most, "a") == ([0] * 1088,) * 2
    assert len(small.reference_of(more).encode("a")) == 1089
    with pytest.raises(LimitError):
        small.of_document(more).encode("a")


@row("A null or empty")
def _():
    for table in (None, ""):
        assert ids(file(bpe("a"), normalizer=precompiled(table)), "a") == (FAILS, [0])


@row("A charsmap that points outside")
def _():
    units, replacements = units_of({"a": "x"})
    units[0] = 1 << 30
    document = file(bpe("a"), normalizer=precompiled(packed(units, replacements)))
    only_we_refuse(document)
    assert outcome(lambda: small.reference_of(document).encode("a")) == FAILS
    with pytest.raises(FormatError):
        small.of_document(file(bpe("a"), normalizer=precompiled(charsmap({"a": b"\xc3"}))))


@row("A charsmap key of over")
def _():
    for rules in ({"a" * 65: "b"}, {"a": "b" * 1025}):
        document = file(bpe("a"), normalizer=precompiled(charsmap(rules)))
        only_we_refuse(document)


@row("Metaspace with")
def _():
    step = {"type": "Metaspace", "replacement": "▁", "add_prefix_space": False}
    assert ids(file(bpe("a▁"), pre_tokenizer=step), "a a") == (FAILS, [0, 1, 0])


@row("`FixedLength`")
def _():
    document = file(bpe("a"), pre_tokenizer={"type": "FixedLength", "length": 0})
    only_we_refuse(document)
    assert outcome(lambda: small.reference_of(document).encode("a")) == FAILS


@row("A template after another")
def _():
    document = file(bpe("a"), post_processor={"type": "Sequence", "processors": [template(2), template(0)]})
    only_we_refuse(document, UnsupportedError)
    assert outcome(lambda: small.reference_of(document).encode("a")) == FAILS


@row("Framing of over")
def _():
    steps = {"type": "Sequence", "normalizers": [{"type": "Lowercase"}] * 257}
    for document in (file(bpe("a"), post_processor=template(1025)), file(bpe("a"), normalizer=steps)):
        only_we_refuse(document, piecework.PieceworkError)


@row("A normalizer joins characters")
def _():
    assert spans(file(bpe("é"), normalizer={"type": "NFC"}), "e\u0301") == ([(0, 1)], [(0, 2)])
    assert spans(file(bpe("x"), normalizer=replacing("abc", "x")), "abc") == ([(2, 3)], [(0, 3)])


@row("A normalizer reorders marks")
def _():
    document = file(bpe("\u0301\u0323"), normalizer={"type": "NFD"})
    assert spans(document, "\u0301\u0323") == ([(0, 1), (1, 2)], [(0, 2), (0, 2)])
    bert = {"type": "BertNormalizer", "clean_text": True, "handle_chinese_chars": True, "lowercase": True}
    assert spans(file(bpe("y"), normalizer=bert), "Ý\u0323") == ([(0, 1)], [(0, 2)])


@row("A charsmap deletes")
def _():
    document = file(bpe("ab"), normalizer=precompiled(charsmap({"-": ""})))
    assert spans(document, "-ab") == ([(0, 1), (1, 2)], [(1, 2), (2, 3)])
    document = file(bpe("ab"), normalizer=precompiled(charsmap({"x": "ab", "-": ""})))
    assert spans(document, "x-") == ([(0, 1), (1, 2)], [(0, 1), (0, 1)])


@row("Byte fallback in Unigram")
def _():
    document = file(unigram(["?", *BYTES], unk_id=0, byte_fallback=True))
    assert spans(document, "ab") == ([(0, 2), (0, 2)], [(0, 1), (1, 2)])


@row("Byte fallback in BPE")
def _():
    document = file(bpe(BYTES, byte_fallback=True, end_of_word_suffix="$"))
    assert spans(document, "a") == ([(0, 1), (1, 2)], [(0, 1), (0, 1)])


@row("The vocabulary lacks a byte")
def _():
    assert spans(file(bpe("a")), "aba") == ([(0, 1), (1, 2)], [(0, 1), (2, 3)])


@row("Trimming a space")
def _():
    step = BYTE_LEVEL | {"add_prefix_space": True}
    model = bpe(["Ġ", "a", "Ġa"], [["Ġ", "a"]])
    document = file(model, pre_tokenizer=step, post_processor=step, added_tokens=[added_token("<x>", 3)])
    assert spans(document, "<x>a") == ([(0, 3), (4, 4)], [(0, 3), (3, 4)])


@row("An ID that is not")
def _():
    assert small.reference_of(file(bpe("a"))).decode([0, 9]) == "a"
    with pytest.raises(InputError):
        small.of_document(file(bpe("a"))).decode([0, 9])


@row("An added token such as")
def _():
    document = small.document(BYTE_BPE, added_tokens=[added_token("café", 258)])
    assert decoded(document, [258]) == ("caf\ufffd", "café")


@row("A run of byte tokens")
def _():
    document = file(bpe(BYTES), decoder={"type": "ByteFallback"})
    assert decoded(document, [0x41, 0xE2, 0x82]) == ("\ufffd" * 3, "A\ufffd\ufffd")


@row("Bad bytes, in a chain")
def _():
    chain = {"type": "Sequence", "decoders": [BYTE_LEVEL, replacing("\ufffd", "?")]}
    document = small.document(BYTE_BPE, decoder=chain)
    assert decoded(document, [0xE2]) == ("?", "\ufffd")
    assert small.of_document(document).decode_bytes([0xE2]) == b"\xe2"


@row("The Metaspace decoder's first")
def _():
    step = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"}
    assert decoded(file(bpe(["▁a▁b"]), decoder=step), [0]) == ("ab", "a b")


@row("The Strip decoder")
def _():
    step = {"type": "Strip", "content": "a", "start": 1, "stop": 1}
    assert decoded(file(bpe("a"), decoder=step), [0]) == (FAILS, "")


@row("`skip_special`, and")
def _():
    added = [added_token("<X>", 1, special=True, normalized=True)]
    document = file(bpe("a"), added_tokens=added, normalizer={"type": "Lowercase"})
    assert decoded(document, [1], skip=True) == ("<x>", "")


@row("The earlier ID")
def _():
    document = file(unigram("aba"))
    assert small.reference_of(document).decode([0]) == "a"
    with pytest.raises(InputError):
        small.of_document(document).decode([0])


@row("A control token such as")
def _():
    theirs, ours = mistral()
    numbers = [1, *theirs.encode("Hi")]
    assert (theirs.decode(numbers), ours.decode(numbers, skip_special=True)) == ("Hi", "Hi")
    assert ours.decode(numbers) == "<s>Hi"


@row("A skipped control token")
def _():
    theirs, ours = mistral()
    numbers = [theirs.piece_to_id(piece) for piece in ("<0xC3>", "<s>", "<0xA9>")]
    assert (theirs.decode(numbers), ours.decode(numbers, skip_special=True)) == ("\ufffd\ufffd", "é")


@pytest.mark.parametrize("start", CHECKS)
def test_both_sides_do_what_the_row_says(start):
    CHECKS[start]()


def test_every_row_has_a_check():
    page = (Path(__file__).parents[1] / "docs/differences.md").read_text("utf-8")
    cases = [case for case in re.findall(r"(?m)^\| (.*?) \|", page) if case != "Case"]
    assert [next(filter(case.startswith, CHECKS), case) for case in cases] == list(CHECKS)
