"""Where the files go, and what a failure leaves behind."""

import errno
import os
from pathlib import Path

import pytest

import piecework
from piecework.errors import FileAccessError, InputError
from piecework.formats.writers.tokenizer_json import write_tokenizer_json
from piecework.saving import ConversionError, targets


@pytest.fixture
def source():
    return piecework.load("bytes")


def tree():
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    ("path", "format", "chosen", "files"),
    [
        ("a.JSON", None, "json", ["a.JSON"]),
        (Path("new/deep/a.tiktoken"), None, "tiktoken", ["new/deep/a.tiktoken"]),
        ("a.model", "tiktoken", "tiktoken", ["a.model"]),
        ("a", None, "transformers", ["a/tokenizer.json", "a/tokenizer_config.json"]),
        ("v1.5/", None, "transformers", ["v1.5/tokenizer.json", "v1.5/tokenizer_config.json"]),
        (".", "json", "json", ["./tokenizer.json"]),
    ],
)
def test_the_path_decides(source, path, format, chosen, files):
    saved = source.save(path, format=format)
    assert (saved.format, list(saved.files)) == (chosen, files)
    assert {name for name, data in tree().items() if data} == set(map(os.path.normpath, files))
    assert not list(Path().rglob(".*"))


@pytest.mark.parametrize(
    ("path", "format"), [("a.bin", None), ("a", "yaml"), ("", None), (3, None), ("a\0", None)]
)
def test_a_path_or_format_that_names_nothing(source, path, format):
    with pytest.raises(InputError):
        source.save(path, format=format)
    assert not tree()


@pytest.mark.parametrize(("path", "old"), [("a.json", "a.json"), (".", "tokenizer_config.json")])
def test_only_force_replaces(source, path, old):
    Path(old).write_text("old")
    Path("weights").write_text("precious")
    with pytest.raises(FileAccessError, match="already exists"):
        source.save(path)
    assert tree() == {old: b"old", "weights": b"precious"}
    source.save(path, force=True)
    assert Path(old).read_text().startswith("{")
    assert Path("weights").read_text() == "precious"


def test_a_link_is_replaced_and_not_what_it_points_to(source):
    Path("blob").write_text("shared")
    Path("a.json").symlink_to("blob")
    source.save("a.json", force=True)
    assert Path("blob").read_text() == "shared"


@pytest.mark.parametrize("path", ["pipe.json", "file", "file/", "file/a.json", "file/deep/a.json"])
def test_force_replaces_nothing_but_a_file_with_a_file(source, path):
    os.mkfifo("pipe.json")
    Path("file").write_text("old")
    with pytest.raises(FileAccessError):
        source.save(path, force=True)
    assert tree() == {"pipe.json": False, "file": b"old"}


@pytest.mark.parametrize(
    ("path", "call", "failing"),
    [
        ("new/a.json", "fsync", 1),
        ("new/deep", "fsync", 2),
        ("new/deep", "replace", 1),
        ("old", "fsync", 2),
        ("old", "replace", 2),
        (".", "replace", 2),
    ],
)
def test_a_full_disk_leaves_everything_as_it_was(source, monkeypatch, path, call, failing):
    Path("old").mkdir()
    Path("old/tokenizer.json").write_text("old")
    before, real, calls = tree(), getattr(os, call), []

    def fill_up(*arguments):
        calls.append(arguments)
        if len(calls) == failing:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return real(*arguments)

    monkeypatch.setattr(os, call, fill_up)
    with pytest.raises(FileAccessError, match="No space left"):
        source.save(path, force=True)
    assert tree() == before


def test_the_probe_catches_what_a_writer_does_not_report(source, monkeypatch):
    def careless(spec):
        draft = write_tokenizer_json(spec)
        return draft._replace(
            files=[draft.files[0].replace(b'"normalizer": null', b'"normalizer": {"type": "NFD"}')]
        )

    monkeypatch.setitem(targets.FORMATS, "json", targets.FORMATS["json"]._replace(write=careless))
    with pytest.raises(ConversionError, match="probe texts get other IDs"):
        source.save("a.json")
    assert not tree()
