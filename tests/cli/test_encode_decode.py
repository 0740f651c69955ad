import pytest

AWKWARD = "  two\r\nlines\r\x00\x1b[0m\t語 👩‍🔬 <|endoftext|>\ufeff \n\n".encode()


@pytest.mark.parametrize("flags", [[], ["--json"], ["--parse-special"]])
@pytest.mark.parametrize("data", [AWKWARD, b"", b"no newline"])
def test_encode_pipes_into_decode_byte_for_byte(run, gpt2, flags, data):
    encoded = run("encode", "-t", gpt2, *flags, stdin=data)
    decoded = run("decode", "-t", gpt2, stdin=encoded.data)
    assert (encoded.status, decoded.status, decoded.data) == (0, 0, data)


def test_each_input_is_a_line(run):
    assert run("encode", "-t", "bytes", "--text", "hi", "--text", "", "--text", "!").out == "104 105\n\n33\n"


def test_encode_json(run):
    assert run("encode", "-t", "byt5", "--add-special", "--json", "--text", "a").json == {
        "tokenizer": "byt5",
        "tokens": 2,
        "ids": [100, 1],
        "inputs": [{"name": "--text", "tokens": 2}],
        "skipped": [],
    }


@pytest.mark.parametrize(
    "arguments", [["104", "105"], ["104,105"], ["[104,", "105]"], ["--text", "104 105"], ["./104"], ["-"], []]
)
def test_ids_come_from_arguments_files_or_stdin(run, tmp_path, arguments):
    (tmp_path / "104").write_text("[104, 105]")
    assert run("decode", "-t", "bytes", *arguments, stdin=b"104\n105\n").data == b"hi"


def test_skip_special(run):
    assert run("decode", "-t", "byt5", "100", "1").out == "a</s>"
    assert run("decode", "-t", "byt5", "--skip-special", "100", "1").out == "a"


def test_a_pipe_gets_exact_bytes_and_a_terminal_safe_text(run):
    data = b"a\x1b[2J\rb\tc\r\n\xe2\x82"
    assert run("decode", "-t", "bytes", *data).data == data
    assert (
        run("decode", "-t", "bytes", *data, terminal=True).out == "a<U+001B>[2J<U+000D>b\tc\n<0xE2><0x82>\n"
    )


def test_decode_json(run):
    assert run("decode", "-t", "bytes", "--json", "104", "226").json == {
        "tokenizer": "bytes",
        "tokens": 2,
        "text": "h\ufffd",
    }


@pytest.mark.parametrize("bad", ["256", "99999999999", "-1", "1.5", "hello"])
def test_a_bad_id_is_named_and_nothing_is_written(run, bad):
    result = run("decode", "-t", "bytes", "--text", f"104 {bad}")
    assert bad in result.error()
    assert result.data == b""
