"""Plain text: encodings, separators, blocks and compression."""

import bz2
import gzip
import io
import lzma
import sys

import pytest
import zstandard
from support.corpora import read_all, saved

from piecework import PieceworkError
from piecework.corpus import limits, reader
from piecework.corpus.reader import argument_text
from piecework.errors import LimitError

TEXT = "Café 語 🙂\r\nnext\rlast\n"
PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstandard.compress}


@pytest.mark.parametrize("repeats", [0, 1, 2000])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_is_obeyed_and_dropped(tmp_path, monkeypatch, encoding, repeats):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 1001)
    path = saved(tmp_path, "a", ("\ufeff" + TEXT * repeats).encode(encoding))
    assert read_all(path).texts == read_all(tmp_path).texts == [TEXT * repeats]
    assert read_all(path).notes == []


@pytest.mark.parametrize("text", [TEXT, "", "a\ufeffb", "one\0NUL", "x" * 8191 + "語", "x" * 8192, "BZh9 no"])
def test_utf8_is_never_altered(tmp_path, text):
    assert read_all(saved(tmp_path, "a", text)).texts == [text]


@pytest.mark.parametrize("part_bytes", [None, 50])
@pytest.mark.parametrize("block_bytes", [7, 1000])
@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize(
    ("name", "start", "record", "split_on"),
    [
        ("a.txt", "", "%s\n", None),
        ("a.txt", "", "%s\r\n", "lines"),
        ("a.txt", "", "\n%s\n\n", "blank-lines"),
        ("a.jsonl", "", '{"text": "%s"}\n', None),
        ("a.json", "[", ' {"text": "%s"},\n', None),
        ("a.csv", "id,text\n", '1,"語\n%s"\n', None),
    ],
)
def test_a_bad_byte_is_placed_exactly(
    tmp_path, monkeypatch, name, start, record, split_on, mark, block_bytes, part_bytes
):
    monkeypatch.setattr(limits, "BLOCK_BYTES", block_bytes)
    data = mark + (start + record % "né" * 150 + record % "né?").encode().replace(b"?", b"\xff")
    line = data.count(b"\n", 0, offset := data.index(b"\xff")) + 1
    with pytest.raises(PieceworkError, match=f"line {line}: byte 0xFF at offset {offset} is not valid UTF-8"):
        read_all(saved(tmp_path, name, data), split_on=split_on, part_bytes=part_bytes)


@pytest.mark.parametrize("block_bytes", [7, 1000])
def test_a_bad_byte_in_a_named_encoding_stops_the_run(tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr(limits, "BLOCK_BYTES", block_bytes)
    path = saved(tmp_path, "a", "今朝\n".encode("shift_jis") * 9 + b"\x81 ")
    with pytest.raises(PieceworkError, match="byte 0x81 at offset 45 is not valid SHIFT_JIS"):
        read_all(path, encoding="shift_jis", split_on="lines", skip_bad=True)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("naïve\ncaf".encode() + b"\xe9!", "line 2: byte 0xE9 at offset 10 is not valid UTF-8"),
        ("語".encode()[:2], "line 1: byte 0xE8"),
        ("abc".encode("utf-16")[:-1], "not valid UTF-16"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "binary"),
        (b"\xd0\xcf\x11\xe0" + bytes(60), "Office file"),
        (b"\x1f\x8b\x08", "cut short"),
    ],
)
def test_what_is_not_text_is_refused_with_the_cause(tmp_path, data, message):
    with pytest.raises(PieceworkError, match=message):
        read_all(saved(tmp_path, "a", data))


