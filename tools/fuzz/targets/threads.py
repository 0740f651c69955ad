"""Python threads that share one tokenizer, or train at once. Each must get what one thread gets alone.

The texts have enough new words to fill the word cache several times, so its table is replaced meanwhile.
"""

import random
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from support.pipelines import ITEMS

import piecework
from fuzz import REFUSED, Case
from fuzz.agreement import both, outcome
from fuzz.mutation import Mutator
from fuzz.seeds.specs import compiled, native_spec
from piecework import Tokenizer
from piecework.engine import kernel_name
from piecework.engine.word_caches import word_caches_within
from piecework.training.options import ALGORITHMS

_CALLS: dict[str, Callable[[Tokenizer, list[str]], Any]] = {
    "encode": lambda tok, texts: list(map(tok.encode, texts)),
    "short": lambda tok, texts: list(map(tok.encode, texts[0].split(" "))),
    "batch": lambda tok, texts: tok.encode_batch(texts, threads=3, add_special=True).tolist(),
    "document": lambda tok, texts: tok.encode_batch([" ".join(texts)], threads=4).tolist(),
    "count": lambda tok, texts: tok.count_batch(texts, threads=2, parse_special=True).tolist(),
    "pieces": lambda tok, texts: tok.pieces(texts[0]),
    "decode": lambda tok, texts: tok.decode(np.resize(tok.encode_batch(texts[:1]).ids, 20_000)),
    # Enough to make the table grow ahead of the job.
    "long": lambda tok, texts: tok.count_batch(texts * 50, threads=3).tolist(),
}
_USUAL = [name for name in _CALLS if name != "long"]


def seed(rng: random.Random) -> Case:
    case = {"spec": native_spec(rng, whole=True)}
    mutate(case, Mutator(rng, case))
    return case


def mutate(case: Case, mutator: Mutator) -> None:
    rng = mutator.rng
    case["calls"] = [*rng.choices(_USUAL, k=5), "long" if mutator.chance(0.05) else "batch"]
    case["trainers"] = rng.sample(list(ALGORITHMS), 2) if mutator.chance(0.2) else []
    case["budget"] = rng.choice([0, 0, 1 << 20, 1 << 30])
    case["texts"] = rng.randrange(1 << 32)


def check(case: Case) -> str | None:
    rng = random.Random(case["texts"])
    letters = [*"abcdefgh" * 3, *rng.sample(ITEMS, 5)]
    words = ["".join(rng.choices(letters, k=rng.choice([3, 5, 7, 20]))) for _ in range(6000)]
    texts = [" ".join(rng.choices(words, k=400)) for _ in range(30)]
    shares = [rng.sample(texts, 12) for _ in case["calls"]]

    def jobs(threads: int) -> list[Callable[[], Any]]:
        tok, _ = both(*compiled(case["spec"]), kernel_name())
        calls = [partial(_CALLS[name], tok, share) for name, share in zip(case["calls"], shares, strict=True)]
        return [partial(_trained, texts, algorithm, threads) for algorithm in case["trainers"]] + calls

    with warnings.catch_warnings(action="ignore", category=piecework.TrainingWarning):
        expected = list(map(outcome, jobs(1)))
        with word_caches_within(case["budget"]), ThreadPoolExecutor(4) as pool:
            assert list(pool.map(outcome, jobs(3))) == expected
    return REFUSED if REFUSED in expected else None


def _trained(texts: list[str], algorithm: str, threads: int) -> str:
    return piecework.train(texts=texts, algorithm=algorithm, vocab_size=400, threads=threads).fingerprint
