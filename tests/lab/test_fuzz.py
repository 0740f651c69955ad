"""A quick seeded slice of `tools/fuzz_lab.py`."""

from fuzz_lab import fuzz
from support.lab_server import running_lab

from piecework.lab.app import create_app

SLICE = ("--phases=fuzzing", "--max-examples=6", "--seed=1", "--generation-database=none")


def test_schemathesis_finds_nothing_on_any_route(tmp_path):
    with running_lab(tmp_path) as url:
        clean, report = fuzz(url, tmp_path, *SLICE)
    assert clean, report["failures"] + report["errors"]
    assert report["operations"]["tested"] == sum(map(len, create_app().openapi()["paths"].values()))


def test_it_would_find_a_crash(tmp_path):
    with running_lab(
        tmp_path, first="from piecework import catalog; catalog.toy_text = lambda: 1 / 0"
    ) as url:
        clean, report = fuzz(url, tmp_path, *SLICE, "--include-path=/api/v1/train/corpus")
    assert not clean
    assert "no_crash" in str(report["failures"])
