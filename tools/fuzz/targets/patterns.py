"""Chains of split patterns, sound or garbled: the compiler, its kernel and its cuts against `regex`."""

import random
from dataclasses import replace

from support import small
from support.random_patterns import ITEMS, random_source, random_split, tokenizer_of_words, words_by_regex

from fuzz import REFUSED, Case
from fuzz.agreement import both, check_texts, outcome
from fuzz.mutation import Mutator
from piecework.engine import usable_kernels
from piecework.engine.compile import compile_image
from piecework.engine.image import Image
from piecework.spec.patterns import Pattern
from piecework.spec.steps import PatternSplit, Replace

_KERNELS = [name for name in usable_kernels() if name != "python"]
_SYNTAX = [*"|()[]-+*?^$ß\\", "(?:", "(?>", "(?=", "(?!", "(?<!", "(?i)", "(?s)", "[^", "&&", "{1,3}", "ss"]


def seed(rng: random.Random) -> Case:
    splits = [random_split(rng) for _ in range(rng.choice([1, 1, 2, 3]))]
    return {
        "splits": [
            [each.pattern.source, each.pattern.dialect, each.behavior, each.invert] for each in splits
        ],
        "replaced": random_source(rng, 1) if rng.random() < 0.2 else None,
        "texts": [small.random_text(rng, ITEMS, longest) for longest in (4, 12, 30, 400)],
        "kernel": rng.randrange(2),
    }


def mutate(case: Case, mutator: Mutator) -> None:
    rng, texts = mutator.rng, case["texts"]
    split = rng.choice(case["splits"])
    if mutator.chance(0.5):
        at = rng.randint(0, len(split[0]))
        more = rng.choice([*rng.sample(_SYNTAX, 3), mutator.donor["splits"][0][0], ""])
        split[0] = split[0][:at] + more + split[0][at + rng.randrange(2) :]
    elif mutator.chance(0.3):
        split[0] = mutator.text(split[0]).encode("utf-8", "replace").decode()[:600]
    at = rng.randrange(len(texts))
    texts[at] = mutator.text(texts[at]).encode("utf-8", "replace").decode()[:2000]


def check(case: Case) -> object:
    steps = [PatternSplit(Pattern(source, dialect), *rest) for source, dialect, *rest in case["splits"]]
    rows = [outcome(words_by_regex, steps, text) for text in case["texts"]]
    if REFUSED in rows:
        return REFUSED
    spec = tokenizer_of_words(steps, (word for row in rows for word in row))
    if case["replaced"]:
        spec = replace(spec, normalizers=(Replace(Pattern(case["replaced"]), " "),))
    image = Image(compile_image(spec, "fuzz"))
    check_texts(*both(spec, image, _KERNELS[case["kernel"] % len(_KERNELS)]), case["texts"])
    return None
