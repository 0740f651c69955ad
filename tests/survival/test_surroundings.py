"""Every command gives its usual result in an ASCII locale, and under a home folder that cannot be written."""

import ctypes
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.commands import COMMANDS, files_in
from support.data import vocab_file

from piecework import files
from piecework.cli import main

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
# One process for all of them, since starting one takes longer than a command. A lone + separates them.
IN_TURN = """import itertools, sys
from piecework.cli import main
for between, words in itertools.groupby(sys.argv[1:], "+".__eq__):
    if not between:
        arguments = list(words)
        if status := main(arguments):
            sys.exit(f"{arguments!a} gave status {status}")"""


def obey_permissions():
    """Root ignores them, unless it gives up that capability (PR_CAPBSET_DROP, CAP_DAC_OVERRIDE)."""
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(24, 1, 0, 0, 0) == 0


def in_turn(commands, env):
    arguments = [word for command in commands for word in (*command, "+")]
    return subprocess.run(
        [sys.executable, "-c", IN_TURN, *arguments], env=env, capture_output=True, preexec_fn=obey_permissions
    )


@pytest.fixture
def read_only_home(tmp_path):
    """The environment."""
    (tmp_path / "home").mkdir(0o555)
    elsewhere = ("XDG_", "PIECEWORK_CACHE", "MPL", "HF_HOME")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(elsewhere)}
    yield kept | {"HOME": str(tmp_path / "home")}
    assert os.listdir(tmp_path / "home") == []


def test_every_command(read_only_home, capsys):
    helps = [[*name.split(), "--help"] for name in (*COMMANDS, "lab")]
    done = in_turn([*COMMANDS.values(), *helps], read_only_home | ASCII)
    assert [line for line in done.stderr.decode("ascii").splitlines() if not line.startswith("note: ")] == []
    assert done.returncode == 0
    Path("out").rename("made")
    assert {main(arguments) for arguments in COMMANDS.values()} == {0}
    made, usual = files_in(Path("made")), files_in(Path("out"))
    assert made.keys() == usual.keys()
    assert [name for name in usual if made[name] != usual[name]] == []


def test_text_in_options_and_names_is_the_same_json(capsys):
    commands = [
        ["count", "-t", "base.json", "niño.txt"],
        ["encode", "-t", "./ranks", "--pattern", "é|[^é]+", "--text", "café é"],
        ["train", "niño.txt", "-a", "word", "--split", "[^é]+", "--unknown", "¿?", "-o", "w.json", "--force"],
        ["vocab", "-t", "w.json"],
        ["languages", "-t", "bytes", "idiomas.csv", "--base", "Español", "--language", "Français"],
        ["course", "ask", "¿Qué es un token?"],
    ]
    Path("ranks").write_bytes(vocab_file("cl100k_base.tiktoken").read_bytes()[:5000].rpartition(b"\n")[0])
    Path("idiomas.csv").write_text("Español,Français\nBuenos días,Bonjour à tous\n", "utf-8")
    commands = [[*command, "--json"] for command in commands]
    done = in_turn(commands, os.environ | ASCII)
    assert done.returncode == 0, done.stderr
    assert {main(command) for command in commands} == {0}
    assert list(map(json.loads, done.stdout.splitlines())) == list(
        map(json.loads, capsys.readouterr().out.splitlines())
    )


def test_a_download_with_nowhere_to_go_names_the_setting(read_only_home):
    done = in_turn([["fetch", "cl100k_base", "--from", vocab_file("cl100k_base.tiktoken")]], read_only_home)
    assert done.stderr.splitlines()[0].endswith(b"Permission denied; set PIECEWORK_CACHE to another folder")


@pytest.mark.parametrize("name", ["train", "convert", "tokenize"])
def test_an_output_folder_that_cannot_be_written(name):
    os.mkdir("out", 0o555)
    error, ending = in_turn([COMMANDS[name]], os.environ).stderr.splitlines()[-2:]
    assert error.startswith(b"error: ")
    assert b"Permission denied" in error or b"not a folder that can be written" in error
    assert ending.endswith(b"gave status 1")


def test_a_user_with_no_home_gets_no_folder_named_tilde(monkeypatch):
    for name in ("HOME", "XDG_CACHE_HOME", "PIECEWORK_CACHE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    assert os.path.isabs(files.cache_folder())
