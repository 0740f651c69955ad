"""A log reads alike in every format, and however it is divided."""

import csv
import gzip
import io
import json
import pickle
from dataclasses import replace
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from piecework.corpus import ReadOptions, find
from piecework.corpus.logs import Usage, plan_log, read_log
from piecework.corpus.reader import plan, read

EXAMPLE = Path(__file__).parents[2] / "examples" / "requests.jsonl"
TEXT = EXAMPLE.read_text(encoding="utf-8")
RECORDS = [json.loads(line) for line in TEXT.splitlines()]


def conversations(path, part_bytes=None, **options):
    options, found = ReadOptions(**options), []
    for part in plan_log(find([str(path)], options)[0], options, part_bytes):
        batches = list(read_log(pickle.loads(pickle.dumps(part))))
        assert part.size in (None, sum(batch.consumed for batch in batches))
        found += [conversation for batch in batches for conversation in batch.conversations]
    return found


def placeless(found):
    return [replace(conversation, name="", line=None) for conversation in found]


def table(delimiter, spell):
    file = io.StringIO()
    rows = [[record["timestamp"], spell(record["request"]), spell(record["response"])] for record in RECORDS]
    csv.writer(file, delimiter=delimiter).writerows([["Timestamp", "Request", "Response"], *rows])
    return file.getvalue()


FORMS = {
    "marked.jsonl": lambda: TEXT.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "wide.jsonl": lambda: TEXT.encode("utf-16"),
    "packed.jsonl.gz": lambda: gzip.compress(TEXT.encode()),
    "unnamed.log": TEXT.encode,
    "array.json": lambda: json.dumps(RECORDS, indent=2).encode(),
    "cells.csv": lambda: table(",", json.dumps).encode(),
    "pandas.csv": lambda: ("Exported log\n\n" + table(";", repr)).encode(),
}


@pytest.mark.parametrize("name", FORMS)
def test_forms(tmp_path, name):
    (tmp_path / name).write_bytes(FORMS[name]())
    assert placeless(conversations(tmp_path / name)) == placeless(conversations(EXAMPLE))


def test_parquet_in_parts(tmp_path):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(RECORDS), tmp_path / "a.parquet", row_group_size=9)
    found = conversations(tmp_path / "a.parquet", 1)
    assert [(c.line, c.messages, c.tools) for c in found] == [
        (c.line, c.messages, c.tools) for c in conversations(EXAMPLE)
    ]


def test_parts_know_their_lines():
    assert len(plan_log(find([str(EXAMPLE)], ReadOptions())[0], part_bytes=20_000)) > 3
    assert conversations(EXAMPLE, 20_000) == conversations(EXAMPLE)
    assert [found.line for found in conversations(EXAMPLE)] == list(range(1, len(RECORDS) + 1))


def test_a_message_a_line_is_never_divided(tmp_path):
    turns = [{"role": role, "content": "a"} for role in ["user", "assistant"] * 2]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, turns)))
    assert [found.turns for found in conversations(tmp_path / "a.jsonl", 10)] == [[1, 3]]


def test_a_table_on_standard_input(monkeypatch):
    data = b"prompt,completion,usage.prompt_tokens,usage.completion_tokens\nRain?,Yes.,3.0,2\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert [(found.kind, found.usage) for found in conversations("-")] == [("completion", Usage(3, 2))]


def test_a_row_of_totals_is_no_request(tmp_path):
    (tmp_path / "a.csv").write_text("prompt,prompt_tokens,completion_tokens\nRain?,3,NaN\nTotal,3,0\n")
    assert [found.usage for found in conversations(tmp_path / "a.csv", skip_bad=True)] == [Usage(3, None)]


def test_documents(tmp_path):
    (tmp_path / "a.txt").write_text("one, two\nthree\n")
    (tmp_path / "a.csv").write_text("id,review\n1,good\n")
    assert [found.messages[0]["content"] for found in conversations(tmp_path / "a.txt")] == [
        "one, two\nthree\n"
    ]
    assert [found.line for found in conversations(tmp_path / "a.txt", 4, split_on="lines")] == [1, 2]
    assert [found.messages[0]["content"] for found in conversations(tmp_path / "a.csv", field="review")] == [
        "good"
    ]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_an_empty_list_of_texts_is_noted(tmp_path, name):
    (tmp_path / name).write_text('{"text": "a"}\n{"text": []}\n{"text": []}\n')
    [part] = plan(find([str(tmp_path / name)], ReadOptions())[0], ReadOptions())
    assert ["empty list" in note.message for batch in read(part) for note in batch.notes] == [True]
