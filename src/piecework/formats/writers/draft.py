"""What every writer returns."""

from collections.abc import Sequence
from typing import NamedTuple

from piecework.errors import UnsupportedError
from piecework.spec import Spec
from piecework.stages import describe

_FAMILIES = {
    "bpe": "byte-level BPE",
    "char-bpe": "BPE over characters",
    "wordpiece": "WordPiece",
    "unigram": "Unigram",
    "word": "word-level",
    "char": "character-level",
}


class Gap(NamedTuple):
    """A rule of the source that the format cannot keep."""

    cause: str
    suspects: Sequence[str] = ()
    """Texts that would show it. Without any, all of the probe text is tried."""


class Draft(NamedTuple):
    files: Sequence[bytes]
    """Main file first."""
    gaps: Sequence[Gap] = ()
    """Lost tokens and framing need none: reading the files back shows those."""
    notes: Sequence[str] = ()
    """What the format never records, and users pass beside it."""
    pattern: str | None = None
    lowercase: bool | None = None
    """With `pattern`, the options that the files must be loaded with."""
    special_apart: bool = False
    """The notes list the special tokens, so the check supplies them as a user would."""
    framing_apart: bool = False


def some(tokens: Sequence[str]) -> str:
    """Enough of a list for a message."""
    shown = ", ".join(repr(token if len(token) <= 40 else token[:39] + "…") for token in tokens[:3])
    return shown + (f" and {len(tokens) - 3:,} more" if len(tokens) > 3 else "")


def wrong_family(spec: Spec, rule: str) -> UnsupportedError:
    family = describe.algorithm(spec)
    return UnsupportedError(
        f'this tokenizer is {_FAMILIES.get(family, family)}, but {rule}; use the format "json"'
    )


def without_holes(tokens: Sequence[str | None]) -> list[str]:
    """For formats that number tokens by their place: each unused ID gets a placeholder."""
    taken = set(tokens)
    mark = "unused"
    while any(token is None and f"<{mark}_{id}>" in taken for id, token in enumerate(tokens)):
        mark += "_"
    return [f"<{mark}_{id}>" if token is None else token for id, token in enumerate(tokens)]
