"""Run commands in this process, as a user would type them, in an empty folder and without the network."""

import io
import json
import sys
from typing import NamedTuple

import pytest
from support.data import vocab_file

from piecework.cli import main


class Result(NamedTuple):
    status: int
    data: bytes
    err: str

    @property
    def out(self):
        return self.data.decode()

    @property
    def json(self):
        return json.loads(self.data)

    @property
    def rows(self):
        return [line.split() for line in self.out.splitlines()]

    def error(self, status=1):
        """The one line of a run that failed with `status`."""
        assert self.status == status
        assert self.err.startswith("error: ")
        assert self.err.count("\n") == 1
        return self.err


class Capture(io.BytesIO):
    terminal = False

    def isatty(self):
        return self.terminal


@pytest.fixture(autouse=True)
def _plain_surroundings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("TERM", "xterm")
    for name in ("NO_COLOR", "FORCE_COLOR", "COLUMNS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def run():
    def run(*arguments, stdin=b"", terminal=False, encoding="utf-8"):
        out, err = Capture(), Capture()
        out.terminal = terminal
        with pytest.MonkeyPatch.context() as patch:
            for name, stream in {"stdin": io.BytesIO(stdin), "stdout": out, "stderr": err}.items():
                patch.setattr(sys, name, io.TextIOWrapper(stream, encoding, newline="\n"))
            status = main([str(argument) for argument in arguments])
            return Result(status, out.getvalue(), err.getvalue().decode())

    return run


@pytest.fixture
def gpt2():
    return vocab_file("gpt2/tokenizer.json")


@pytest.fixture
def roberta():
    return vocab_file("roberta-base/tokenizer.json")


@pytest.fixture
def texts(run):
    """The documents that `encode` reads."""

    def texts(*arguments, stdin=b""):
        result = run("encode", "-t", "bytes", *arguments, stdin=stdin)
        assert result.status == 0, result.err
        return [bytes(map(int, row)).decode() for row in result.rows]

    return texts
