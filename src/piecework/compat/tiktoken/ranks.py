"""Between tiktoken's description of an encoding (a pattern, and ranks by bytes) and a `Tokenizer`."""

from collections import Counter
from collections.abc import Mapping

from piecework import engine
from piecework.errors import FormatError, InputError, LimitError, PieceworkError
from piecework.spec import MAX_ID, Spec
from piecework.spec.alphabet import spell
from piecework.spec.decoders import ReadBytes
from piecework.spec.models import RankBpe
from piecework.spec.patterns import Pattern, canonical, name_of
from piecework.spec.steps import PatternSplit, SpellBytes
from piecework.tokenizer import Tokenizer


class MissingKeyError(PieceworkError, KeyError):
    """No model, token or ID goes by this name or number."""

    def __str__(self) -> str:
        return Exception.__str__(self)  # a KeyError would put its message in quotes


def tokenizer_of(name: str, pat_str: str, ranks: Mapping[bytes, int]) -> Tokenizer:
    """It has no special tokens: an `Encoding` finds those itself."""
    _check(ranks)
    vocab = {spell(token): rank for token, rank in ranks.items()}
    spec = Spec(RankBpe(vocab), splitters=(split_of(pat_str), SpellBytes()), decoders=(ReadBytes(),))
    return Tokenizer(engine.from_spec(spec, "tiktoken"), name)


def ranks_of(tokenizer: Tokenizer) -> dict[bytes, int]:
    return {entry.data: entry.id for entry in tokenizer.vocabulary() if entry.kind == "normal"}


def split_of(pat_str: str) -> PatternSplit:
    """Keeps the pattern's matches and, as tiktoken does, drops the text between them."""
    pattern = canonical(Pattern(pat_str, "tiktoken"))
    if name_of(pattern):
        return PatternSplit(pattern)
    from piecework.stages.matching import compiled

    try:
        compiled(pattern)
    except (FormatError, LimitError) as error:
        raise InputError(str(error)) from error
    return PatternSplit(pattern, "removed", invert=True)


def _check(ranks: Mapping[bytes, int]) -> None:
    """tiktoken panics on these, some only when a text meets them."""
    if missing := [byte for byte in range(256) if bytes([byte]) not in ranks]:
        raise InputError(
            f"mergeable_ranks lacks {len(missing)} of the 256 single bytes, first 0x{missing[0]:02X}, "
            "so some text could not be encoded; give each byte a rank"
        )
    for rank, uses in Counter(ranks.values()).items():
        if uses > 1:
            raise InputError(f"mergeable_ranks gives the rank {rank} to {uses} tokens; give each its own")
        if not 0 <= rank <= MAX_ID:
            raise InputError(f"the rank {rank} is outside 0 to {MAX_ID:,}; renumber mergeable_ranks")
