"""A list of pieces, each with a score and a type, as SentencePiece and GGUF files both hold."""

import math
import struct
from collections.abc import Sequence

from piecework.errors import FormatError
from piecework.formats.json_fields import brief
from piecework.formats.kinds import DAMAGED
from piecework.formats.sentencepiece_proto import BYTE, NORMAL
from piecework.spec import MAX_ID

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
        for id, (score, kind) in enumerate(zip(scores, types, strict=True)):
            if not math.isfinite(score):
                raise self.error(id, f"has the score {score}, which must be finite")
            if not NORMAL <= kind <= BYTE:
                raise self.error(id, f"has the type {kind}, which must be from {NORMAL} to {BYTE}")
        self.vocab = {text: id for id, text in enumerate(texts)}

    def of_type(self, *types: int) -> tuple[int, ...]:
        return tuple(id for id, kind in enumerate(self.types) if kind in types)

    def worst_score(self) -> float:
        return min((self.scores[id] for id in self.of_type(NORMAL)), default=0.0)

    def error(self, id: int, rule: str) -> FormatError:
        return FormatError(f"{self.name}: piece {id} ({brief(self.texts[id])}) {rule}; {DAMAGED}")


def single(number: float) -> float:
    """The nearest 32-bit float."""
    return float(struct.unpack("f", struct.pack("f", number))[0])
