"""Learn BPE merges on top of a model. Four trainers are this, from different starting points."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from piecework.errors import UnsupportedError
from piecework.gc_pause import gc_paused
from piecework.results import Merge, Pair
from piecework.spec.models import Model
from piecework.training.counting import Words
from piecework.training.sources import Progress


def learn_merges(
    start: Model,
    tokens: Sequence[str],
    lengths: Sequence[int],
    words: Words,
    *,
    on_bytes: bool,
    most: int,
    min_frequency: int,
    longest: int,
    rivals: int = 0,
    prefix: str = "",
    progress: Progress,
) -> list[Merge]:
    """The merges that follow from the tokens which `start` makes of each word. Their ranks count from zero.

    `tokens` spells each ID that is taken, and no new token is spelled like one of them. `lengths` has what
    each adds towards `longest`, or zero if it must never merge.
    """
    from piecework.engine import _native
    from piecework.engine.compile.models import model_step
    from piecework.training.counter import assembler

    if (part := model_step(start, on_bytes)) is None:
        raise UnsupportedError(
            "this tokenizer's model has no kernel, so it cannot be trained; start a new one"
        )
    least = min(min_frequency * words.scale, 2**63)
    rules = _native.training.MergeRules(tokens, lengths, len(prefix.encode()), most, least, longest, rivals)
    report = partial(progress, "merging")
    report(0)
    spelled, scale, merges = list(tokens), words.scale, []

    def weighed(count: int) -> float:
        return count if scale == 1 else count / scale

    with gc_paused():
        rows = _native.training.learn_merges([assembler().build(part)], words.list, rules, report)
        for rank, ((left, right, count), *others) in enumerate(rows):
            pairs = tuple([Pair(spelled[a], spelled[b], weighed(times)) for a, b, times in others])
            token = spelled[left] + spelled[right][len(prefix) :]
            merges.append(
                Merge(rank, spelled[left], spelled[right], token, len(spelled), weighed(count), pairs)
            )
            spelled.append(token)
    return merges
