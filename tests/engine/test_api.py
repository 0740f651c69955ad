"""The Tokenizer's calls, on every kernel: results, accepted forms of input, and errors."""

import inspect
import pickle

import numpy as np
import pytest
from support import small

import piecework
from piecework import PieceworkError
from piecework.engine import _native
from piecework.spec import AddedToken, Spec
from piecework.spec.alphabet import ALPHABET
from piecework.spec.decoders import ReadBytes
from piecework.spec.models import RankBpe
from piecework.spec.steps import SpellBytes


@pytest.fixture
def gappy(kernel):
    added = (AddedToken("<end>", 300), AddedToken("café au lait, s'il vous plaît", 301, special=False))
    model = RankBpe({letter: byte for byte, letter in enumerate(ALPHABET)})
    return small.of_spec(Spec(model, added, splitters=(SpellBytes(),), decoders=(ReadBytes(),)))


@pytest.mark.parametrize(
    "text", ["", "ascii", "laténe ÿ" * 9, "wide 漢" * 9, "widest 😀" * 9, "\0", "x" * 5000]
)
def test_every_width_of_string_round_trips(gappy, text):
    assert gappy.encode(text) == list(text.encode())
    assert gappy.count(text) == len(text.encode())
    assert gappy.decode(gappy.encode(text)) == text


@pytest.mark.parametrize(
    ("text", "read_as"),
    [
        ("a\ud83d", "a\ufffd"),
        ("\ude00\ud83d!", "\ufffd\ufffd!"),
        ("\ud83d\ude00", "😀"),
        ("😀\ud83d\ude00", "😀😀"),
    ],
)
def test_surrogates_are_joined_or_replaced(gappy, text, read_as):
    for padding in range(10):
        assert gappy.encode("x" * padding + text) == list(("x" * padding + read_as).encode())
    assert gappy.pieces(text)[-1].end == len(text)


def test_pieces_share_the_span_of_a_shared_character(gappy):
    assert gappy.pieces(" é<end>", parse_special=True) == [
        (32, "Ġ", b" ", 0, 1),
        (0xC3, "Ã", b"\xc3", 1, 2),
        (0xA9, "©", b"\xa9", 1, 2),
        (300, "<end>", b"<end>", 2, 7),
    ]


def test_a_span_covers_all_that_was_normalized_into_it(sample_document, kernel):
    pieces = small.of_document(sample_document).pieces("e\u0301x", add_special=True)
    assert {(piece.start, piece.end) for piece in pieces[1:-2]} == {(0, 2)}
    assert [(piece.token, piece.start, piece.end) for piece in pieces[-2:]] == [("x", 2, 3), ("</s>", 0, 0)]


def test_decoding(gappy):
    assert gappy.decode([65, 0xE2, 0x82]) == "A\ufffd"
    assert gappy.decode_bytes([65, 0xE2, 0x82]) == b"A\xe2\x82"
    assert gappy.decode([300, 301, 33]) == "<end>café au lait, s'il vous plaît!"
    assert gappy.decode([300, 301] * 9000, skip_special=True) == "café au lait, s'il vous plaît" * 9000
    assert gappy.decode_batch(gappy.encode_batch(["one", "", "twö"])) == ["one", "", "twö"]
    assert gappy.decode_batch(np.array([[104, 105], [111, 107]])) == ["hi", "ok"]


@pytest.mark.parametrize(
    "form", [tuple, iter, bytes, np.array, np.uint32, np.uint16, lambda ids: list(np.array(ids))]
)
def test_ids_come_in_many_forms(gappy, form):
    assert gappy.decode(form([104, 105])) == "hi"


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ([65, 302], r"302 \(at position 1\).*0 to 301"),
        ([299], "299.*unused"),
        ([-1], "-1"),
        ([-100], "leave out the ignored labels"),
        ([2**32 + 65], str(2**32 + 65)),
        ([10**5000], "over 30 digits"),
        (np.array([2**32 + 65]), str(2**32 + 65)),
        (np.array([400], np.uint32), "400"),
        ([1.0], "whole numbers"),
        ("65", "whole numbers"),
        ([[65]], "decode_batch"),
        (65, r"\[id\]"),
    ],
    ids=range(12),
)
def test_bad_ids_are_named(gappy, ids, message):
    with pytest.raises(PieceworkError, match=message):
        gappy.decode(ids)


def test_bad_texts_are_named(gappy):
    for call in (gappy.encode, gappy.count, gappy.pieces):
        with pytest.raises(PieceworkError, match=r"bytes.*decode it first"):
            call(b"raw")
        with pytest.raises(PieceworkError, match="NoneType"):
            call(None)
    for call in (gappy.encode_batch, gappy.count_batch):
        with pytest.raises(PieceworkError, match=r"texts\[1\] is of type float"):
            call(["fine", float("nan")])
        with pytest.raises(PieceworkError, match=r"pass \[text\]"):
            call("one text")
        with pytest.raises(PieceworkError, match="threads=0"):
            call(["fine"], threads=0)


