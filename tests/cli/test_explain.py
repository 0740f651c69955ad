import re
from pathlib import Path

import pytest
from support.data import vocab_file

MANUAL = (Path(__file__).parents[2] / "docs" / "explain.md").read_text(encoding="utf-8")


def test_json(run):
    result = run("explain", "-t", "byt5", "--json", "--add-special", "--text", "é", "--text", "</s>").json
    first, second = result["inputs"]
    assert (result["tokenizer"], result["skipped"], first["name"]) == ("byt5", [], "--text")
    assert (first["ids"], first["lossless"]) == ([198, 172, 1], True)
    assert first["words"][0]["tokens"][0] == {"id": 198, "token": "Ã", "hex": "c3", "start": 0, "end": 1}
    assert second["added"] == [
        {"token": "</s>", "id": 1, "start": 0, "end": 4, "special": True, "taken": False}
    ]


def test_the_manual_names_every_json_key(run):
    keys = set()
    for model in ("gpt2", "bert-base-uncased", "t5-small"):
        out = run(
            "explain", "-t", vocab_file(f"{model}/tokenizer.json"), "--json", "--text", "Cats  </s>"
        ).out
        keys.update(re.findall(r'"(\w+)":', out))
    assert {"rank", "too_long", "runners_up", "stage", "taken"} <= keys
    assert {key for key in keys if f"`{key}`" not in MANUAL} == set()


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
def test_text_never_reaches_the_terminal_raw(run, encoding):
    result = run("explain", "-t", "bytes", "--text", "\x1b[2J\u202e語\r", encoding=encoding)
    assert "<U+001B>[2J<U+202E>" in result.out
    assert result.out.replace("\n", "").isprintable()


def test_colour_adds_nothing_but_style(run):
    arguments = ["explain", "-t", "bytes", "--text", "Hello there"]
    styled = run(*arguments, terminal=True).out
    assert re.sub("\x1b\\[[0-9]+m", "", styled) == run(*arguments).out != styled


def test_long_lists_are_cut_unless_full(run):
    arguments = ["explain", "-t", "byt5", "--parse-special", "--text", "</s>".join(map(str, range(50)))]
    assert "(10 more words; --full shows all)" in run(*arguments).out
    assert "4 = 55   9 = 60" in run(*arguments, "--full").out


def test_a_long_file_is_refused_by_name(run):
    Path("long.txt").write_text("a" * 10_001)
    assert "long.txt: a text of 10,001 characters" in run("explain", "-t", "bytes", "long.txt").error()
