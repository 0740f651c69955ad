"""A run that stops goes on to the bytes of a clean one, and harms nothing that is not its own."""

import errno
import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support.shards import SHARD_SIZE, contents

import piecework
from piecework import PieceworkError
from piecework.shards.cutting import Cutter
from piecework.shards.journal import Run

# Counts what the run does to files in `out`, and kills it just before the chosen one.
KILLED = f"""
import itertools, os, psutil, sys, piecework
format, moment, events = sys.argv[1], int(sys.argv[2]), itertools.count(1)
def watch(event, arguments):
    if event in ("open", "os.rename", "os.remove", "os.mkdir", "os.rmdir"):
        if os.sep + "out" in str(arguments[0]) and next(events) == moment:
            psutil.Process().kill()
sys.addaudithook(watch)
piecework.tokenize(
    piecework.load("byt5"), ["corpus"], "out", format=format, val_fraction=0.1, shard_size={SHARD_SIZE}
)
print(next(events) - 1)
"""


class StopError(Exception):
    pass


@pytest.fixture
def unfinished(tokenize):
    def stop(done, total):
        if list(Path("out").glob("*.npy")):
            raise StopError

    with pytest.raises(StopError):
        tokenize(progress=stop)


def stamps(pattern="*"):
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in Path("out").glob(pattern)}


def test_the_next_shard_is_written_while_one_is_stored(tok, documents, monkeypatch):
    second_is_full, waits = threading.Event(), []
    end_step, record = Cutter.end_step, Run.record

    def ended(cutter):
        if cutter._number == 1:
            second_is_full.set()
        return end_step(cutter)

    def recorded(run, attempt, step):
        waits.append(second_is_full.wait(20))
        record(run, attempt, step)

    monkeypatch.setattr(Cutter, "end_step", ended)
    monkeypatch.setattr(Run, "record", recorded)
    piecework.tokenize(tok, texts=["A line of text."] * 9, folder="out", shard_size=40).verify()
    assert len(waits) > 2
    assert all(waits)


@pytest.mark.parametrize("format", ["npy", "nanogpt", "megatron"])
def test_killed_at_seeded_moments(tokenize, format):
    def start(moment):
        return subprocess.run([sys.executable, "-c", KILLED, format, str(moment)], stdout=subprocess.PIPE)

    events = int(start(0).stdout)
    clean = contents(Path("out"))
    if format == "nanogpt":  # its pieces are the data files of Megatron's format
        tokenize("pieces", format="megatron", val_fraction=0.1)
    whole = contents(Path("pieces")) | clean if format == "nanogpt" else clean
    for moment in [*random.Random(format).sample(range(2, events), 4), events - 2]:
        shutil.rmtree("out")
        assert start(moment).returncode == (signal.SIGTERM if sys.platform == "win32" else -signal.SIGKILL)
        assert all(data is None or data == whole[name] for name, data in contents(Path("out")).items())
        tokenize(format=format, val_fraction=0.1)
        assert contents(Path("out")) == clean, moment


@pytest.mark.parametrize("format", ["nanogpt", "megatron"])
def test_the_disk_fills_before_each_rename(tokenize, format):
    options = {"format": format, "inputs": ["corpus/b.jsonl.gz"], "shard_size": 6000}
    tokenize("clean", **options)
    replace = os.replace
    for moment in itertools.count():
        calls = itertools.count()

        def failing(*paths, calls=calls, moment=moment):
            if next(calls) == moment:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            replace(*paths)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "replace", failing)
            try:
                tokenize(**options)
                break
            except PieceworkError as error:
                message = str(error)
        assert "No space left on device; make room" in message
        tokenize(**options)
        assert contents(Path("out")) == contents(Path("clean")), moment
        shutil.rmtree("out")
    assert moment > 6