def test_a_batch_is_flat_arrays_and_a_sequence_of_rows(gappy):
    batch = gappy.encode_batch(iter(["ab", "", "c"]), threads=np.int64(2), add_special=1)
    assert (batch.ids.dtype, batch.row_starts.dtype) == (np.uint32, np.int64)
    assert batch.row_starts.tolist() == [0, 2, 2, 3]
    assert (len(batch), batch[-1].tolist(), batch.tolist()) == (3, [99], [[97, 98], [], [99]])
    with pytest.raises(IndexError):
        batch[3]
    assert gappy.encode_batch([]).row_starts.tolist() == [0]
    assert gappy.count_batch([]).tolist() == []


def test_vocabulary_look_ups(gappy):
    assert gappy.vocab_size == 302
    assert [gappy.token_to_id(token) for token in ("Ġ", "<end>", " ")] == [32, 300, None]
    assert [gappy.id_to_token(id) for id in (32, 300, 299, -1, 302)] == ["Ġ", "<end>", None, None, None]
    assert [gappy.id_to_token(id) for id in (np.uint32(32), "a", None, 1.0)] == ["Ġ", None, None, None]
    assert [entry.kind for entry in gappy.vocabulary()[-3:]] == ["normal", "special", "added"]
    assert gappy.special_tokens == {"<end>": 300}


def test_a_tokenizer_is_immutable():
    with pytest.raises(AttributeError, match="immutable"):
        piecework.load("bytes").vocab_size = 3


def test_info_says_which_stages_python_runs(sample_document, kernel):
    unusual = {"type": "Split", "pattern": {"Regex": r"([aeiou])\1"}, "behavior": "Isolated", "invert": False}
    sample_document["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [unusual, small.BYTE_LEVEL]}
    info = small.of_document(sample_document).info()
    native = [stage.role for stage in info.stages if stage.native]
    assert (info.kernel, native) == (
        kernel,
        [] if kernel == "python" else ["split", "split", "model", "decode"],
    )


def test_padding_defaults_to_the_tokenizers_own_and_never_truncates():
    batch = piecework.load("byt5").encode_batch(["ab", ""], add_special=True)
    ids, mask, types = batch.padded(4)
    assert (ids.tolist(), mask.tolist()) == ([[100, 101, 1, 0], [1, 0, 0, 0]], [[1, 1, 1, 0], [1, 0, 0, 0]])
    assert batch.padded(np.uint8(200), multiple_of=np.uint8(64)).ids.shape == (2, 256)
    assert (ids.dtype, types.any()) == (np.int64, False)
    assert piecework.load("byt5").encode_batch([], pairs=[]).padded().ids.shape == (0, 0)
    for options, message in [
        ({"length": 2}, "3 tokens of row 0"),
        ({"multiple_of": 0}, "=0"),
        ({"side": "up"}, "up"),
    ]:
        with pytest.raises(PieceworkError, match=message):
            batch.padded(**options)


def test_bad_pairs_are_named(gappy):
    with pytest.raises(PieceworkError, match="2 texts but 1 pairs"):
        gappy.encode_batch(["a", "b"], pairs=["c"])
    with pytest.raises(PieceworkError, match=r"pairs\[0\] is of type NoneType"):
        gappy.count_batch(["a"], pairs=[None])
    with pytest.raises(PieceworkError, match="pair is of type int"):
        gappy.encode("a", pair=1)


@pytest.mark.parametrize("size", [1, 7, 10**6])
def test_a_text_in_blocks_encodes_as_the_whole(sample_document, sample, kernel, size):
    tok, text = small.of_document(sample_document), sample + "e\u0301 \ud83d\ude00  </s>"
    blocks = ["", *(text[at : at + size] for at in range(0, len(text), size))]
    parts = list(tok.encode_blocks(blocks, add_special=True, parse_special=True))
    assert np.concatenate(parts).tolist() == tok.encode(text, add_special=True, parse_special=True)
    assert kernel == "python" or size > len(text) or max(map(len, parts)) < 40


def test_blocks_with_no_cut_are_refused_past_the_limit(tok):
    with pytest.raises(PieceworkError, match=f"{_native.LONGEST_UNCUT:,} characters"):
        list(tok.encode_blocks(["a" * (1 << 20)] * 257))


def test_the_end_of_document_token(tok):
    assert (piecework.load("byt5").eos_id, piecework.load("bytes").eos_id) == (1, None)
    assert tok.eos_id == tok.token_to_id("</s>")


def test_encode_acts_like_any_method(tok):
    assert list(inspect.signature(tok.encode).parameters) == ["text", "pair", "add_special", "parse_special"]
    assert tok.encode.__doc__.startswith("The IDs of")
    expected = tok.encode(text="a cat")
    assert pickle.loads(pickle.dumps(tok.encode))("a cat") == expected
    assert pickle.loads(pickle.dumps(type(tok).encode))(tok, "a cat") == expected
    with pytest.raises(TypeError, match="positional"):
        tok.encode("a", "b")


def test_every_width_of_character_is_read_at_every_place(kernel):
    tok = piecework.load("bytes")
    edges = "\x7f\x80\xff\u07ff\u0800\ud7ff\ue000\uffff\U00010000\U0010ffff"
    for filler in "aéя漢😀":
        texts = [filler * at + edge + filler * (40 - at) for edge in edges for at in range(34)]
        assert tok.encode_batch(texts).tolist() == [list(text.encode()) for text in texts]
    assert bytes(tok.encode("漢" * 15 + "\ud83d\ude00\udc00" + "漢" * 20)).decode().strip("漢") == "😀\ufffd"
