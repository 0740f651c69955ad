"""Every command ends cleanly when its reader has gone, or its output has no room."""

import os
import sys
from pathlib import Path

import pytest
from support.commands import COMMANDS, WRITING, files_in

from piecework.cli import main
from piecework.cli.app import JOBS


def status_with(stream, arguments):
    with stream, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        return main(arguments)


def complaints(capsys):
    return [line for line in capsys.readouterr().err.splitlines() if not line.startswith("note: ")]


def test_every_command_is_tried():
    assert {name.split()[0] for name in COMMANDS} | {"lab"} == {name for job in JOBS.values() for name in job}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_closed_pipe_ends_quietly(name, capsys):
    reader, writer = os.pipe()
    os.close(reader)
    assert status_with(open(writer, "w", encoding="utf-8"), COMMANDS[name]) == 1  # noqa: SIM115
    assert complaints(capsys) == []
    assert bool(files_in(Path("out"))) == (name in WRITING)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_full_device_is_one_line(name, capsys):
    assert status_with(open("/dev/full", "w", encoding="utf-8"), COMMANDS[name]) == 1  # noqa: SIM115
    assert complaints(capsys) == [
        "error: cannot write the result: No space left on device; send it somewhere else"
    ]
