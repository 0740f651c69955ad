"""What `.gitignore` files exclude. The deepest file that has a rule for a path decides, as in git."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from piecework.files import read_bytes

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


@dataclass(frozen=True, slots=True)
class Ignored:
    rules: tuple[tuple[str, GitIgnoreSpec], ...] = ()
    """Each file's folder, absolute and ending in a separator, and its patterns. The deepest is first."""

    @staticmethod
    def above(folder: str) -> Ignored:
        """The rules that `folder` inherits in a repository. None if they exclude it: it was asked for."""
        chain = [os.path.abspath(folder)]
        while not os.path.lexists(os.path.join(chain[0], ".git")):
            if os.path.dirname(chain[0]) == chain[0]:
                return Ignored()
            chain.insert(0, os.path.dirname(chain[0]))
        ignored = Ignored()
        for parent, child in pairwise(chain):
            ignored = ignored.within(parent)
            if ignored.names(child, folder=True):
                return Ignored()
        # A rule such as `data/*` excludes the folder in all but name.
        return Ignored() if ignored.names(os.path.join(chain[-1], "\uffff"), folder=False) else ignored

    def within(self, folder: str) -> Ignored:
        """These rules, and those of the folder's own file."""
        path = os.path.join(folder, ".gitignore")
        if not os.path.isfile(path):
            return self
        from pathspec import GitIgnoreSpec

        patterns: list[Any] = []
        for line in read_bytes(path).decode("utf-8-sig", "surrogateescape").splitlines():
            with suppress(ValueError):  # To git, a malformed pattern matches nothing.
                patterns += GitIgnoreSpec.from_lines([line]).patterns
        spec = GitIgnoreSpec(patterns)
        return Ignored(((os.path.join(os.path.abspath(folder), ""), spec), *self.rules))

    def names(self, path: str, *, folder: bool) -> bool:
        for root, spec in self.rules:
            relative = os.path.abspath(path)[len(root) :] + ("/" if folder else "")
            if relative != "/" and (verdict := spec.check_file(relative).include) is not None:
                return verdict
        return False
