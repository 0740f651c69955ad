"""JSON and JSON Lines, the choice of a field, and parts."""

import gzip
import json
import pickle
from functools import partial

import pytest
from support.corpora import read_all, saved

from piecework import PieceworkError, corpus
from piecework.corpus import detection, limits, reader
from piecework.errors import LimitError

TEXTS = ["Café, s’il vous plaît", 'She said "no".\r\nThen left', "Five €"]
RECORDS = [{"id": number, "text": text} for number, text in enumerate(TEXTS)]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
SAVED = {
    "clean.jsonl": LINES,
    "UPPER.JSONL": LINES.replace('"text"', '"TEXT"', 1),
    "bom.jsonl": "\ufeff" + LINES,
    "joined.jsonl": "".join("\ufeff" + line for line in LINES.splitlines(keepends=True)),
    "crlf.jsonl": LINES.replace("\n", "\r\n"),
    "cr.jsonl": LINES.replace("\n", "\r"),
    "gaps.jsonl": "\n" + LINES.replace("\n", "\n \n").rstrip(),
    "nan.jsonl": LINES.replace('"id": 1', '"id": NaN'),
    "wide.jsonl": LINES.encode("utf-16"),
    "lines.json.gz": gzip.compress(LINES.encode()),
    "array.json": json.dumps(RECORDS),
    "array.jsonl": json.dumps(RECORDS, indent=1),
    "pretty.jsonl": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "strings.json": json.dumps(TEXTS),
}


@pytest.mark.parametrize("block_bytes", [7, 1 << 20])
@pytest.mark.parametrize("name", SAVED)
def test_however_it_was_saved(tmp_path, monkeypatch, name, block_bytes):
    monkeypatch.setattr(limits, "BLOCK_BYTES", block_bytes)
    assert read_all(saved(tmp_path, name, SAVED[name])).texts == TEXTS


@pytest.mark.parametrize(
    ("record", "field", "texts"),
    [
        ({"Meta": {"Body": "a"}}, "meta.body", ["a"]),
        ({"a.b": "a"}, "A.B", ["a"]),
        ({'say "x"': "a"}, 'say "x"', ["a"]),
        ({"Text": "a", "text": "b"}, "Text", ["a"]),
        ({"turns": [{"say": "a"}, {"say": "b"}]}, "turns.say", ["a", "b"]),
        ({"turns": [{"say": "a"}, {"say": "b"}]}, "turns.-1.say", ["b"]),
        ({"title": "The title", "content": "a"}, None, ["a"]),
        ({"id": "x1", "review": "Good value"}, None, ["Good value"]),
    ],
)
def test_fields(tmp_path, record, field, texts):
    assert read_all(saved(tmp_path, "a.jsonl", json.dumps(record)), field=field).texts == texts


@pytest.mark.parametrize(("field", "message"), [(None, "no one obvious"), ("txet", "no field 'txet'")])
def test_a_doubtful_field_lists_the_choices(tmp_path, field, message):
    path = saved(tmp_path, "a.jsonl", '{"prompt": "Say this", "reply": {"text": "Said it"}}')
    with pytest.raises(PieceworkError, match=f"{message}.*'prompt', 'reply.text'"):
        read_all(path, field=field)


@pytest.mark.parametrize("part_bytes", [None, 1, 100])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": "a"', "not valid JSON"),
        (b'{"text": "a"} {"text": "b"}', "not valid JSON"),
        (b'{"text": null}', "'text' is null"),
        (b'{"text": 1}', "'text' is a number"),
        (b'{"id": 1}', "the record has no 'text'"),
        (b'{"text": "\xff"}', "byte 0xFF"),
        (b'{"text": "\\ud83d"}', "the text holds .ud83d"),
    ],
)
def test_a_bad_record_names_its_line_in_any_part(tmp_path, part_bytes, line, cause):
    path = saved(tmp_path, "a.jsonl", LINES.encode() * 2 + line + b"\n" + LINES.encode())
    with pytest.raises(PieceworkError, match=f"a.jsonl, line 7: {cause}.*skip_bad=True"):
        read_all(path, part_bytes=part_bytes)
    reading = read_all(path, part_bytes=part_bytes, skip_bad=True)
    assert reading.texts == TEXTS * 3
    assert ["line 7" in record for record in reading.bad] == [True]


def test_parts_tile_the_file_and_can_be_pickled(tmp_path):
    path = saved(tmp_path, "a.jsonl", "\ufeff" + LINES * 20)
    reading = read_all(path, part_bytes=200)
    assert reading.texts == TEXTS * 20
    assert len(reading.parts) > 10
    assert sum(part.size for part in reading.parts) == path.stat().st_size
    assert pickle.loads(pickle.dumps(reading.parts)) == reading.parts


@pytest.mark.parametrize(
    "data", ['[\n{"text": "a"}\n{"text": "b"}]', '[\n{"text": "a"},\n', '[\n\n{"text": "a']
)
def test_a_broken_array_cannot_be_skipped(tmp_path, data):
    with pytest.raises(PieceworkError, match="line 3: not valid JSON"):
        read_all(saved(tmp_path, "a.json", data), skip_bad=True)


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_the_limit_on_depth_is_exact(tmp_path, name):
    def nested(depth):
        deep = f'{{"text": "{"[" * 600}", "x": {"[" * (depth - 1)}{"]" * (depth - 1)}}}'
        return saved(tmp_path, name, LINES * 40 + deep if name == "a.jsonl" else f"[{deep}]")

    assert read_all(nested(limits.JSON_DEPTH)).texts[-1] == "[" * 600
    for depth in (limits.JSON_DEPTH + 1, 100_000):
        with pytest.raises(LimitError, match="500 levels"):
            read_all(nested(depth), skip_bad=True)


@pytest.mark.parametrize(
    ("name", "start", "split_on"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": "', None),
        ("a.json", '[{"text": "a"},\n{"text": "', None),
        ("a.csv", 'text\n"', None),
        ("a.txt", "a\n", "lines"),
        ("a.txt", "a\n|", "|"),
    ],
)
def test_the_limit_on_a_record_holds_even_when_skipping(tmp_path, monkeypatch, name, start, split_on):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 100)
    monkeypatch.setattr(limits, "RECORD_BYTES", 300_000)
    with pytest.raises(LimitError, match="line 2: a record is over the limit"):
        read_all(saved(tmp_path, name, start + "x" * 400_000), split_on=split_on, skip_bad=True)


def test_whole_records_need_no_field(tmp_path):
    path = saved(tmp_path, "log", '{"a": 1}\n{"b": [2]}\nnope\n')
    files = corpus.Corpus([str(path)], corpus.ReadOptions(skip_bad=True))
    (share,) = files.divide(plan=partial(reader.plan, settle=partial(detection.detect, whole_records=True)))
    assert [each for batch in files.read(share) for each in batch.records] == [(1, {"a": 1}), (2, {"b": [2]})]
    assert "line 3" in files.notes()[-1]
