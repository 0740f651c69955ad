"""The reader's options, as every command that takes text offers them."""

import gzip
import io

import pyarrow
import pyarrow.parquet
import pytest
from support.corpora import read_all, saved

import piecework
from piecework.analysis.counting import Counter
from piecework.cli import main
from piecework.corpus import limits

LINES = '{"id": 1, "text": "ab"}\n{"id": 2, "text": "c"}\n'


@pytest.fixture(autouse=True)
def _sample(tmp_path):
    saved(tmp_path, "a.jsonl", LINES)


@pytest.mark.parametrize("command", ["count", "show"])
def test_count_and_show_take_records_whole_and_print_the_command(run, command):
    result = run(command, "-t", "bytes", "--json", "a.jsonl")
    assert result.json["inputs"][0]["bytes"] == len(LINES)
    assert result.err.endswith(f"run: piecework {command} -t bytes --json a.jsonl --field text\n")
    assert run(command, "-t", "bytes", "--raw", "a.jsonl").err == ""


def test_other_commands_guess_the_field_unless_raw(run):
    result = run("encode", "-t", "bytes", "a.jsonl")
    assert (result.out, result.err.split(";")[0]) == (
        "97 98\n99\n",
        "note: a.jsonl: reading the field 'text'",
    )
    assert run("encode", "-t", "bytes", "--raw", "--json", "a.jsonl").json["ids"] == list(LINES.encode())


@pytest.mark.parametrize(
    ("arguments", "key"),
    [
        (["show"], "inputs"),
        (["encode"], "inputs"),
        (["explain"], "inputs"),
        (["chunk", "--max-tokens", 5], "chunks"),
    ],
)
def test_a_record_is_named_by_its_line(run, arguments, key):
    result = run(*arguments, "-t", "bytes", "--json", "--field", "text", "a.jsonl")
    assert [item["name"] for item in result.json[key]] == ["a.jsonl:1", "a.jsonl:2"]


def test_records_on_standard_input(run):
    pyarrow.parquet.write_table(pyarrow.table({"text": ["ab", "c"]}), packed := io.BytesIO())
    for data in (gzip.compress(LINES.encode()), b"id;text\n1;ab\n2;c\n", packed.getvalue()):
        assert run("encode", "-t", "bytes", "--field", "text", stdin=data).out == "97 98\n99\n"


def test_a_field_is_asked_of_plain_text(run, tmp_path):
    saved(tmp_path, "b.txt", "Some words\n")
    assert "drop --field" in run("count", "--field", "text", "b.txt").error()
    mixed = run("count", "-t", "bytes", "--json", "--field", "text", ".")
    assert (mixed.json["tokens"], mixed.json["documents"]) == (14, 3)
    assert "b.txt: read as plain text" in mixed.err


def test_skip_bad_says_how_many(run):
    arguments = ["count", "-t", "bytes", "--json", "--field", "text"]
    data = (LINES + "{\n" * 7).encode()
    assert "standard input, line 3" in run(*arguments, stdin=data).error()
    result = run(*arguments, "--skip-bad", stdin=data)
    assert (result.json["tokens"], result.json["bad_records"]) == (3, 7)
    assert "skipped 7 bad records" in result.err


def test_a_separator_may_be_escaped(run):
    assert run("encode", "-t", "bytes", "--split-on", r"\n-\n", stdin=b"a\n-\nb").out == "97\n98\n"


@pytest.mark.parametrize(
    "arguments",
    [["--raw", "--field", "a"], ["--encoding", "hex"], ["--split-on", ""], ["--text", "a", "--field", "a"]],
)
def test_misuse(run, arguments):
    assert arguments[-2] in run("count", *arguments).error(2)


def test_a_cluster_cannot_read_a_pipe(run):
    assert "cannot read standard input" in run("count", "--scheduler", "").error()


def test_blocks_give_the_ids_of_the_whole_text(run, gpt2, monkeypatch):
    text = "The naïve reader, 語 and all.\r\n" * 300
    ids = piecework.load(gpt2).encode(text)
    monkeypatch.setattr(limits, "BLOCK_BYTES", 101)
    assert run("encode", "-t", gpt2, stdin=text.encode()).out == " ".join(map(str, ids)) + "\n"
    counted = run("count", "-t", gpt2, "-t", "bytes", "--json", stdin=text.encode()).json
    assert list(counted["by_tokenizer"].values()) == [len(ids), len(text.encode())]


def test_the_parts_of_a_file_make_one_count(tmp_path):
    path = saved(tmp_path, "b.jsonl", LINES * 400)
    parts = read_all(path, path, part_bytes=10_000).parts
    tally = Counter({"bytes": piecework.load("bytes")}).count_parts(parts)
    assert len(parts) == 4
    assert [(count.tokens["bytes"], count.documents) for count in tally.inputs] == [(1200, 800)] * 2


@pytest.mark.parametrize(
    "command", ["count", "train -o t.json", "compare -t bytes", "tokenize -t byt5 -o out"]
)
def test_someone_who_would_have_to_type_the_input_is_told_once(command, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"some words")))
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    assert main(command.split()) == 0
    (note,) = (line for line in capsys.readouterr().err.splitlines() if "Ctrl-D" in line)
    assert ("--text" in note) != ("tokenize" in command)
