"""Random splits, for training a model that does not lean on one: BPE-dropout, and Unigram sampling.

A seed gives the same IDs everywhere. The only source of chance is `Random.random`, whose sequence Python
promises to keep, and weights are `Decimal`s, whose `exp` is correctly rounded where the C library's is not.
"""

import decimal
from collections.abc import Callable
from decimal import Decimal
from functools import cache, partial
from numbers import Integral, Real
from random import Random

from piecework.errors import InputError, UnsupportedError
from piecework.stages import describe
from piecework.stages.added import Found
from piecework.stages.bpe import Bpe
from piecework.stages.frame import frame
from piecework.stages.pipeline import Pipeline
from piecework.stages.score_bpe import ScoredBpe
from piecework.stages.tokens import Segment
from piecework.stages.unigram import Lattice

DEFAULT_DROPOUT = 0.1
DEFAULT_ALPHA = 0.1
MAX_ALPHA = 1000

# With so wide a range of exponents, a product over a whole document needs no logarithms.
_ARITHMETIC = decimal.Context(20, decimal.ROUND_HALF_EVEN, decimal.MIN_EMIN, decimal.MAX_EMAX, 1, 0, [], [])
_LARGEST_POWER = 1e9

Draw = Callable[[], float]


def sample(
    pipeline: Pipeline,
    text: str,
    seed: int,
    dropout: float | None,
    alpha: float | None,
    add_special: bool,
    parse_special: bool,
) -> list[int]:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed={seed!r} must be a whole number from 0 up; pass one such as seed=0")
    segment = _sampler(pipeline, parse_special, dropout, alpha, Random(int(seed)).random)
    ids: list[int] = []
    for word in pipeline.words(text, parse_special, pipeline.spec.splitters):
        ids += [word.token.id] if isinstance(word, Found) else [part.id for part in segment(word.text)]
    return frame(pipeline.spec.framing, [ids], add_special, int)


def _sampler(
    pipeline: Pipeline, parse_special: bool, dropout: float | None, alpha: float | None, draw: Draw
) -> Callable[[str], list[Segment]]:
    segmenter = pipeline.segmenter(parse_special)
    match segmenter.algorithm:
        case Bpe() | ScoredBpe() as bpe:
            if alpha is not None:
                raise InputError(f"alpha={alpha!r} is for Unigram, but this tokenizer is BPE; use dropout")
            chance = _checked("dropout", dropout, DEFAULT_DROPOUT, 1)
            return partial(bpe.segment, skip=lambda: draw() < chance) if chance else segmenter
        case Lattice() as lattice:
            if dropout is not None:
                raise InputError(f"dropout={dropout!r} is for BPE, but this tokenizer is Unigram; use alpha")
            weight = cache(partial(_weight, _checked("alpha", alpha, DEFAULT_ALPHA, MAX_ALPHA)))
            return lambda word: lattice.tokens_of(word, _random_path(lattice, word, weight, draw))
        case _:
            raise UnsupportedError(
                f"a {describe.algorithm(pipeline.spec)} tokenizer has only one way to split a text, and "
                "sampling needs BPE or Unigram; use encode"
            )


def _checked(name: str, value: object, default: float, most: int) -> float:
    if value is None:
        return default
    if not isinstance(value, Real) or value < 0 or not value <= most:
        raise InputError(f"{name}={value!r} must be a number from 0 to {most:,}; leave it out for {default}")
    return float(value)


def _weight(alpha: float, score: float) -> Decimal:
    power = max(-_LARGEST_POWER, min(alpha * score, _LARGEST_POWER))
    return _ARITHMETIC.create_decimal_from_float(power).exp(_ARITHMETIC)


def _random_path(
    lattice: Lattice, word: str, weight: Callable[[float], Decimal], draw: Draw
) -> list[Segment]:
    """Sum the weights of the ways to finish from each position, then walk forward in proportion to them."""
    with decimal.localcontext(_ARITHMETIC):
        ahead = [Decimal(0)] * len(word) + [Decimal(1)]
        for start in reversed(range(len(word))):
            for _, end, score in lattice.edges(word, start):
                ahead[start] += weight(score) * ahead[end]
        if not ahead[0]:
            return lattice.best_path(word)  # raises, naming the character that blocks every path
        path: list[Segment] = []
        start = 0
        while start < len(word):
            # A draw is below 1 by far more than these sums are rounded, so some edge passes the mark.
            mark, passed = ahead[start] * Decimal(draw()), Decimal(0)
            for id, end, score in lattice.edges(word, start):
                passed += weight(score) * ahead[end]
                if passed > mark:
                    path.append(Segment(id, start, end))
                    break
            start = path[-1].end
        return path
