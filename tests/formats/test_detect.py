import gzip
import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.data import vocab_file
from support.tiny_files import DOCUMENT, MERGES_TXT, RANKS, TOKENIZER_JSON, VOCAB, VOCAB_JSON

from piecework.errors import FormatError, InputError, PieceworkError
from piecework.formats.detect import read_files
from piecework.formats.kinds import BOM, sniff
from piecework.formats.source import File

FORMATS = {
    "tokenizer.json": ([json.dumps(DOCUMENT, indent=1).encode()], None),
    "vocab.json + merges.txt": ([VOCAB_JSON, MERGES_TXT], None),
    "tiktoken ranks": ([RANKS], "gpt2"),
}


def read(*contents, pattern=None):
    return read_files([File("some.file", data) for data in contents], pattern=pattern, encoding=None)


@pytest.mark.parametrize("format", FORMATS)
def test_a_format_is_known_by_content_despite_a_bom_and_crlf(format):
    contents, pattern = FORMATS[format]
    spec, name = read(*contents, pattern=pattern)
    assert (name, spec.model.vocab) == (format, VOCAB)
    assert read(*(BOM + data.replace(b"\n", b"\r\n") for data in contents), pattern=pattern) == (spec, name)


def test_a_tokenizer_json_may_be_in_any_order():
    backwards = dict(reversed(DOCUMENT.items())) | {"model": dict(sorted(DOCUMENT["model"].items()))}
    assert read(json.dumps(backwards, indent=9).encode()) == read(TOKENIZER_JSON)


@given(tokens=st.lists(st.text('"\\:{}[, a') | st.just('"added_tokens":['), min_size=1, unique=True))
def test_no_token_disguises_a_vocabulary(tokens):
    assert sniff(json.dumps({token: id for id, token in enumerate(tokens)}).encode()) == "vocab.json"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (BOM + b" \r\n", "is empty"),
        (b"\n<!DOCTYPE html><title>404</title>", "web page"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"),
        (b'{\0\0\0\0\0\0\0{"wte.weight":{}}', "model weights"),
        (b"PK\x03\x04\0\0", "model weights"),
        (pickle.dumps({}), "model weights"),
        (gzip.compress(RANKS, mtime=0), "compressed"),
        (TOKENIZER_JSON.decode().encode("utf-16"), "UTF-16"),
        (bytes(range(256)), "binary data"),
        (b'{"vocab_size": 9, "model_type": "gpt2"}', "settings, not its vocabulary"),
        (b'{"name": "a package"}', 'neither a "model" object'),
        (b"{}", 'neither a "model" object'),
        (b"[1, 2]", "as no tokenizer file does"),
        (b"Dear reader,\n\x1b[2J", r"starts with 'Dear reader,\\n\\x1b"),
        (TOKENIZER_JSON[:900], "cut short"),
        (b'{"vers', "cut short"),
        (VOCAB_JSON, "not a whole tokenizer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_foreign_file_is_named_for_what_it_is(data, cause):
    with pytest.raises(FormatError, match=rf"^some\.file.*{cause}") as failure:
        read(data)
    assert str(failure.value).isprintable()


@pytest.mark.parametrize(
    ("file", "kind"),
    [
        ("gpt2/tokenizer.json", "tokenizer.json"),
        ("gpt2/vocab.json", "vocab.json"),
        ("gpt2/merges.txt", "merges.txt"),
        ("llama3/tokenizer.model", "tiktoken ranks"),
        ("mistral-v1/tokenizer.model", "SentencePiece"),
        ("t5-small/spiece.model", "SentencePiece"),
        ("bert-base-uncased/vocab.txt", "vocab.txt"),
        ("tekken/tekken.json", "tekken.json"),
    ],
)
def test_published_files_are_recognised(file, kind):
    assert sniff(vocab_file(file).read_bytes()) == kind


def test_a_tokenizer_json_takes_no_pattern():
    with pytest.raises(InputError, match="records its own splitting"):
        read(TOKENIZER_JSON, pattern="gpt2")


@given(format=st.sampled_from(list(FORMATS)), data=st.data())
def test_damage_gives_a_tokenizer_or_a_one_line_error(format, data):
    contents, pattern = FORMATS[format]
    *whole, last = contents
    cut = data.draw(st.integers(0, len(last)))
    damaged = (
        last[:cut] + data.draw(st.binary(max_size=3)) + data.draw(st.sampled_from([b"", last[cut + 1 :]]))
    )
    try:
        outcome = read(*whole, damaged, pattern=pattern)[1]
    except PieceworkError as error:
        outcome = str(error)
    assert outcome == format or (outcome.startswith("some.file") and "\n" not in outcome)
