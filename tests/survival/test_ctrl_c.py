"""Ctrl-C at any moment is one line and status 130, is not kept waiting, and leaves only whole files."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.commands import COMMANDS, WRITING, files_in

from piecework.cli import main

# Runs the command after `setup`, which may call `press`.
SCRIPT = """import os, signal, sys, threading
def press(*_, **__):
    os.kill(os.getpid(), signal.SIGINT)
def at_import(name):
    sys.addaudithook(lambda event, arguments: event == "import" and arguments[0] == name and press())
%s
from piecework.cli import main
sys.exit(main())"""


def interrupted(setup, arguments, **options):
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT % setup, *arguments],
        stderr=subprocess.PIPE,
        # A suite that runs in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        start_new_session=True,
        **options,
    ) as child:
        try:
            said = child.communicate(timeout=120)[1]  # ends only when no worker is left either
        finally:
            child.kill()
    assert (child.returncode, said.strip()) == (130, b"error: interrupted")


@pytest.mark.parametrize("module", ["click", "piecework.tokenizer", "numpy", "datetime"])
def test_during_an_import(module):
    """numpy's extension imports `datetime`, and makes an ImportError of any failure."""
    interrupted(f"at_import({module!r})", COMMANDS["tokenize"])


def test_where_python_would_ignore_it():
    setup = """import piecework
class Dying:
    __del__ = press
piecework.Tokenizer.count = lambda *_, **__: [Dying() is None, threading.Event().wait()]"""
    interrupted(setup, COMMANDS["count"])


def test_a_second_one_does_not_cut_the_tidying_short():
    setup = """unlink, os.fsync = os.unlink, press
os.unlink = lambda *path, **named: press() or unlink(*path, **named)"""
    before = sorted(os.listdir())
    main(COMMANDS["info"])  # so that the cache needs no writing
    interrupted(setup, COMMANDS["convert"])
    assert sorted(os.listdir()) == before


def test_tokenize_does_not_wait_for_the_batch_in_hand():
    setup = """import piecework
piecework.Tokenizer.encode_batch = lambda *_, **__: press() or threading.Event().wait()"""
    interrupted(setup, COMMANDS["tokenize"])
    assert (
        main([*COMMANDS["tokenize"], "--format", "megatron"]) == 0
    )  # with no shard done, any command may follow
    assert sorted(os.listdir("out/año")) == ["manifest.json", "train-00000-0000.bin", "train-00000-0000.idx"]


def test_a_reader_that_has_stalled_or_gone_changes_nothing():
    setup = """from piecework.cli.output import Output
Output.lines = lambda *_: [sys.stdout.write("more"), press()]"""
    for gone in (True, False):
        reader, writer = os.pipe()
        with open(reader, "rb") as source, open(writer, "wb", buffering=0) as sink:
            os.set_blocking(writer, False)
            while sink.write(b"a"):
                pass
            os.set_blocking(writer, True)
            if gone:
                source.close()
            interrupted(setup, COMMANDS["count"], stdout=sink, env=os.environ | {"PYTHONUNBUFFERED": ""})


@pytest.mark.parametrize("name", WRITING)
def test_before_each_step_of_writing(name, capsys):
    assert main(COMMANDS[name]) == 0
    whole = files_in(Path("out"))
    for moment in itertools.count():
        shutil.rmtree("out", ignore_errors=True)
        steps = itertools.count()

        def watched(call, steps=steps, moment=moment):
            def step(*arguments):
                if "compiled" not in str(arguments[0]) and next(steps) == moment:
                    raise KeyboardInterrupt
                return call(*arguments)

            return step

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "replace", watched(os.replace))
            patch.setattr(os, "fsync", watched(os.fsync))
            if (status := main(COMMANDS[name])) == 0:
                break
        assert status == 130
        assert capsys.readouterr().err.endswith("error: interrupted\n")
        if name == "tokenize":
            assert main(COMMANDS[name]) == 0
            assert files_in(Path("out")) == whole
        assert files_in(Path("out")).items() <= whole.items()
        assert not list(Path().rglob("*.partial"))
    assert moment >= 2
