"""The longest stretch of text that fits in some number of tokens, growing forwards or backwards from an edge.

Whatever is returned has been counted whole, and ends between graphemes. The search itself counts only what
each step adds, so the encoder sees a few times the result's length, however long the text is.

Counts are not monotonic: in GPT-2, " unbelievab" is two tokens and " unbelievable" one. So `quick` finds a
place where the count crosses the limit, and `thorough` also looks past it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from piecework.text.graphemes import Graphemes

LOOK_AHEAD = 128
"""In characters. WordPiece's count can fall this late: a word of over 100 becomes one unknown token."""

_CONTEXT = 24
"""The characters before a step that are counted with it, so that the seam does not falsify the estimate."""

_DOUBTS = 4
"""How many hopeful estimates may prove wrong before the rest are ignored, as in a run of one letter."""


@dataclass
class Search:
    """Grows from `origin` towards `limit`, which may lie before it. Results are places in `text`."""

    count: Callable[[str], int]
    text: str
    graphemes: Graphemes
    origin: int
    limit: int
    room: int
    beside: str = ""
    """Text that shares the room, and is joined to the stretch's growing end."""
    _counts: dict[tuple[int, int, str], int] = field(default_factory=dict, init=False)

    def quick(self) -> int:
        """The result is `origin` if nothing fits."""
        return self._place(self._crossing(0))

    def thorough(self) -> int:
        length = self._crossing(0)
        while (further := self._further(length)) is not None:
            length = self._crossing(further)
        return self._place(length)

    def _crossing(self, known: int) -> int:
        """From a length that fits to one that fits while the next grapheme does not."""
        longest = abs(self.limit - self.origin)
        guess = self._estimate(known, longest)
        while longest > known:
            length = _last_true(self._fits, known, min(guess, longest), longest, step=1)
            length = self._whole_graphemes(length, known)
            if self._fits(length):
                return length
            longest = length - 1
        return known

    def _estimate(self, known: int, longest: int) -> int:
        reached, tokens = known, self._total(known)

        def seems_to_fit(length: int) -> bool:
            nonlocal reached, tokens
            total = tokens + self._added(reached, length)
            if total <= self.room:
                reached, tokens = length, total
            return total <= self.room

        return _last_true(seems_to_fit, known, known, longest, step=max(self.room - tokens, 1))

    def _further(self, length: int) -> int | None:
        """A slightly longer stretch that fits after all."""
        tokens, doubts = self._total(length), _DOUBTS
        horizon = min(length + LOOK_AHEAD, abs(self.limit - self.origin))
        edges = self.graphemes.edges(*sorted((self._place(length), self._place(horizon))))
        for longer in sorted(abs(edge - self.origin) for edge in edges if edge != self._place(length)):
            excess = tokens + self._added(length, longer) - self.room
            if (excess <= 0 and doubts > 0) or self._place(longer) == self.limit:
                if self._fits(longer):
                    return longer
                doubts -= 1
            if excess > 2 and self._slice(longer - 1, longer).isspace():
                break  # the words so far are finished, so their count will not fall
        return None

    def _fits(self, length: int) -> bool:
        return length == 0 or self._total(length) <= self.room

    def _total(self, length: int) -> int:
        return self._tokens(0, length, self.beside)

    def _added(self, length: int, longer: int) -> int:
        context = max(length - _CONTEXT, 0)
        beside = self.beside[:_CONTEXT] if self._forwards else self.beside[-_CONTEXT:]
        return self._tokens(context, longer, beside) - self._tokens(context, length, beside)

    def _tokens(self, near: int, far: int, beside: str) -> int:
        if (key := (near, far, beside)) not in self._counts:
            part = self._slice(near, far)
            self._counts[key] = self.count(part + beside if self._forwards else beside + part)
        return self._counts[key]

    def _whole_graphemes(self, length: int, known: int) -> int:
        snap = self.graphemes.floor if self._forwards else self.graphemes.ceiling
        return abs(snap(self._place(length), self._place(known)) - self.origin)

    def _slice(self, near: int, far: int) -> str:
        if self._forwards:
            return self.text[self.origin + near : self.origin + far]
        return self.text[self.origin - far : self.origin - near]

    def _place(self, length: int) -> int:
        return self.origin + length if self._forwards else self.origin - length

    @property
    def _forwards(self) -> bool:
        return self.limit >= self.origin


def _last_true(holds: Callable[[int], bool], low: int, guess: int, high: int, *, step: int) -> int:
    """A number up to `high` that holds while the next does not, sought outwards from `guess`. `low` holds."""
    beyond = high + 1
    if guess == low or holds(guess):
        low = guess
        while low < high and holds(probe := min(low + step, high)):
            low, step = probe, step * 2
        beyond = min(low + step, high) if low < high else beyond
    else:
        beyond = guess
        while beyond - step > low and not holds(beyond - step):
            beyond, step = beyond - step, step * 2
        low = max(beyond - step, low)
    while beyond - low > 1:
        middle = (low + beyond) // 2
        low, beyond = (middle, beyond) if holds(middle) else (low, middle)
    return low
