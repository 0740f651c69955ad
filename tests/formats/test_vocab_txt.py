import json
import subprocess
import sys
from string import ascii_letters, ascii_lowercase

import pytest
from conformance.checks import check_encoding
from support.references import Tokenizers
from support.tiny_files import TOKENIZER_JSON

import piecework
from piecework.errors import FormatError, InputError

MARKERS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


@pytest.fixture
def write(tmp_path):
    def write(lines, end="\n"):
        (tmp_path / "vocab.txt").write_bytes("".join(line + end for line in lines).encode())
        return tmp_path / "vocab.txt"

    return write


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_lines_are_read_as_tokenizers_reads_them(write, lowercase, end):
    lines = [*MARKERS, "a", "b \t", "", "a", "x\u2028y", "c\x85", "d\x1c", " e", "##a", "É", "e", "中"]
    path = write(lines, end)
    texts = ["a b c d e", "aa Éa é 中a", "x\u2028y [MASK]"]
    check_encoding(
        piecework.load(path, lowercase=lowercase), Tokenizers.vocab_txt(path, lowercase=lowercase), texts
    )


def test_casing_is_inferred_where_the_tokens_leave_no_doubt(write):
    assert piecework.load(write([*MARKERS, *ascii_lowercase])).encode("A") == [5]
    assert piecework.load(write([*MARKERS, *ascii_letters])).encode("A") == [31]


@pytest.mark.parametrize("tokens", [["a"], [*ascii_lowercase, "The"], [*ascii_lowercase, "für"]])
def test_otherwise_it_must_be_given(write, tokens):
    with pytest.raises(InputError, match="with lowercase=True, or with lowercase=False"):
        piecework.load(write([*MARKERS, *tokens]))


def test_the_option_beats_the_folder_which_beats_the_tokens(write, tmp_path):
    path = write([*MARKERS, *ascii_letters])
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": True}))
    for source in (path, tmp_path):
        assert piecework.load(source).encode("A") == [5]
        assert piecework.load(source, lowercase=False).encode("A") == [31]


@pytest.mark.parametrize(("flag", "id"), [("--lowercase", "5"), ("--no-lowercase", "6")])
def test_the_command_line_has_the_option(write, flag, id):
    command = ["-m", "piecework", "encode", "-t", write([*MARKERS, "a", "A"]), flag, "--text", "A"]
    assert subprocess.check_output([sys.executable, *command], text=True).split() == [id]


def test_markers_may_come_last_or_be_missing(write):
    tokenizer = piecework.load(write([*(f"w{n}" for n in range(2000)), "[UNK]"]), lowercase=True)
    assert tokenizer.encode("W7 ?", add_special=True) == [7, 2000]


def test_options_that_cannot_apply_are_refused(write, tmp_path):
    with pytest.raises(InputError, match="is split as BERT splits"):
        piecework.load(write(MARKERS), pattern="gpt2")
    with pytest.raises(InputError, match="must be True or False"):
        piecework.load(write(MARKERS), lowercase="no")
    (tmp_path / "tokenizer.json").write_bytes(TOKENIZER_JSON)
    for source in (tmp_path / "tokenizer.json", "bytes"):
        with pytest.raises(InputError, match="lowercase cannot apply"):
            piecework.load(source, lowercase=False)


def test_damage_is_named(write):
    with pytest.raises(FormatError, match=r"has no line \[UNK\]"):
        piecework.load(write(["[PAD]", "[unused0]"]))
    path = write([*MARKERS, "é"])
    path.write_bytes(path.read_bytes()[:-2])
    with pytest.raises(FormatError, match=r"vocab\.txt:6: the line is not UTF-8"):
        piecework.load(path)