def test_finished_shards_of_one_compressed_file_are_kept(tokenize, monkeypatch):
    replace = os.replace

    def failing(source, target):
        if "00000-0002" in target:
            raise StopError
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", failing)
        with pytest.raises(StopError):
            tokenize(inputs=["corpus/b.jsonl.gz"])
    before = stamps("*.npy")
    assert len(before) == 4
    tokenize(inputs=["corpus/b.jsonl.gz"])
    assert before.items() < stamps("*.npy").items()


def test_a_finished_run_repeated_writes_nothing(tokenize):
    first = tokenize()
    before, notes = (stamps(), os.stat("out").st_mtime_ns), []
    assert tokenize(inputs=[Path("corpus").resolve()], note=notes.append).train.tokens == first.train.tokens
    assert (stamps(), os.stat("out").st_mtime_ns) == before
    assert "already" in notes[0]


@pytest.mark.parametrize("finished", [False, True])
@pytest.mark.parametrize(
    ("options", "change", "message"),
    [
        ({"tokenizer": piecework.load("bytes"), "eod": 1}, None, "another tokenizer"),
        ({"format": "megatron"}, None, "format"),
        ({"eod": False}, None, "eod_id"),
        ({"val_fraction": 0.5}, None, "val_fraction"),
        ({"split_on": "lines"}, None, "split_on"),
        ({"inputs": "d.txt"}, lambda: Path("d.txt").write_text("new"), "nothing in common"),
    ],
)
def test_another_recipe_is_refused(tokenize, unfinished, finished, options, change, message):
    if finished:
        tokenize()
    before = contents(Path("out"))
    if change:
        change()
    with pytest.raises(PieceworkError, match=message):
        tokenize(**options)
    assert contents(Path("out")) == before


def test_input_that_changes_during_the_run_gets_no_manifest(tokenize):
    with pytest.raises(PieceworkError, match="changed"):
        tokenize(progress=lambda done, total: os.utime("corpus/c00.txt", (1, 1)))
    assert not Path("out/manifest.json").exists()


def test_a_bad_record_stops_the_run_and_skip_bad_goes_on(tokenize):
    Path("corpus/d.jsonl").write_text('{"text": "fine"}\n{"text": \n')
    with pytest.raises(PieceworkError, match=r"d\.jsonl"):
        tokenize()
    assert tokenize(skip_bad=True).bad_records == 1
    tokenize("clean", skip_bad=True)
    assert contents(Path("out")) == contents(Path("clean"))


def test_a_run_that_fails_at_once_leaves_nothing(tokenize):
    with pytest.raises(PieceworkError, match="nothing"):
        tokenize(inputs=["corpus/a.jsonl"], field="nothing")
    assert not list(Path().glob("out/*"))
    assert len(tokenize().train)


def test_a_second_run_is_turned_away(tokenize):
    turned_away = []

    def intrude(done, total):
        with pytest.raises(PieceworkError, match="another run is writing"):
            tokenize()
        turned_away.append(done)

    tokenize(progress=intrude)
    tokenize("clean")
    assert turned_away
    assert contents(Path("out")) == contents(Path("clean"))


@pytest.mark.parametrize(
    ("format", "name"),
    [("npy", "manifest.json"), ("npy", "train-00001-0000.npy"), ("nanogpt", "train.bin")],
)
def test_a_file_in_the_way_is_not_replaced(tokenize, format, name):
    Path("out").mkdir()
    Path("out", name).write_text("mine")
    with pytest.raises(PieceworkError, match=name):
        tokenize(format=format)
    assert contents(Path("out")) == {name: b"mine"}


def test_the_output_folder_is_not_input(tokenize, documents):
    Path("corpus/out").mkdir()
    Path("corpus/out/notes.txt").write_text("mine")
    for _ in range(2):
        assert len(tokenize("corpus/out").train) == len(documents)
    assert Path("corpus/out/notes.txt").read_text() == "mine"
    with pytest.raises(PieceworkError, match="output folder"):
        tokenize("corpus")
    assert len(tokenize("corpus", inputs=["corpus/c00.txt"]).train) == 1
