import os

import pytest

from piecework import PieceworkError
from piecework.corpus.reader import Document, Skipped, argument_text, read_documents

TEXT = "Café 語 🙂\r\nnext\rlast\n"


def read(path):
    return list(read_documents([str(path)]))


@pytest.mark.parametrize("repeats", [0, 1, 2000])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_is_obeyed_and_dropped(tmp_path, encoding, repeats):
    (tmp_path / "a").write_bytes(("\ufeff" + TEXT * repeats).encode(encoding))
    assert read(tmp_path / "a") == read(tmp_path) == [Document(str(tmp_path / "a"), TEXT * repeats)]


@pytest.mark.parametrize("text", [TEXT, "", "a\ufeffb", "one\0NUL", "x" * 8191 + "語", "x" * 8192])
def test_utf8_is_never_altered(tmp_path, text):
    (tmp_path / "a").write_bytes(text.encode())
    assert read(tmp_path / "a")[0].text == text


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("one\ncafé!".encode("cp1252"), "line 2: byte 0xE9 is not valid UTF-8"),
        ("語".encode()[:2], "line 1: byte 0xE8"),
        ("abc".encode("utf-16")[:-1], "not valid UTF-16"),
        ("plain words".encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        ("это не так уж и просто".encode("utf-16-be"), "UTF-16 without a byte-order mark"),
        (b"\x1f\x8b\x08", "binary"),
    ],
)
def test_what_is_not_text_is_refused_with_the_cause(tmp_path, data, message):
    (tmp_path / "a").write_bytes(data)
    with pytest.raises(PieceworkError, match=message):
        read(tmp_path / "a")


def test_a_folder_accounts_for_everything_in_order(tmp_path):
    for name, data in {
        "b/c.txt": b"c",
        ".hidden": b"h",
        ".git/HEAD": b"x",
        "a.bin": b"\0",
        "z": b"z",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    (tmp_path / "dead").symlink_to("nowhere")
    (tmp_path / "loop").symlink_to(".")
    (tmp_path / "same").symlink_to("z")
    os.mkfifo(tmp_path / "pipe")
    assert [(type(item), os.path.relpath(item.name, tmp_path), item[1]) for item in read(tmp_path)] == [
        (Skipped, ".git", "version control"),
        (Document, ".hidden", "h"),
        (Skipped, "a.bin", "binary"),
        (Document, "b/c.txt", "c"),
        (Skipped, "dead", "broken link"),
        (Skipped, "loop", "link to a folder"),
        (Skipped, "pipe", "not a regular file"),
        (Document, "same", "z"),
        (Document, "z", "z"),
    ]


def test_text_in_another_encoding_is_not_skipped_as_binary(tmp_path):
    (tmp_path / "a").write_bytes("café!".encode("cp1252"))
    with pytest.raises(PieceworkError, match="not valid UTF-8"):
        read(tmp_path)


def test_an_empty_folder_is_reported(tmp_path):
    assert read(tmp_path) == [Skipped(str(tmp_path), "empty folder")]


@pytest.mark.parametrize(("name", "message"), [("missing", "no file or folder"), ("x" * 5000, "cannot read")])
def test_a_path_that_cannot_be_opened(tmp_path, name, message):
    with pytest.raises(PieceworkError, match=message):
        read(tmp_path / name)


def test_arguments_that_the_locale_could_not_decode():
    assert argument_text("caf\udcc3\udca9") == "café"
    with pytest.raises(PieceworkError, match="not valid UTF-8"):
        argument_text("caf\udce9")
