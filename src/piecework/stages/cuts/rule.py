"""One kind of exact cut."""

from collections.abc import Iterable
from typing import NamedTuple

from piecework.unicode.sets import EVERY, CharSet


class CutRule(NamedTuple):
    """A cut is exact between any character of the first set and any of the second."""

    before: CharSet | None
    """None is stronger than every character: it holds even if normalizing leaves nothing before the cut."""
    after: CharSet

    @property
    def before_chars(self) -> CharSet:
        return EVERY if self.before is None else self.before

    def without(self, before: Iterable[str] = (), after: Iterable[str] = ()) -> "CutRule":
        """Narrower, and in need of a character before the cut."""
        return CutRule(self.before_chars - CharSet.of(before), self.after - CharSet.of(after))

    def only_before(self, after: CharSet) -> "CutRule":
        return CutRule(self.before, self.after & after)
