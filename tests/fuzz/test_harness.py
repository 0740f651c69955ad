"""The targets can fail: each finds a fault that is planted for it, and keeps a case that repeats it."""

import random
import threading
from itertools import islice

import fuzz
import pytest
from fuzz.blind import cases
from fuzz.ledger import Ledger, figures_in
from fuzz.replay import shrunk

from piecework import Tokenizer
from piecework.corpus.formats import json_lines
from piecework.engine import cache
from piecework.engine.compile import automaton
from piecework.engine.native import NativeEngine
from piecework.formats.json_fields import Fields


def a_foreign_error(patch):
    patch.setattr(Fields, "error", lambda fields, rule: KeyError(rule))


def damage_is_not_rebuilt(patch):
    opened = cache._open

    def fussy(key):
        return opened(key) or (cache.os.path.exists(cache._path(f"{key}.tables")) and {}[key])

    patch.setattr(cache, "_open", fussy)


def lines_are_lost(patch):
    lines = json_lines.lines
    patch.setattr(json_lines, "lines", lambda source: (g._replace(found=g.found[:2]) for g in lines(source)))


def no_text_is_ever_dropped(patch):
    patch.setattr(automaton, "REMOVED", 0)


def counts_are_capped(patch):
    count = NativeEngine.count
    patch.setattr(NativeEngine, "count", lambda *arguments: min(count(*arguments), 20))


def other_threads_lose_a_text(patch):
    batch = Tokenizer.encode_batch

    def lossy(tok, texts, **options):
        return batch(tok, texts[threading.current_thread() is not threading.main_thread() :], **options)

    patch.setattr(Tokenizer, "encode_batch", lossy)


@pytest.mark.parametrize(
    ("name", "plant"),
    [
        ("files", a_foreign_error),
        ("cache", damage_is_not_rebuilt),
        ("records", lines_are_lost),
        ("patterns", no_text_is_ever_dropped),
        ("kernels", counts_are_capped),
        ("threads", other_threads_lose_a_text),
    ],
)
def test_a_planted_fault_is_found(name, plant, tmp_path, monkeypatch):
    ledger, found = Ledger(name, tmp_path), []
    with monkeypatch.context() as patch:
        plant(patch)
        for data in islice(cases(name, random.Random(1)), 400):
            ledger.check(data)
            if found := list(ledger.found.glob("*.json")):
                break
    ledger.save()
    assert [path.read_bytes() for path in found] == [data]
    assert "Traceback" in found[0].with_suffix(".txt").read_text()
    assert figures_in(tmp_path)["cases"] > 0
    fuzz.target(name).check(fuzz.loads(data))  # it passes once the fault is gone


def test_shrinking_keeps_only_what_the_failure_needs():
    def check(case):
        if any("x" in row.get("text", "") for row in case["rows"]):
            raise KeyError

    case = {"name": "a.json", "rows": [{"id": 1}, {"id": 2, "text": "boxes"}, {"text": "cats"}]}
    assert shrunk(case, check) == {"name": "", "rows": [{"text": "x"}]}
