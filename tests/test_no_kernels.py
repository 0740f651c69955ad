"""An install without the C++ kernels: all that can run in Python does, and the rest says why not."""

import json
import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest

import piecework
from piecework.engine import kernel
from piecework.errors import UnsupportedError

pytestmark = pytest.mark.xdist_group("no-kernels")

LOG = Path(__file__).parents[1] / "examples/requests.jsonl"
TEXT = "Tokenizers read naïve 日本語 🙂"
SCRIPT = """
import contextlib, importlib, io, json, sys
sys.modules["piecework.engine._native"] = None
from piecework.cli import main

modules, commands = json.load(sys.stdin)
for name in modules:
    importlib.import_module(name)
results = {}
for name, arguments in commands.items():
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        results[name] = main(arguments), out.getvalue(), err.getvalue()
json.dump(results, sys.stdout)
"""
RUNNING = {
    "encode": ["encode", "-t", "toy-bpe", "--text", TEXT],
    "show": ["show", "-t", "toy-bpe", "-t", "bytes", "a.txt"],
    "count": ["count", "-t", "toy-bpe", "a.jsonl"],
    "info": ["info", "-t", "toy-bpe", "--json"],
    "budget": ["budget", str(LOG), "-m", "gpt-4o=bytes"],
    "tokenize": ["tokenize", "-t", "bytes", "a.jsonl", "-o", "shards", "--no-eod"],
    "prune": ["prune", "-t", "toy-bpe", "a.txt", "-o", "pruned.json"],
    "course": ["course"],
}
REFUSING = {
    "train": ["train", "a.txt", "-o", "new.json"],
    "extend": ["extend", "-t", "toy-bpe", "a.txt", "--add", "5", "-o", "new.json"],
    "size": ["size", "a.txt"],
}
BEHIND_A_CHECK = ("piecework.engine.", "piecework.training.counter", "piecework.training.unigram")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Of one process, which first imports every module that does not wait for a check of the kernels."""
    folder = tmp_path_factory.mktemp("no-kernels")
    (folder / "a.txt").write_text(TEXT, "utf-8")
    (folder / "a.jsonl").write_text(json.dumps({"text": TEXT}))
    found = (module.name for module in pkgutil.walk_packages(piecework.__path__, "piecework."))
    modules = [name for name in found if not name.startswith((*BEHIND_A_CHECK, "piecework.__main__"))]
    assert "piecework.lab.app" in modules
    job = json.dumps([modules, RUNNING | REFUSING])
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], input=job, cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", RUNNING)
def test_a_command_runs_with_one_note(results, name):
    status, out, err = results[name]
    assert (status, bool(out)) == (0, True), err
    assert err.count("note: this is the slow path") == 1


def test_the_ids_are_the_same(results):
    assert list(map(int, results["encode"][1].split())) == piecework.load("toy-bpe").encode(TEXT)
    assert json.loads(results["info"][1])["kernel"] == "python"


@pytest.mark.parametrize("name", REFUSING)
def test_training_says_what_it_needs(results, name):
    status, out, err = results[name]
    (line,) = (line for line in err.splitlines() if "slow path" not in line)
    assert (status, out) == (1, "")
    assert line.startswith("error: ")
    assert "needs the C++ kernels, which were not built; install a C++20 compiler" in line


@pytest.fixture
def failing_import(monkeypatch):
    def fail(name):
        raise ImportError("libstdc++.so.6: version\nnot found")

    monkeypatch.setattr(kernel, "import_module", fail)
    monkeypatch.setattr(kernel, "why_missing", kernel.why_missing.__wrapped__)
    monkeypatch.setattr(kernel, "_tellers", [kernel._log])
    monkeypatch.delenv("PIECEWORK_KERNEL", raising=False)


@pytest.mark.usefixtures("failing_import")
def test_the_library_logs_once_why_the_kernels_do_not_load(caplog):
    assert [piecework.from_pieces(["a"]).info().kernel for _ in range(2)] == ["python", "python"]
    (record,) = caplog.records
    assert (record.name, record.levelname) == ("piecework", "WARNING")
    assert "do not load (libstdc++.so.6: version not found)" in record.message


@pytest.mark.usefixtures("failing_import")
def test_choosing_python_silences_the_note_and_no_other_kernel_can_be_chosen(caplog, monkeypatch):
    monkeypatch.setenv("PIECEWORK_KERNEL", "python")
    assert piecework.from_pieces(["a"]).encode("a") == [0]
    assert not caplog.records
    monkeypatch.setenv("PIECEWORK_KERNEL", "portable")
    with pytest.raises(UnsupportedError, match="use one of python"):
        piecework.from_pieces(["a"])
