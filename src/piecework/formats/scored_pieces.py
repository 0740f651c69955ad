"""A list of pieces, each with a score and a type, as SentencePiece and GGUF files both hold."""

from array import array
from base64 import b64encode
from collections.abc import Sequence
from itertools import compress, count

from piecework.errors import FormatError
from piecework.formats.checks import MAX_SCORE
from piecework.formats.json_fields import brief
from piecework.formats.kinds import DAMAGED
from piecework.formats.sentencepiece_proto import BYTE, NORMAL
from piecework.spec import MAX_ID
from piecework.stages import charsmap

MARKER = "▁"
UNKNOWN_PENALTY = 10.0
"""An unknown character scores this much less than the worst normal piece."""


class Pieces:
    """Checked on construction. The three sequences are by ID."""

    def __init__(
        self, name: str, texts: Sequence[str], scores: Sequence[float], types: Sequence[int]
    ) -> None:
        self.name, self.texts, self.scores, self.types = name, texts, tuple(scores), types
        if not 0 < len(texts) <= MAX_ID + 1:
            raise FormatError(f"{name} has {len(texts):,} pieces, not 1 to {MAX_ID + 1:,}; {DAMAGED}")
        if not len(texts) == len(scores) == len(types):
            raise FormatError(
                f"{name} has {len(texts):,} pieces, but {len(scores):,} scores and {len(types):,} types; "
                f"{DAMAGED}"
            )
        self.vocab = dict(zip(texts, count(), strict=False))
        are_finite = sum(map(abs, scores)) <= MAX_SCORE
        if not (len(self.vocab) == len(texts) and are_finite and NORMAL <= min(types) <= max(types) <= BYTE):
            self._check_each()

    def _check_each(self) -> None:
        for id, (text, score, kind) in enumerate(zip(self.texts, self.scores, self.types, strict=True)):
            if self.vocab[text] != id:
                raise self.error(id, f"appears again as piece {self.vocab[text]}")
            if not abs(score) <= MAX_SCORE:
                raise self.error(id, f"has the score {score}, which must be a finite 32-bit number")
            if not NORMAL <= kind <= BYTE:
                raise self.error(id, f"has the type {kind}, which must be from {NORMAL} to {BYTE}")

    def of_type(self, *types: int) -> tuple[int, ...]:
        return tuple(compress(count(), map(set(types).__contains__, self.types)))

    def worst_score(self) -> float:
        return min(map(self.scores.__getitem__, self.of_type(NORMAL)), default=0.0)

    def error(self, id: int, rule: str) -> FormatError:
        return FormatError(f"{self.name}: piece {id} ({brief(self.texts[id])}) {rule}; {DAMAGED}")


def checked_charsmap(data: bytes, name: str) -> str:
    """A table of normalization rules, in base64 as a Spec holds it."""
    table = b64encode(data).decode()
    try:
        charsmap.parse(table)
    except FormatError as error:
        raise FormatError(f"{name}: {error}") from error
    return table


def single(number: float) -> float:
    """The nearest 32-bit float."""
    return array("f", [number])[0]
