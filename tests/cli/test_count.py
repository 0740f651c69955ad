import pytest


def test_one_input_has_no_total(run):
    result = run("count", "-t", "bytes", stdin="é\r\n".encode())
    assert result.out == "tokens  characters  bytes  input\n     4           3      4  -\n"


def test_a_folder_is_totalled_and_its_binaries_reported(run, tmp_path):
    (tmp_path / "docs").mkdir()
    for name, data in {"b.txt": b"bb", "a.txt": b"a", "logo.png": b"\x89PNG\0"}.items():
        (tmp_path / "docs" / name).write_bytes(data)
    result = run("count", "-t", "bytes", "docs", "-", stdin=b"cccc")
    assert [(row[0], row[-1]) for row in result.rows[1:]] == [
        ("1", "docs/a.txt"),
        ("2", "docs/b.txt"),
        ("4", "-"),
        ("7", "total"),
    ]
    assert result.err == "note: skipped docs/logo.png (binary)\n"


def test_a_long_list_of_skips_is_complete_in_json(run, tmp_path):
    for number in range(8):
        (tmp_path / f"{number}.bin").write_bytes(b"\0")
    assert "no text to read" in run("count", "-t", "bytes", ".").error()
    (tmp_path / "empty.txt").touch()
    result = run("count", "-t", "bytes", "--json", ".")
    assert "and 3 more" in result.err
    assert result.json["skipped"] == [{"name": f"./{number}.bin", "reason": "binary"} for number in range(8)]
    assert result.json["tokens"] == 0


def test_json_has_the_first_tokenizers_total_under_tokens(run):
    counts = {"tokens": 4, "by_tokenizer": {"byt5": 4, "bytes": 3}, "characters": 2, "bytes": 3}
    result = run("count", "-t", "byt5", "-t", "bytes", "--add-special", "--json", "--text", "hé")
    assert result.json == {**counts, "inputs": [{"name": "--text", **counts}], "skipped": []}


def test_each_tokenizer_gets_a_column(run, gpt2):
    result = run("count", "-t", gpt2, "-t", "bytes", "--text", "Hello world")
    assert result.rows == [
        ["gpt2", "bytes", "characters", "bytes", "input"],
        ["2", "11", "11", "11", "--text"],
    ]


@pytest.mark.parametrize(("flags", "tokens"), [([], 7), (["--parse-special"], 1)])
def test_special_text_is_plain_unless_parsed(run, gpt2, flags, tokens):
    assert run("count", "-t", gpt2, "--json", *flags, "--text", "<|endoftext|>").json["tokens"] == tokens


def test_max_fails_only_when_over_and_still_prints(run):
    assert run("count", "-t", "bytes", "--max", 3, "--text", "abc").status == 0
    assert run("count", "-t", "bytes", "--max", 0, "--text", "").status == 0
    result = run("count", "-t", "bytes", "--max", 2, "--json", "--text", "abc")
    assert "3 tokens with bytes is over --max 2" in result.error()
    assert result.json["tokens"] == 3


def test_max_holds_for_every_tokenizer(run):
    result = run("count", "-t", "bytes", "-t", "byt5", "--add-special", "--max", 3, "--text", "abc")
    assert "4 tokens with byt5" in result.error()


def test_undecodable_input_gives_no_count(run):
    result = run("count", "-t", "bytes", "--encoding", "utf-8", stdin="café".encode("cp1252"))
    assert "not valid UTF-8" in result.error()
    assert result.out == ""


def test_file_names_are_escaped(run, tmp_path):
    (tmp_path / "a\x1b[31m\n.txt").write_text("x")
    assert run("count", "-t", "bytes", ".").rows[1][-1] == "./a<U+001B>[31m<U+000A>.txt"
