import re

import pytest
from support.data import vocab_file


def test_pieces_ids_and_counters(run, gpt2):
    assert run("show", "-t", gpt2, "--ids", "--text", "Hello, world").out.splitlines() == [
        "│Hello│, │␠world│",
        " 15496 11 995",
        "",
        "tokenizer  tokens  characters/token",
        "gpt2            3              4.00",
        "12 characters, 12 bytes",
    ]


def test_trimmed_spans_and_framing_still_line_up(run, gpt2, roberta):
    result = run("show", "-t", gpt2, "-t", roberta, "--add-special", "--text", "Hi  there")
    assert result.out.splitlines()[:2] == [
        "gpt2          │   │Hi│␠│␠there│    │",
        "roberta-base  │<s>│Hi│␠│␠there│</s>│",
    ]


@pytest.mark.parametrize(
    ("model", "text", "drawn"),
    [("ModernBERT-base", "e\u0301", "│é│"), ("SmolLM2-135M-Instruct", "1\x042", "│1│2│")],
)
def test_a_tokenizer_that_changes_the_text_says_so(run, model, text, drawn):
    result = run("show", "-t", vocab_file(f"{model}/tokenizer.json"), "--text", text)
    assert result.out.splitlines()[0] == drawn
    assert "does not decode to the same text" in result.out


def test_colour_adds_nothing_but_colour(run, monkeypatch):
    arguments = ["show", "-t", "bytes", "-t", "byt5", "--ids", "--text", "a 語\x1b]0;title\x07"]
    plain, coloured = run(*arguments).out, run(*arguments, terminal=True).out
    assert "\x1b" not in plain
    assert coloured != plain
    assert re.sub("\x1b\\[[0-9;]*m", "", coloured) == plain
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert run(*arguments).out == coloured
    monkeypatch.setenv("NO_COLOR", "1")
    assert run(*arguments, terminal=True).out == plain


def test_rows_wrap_at_the_terminals_width(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "21")
    lines = run("show", "-t", "bytes", "--text", "a" * 15).out.splitlines()
    assert lines[:2] == ["│a" * 10 + "│", "│a" * 5 + "│"]


def test_several_files_get_headings(run, tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(name)
    assert re.findall("==> (.*) <==", run("show", "-t", "bytes", "a", "b").out) == ["a", "b"]
    assert "==>" not in run("show", "-t", "bytes", "a").out


def test_an_empty_text_has_only_counters(run):
    assert run("show", "-t", "bytes", "--text", "").rows[-2] == ["bytes", "0", "-"]


def test_json(run):
    pieces = [
        {"id": 195, "token": "Ã", "hex": "c3", "start": 0, "end": 1},
        {"id": 169, "token": "©", "hex": "a9", "start": 0, "end": 1},
    ]
    split = {"tokenizer": "bytes", "tokens": 2, "lossless": True, "pieces": pieces}
    result = run("show", "-t", "bytes", "--json", "--text", "é")
    assert result.json == {
        "inputs": [{"name": "--text", "characters": 1, "bytes": 2, "splits": [split]}],
        "skipped": [],
    }
    assert result.data.isascii()
