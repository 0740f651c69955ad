"""A quick, seeded slice of each fuzz target, and every case that was kept from a finding."""

import random
from collections import Counter
from itertools import islice
from pathlib import Path

import fuzz
import pytest
from fuzz.blind import cases
from fuzz.writers import Unwritable

CASES = {"files": 80, "cache": 64, "records": 320, "kernels": 48, "threads": 2}
KEPT = sorted(Path(__file__).with_name("kept").glob("*/*.json"))


@pytest.mark.parametrize("name", fuzz.TARGETS)
def test_a_slice_finds_nothing(name):
    outcomes = Counter()
    for data in islice(cases(name, random.Random(0)), CASES[name]):
        try:
            outcomes["refused" if fuzz.target(name).check(fuzz.loads(data)) is fuzz.REFUSED else "ran"] += 1
        except Unwritable:
            continue
    assert outcomes["ran"] > CASES[name] // 5
    assert outcomes["refused"] or name in ("kernels", "threads")


@pytest.mark.parametrize("path", KEPT, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_kept_case_passes(path):
    """Its name ends in what must become of it."""
    refused = fuzz.target(path.parent.name).check(fuzz.loads(path.read_bytes())) is fuzz.REFUSED
    assert path.stem.endswith("-refused" if refused else "-runs")
