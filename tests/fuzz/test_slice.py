"""A quick, seeded slice of each fuzz target."""

import random
from collections import Counter
from itertools import islice

import fuzz
import pytest
from fuzz.blind import cases
from fuzz.writers import Unwritable

CASES = {"files": 80, "cache": 64, "records": 320, "patterns": 48, "kernels": 48, "threads": 2}


@pytest.mark.parametrize("name", fuzz.TARGETS)
def test_a_slice_finds_nothing(name):
    outcomes = Counter()
    for data in islice(cases(name, random.Random(0)), CASES[name]):
        try:
            outcomes["refused" if fuzz.target(name).check(fuzz.loads(data)) is fuzz.REFUSED else "ran"] += 1
        except Unwritable:
            continue
    assert outcomes["ran"] > CASES[name] // 5
    assert outcomes["refused"] or name in ("patterns", "kernels", "threads")
