"""tiktoken's `allowed_special` and `disallowed_special`: which special tokens a text may hold, and where."""

import re
from collections.abc import Collection, Iterable, Set
from functools import lru_cache
from typing import Literal

from piecework.errors import InputError

Allowed = Literal["all"] | Set[str]
Disallowed = Literal["all"] | Collection[str]


class Specials:
    def __init__(self, tokens: Iterable[str]) -> None:
        self._all = frozenset(tokens)

    def split(self, text: str, allowed: Allowed, disallowed: Disallowed) -> list[str]:
        """Ordinary text and allowed tokens by turns, starting and ending with text, which may be empty."""
        wanted = self._all if allowed == "all" else frozenset(allowed)
        if disallowed == "all":
            refused = _without(self._all, wanted) if wanted else self._all
        else:
            refused = frozenset(disallowed or ())
        if refused and (found := _finder(refused).search(text)):
            raise InputError(
                f"the text holds the disallowed special token {found[0]!r}; add it to allowed_special to "
                "encode it as that token, or pass disallowed_special=() to encode it as plain text"
            )
        known = wanted if wanted is self._all else wanted & self._all
        return _finder(known).split(text) if known else [text]


@lru_cache(maxsize=128)
def _without(tokens: frozenset[str], others: frozenset[str]) -> frozenset[str]:
    """Cached, as o200k_harmony has over a thousand special tokens and most texts are short."""
    return tokens - others


@lru_cache(maxsize=128)
def _finder(tokens: frozenset[str]) -> re.Pattern[str]:
    """Of tokens that start at one place, the longest wins."""
    return re.compile(f"({'|'.join(map(re.escape, sorted(tokens, key=len, reverse=True)))})")
