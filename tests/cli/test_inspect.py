"""`info`, `vocab` and `fetch`."""

from pathlib import Path

from support.data import vocab_file

import piecework


def test_info_shows_the_facts_stages_and_special_tokens(run, gpt2):
    result = run("info", "-t", gpt2)
    assert ["vocabulary", "50,257", "IDs,", "1", "special"] in result.rows
    assert ["fingerprint", piecework.load(gpt2).fingerprint] in result.rows
    assert ["50256", "<|endoftext|>"] in result.rows
    assert any(row[:1] == ["model"] for row in result.rows)


def test_info_cuts_a_long_list_of_special_tokens_except_in_json(run):
    special = piecework.load("byt5").special_tokens
    assert f"and {len(special) - 8} more" in run("info", "-t", "byt5").out
    info = run("info", "-t", "byt5", "--json").json
    assert info["special_tokens"] == special
    assert info["vocab_size"] == 384
    keys = "name files format algorithm vocab_size fingerprint kernel stages special_tokens"
    assert list(info) == keys.split()
    assert list(info["stages"][0]) == ["role", "description", "native"]


def test_vocab_shows_text_beside_spelling(run, gpt2):
    result = run("vocab", "-t", gpt2, " world", "--limit", 1)
    assert result.rows == [["id", "kind", "text", "token"], ["995", "normal", "␠world", "Ġworld"]]
    assert "listed 1 of" in result.err


def test_vocab_prints_no_raw_control_character(run):
    lines = run("vocab", "-t", "bytes", "--limit", 0).out.split("\n")[1:-1]
    assert len(lines) == 256
    assert all(line.isprintable() for line in lines)
    assert "<0xE2>" in lines[0xE2]


def test_vocab_json(run):
    entry = {"id": 32, "token": "Ġ", "hex": "20", "kind": "normal"}
    result = run("vocab", "-t", "bytes", "--json", "--id", 32, "--id", 33, "--limit", 1)
    assert result.json == {"tokenizer": "bytes", "matches": 2, "entries": [entry]}


def test_vocab_says_when_nothing_matches(run):
    result = run("vocab", "-t", "bytes", "zebra")
    assert (result.status, result.out) == (0, "")
    assert "no token matches" in result.err


def test_fetch_from_a_file_makes_the_name_load_offline(run, tmp_path, monkeypatch):
    ranks = vocab_file("cl100k_base.tiktoken")
    monkeypatch.setenv("PIECEWORK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "tiktoken"))
    encode = ["encode", "--offline", "-t", "cl100k_base", "--text", "hello"]
    assert "cl100k_base" in run(*encode).error()
    stored = run("fetch", "cl100k_base", "--from", ranks).out.strip()
    assert Path(stored).read_bytes() == ranks.read_bytes()
    assert run(*encode).out == "15339\n"
    fetched = run("fetch", "cl100k_base", "--json").json
    assert (list(fetched), fetched["files"]) == (["name", "kind", "files", "encoding"], [stored])


def test_fetch_refuses_the_wrong_file(run, tmp_path):
    (tmp_path / "wrong").write_text("YQ== 0\n")
    assert "wrong" in run("fetch", "cl100k_base", "--from", "wrong").error()


def test_a_built_in_needs_no_fetching(run):
    result = run("fetch", "bytes")
    assert (result.status, result.out) == (0, "")
    assert "built in" in result.err
