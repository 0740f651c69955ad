"""What all commands share: help, the default tokenizer, and how a failure ends."""

import base64

import pytest

import piecework
from piecework import catalog, engine
from piecework.cli.app import JOBS

COMMANDS = [name for names in JOBS.values() for name in names]


@pytest.mark.parametrize("arguments", [[], ["--help"], ["-h"]])
def test_help_groups_the_commands_by_job(run, arguments):
    result = run(*arguments)
    assert result.status == 0
    for job, names in JOBS.items():
        section = result.out.split(f"{job}:\n")[1].split("\n\n")[0]
        assert [line.split()[0] for line in section.splitlines()] == list(names)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_an_example_and_json(run, name):
    result = run(name, "--help", encoding="ascii")
    assert result.status == 0
    assert f"piecework {name} " in result.out.split("Example")[1]
    assert "--json" in result.out


def test_version_names_the_kernel(run):
    assert run("--version").out == f"piecework {piecework.__version__} (kernel: {engine.kernel_name()})\n"


NO_DEFAULT = (
    "lab",
    "course",
    "embed",
    "fetch",
    "convert",
    "tokenize",
    "train",
    "extend",
    "prune",
    "size",
)


@pytest.mark.parametrize("name", [name for name in COMMANDS if name not in NO_DEFAULT])
def test_the_default_tokenizer_is_announced_once(run, name):
    required = ["--max-tokens", "5"] if name in ("truncate", "chunk") else []
    result = run(name, *required, "--json", stdin=b"97")
    assert result.status == 0
    assert result.json
    assert result.err.count(f"using '{catalog.DEFAULT}', which is no model's tokenizer") == 1
    assert "no model's" not in run(name, *required, "-t", "bytes", stdin=b"97").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cuont"], "did you mean 'count'?"),
        (["count", "--nope"], "see 'piecework count --help'"),
        (["count", "--max", "-1"], "--max"),
        (["count", "--text", "two", "words"], "'words' cannot go with --text"),
        (["encode", "-t", "bytes", "-t", "byt5"], "takes one tokenizer"),
        (["fetch"], "NAME"),
    ],
)
def test_misuse_is_one_line_and_status_2(run, arguments, message):
    assert message in run(*arguments).error(2)


def test_an_unknown_tokenizer_is_never_replaced(run):
    result = run("count", "--offline", "-t", "gtp2", "--text", "hi")
    assert "gpt2" in result.error()
    assert result.out == ""


def test_the_librarys_keywords_are_worded_as_flags(run):
    assert "a revision cannot apply" in run("info", "-t", "bytes", "--revision", "v1").error()


def test_a_failure_says_nothing_else(run):
    assert "--text" in run("count", "missing.txt").error()


@pytest.mark.parametrize("arguments", [["count"], [], ["count", "--offline", "-t"], ["count", "--max"]])
def test_errors_escape_what_they_quote(run, arguments):
    result = run(*arguments, "a\x1b[2J\n\u202eb")
    assert result.status
    assert result.err.removesuffix("\n").isprintable()


@pytest.mark.parametrize(
    ("raised", "status", "message"),
    [(KeyboardInterrupt, 130, "interrupted"), (MemoryError, 1, "out of memory")],
)
def test_a_run_that_is_cut_short(run, monkeypatch, raised, status, message):
    def count(*_, **__):
        raise raised

    monkeypatch.setattr(piecework.Tokenizer, "count", count)
    result = run("count", "--text", "hi")
    assert result.status == status
    assert result.err.strip().startswith(f"error: {message}")


def test_pattern_reaches_the_loader(run, tmp_path):
    tokens = [bytes([byte]) for byte in range(256)] + [b"a1"]
    (tmp_path / "ranks").write_bytes(
        b"".join(b"%s %d\n" % (base64.b64encode(t), n) for n, t in enumerate(tokens))
    )
    assert "--pattern" in run("encode", "-t", "./ranks", "--text", "a1").error()
    assert run("encode", "-t", "./ranks", "--pattern", "gpt2", "--text", "a1").out == "97 49\n"
    assert run("encode", "-t", "./ranks", "--pattern", r"\S+", "--text", "a1").out == "256\n"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("train -o t.json --vocab-size 32k", "'32k' is not a whole number; write digits alone"),
        ("count --max 32,000", "'32,000' is not a whole number; write digits alone"),
        ("train -o t.json --held-out 10%", "'10%' is not a number; write it as in 0.1"),
        ("tokenize -o out --val-fraction 0,1", "'0,1' is not a number; write it as in 0.1"),
    ],
)
def test_a_number_as_people_write_it_gets_the_form_to_use(run, arguments, advice):
    assert advice in run(*arguments.split()).error(2)
