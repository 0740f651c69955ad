"""Where a text's graphemes begin and end, found without reading it from the start.

`regex` has the rules. Most look at two neighbouring characters; here they are given just enough of what
comes before for the others: flags pair up from the start of their run, and emoji sequences and Indic
conjuncts reach across combining marks.
"""

from itertools import accumulate

import regex

_MARK = r"[\p{GCB=Extend}\p{GCB=ZWJ}]"
_HALF_FLAG = "[\U0001f1e6-\U0001f1ff]"

_GRAPHEME = regex.compile(r"\X")
_MAY_JOIN_ACROSS_MARKS = regex.compile(_MARK + r"++[\p{Extended_Pictographic}\p{Lo}]")
_MARKS_BEFORE = regex.compile(f"(?r){_MARK}*+")
_HALF_FLAGS_BEFORE = regex.compile(f"(?r){_HALF_FLAG}*+")

# `\X` is quadratic in a run of flags and parts a surrogate pair, so it sees a marked letter in their place.
_PAIR = regex.compile(_HALF_FLAG + "{2}|[\ud800-\udbff][\udc00-\udfff]")
_STAND_IN = "a\u0300"


class Graphemes:
    def __init__(self, text: str) -> None:
        self._text = text
        self._flag_run = (0, 0)
        """The start of the last run of flags that was met, and how far it is known to go."""

    def edges(self, low: int, high: int) -> list[int]:
        """The places from `low` to `high`, both included, where the text can be cut."""
        start = self._context(low, high)
        found = _GRAPHEME.findall(_PAIR.sub(_STAND_IN, self._text[start : high + 1]))
        return [at for at in accumulate(map(len, found), initial=start) if low <= at <= high]

    def floor(self, at: int, low: int) -> int:
        """The last edge from `low` to `at`, or else `low`."""
        reach = 1
        while at > low:
            if found := self.edges(max(at - reach, low), at):
                return found[-1]
            at, reach = at - reach, reach * 4
        return low

    def ceiling(self, at: int, high: int) -> int:
        """The first edge from `at` to `high`, or else `high`."""
        reach = 1
        while at < high:
            if found := self.edges(at, min(at + reach, high)):
                return found[0]
            at, reach = at + reach, reach * 4
        return high

    def _context(self, low: int, high: int) -> int:
        """Where to start reading, so that every edge from `low` to `high` comes out right."""
        start = max(low - 1, 0)
        if _MAY_JOIN_ACROSS_MARKS.match(self._text, start, high + 1):
            return max(_run_start(_MARKS_BEFORE, self._text, 0, start) - 1, 0)
        if "\U0001f1e6" <= self._text[start : start + 1] <= "\U0001f1ff":
            return start - (start - self._flags_start(start)) % 2
        return start

    def _flags_start(self, at: int) -> int:
        first, known_to = self._flag_run
        if not first <= at <= known_to:
            start = _run_start(_HALF_FLAGS_BEFORE, self._text, known_to if at > known_to else 0, at)
            self._flag_run = (first if start == known_to else start, at)
        return self._flag_run[0]


def _run_start(backwards: regex.Pattern[str], text: str, low: int, end: int) -> int:
    run = backwards.match(text, low, end)
    return run.start() if run else end
