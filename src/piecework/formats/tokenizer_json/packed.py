"""Parse a tokenizer.json with its vocabulary and merges packed, which is several times as fast.

Only the usual layout is packed, and only if it is sound. For anything else this gives up, and leaves the file
to the plain parser and to the checks that name what is wrong.
"""

import json
import os
import re
from functools import cache
from typing import Any, NamedTuple

from piecework.formats import checks
from piecework.formats.tokenizer_json.models import ScoredVocab, all_as_tokenizers_reads
from piecework.spec.packed import MARK, RIGHT_MARK, PackedMerges, PackedTokens, PackedVocab, Packer, counting

_SPACE = rb"[ \t\r\n]*"
_MEMBER = re.compile(rb'"(vocab|merges)": *(?=\{|(\[%b\[)|\[)' % _SPACE)
_ESCAPES = re.compile(rb"\\(?:u....|.)(?:\\(?:u....|.))*")
_PRINTABLE = bytes(range(0x20, RIGHT_MARK[0]))


class _Value(NamedTuple):
    """A JSON object or list, taken apart but not yet checked."""

    outline: bytes
    """With one quote for each string."""
    marked: bytes
    """The strings, still escaped, each after a mark."""


def parse_packed(data: bytes, packer: Packer) -> dict[str, Any] | None:
    try:
        document, values = _cut_out(data, packer)
        model, vocab = document["model"], values["vocab"]
        if vocab.outline.startswith(b"["):
            _require(model.get("type") in (None, "Unigram") and "merges" not in model)
            model["vocab"] = _scored_vocab(vocab, packer)
            return document
        _require(model.get("type") != "Unigram")
        model["vocab"] = PackedVocab(tokens := _numbered_tokens(vocab, packer))
        if "merges" in values:
            _require(not model.get("continuing_subword_prefix"))
            model["merges"] = _merges(values["merges"], tokens)
    except (ValueError, RecursionError):
        return None
    return document


def _cut_out(data: bytes, packer: Packer) -> tuple[dict[str, Any], dict[str, _Value]]:
    """The model's "vocab" and "merges", and the rest of the document, parsed.

    They are found by their keys alone. A stand-in that no file can foresee shows that each was the model's.
    """
    values: dict[str, _Value] = {}
    stand_in, rest, done = os.urandom(16).hex(), b"", 0
    while found := _MEMBER.search(data, done):
        key, start = found[1].decode(), found.end()
        _require(key not in values)
        syntax = b'"\\' + (b"{}" if data.startswith(b"{", start) else b"[]")
        marks = MARK + RIGHT_MARK if key == "merges" and found[2] else MARK
        outline, marked, size = packer.quotations(memoryview(data)[start:], syntax, marks)
        values[key] = _Value(outline, marked)
        rest, done = b'%b%b"%b"' % (rest, data[done:start], (key + stand_in).encode()), start + size
    _require("vocab" in values)
    document = json.loads(rest + data[done:])
    model = document.get("model") if isinstance(document, dict) else None
    _require(isinstance(model, dict) and all(model.get(key) == key + stand_in for key in values))
    return document, values


def _numbered_tokens(value: _Value, packer: Packer) -> PackedTokens:
    """From {"a": 0, "b": 1, ...}."""
    tokens = _tokens(value, packer)
    head, between = _matched(rb'(\{ " : )0( , " : )', value.outline).groups()
    _require_outline(value, head + counting(tokens.count, between), b"}")
    return tokens


def _scored_vocab(value: _Value, packer: Packer) -> ScoredVocab:
    """From [["a", -1.5], ...]."""
    import msgspec

    tokens = _tokens(value, packer)
    head, between = _matched(rb'(\[ \[ " , )[^],\s]+( \] , \[ " , )', value.outline).groups()
    numbers = value.outline[len(head) : -1].rstrip(b" \t\r\n").replace(between, b",")
    try:
        _require(numbers.count(b",") == tokens.count - 1 == value.outline.count(between))
        scores = msgspec.json.decode(b"[" + numbers, type=list[float])
    except msgspec.DecodeError as error:
        raise ValueError("not a list of numbers") from error
    _require(min(scores) >= -checks.MAX_SCORE and max(scores) <= checks.MAX_SCORE)
    return ScoredVocab(PackedVocab(tokens), all_as_tokenizers_reads(scores, packer))


def _merges(value: _Value, tokens: PackedTokens) -> PackedMerges:
    """From [["a", "b"], ...] or ["a b", ...]."""
    head, item, between = _matched(rb'(\[ )(\[ " , " \]|")( , )', value.outline).groups()
    count = value.outline.count(b'"') // item.count(b'"')
    _require(count <= checks.MAX_ID)
    _require_outline(value, head + (item + between) * (count - 1) + item, b"]")
    marked = value.marked
    if item == b'"':
        _require(RIGHT_MARK not in marked)
        marked = marked.translate(bytes.maketrans(b" ", RIGHT_MARK))
    marked = _unescaped(marked, (MARK + RIGHT_MARK) * count)
    _require(item != b'"' or MARK + b"#version" not in marked)  # which would be a comment
    return tokens.merges(marked)


def _tokens(value: _Value, packer: Packer) -> PackedTokens:
    count = value.outline.count(b'"')
    _require(count <= checks.MAX_ID + 1)
    marked = _unescaped(value.marked, MARK * count)
    marked.translate(bytes.maketrans(MARK, b" ")).decode()
    return packer.tokens(marked)


def _unescaped(marked: bytes, marks: bytes) -> bytes:
    """The strings must have just these marks among them, and no control characters."""

    @cache
    def meaning(escapes: bytes) -> bytes:
        text: str = json.loads(b'"%b"' % escapes)
        _require(" " not in text)  # it might part the halves of a merge
        return text.encode()

    _require(marked.translate(None, _PRINTABLE) == marks)
    return _ESCAPES.sub(lambda found: meaning(found[0]), marked)


def _matched(pattern: bytes, outline: bytes) -> re.Match[bytes]:
    """A space in `pattern` stands for any of JSON's whitespace, or none."""
    if not (found := re.match(pattern.replace(b" ", _SPACE), outline)):
        raise ValueError("not the usual layout")
    return found


def _require_outline(value: _Value, start: bytes, bracket: bytes) -> None:
    _require(value.outline.startswith(start) and value.outline[len(start) :].lstrip(b" \t\r\n") == bracket)


def _require(is_usual: bool) -> None:
    if not is_usual:
        raise ValueError("not the usual layout")
