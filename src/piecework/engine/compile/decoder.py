"""Decoders to the tables of native/models/decoder.hpp.

The usual chains turn each token into the same bytes wherever it stands, except at the text's opening. The
tables record what the Python stages make of each token in those two places. For speed, all tokens are
rewritten at once, as one text in which each follows a mark. The few that this gets wrong are then replaced.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from piecework.engine.compile.tables import marked_strings, native, numbers, strings
from piecework.engine.compile.vocab import tokens_of, unspelled
from piecework.engine.components import Component
from piecework.spec import Spec
from piecework.spec.decoders import (
    Decoder,
    Fuse,
    ReadBytes,
    ReadByteTokens,
    ReadMetaspace,
    ReadPrefixes,
    ReadSentencePieces,
    ReplaceInTokens,
    StripTokens,
)
from piecework.spec.packed import MARK, id_limit, ids_of
from piecework.spec.patterns import Pattern
from piecework.stages.decode import apply_decoder
from piecework.stages.growth import Cap
from piecework.stages.pipeline import Pipeline
from piecework.stages.tokens import unknown_tokens
from piecework.stages.vocabulary import SPACE_MARKER, Vocabulary, byte_of

_SKIPPABLE, _MISSING, _KEEPS_OPENING = 1, 2, 4
_ANY_TEXT = "\0any text"
_LIKE_A_BYTE_TOKEN = re.compile(MARK + rb"(<0x[ -~]{2}>)(?=%b|\Z)" % MARK)
_EMPTY = re.compile(MARK + rb"()(?=%b|\Z)" % MARK)


class _Spellings(NamedTuple):
    """Strings by ID."""

    opening: Component
    later: Component
    keeps_opening: Iterable[int] = ()


def decoder_part(spec: Spec) -> Component | None:
    """None for an unusual chain."""
    pipeline = Pipeline(spec)
    if (spellings := _spellings(spec, pipeline.vocabulary)) is None:
        return None
    flags = bytearray(spec.id_limit())
    for id in _missing(spec):
        flags[id] = _MISSING
    for flag, ids in ((_SKIPPABLE, pipeline.skippable), (_KEEPS_OPENING, spellings.keeps_opening)):
        for id in ids:
            flags[id] |= flag
    return Component("Decoder", spellings.opening, spellings.later, bytes(flags))


def _missing(spec: Spec) -> set[int]:
    ids = ids_of(spec.model.vocab)
    doubtful = range(len(ids) if len(ids) == id_limit(spec.model.vocab) else 0, spec.id_limit())
    return {id for id in doubtful if id not in ids}.difference(token.id for token in spec.added)


def _spellings(spec: Spec, vocabulary: Vocabulary) -> _Spellings | None:
    tokens, added = tokens_of(spec.model.vocab), vocabulary.added_decodable()
    if spec.decoders == (ReadBytes(),):
        others = {id: vocabulary.unspelled(token) for id, token in added.items()}
        raw = _replaced(unspelled(tokens, keeps_others=True), others)
        return _Spellings(raw, raw)
    marked = tokens.replaced({id: _encoded(text) for id, text in added.items()}, spec.id_limit())
    match spec.decoders:
        case []:
            return _Spellings(marked_strings(marked), marked_strings(marked.replace(MARK, MARK + b" ")))
        case [ReadMetaspace(marker, prepended)]:
            return _unmarked(marked, marker, prepended)
        case [ReadPrefixes(prefix) as step]:
            spaced = marked.replace(MARK, MARK + b" ").replace(MARK + b" " + prefix.encode(), MARK)
            # The stage only cleans up a first token. Its rules are ASCII, so they serve for bytes too.
            texts = (_decoded(step, vocabulary, each.decode("latin-1"))[0] for each in (marked, spaced))
            opening, later = (marked_strings(text.encode("latin-1")) for text in texts)
            return _Spellings(opening, later)
        case [ReadSentencePieces() as step]:
            vocab = spec.model.vocab
            named = ("", SPACE_MARKER, *unknown_tokens(spec.model))
            unusual = {vocab[token]: token for token in named if token in vocab}
            unusual |= dict(_found(_LIKE_A_BYTE_TOKEN, marked)) | added
            return _sentencepieces(step, vocabulary, marked, unusual)
        case [*before, StripTokens(char, 1, 0)] if before[-1:] == [Fuse()] and char.isascii():
            if fused := _fused(before, marked):
                marked, byte_tokens = fused
                stripped = {id: data.removeprefix(char.encode()) for id, data in byte_tokens.items()}
                return _Spellings(
                    _replaced(marked_strings(marked.replace(MARK + char.encode(), MARK)), stripped),
                    _replaced(marked_strings(marked), byte_tokens),
                    dict(_found(_EMPTY, marked)),
                )
        case steps if fused := _fused(list(steps), marked):
            data = _replaced(marked_strings(fused[0]), fused[1])
            return _Spellings(data, data)
    return None


def _unmarked(marked: bytes, marker: str, prepended: bool) -> _Spellings:
    """With spaces for the marker, which an opening token loses if it was `prepended`."""
    opening = marked.replace(MARK + marker.encode(), MARK) if prepended else marked
    first, later = (marked_strings(each.replace(marker.encode(), b" ")) for each in (opening, marked))
    return _Spellings(first, later)


def _sentencepieces(
    step: ReadSentencePieces, vocabulary: Vocabulary, marked: bytes, unusual: Mapping[int, str]
) -> _Spellings:
    """`unusual` holds each token that is more than its text, or that may decode to nothing."""

    def decoded(*tokens: str) -> list[bytes]:
        return list(map(_encoded, _decoded(step, vocabulary, *tokens)))

    usual = _unmarked(marked, SPACE_MARKER, step.dummy_space or step.squeeze_spaces)
    probe = SPACE_MARKER + _ANY_TEXT
    opening = {id: decoded(token, probe) for id, token in unusual.items()}
    _, after_text, *later = decoded(_ANY_TEXT, probe, *unusual.values())
    return _Spellings(
        _replaced(usual.opening, {id: first for id, (first, _) in opening.items()}),
        _replaced(usual.later, dict(zip(unusual, later, strict=True))),
        [id for id, (_, second) in opening.items() if second != after_text],
    )


def _fused(steps: list[Decoder], marked: bytes) -> tuple[bytes, dict[int, bytes]] | None:
    """For the chain of Llama 2 and its kin, and parts of it. Byte tokens come apart, as one is a mark."""
    match steps:
        case [ReplaceInTokens(Pattern(old, "literal"), new), *rest] if len(old) >= len(new) and old:
            return _fused(rest, marked.replace(old.encode(), new.encode()))
        case [ReadByteTokens()] | [ReadByteTokens(), Fuse()]:
            read = ((id, byte_of(token)) for id, token in _found(_LIKE_A_BYTE_TOKEN, marked))
            return marked, {id: bytes([byte]) for id, byte in read if byte is not None}
        case [] | [Fuse()]:
            return marked, {}
        case _:
            return None


def _decoded(step: Decoder, vocabulary: Vocabulary, *tokens: str) -> list[str]:
    cap = Cap("decoders", sum(map(len, tokens)))
    return list(apply_decoder(step, vocabulary, list(tokens), cap))


def _found(pattern: re.Pattern[bytes], marked: bytes) -> Iterator[tuple[int, str]]:
    """The ID and the text of each token that matches."""
    id = counted = 0
    for match in pattern.finditer(marked):
        id += marked.count(MARK, counted, match.start())
        counted = match.start()
        yield id, match[1].decode()


def _replaced(tokens: Component, others: Mapping[int, bytes]) -> Component:
    ids = sorted(others)
    return Component(
        "Strings", *native(tokens).replaced(numbers(ids), native(strings([others[id] for id in ids])))
    )


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
