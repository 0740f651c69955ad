"""Processes that fill one cache at the same moment all succeed, and leave only whole entries."""

import os
import subprocess
import sys

import pytest
from support.hub import Hub, use_hub
from support.tiny_files import TOKENIZER_JSON

from piecework.engine.image import Image

# Each round starts when its line arrives, so that the processes miss the cache together.
FILLER = """import sys
import piecework
from piecework.engine import cache
cache.MAX_BYTES, cache.SETTLED_SECONDS = int(sys.argv[1]), 0
for line in sys.stdin:
    repo = f"owner/model-{int(line)}"
    print(piecework.load(repo).encode("abc ab"), flush=True)"""
ROUNDS = 8


@pytest.mark.parametrize("room", [1 << 30, 1], ids=["with room", "evicting everything"])
def test_three_processes(tmp_path, room, monkeypatch, request):
    request.addfinalizer((hub := Hub()).close)
    use_hub(monkeypatch, hub.url, tmp_path / "huggingface")
    for number in range(ROUNDS):
        hub.publish(f"owner/model-{number}", {"tokenizer.json": TOKENIZER_JSON + b" " * number})
    env = os.environ | {"PIECEWORK_CACHE": str(cache := tmp_path / "cache")}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    children = [
        subprocess.Popen([sys.executable, "-c", FILLER, str(room)], env=env, text=True, **pipes)
        for _ in range(3)
    ]
    try:
        for number in range(ROUNDS):
            for child in children:
                print(number, file=child.stdin, flush=True)
            assert [child.stdout.readline() for child in children] == ["[257, 32, 256]\n"] * 3
    finally:
        endings = [(*child.communicate(timeout=60), child.returncode) for child in children]
        assert endings == [("", "", 0)] * 3
    assert not list(cache.rglob("*.partial"))
    assert len(list(cache.glob("hub/*/main.files"))) == ROUNDS
    tables = list(cache.glob("compiled/*.tables"))
    assert [Image(path.read_bytes()).facts["key"] for path in tables] == [path.stem for path in tables]
    assert len(tables) == (ROUNDS if room > 1 else 0)
