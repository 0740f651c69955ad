"""Hand files to the reader that their content calls for. Names and suffixes decide nothing."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from piecework.errors import FormatError, InputError
from piecework.formats.json_fields import parse_json
from piecework.formats.kinds import READABLE, Foreign, Kind, kind_of, unsupported
from piecework.formats.rank_file import read_encoding, read_rank_file
from piecework.formats.sentencepiece import read_sentencepiece
from piecework.formats.source import File
from piecework.formats.tokenizer_json import read_tokenizer_json
from piecework.formats.vocab_merges import read_vocab_merges
from piecework.formats.vocab_txt import read_vocab_txt
from piecework.spec import Spec

_CONFIG_KEYS = {
    "architectures",
    "model_type",
    "tokenizer_class",
    "model_max_length",
    "bos_token",
    "eos_token",
}


class _Part(NamedTuple):
    """A file that has been recognised, and parsed if it is JSON."""

    kind: Kind
    file: File
    document: dict[str, Any]


def read_files(
    files: list[File], *, pattern: str | None, encoding: str | None, lowercase: bool | None = None
) -> tuple[Spec, str]:
    """The tokenizer that the files hold, main file first, and the name of its format.

    `encoding` is the OpenAI encoding that they must be, and whose special tokens apply.
    """
    if encoding is not None:
        return read_encoding(files[0], encoding, pattern=pattern), "tiktoken ranks"
    parts = [_recognise(file) for file in files]
    kinds = tuple(part.kind for part in parts)
    if kinds == ("SentencePiece",):
        return read_sentencepiece(files[0]), "SentencePiece"
    if kinds == ("vocab.txt",):
        return read_vocab_txt(files[0], lowercase=lowercase), "vocab.txt"
    if kinds not in _READERS:
        found = " and ".join(f"{part.file.name} is a {part.kind} file" for part in parts)
        raise FormatError(f"{found}, which is not a whole tokenizer; pass {READABLE}")
    return _READERS[kinds](parts, pattern), " + ".join(kinds)


def _recognise(file: File) -> _Part:
    kind = kind_of(file.data, file.name)
    if kind not in ("tokenizer.json", "vocab.json", "other JSON"):
        return _Part(kind, file, {})
    document = parse_json(file)
    if not isinstance(document, dict):
        raise Foreign("is JSON, but not an object").refusal(file.name)
    if kind == "other JSON" and not isinstance(document.get("model"), dict):
        raise _foreign_json(document).refusal(file.name)
    return _Part("tokenizer.json" if kind == "other JSON" else kind, file, document)


def _foreign_json(document: dict[str, Any]) -> Foreign:
    if "config" in document and isinstance(document.get("vocab"), list):
        return unsupported("a Tekken tokenizer")
    if _CONFIG_KEYS & document.keys():
        return Foreign("holds a model's settings, not its vocabulary", "pass the folder that it is in")
    return Foreign('is JSON with neither a "model" object nor an ID for each token')


def _tokenizer_json(parts: list[_Part], pattern: str | None) -> Spec:
    name = parts[0].file.name
    if pattern is not None:
        raise InputError(
            f"pattern={pattern!r} cannot apply to {name}: a tokenizer.json records its own splitting; "
            "leave it out"
        )
    return read_tokenizer_json(parts[0].document, name)


def _vocab_merges(parts: list[_Part], pattern: str | None) -> Spec:
    vocab, merges = parts
    return read_vocab_merges(vocab.document, vocab.file.name, merges.file, pattern=pattern)


def _ranks(parts: list[_Part], pattern: str | None) -> Spec:
    return read_rank_file(parts[0].file, pattern=pattern)


_READERS: dict[tuple[Kind, ...], Callable[[list[_Part], str | None], Spec]] = {
    ("tokenizer.json",): _tokenizer_json,
    ("vocab.json", "merges.txt"): _vocab_merges,
    ("tiktoken ranks",): _ranks,
}
