"""When the system refuses to let a file grow, a run says so in one line, and what was there stays whole."""

import gzip
import json
import os
import resource
import shutil
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.commands import COMMANDS, WRITING, files_in

from piecework.cli import main


@contextmanager
def files_of_at_most(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def failure(arguments, size, capsys):
    capsys.readouterr()
    with files_of_at_most(size):
        status = main(arguments)
    (line,) = (line for line in capsys.readouterr().err.splitlines() if not line.startswith("note: "))
    assert status == 1
    assert not list(Path().rglob("*.partial"))
    return line


@pytest.mark.parametrize("name", WRITING)
def test_room_for_all_but_one_byte_of_each_file(name, capsys):
    assert main(COMMANDS[name]) == 0
    whole = files_in(Path("out"))
    for size in sorted({0, *(len(data) - 1 for data in whole.values())}):
        shutil.rmtree("out", ignore_errors=True)
        line = failure(COMMANDS[name], size, capsys)
        assert line.startswith("error: cannot write")
        assert "File too large; make room" in line
        assert name == "tokenize" or files_in(Path("out")) == {}
        assert main(COMMANDS[name]) == 0
        assert files_in(Path("out")) == whole


@pytest.mark.parametrize("name", sorted(WRITING.keys() - {"tokenize"}))
def test_what_would_be_replaced_is_kept(name, capsys):
    assert main(COMMANDS[name]) == 0
    sizes = [Path("out", path).stat().st_size for path in files_in(Path("out"))]
    for path in (old := files_in(Path("out"))):
        Path("out", path).write_text("old")
    failure([*COMMANDS[name], *["--force"] * (name != "compare")], max(sizes) - 1, capsys)
    assert files_in(Path("out")) == dict.fromkeys(old, b"old")


def test_a_history_that_does_not_fit_keeps_the_old_tokenizer(capsys):
    Path("t.json").write_text("old")
    arguments = ["train", "año.jsonl", "--vocab-size", "290", "--rivals", "20", "--history", "merges"]
    assert "cannot write merges" in failure([*arguments, "-o", "t.json", "--force"], 12_000, capsys)
    assert Path("t.json").read_text() == "old"


def test_a_full_cache_costs_only_time(tmp_path, monkeypatch, capsys):
    expected = f"{json.loads(Path('base.json').read_bytes())['model']['vocab']['a']}\n"
    monkeypatch.setenv("PIECEWORK_CACHE", str(tmp_path / "cache"))
    with files_of_at_most(1000):
        assert main(["encode", "-t", "base.json", "--text", "a"]) == 0
    assert capsys.readouterr() == (expected, "")
    assert not [name for name in files_in(tmp_path / "cache") if not name.endswith(".link")]


def test_a_full_temporary_folder_is_named(capsys):
    pq.write_table(pa.table({"text": ["some words"]}), "a.parquet")
    Path("a.parquet.gz").write_bytes(gzip.compress(Path("a.parquet").read_bytes()))
    arguments = ["count", "-t", "bytes", "a.parquet.gz"]
    assert "set TMPDIR" in failure(arguments, os.path.getsize("a.parquet") - 1, capsys)
    assert main(arguments) == 0
