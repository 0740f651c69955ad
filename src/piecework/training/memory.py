"""How a limit on a whole run's memory is shared out. It depends on neither machine nor threads."""

from __future__ import annotations

from typing import NamedTuple

from piecework.errors import bad_value
from piecework.sizes import byte_size

_FIXED = 90_000_000
"""The interpreter, the reader's batches and the threads' tallies."""
_FOR_EACH_TOKEN = 1200
"""A vocabulary as Python objects and as tables."""
_LEAST_FOR_WORDS = 1_000_000
_MOST_FOR_WORDS = 30_000_000_000
"""The trainers number their symbols in 30 bits."""


class Cost(NamedTuple):
    """Bytes of memory, at worst, for each distinct word and for each byte of one."""

    word: int
    byte: int


COUNTING = Cost(96, 3)
MERGING = Cost(32, 32)
LATTICES = Cost(32, 14)
"""Half of it is for the words and their suffixes. The other half of the room goes to the candidates."""
LISTING = Cost(32, 1)


def room_for_words(max_memory: int | str, vocab_size: int) -> int:
    reserved = _FIXED + _FOR_EACH_TOKEN * vocab_size
    room = byte_size(max_memory, "max_memory") - reserved
    if room < _LEAST_FOR_WORDS:
        least = -(-(reserved + _LEAST_FOR_WORDS) // 10**7) * 10
        raise bad_value(
            "max_memory",
            max_memory,
            f"leaves no room for words beside {vocab_size:,} tokens; allow {least}MB or more",
        )
    return min(room, _MOST_FOR_WORDS)