@pytest.mark.parametrize("block_bytes", [4, 5, 7, 1000])
@pytest.mark.parametrize(
    ("split_on", "data", "texts"),
    [
        ("lines", "a \r\n\r\n語\rb\n \nc", ["a ", "語\rb", "c"]),
        ("lines", "a\rb\r", ["a", "b"]),
        ("blank-lines", "\na\nb\n\n\n \n c\n", ["a\nb", " c"]),
        ("blank-lines", "a\r\nb\r\n\r\n\r\nc\r\n", ["a\r\nb", "c"]),
        ("<|end|>", "a\n<|end|>語<|end|>\n", ["a\n", "語"]),
        ("\n--\n", "a\r\n--\r\nb\n--\nc", ["a", "b", "c"]),
    ],
)
def test_separators_wherever_a_block_ends(tmp_path, monkeypatch, block_bytes, split_on, data, texts):
    monkeypatch.setattr(limits, "BLOCK_BYTES", block_bytes)
    assert read_all(saved(tmp_path, "a", data), split_on=split_on).texts == texts


def test_a_long_text_comes_in_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 100)
    (part,) = read_all(saved(tmp_path, "a", TEXT * 50)).parts
    batches = list(reader.read(part))
    assert [batch.continues for batch in batches] == [True] * (len(batches) - 1) + [False]
    assert max(len(block) for batch in batches for block in batch.documents) <= 100


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_files_may_be_joined_but_not_cut_short(tmp_path, suffix):
    packed = PACKERS[suffix](TEXT.encode())
    assert read_all(saved(tmp_path, f"a.{suffix}", packed * 2)).texts == [TEXT * 2]
    with pytest.raises(PieceworkError, match="damaged or cut short"):
        read_all(saved(tmp_path, f"a.{suffix}", packed[:-5]))


@pytest.mark.parametrize("suffix", PACKERS)
def test_endless_expansion_is_refused(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(limits, "EXPANSION_FREE_BYTES", 1 << 20)
    with pytest.raises(LimitError, match="500 times its size"):
        read_all(saved(tmp_path, "a", PACKERS[suffix](b"\n" * (3 << 20))), skip_bad=True)


def test_damage_that_a_look_ahead_met_still_stops_a_pipe(monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 64)
    data = gzip.compress(b'{"text": "some words"}\n' * 20)[:-5]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    with pytest.raises(PieceworkError, match="cut short"):
        read_all("-")


def test_a_text_that_is_held_whole_has_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_CHARACTERS", 5)
    assert reader.joined("a", ["abc", "de"]) == ("a", "abcde")
    with pytest.raises(LimitError, match="split_on"):
        reader.joined("a", ["abc", "def"])


def test_arguments_that_the_locale_could_not_decode():
    assert argument_text("caf\udcc3\udca9") == "café"
    with pytest.raises(PieceworkError, match="not valid UTF-8"):
        argument_text("caf\udce9")


@pytest.mark.parametrize("place", [0, 20, 29])
@pytest.mark.parametrize("suffix", ["bz2", "xz"])
def test_damage_in_a_later_stream_is_not_the_end(tmp_path, suffix, place):
    packed = PACKERS[suffix](TEXT.encode())
    damaged = bytearray(packed)
    damaged[place] ^= 0xFF
    with pytest.raises(PieceworkError, match="damaged or cut short"):
        read_all(saved(tmp_path, "a", packed + damaged + packed))


@pytest.mark.parametrize("block_bytes", [4, 23, 1000])
@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz"])
def test_padding_between_streams_is_not_the_end(tmp_path, monkeypatch, suffix, block_bytes):
    monkeypatch.setattr(limits, "BLOCK_BYTES", block_bytes)
    padded = PACKERS[suffix](TEXT.encode() * 9) + bytes(70_000)
    assert read_all(saved(tmp_path, "a", padded * 2)).texts == [TEXT * 18]


@pytest.mark.parametrize(("encoding", "message"), [("punycode", "no text encoding"), ("utf-7", "not valid")])
def test_unusual_encodings_fail_with_a_cause(tmp_path, encoding, message):
    with pytest.raises(PieceworkError, match=message):
        read_all(saved(tmp_path, "a", b"+2AA-abc\xff"), encoding=encoding)
