"""The tokenizers that visitors upload or make. They are held in memory only, and within limits."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from threading import Lock
from typing import NamedTuple

from piecework.errors import LimitError
from piecework.lab import limits
from piecework.lab.registry import Listing
from piecework.tokenizer import Tokenizer


class Held(NamedTuple):
    tokenizer: Tokenizer
    listing: Listing
    file_bytes: int


@dataclass(slots=True)
class _Visitor:
    seen: float
    held: dict[str, Held] = field(default_factory=dict)


class Store:
    def __init__(self, *, expires: bool) -> None:
        self._expires = expires
        self._visitors: dict[str, _Visitor] = {}
        self._lock = Lock()

    def held_by(self, visitor: str) -> dict[str, Held]:
        with self._lock:
            if (found := self._visitors.get(visitor)) is None:
                return {}
            found.seen = time.monotonic()
            return dict(found.held)

    def check_room(self, visitor: str, name: str, vocab_size: int) -> None:
        with self._lock:
            self._check_room(visitor, name, vocab_size, 0)

    def put(self, visitor: str, held: Held) -> None:
        with self._lock:
            self._check_room(visitor, held.listing.name, held.tokenizer.vocab_size, held.file_bytes)
            self._visitors.setdefault(visitor, _Visitor(time.monotonic())).held[held.listing.name] = held

    def remove(self, visitor: str, name: str) -> bool:
        with self._lock:
            return visitor in self._visitors and self._visitors[visitor].held.pop(name, None) is not None

    def _check_room(self, visitor: str, name: str, vocab_size: int, file_bytes: int) -> None:
        """What `name` would replace does not count."""
        if self._expires:
            since = time.monotonic() - limits.IDLE_SECONDS
            self._visitors = {
                key: each for key, each in self._visitors.items() if each.seen > since or key == visitor
            }
        others = [
            (key, held)
            for key, each in self._visitors.items()
            for held in each.held.values()
            if (key, held.listing.name) != (visitor, name)
        ]
        vocab_size += sum(held.tokenizer.vocab_size for _, held in others)
        file_bytes += sum(held.file_bytes for _, held in others)
        for count, limit, unit in (
            (sum(key == visitor for key, _ in others) + 1, limits.OWN_TOKENIZERS, "tokenizers of your own"),
            (len(others) + 1, limits.HELD_TOKENIZERS, "visitors' tokenizers"),
            (vocab_size, limits.HELD_TOKENS, "vocabulary entries"),
            (file_bytes, limits.HELD_UPLOAD_BYTES, "uploaded bytes"),
        ):
            if count > limit:
                raise LimitError(
                    f"that would make {count:,} {unit}, but the lab holds at most {limit:,}; "
                    "remove a tokenizer, or replace one by using its name"
                )
