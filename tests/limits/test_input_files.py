"""Both sides of each limit on a corpus or a log. Skipping bad records lifts none of them."""

import gzip
import json
import random
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.corpora import read_all, saved
from support.edges import edge

import piecework
from piecework.corpus import limits, reader
from piecework.corpus.logs import reading

RECORDS = {
    "a.jsonl": ("", '{"text": "%s"}\n', '{"text": "b"}\n', {}),
    "a.json": ("[", '{"text": "%s"}', ', {"text": "b"}]', {}),
    "a.csv": ("text\n", "%s\n", "b\n", {}),
    "lines.txt": ("", "%s\n", "b\n", {"split_on": "lines"}),
    "paragraphs.txt": ("", "%s", "\n\nb", {"split_on": "blank-lines"}),
    "parts.txt": ("", "%s", "<|end|>b", {"split_on": "<|end|>"}),
}
"""By name: what comes before a record, the record, what follows it, and the options."""


def read(name, data=None, **options):
    return read_all(name if data is None else saved(Path(), name, data), skip_bad=True, **options).texts


def write_parquet(texts, **options):
    pq.write_table(pa.table({"text": texts}), "a.parquet", use_dictionary=False, **options)


def write_workbook(padding, compression):
    """Returns the sizes of the members."""
    book = openpyxl.Workbook()
    for row in (["text"], ["some words"]):
        book.active.append(row)
    book.save("plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("a.xlsx", "w", compression) as padded:
        for name in plain.namelist():
            data = plain.read(name)
            padded.writestr(name, data.ljust(padding) if name == "xl/styles.xml" else data)
        return [member.file_size for member in padded.infolist()]


@pytest.mark.parametrize("name", RECORDS)
@pytest.mark.parametrize("limit", [1 << 19, (1 << 19) - 3], ids=["at a block's end", "just before it"])
def test_a_record(monkeypatch, name, limit):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 1 << 12)
    monkeypatch.setattr(limits, "RECORD_BYTES", limit)
    before, record, after, options = RECORDS[name]
    room = limit - len(record % "")
    texts = edge(
        lambda size: read(name, before + record % ("a" * size) + after, **options), room, "a record is"
    )
    assert texts == ["a" * room, "b"]


def test_a_record_at_its_real_size():
    def lengths(size):
        return list(map(len, read("a.jsonl", b'{"text": "%s"}\n' % b"some words".ljust(size - 13))))

    assert edge(lengths, 64 << 20, "limit of 64 MiB") == [(64 << 20) - 13]


def test_a_parquet_record(monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 1 << 20)

    def attempt(size):
        write_parquet(["a" * size, "b"])
        return read("a.parquet")

    assert edge(attempt, 1 << 20, "a record is over the limit") == ["a" * (1 << 20), "b"]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_json_nesting(name):
    def attempt(levels):
        return read(name, f'{{"text": "a", "x": {"[" * (levels - 1)}{"]" * (levels - 1)}}}')

    assert edge(attempt, 500, "limit of 500 levels") == ["a"]


def test_any_expansion_up_to_a_size(monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_FREE_BYTES", 2 << 20)
    texts = edge(lambda size: read("a.gz", gzip.compress(b"a" * size)), 2 << 20, "500 times its size")
    assert texts == ["a" * (2 << 20)]


def test_the_ratio_of_expansion_past_that_size(monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_FREE_BYTES", 1 << 20)
    noise = random.Random(0).randbytes(4000).hex().encode()
    packed = len(gzip.compress(noise + b"a" * 4_500_000))

    def ratio(times):
        data = noise
        for _ in range(12):  # the packed size depends on the length
            data = noise.ljust(times * len(gzip.compress(data)) if data != noise else times * packed, b"a")
        assert read("a.gz", gzip.compress(data)) == [data.decode()]

    edge(ratio, 495, "500 times its size", past=505)


def test_expansion_of_a_row_group(monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_FREE_BYTES", 2_000_000)

    def attempt(rows):
        write_parquet(["a" * 10_000] * rows, compression="zstd", write_statistics=False)
        return len(read("a.parquet"))

    assert edge(attempt, 199, "500 times its size") == 199


def test_expansion_of_a_workbook(monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 8 << 20)
    others = sum(write_workbook(100_000, zipfile.ZIP_DEFLATED)) - 100_000

    def attempt(size):
        write_workbook(size - others, zipfile.ZIP_DEFLATED)
        return read("a.xlsx")

    assert edge(attempt, 8 << 20, "500 times its size") == ["some words"]


def test_what_a_workbook_holds_whole(monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK_TABLE_BYTES", 1 << 20)

    def attempt(size):
        write_workbook(size, zipfile.ZIP_STORED)
        return read("a.xlsx")

    assert edge(attempt, 1 << 20, "over the limit of 1 MiB") == ["some words"]


def test_a_zstd_window():
    def attempt(eighths):
        """A frame of one raw block, whose window is 128 MiB and so many eighths more."""
        header = b"\x28\xb5\x2f\xfd\0" + bytes([(27 - 10) << 3 | eighths])
        return read("a.zst", header + (2 << 3 | 1).to_bytes(3, "little") + b"hi")

    assert edge(attempt, 0, "limit of 128 MiB") == ["hi"]


def test_a_text_that_is_held_whole(monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_CHARACTERS", 3 << 20)
    assert edge(lambda size: reader.joined("a", ["é" * (size - 1), "a"]), 3 << 20, "held whole").name == "a"

    def priced(size):
        return piecework.budget(
            [saved(Path(), "a.txt", "a " * (size // 2) + "a" * (size % 2))], ["gpt-4o=bytes"]
        )

    assert edge(priced, 3 << 20, "held whole").models[0].input_tokens >= 3 << 20


def test_the_messages_of_a_conversation(monkeypatch):
    monkeypatch.setattr(reading, "_MESSAGES", 300)

    def requests(messages):
        saved(Path(), "a.jsonl", (json.dumps({"role": "user", "content": "a"}) + "\n") * messages)
        return piecework.budget(["a.jsonl"], ["gpt-4o=bytes"], skip_bad=True).requests

    assert edge(requests, 300, "over the limit of 300 messages") == 1
