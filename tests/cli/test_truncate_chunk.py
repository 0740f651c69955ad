import json

import pytest

AWKWARD = "one\r\ntwo \x1b[2J 語 👩‍🔬\n\nthree\u2028four".encode()


@pytest.mark.parametrize(
    ("keep", "kept", "part"), [("start", "0123", "end"), ("end", "6789", "start"), ("both", "0189", "middle")]
)
def test_truncate_says_what_it_cut(run, keep, kept, part):
    result = run("truncate", "-t", "bytes", "--max-tokens", 4, "--keep", keep, stdin=b"0123456789")
    assert result == (0, kept.encode(), f"note: cut 6 of 10 characters from the {part}, leaving 4 tokens\n")


@pytest.mark.parametrize("data", [AWKWARD, b""])
def test_a_text_that_fits_passes_through_in_silence(run, gpt2, data):
    assert run("truncate", "-t", gpt2, "--max-tokens", 100, stdin=data) == (0, data, "")


def test_truncate_pipes_into_count(run, gpt2):
    kept = run("truncate", "-t", gpt2, "--max-tokens", 5, stdin=AWKWARD).data
    assert run("count", "-t", gpt2, "--json", stdin=kept).json["tokens"] == 5


def test_truncate_json(run):
    command = ["truncate", "-t", "byt5", "--add-special", "--json", "--keep", "both", "--text", "abcdef"]
    assert run(*command, "--max-tokens", 3).json == {
        "tokenizer": "byt5",
        "name": "--text",
        "tokens": 3,
        "text": "af",
        "cut": {"start": 1, "end": 5},
    }
    assert run(*command, "--max-tokens", 7).json["cut"] is None


def test_truncate_takes_one_text(run):
    result = run("truncate", "-t", "bytes", "--max-tokens", 9, "--text", "a", "--text", "b")
    assert "takes one text" in result.error()
    assert result.data == b""


def test_chunk_gives_a_pipe_lines_of_json_that_join_to_the_input(run, gpt2):
    result = run("chunk", "-t", gpt2, "--max-tokens", 10, stdin=AWKWARD)
    chunks = [json.loads(line) for line in result.out.splitlines()]
    assert "".join(chunk["text"] for chunk in chunks).encode() == AWKWARD
    assert result.err.startswith(f"note: cut into {len(chunks)} chunks; the largest has")


def test_chunk_json_over_a_folder(run, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a").write_text("ab cd ef")
    (tmp_path / "in" / "b").write_bytes(b"\0")
    assert run("chunk", "-t", "bytes", "--max-tokens", 6, "--overlap", 3, "--json", "in").json == {
        "tokenizer": "bytes",
        "tokens": 11,
        "chunks": [
            {"name": "in/a", "start": 0, "end": 6, "tokens": 6, "text": "ab cd "},
            {"name": "in/a", "start": 3, "end": 8, "tokens": 5, "text": "cd ef"},
        ],
        "skipped": [{"name": "in/b", "reason": "binary"}],
    }


@pytest.mark.parametrize(
    ("command", "heading"),
    [("truncate", ""), ("chunk", "== --text: chunk 1 of 1, characters 0-5, 5 tokens\n")],
)
def test_a_terminal_gets_safe_text(run, monkeypatch, command, heading):
    monkeypatch.setenv("NO_COLOR", "1")
    result = run(command, "-t", "bytes", "--max-tokens", 9, "--text", "a\x1b[2J", terminal=True)
    assert result.out == heading + "a<U+001B>[2J\n"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("truncate", 2, "--max-tokens"),
        ("truncate --max-tokens 0", 2, "--max-tokens"),
        ("truncate --max-tokens 9 --keep middle", 2, "--keep"),
        ("truncate --max-tokens 3", 1, "--max-tokens 3 is too small for one character"),
        ("chunk --max-tokens 3", 1, "use 4 or more (in standard input)"),
        ("chunk --max-tokens 9 --overlap 9", 1, "--overlap 9 leaves no room"),
    ],
)
def test_errors(run, arguments, status, message):
    assert message in run(*arguments.split(), "-t", "bytes", stdin="😀".encode()).error(status)
