import os
from pathlib import Path

import pytest
from support.tiny_files import MERGES_TXT, PAIR, RANKS, TOKENIZER_JSON, VOCAB_JSON, write_files

from piecework import catalog
from piecework.errors import FormatError, InputError, LimitError, NotFoundError
from piecework.formats.kinds import MAX_FILE_BYTES

CLUTTER = {"config.json": b'{"model_type": "gpt2"}', "added_tokens.json": b'{"<x>": 9}', "weights": bytes(99)}


def found(source, files):
    write_files(Path(), files)
    return [Path(path).relative_to(Path.cwd()).as_posix() for path in catalog.locate(source).files]


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        ({"tokenizer.json": TOKENIZER_JSON, "tokenizer.model": RANKS, **PAIR}, ["tokenizer.json"]),
        ({"tokenizer.model": RANKS, **PAIR}, ["vocab.json", "merges.txt"]),
        ({"tokenizer.model": RANKS, "vocab.json": VOCAB_JSON}, ["tokenizer.model"]),
        ({"original/tokenizer.model": RANKS}, ["original/tokenizer.model"]),
        ({"a": RANKS, "b.bin": TOKENIZER_JSON}, ["b.bin"]),
        ({"a": MERGES_TXT, "b": VOCAB_JSON}, ["b", "a"]),
        ({"ranks.json": RANKS}, ["ranks.json"]),
    ],
)
def test_a_folder_gives_its_best_files(files, chosen):
    model_config = [] if chosen == ["tokenizer.json"] else ["config.json"]
    assert found(".", files | CLUTTER) == [*chosen, "added_tokens.json", *model_config]


@pytest.mark.parametrize(
    ("source", "chosen"),
    [
        ("vocab.json", ["vocab.json", "merges.txt"]),
        ("merges.txt", ["vocab.json", "merges.txt"]),
        ("my-vocab.json", ["my-vocab.json", "my-merges.txt"]),
        ("vocab.bpe", ["encoder.json", "vocab.bpe"]),
    ],
)
def test_half_of_a_pair_finds_its_own_other_half(source, chosen):
    mine = {f"my-{name}": data for name, data in PAIR.items()}
    assert found(source, PAIR | mine | {"encoder.json": VOCAB_JSON, "vocab.bpe": MERGES_TXT}) == chosen


def test_a_renamed_half_finds_the_other_by_content():
    files = {"one": MERGES_TXT, "two": VOCAB_JSON, **CLUTTER}
    assert found("one", files) == ["two", "one", "added_tokens.json", "config.json"]


def test_half_of_a_pair_alone_is_an_error():
    with pytest.raises(FormatError, match=r"half of a tokenizer; put its merges\.txt beside it"):
        found("vocab.json", {"vocab.json": VOCAB_JSON})


def test_a_choice_between_files_is_left_to_the_user():
    with pytest.raises(InputError, match=r"holds 2 tiktoken ranks files \(a, b\)"):
        found(".", {"a": RANKS, "b": RANKS})


def test_a_folder_without_a_tokenizer_says_so():
    with pytest.raises(NotFoundError, match="holds no tokenizer"):
        found(".", CLUTTER)


def test_a_damaged_best_file_is_not_replaced_by_the_next_best():
    with pytest.raises(FormatError, match=r"tokenizer\.json is a Git LFS pointer"):
        found(".", {"tokenizer.json": b"version https://git-lfs.github.com/spec/v1\n", **PAIR})


def test_a_mistyped_file_name_gets_a_suggestion():
    with pytest.raises(NotFoundError, match=r"did you mean 'm/tokenizer\.json'"):
        found("m/tokeniser.json", {"m/tokenizer.json": TOKENIZER_JSON})


def test_the_home_folder_is_expanded(monkeypatch):
    monkeypatch.setenv("HOME", os.getcwd())
    assert found("~/ranks", {"ranks": RANKS}) == ["ranks"]


def test_a_pipe_is_refused_without_being_opened():
    os.mkfifo("pipe")
    with pytest.raises(FormatError, match="is a pipe or a device"):
        catalog.locate("pipe")


def test_a_huge_file_is_refused_without_being_read():
    Path("corpus").write_bytes(b'{"text": "a line"}\n' * 300)
    os.truncate("corpus", MAX_FILE_BYTES + 1)
    with pytest.raises(LimitError, match="a tokenizer file has at most"):
        catalog.locate("corpus")
