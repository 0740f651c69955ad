"""Look tokens up by ID and by spelling, and say which bytes each stands for."""

import re
from collections.abc import Iterator

from piecework.lazy import lazy
from piecework.results import Entry
from piecework.spec import Spec
from piecework.spec.alphabet import unspell
from piecework.spec.decoders import (
    ReadBytes,
    ReadByteTokens,
    ReadMetaspace,
    ReadSentencePieces,
    ReplaceInTokens,
)
from piecework.spec.models import MergeBpe, RankBpe, ScoreBpe, Unigram, WordPiece
from piecework.spec.patterns import Pattern
from piecework.spec.steps import Metaspace, Replace, SentencePieceText, SpellBytes
from piecework.stages.added import needle
from piecework.stages.segment import producible

SPACE_MARKER = "▁"

_BYTE_TOKEN = re.compile("<0x([0-9A-Fa-f+][0-9A-Fa-f])>")


def byte_of(token: str) -> int | None:
    """The byte that a token such as `<0xE2>` spells."""
    found = _BYTE_TOKEN.fullmatch(token)
    return int(found[1], 16) if found else None


class Vocabulary:
    def __init__(self, spec: Spec) -> None:
        model = spec.model
        self._spec = spec
        self._added = {token.text: token for token in spec.added}
        self._byte_level = (
            SpellBytes() in (*spec.normalizers, *spec.splitters) or ReadBytes() in spec.decoders
        )
        self._prefix = model.prefix if isinstance(model, MergeBpe | WordPiece) else ""
        self._suffix = model.suffix if isinstance(model, MergeBpe) else ""
        self._markers = sorted(set(_space_markers(spec)))
        self.special_ids = spec.special_ids()
        self.unknown_id = None if isinstance(model, RankBpe) else model.unknown
        self.has_byte_tokens = ReadByteTokens() in spec.decoders or (
            isinstance(model, MergeBpe | ScoreBpe | Unigram) and model.byte_fallback
        )

    @lazy
    def tokens(self) -> list[str | None]:
        return self._spec.tokens_by_id()

    def id_of(self, token: str) -> int | None:
        added = self._added.get(token)
        return added.id if added else self._spec.model.vocab.get(token)

    def token_of(self, id: int) -> str | None:
        return self.tokens[id] if 0 <= id < len(self.tokens) else None

    def data_of(self, token: str) -> bytes:
        """The text behind a token, without its model's marks: `▁the` is b" the", and `##ing` is b"ing"."""
        if self.has_byte_tokens and (byte := byte_of(token)) is not None:
            return bytes([byte])
        if token in self._rewritten:
            token = self._rewritten[token]
        elif token in self._added and token not in self._spec.model.vocab:
            return token.encode()
        if token in self._literal:
            return token.encode()
        token = token.removeprefix(self._prefix) or token
        token = token.removesuffix(self._suffix) or token
        data = unspell(token) if self._byte_level else None
        data = token.encode() if data is None else data
        for marker in self._markers:
            data = data.replace(marker, b" ")
        return data

    def decodable(self, id: int) -> str:
        """What the decoders are given for an ID. For a normalized added token, that is its normal form."""
        token = self.tokens[id] or ""
        return self._rewritten.get(token, token)

    def added_decodable(self) -> dict[int, str]:
        """`decodable` for the added tokens, and for any that is spelled like one or its normal form."""
        vocab = self._spec.model.vocab
        texts = (*self._added, *self._rewritten.values())
        tokens = {id: text for text in texts if (id := vocab.get(text)) is not None}
        tokens |= {token.id: token.text for token in reversed(self._spec.added)}
        return {id: self._rewritten.get(text, text) for id, text in tokens.items()}

    def unspelled(self, token: str) -> bytes:
        """What `ReadBytes` makes of a token. It leaves every other mark in place."""
        data = None if token in self._literal else unspell(token)
        return token.encode("utf-8", "surrogateescape") if data is None else data

    def entries(self) -> list[Entry]:
        return list(self._entries)

    @lazy
    def _entries(self) -> list[Entry]:
        return [
            Entry(
                id,
                token,
                self.data_of(token),
                "special" if id in self.special_ids else "added" if token in self._added else "normal",
            )
            for id, token in enumerate(self.tokens)
            if token is not None
        ]

    @lazy
    def _rewritten(self) -> dict[str, str]:
        return {
            text: new for text, token in self._added.items() if (new := needle(self._spec, token)) != text
        }

    @lazy
    def _literal(self) -> set[str]:
        """Added tokens are text, not spelled bytes: `café` must not decode as `caf` and a stray byte."""
        if not self._byte_level:
            return set()
        texts = self._added.keys() - self._rewritten.keys()
        if SpellBytes() not in self._spec.normalizers:
            texts.update(self._rewritten.values())
        doubtful = {text for text in texts if not text.isascii()}
        return doubtful - producible(self._spec.model, doubtful)


def _space_markers(spec: Spec) -> Iterator[bytes]:
    for step in (*spec.normalizers, *spec.splitters, *spec.decoders):
        match step:
            case Metaspace(marker) | ReadMetaspace(marker) | SentencePieceText(space=marker):
                yield marker.encode()
            case ReplaceInTokens(Pattern(marker, "literal"), " ") if marker:
                yield marker.encode()
            case ReadSentencePieces() | Replace(Pattern(" "), "▁"):
                yield SPACE_MARKER.encode()
