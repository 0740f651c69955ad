"""The compiled-table cache.

Damage to an entry must change nothing. An entry that is forged, with its checksum repaired, describes some
other tokenizer, so only this is asked of it: a result or a `PieceworkError`, with the kernels in bounds.
"""

import json
import os
import random
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

from support import small
from support.pipelines import ITEMS

from fuzz import Case
from fuzz.agreement import outcome
from fuzz.mutation import Mutator, edited
from fuzz.seeds.specs import native_spec
from piecework import Tokenizer, engine
from piecework.engine import _native, cache
from piecework.engine.components import Component
from piecework.spec import codec

_NUMBERS = [0, 1, 2, 3, 4, 64, 255, 2**21 - 2, 2**21 - 1, 2**21, 2**32 - 1, 2**64 - 1, -1]
_ARGUMENTS = [*_NUMBERS, None, True, False, 0.5, float("nan"), "a", []]


def seed(rng: random.Random) -> Case:
    text = small.random_text(rng, ITEMS, 40) + "漢" * rng.choice([0, 150]) + "ab" * rng.choice([0, 70])
    return {"spec": native_spec(rng), "text": text, "damage": [], "forgeries": []}


def mutate(case: Case, mutator: Mutator) -> None:
    rng = mutator.rng
    if mutator.chance(0.1):
        case["damage"] = [[rng.choice(["tables", "link"]), *mutator.edit(1 << 18)]]
        return
    case["damage"] = []
    if mutator.chance(0.1):
        case["text"] = mutator.text(case["text"])
        return
    how = rng.choice(["table"] * 5 + ["argument", "argument", "step", "header"])
    new = {
        "table": lambda: [rng.choice([1, 1, 4, 60, 3000]), rng.randrange(1 << 30)],
        "argument": lambda: rng.choice(_ARGUMENTS) if mutator.chance(0.5) else {"as": rng.randrange(1 << 16)},
        "step": lambda: rng.randrange(1 << 16),
        "header": lambda: mutator.edit(1 << 12),
    }[how]()
    kept = [each for each in case["forgeries"] if mutator.chance(0.3)]
    case["forgeries"] = [*kept, [how, rng.randrange(1 << 16), new]]


def check(case: Case) -> object:
    folder, entries = _filled(case["spec"])
    for suffix, (path, data) in entries.items():
        if case["damage"]:
            data = edited(data, [edit for where, *edit in case["damage"] if where == suffix])
        elif suffix == "tables":
            data = _forged(data, case["forgeries"])
        path.unlink(missing_ok=True)
        path.write_bytes(data)
    tok, text = _load(folder), case["text"]
    _isolate(list(tok._engine._image.facts.values()))
    if case["damage"] or not case["forgeries"]:
        stages = engine.Engine(tok._engine.summary, codec.loads(case["spec"].encode()))
        assert outcome(tok.encode, text) == outcome(stages.encode, text, False, False)
        return None
    outcome(tok.pieces, text, parse_special=True)
    outcome(tok.decode, list(range(min(tok.vocab_size, 300))), skip_special=True)
    outcome(lambda: list(tok.encode_blocks([text, text], add_special=True, parse_special=True)))
    return outcome(lambda: tok.decode(tok.encode(text)))


def _load(folder: tempfile.TemporaryDirectory[str]) -> Tokenizer:
    with patch.dict(os.environ, PIECEWORK_CACHE=folder.name), patch.object(cache, "SETTLED_SECONDS", 0):
        paths = (os.path.join(folder.name, "spec"),)
        return Tokenizer(engine.from_files(paths, (), lambda data: (codec.loads(data[0]), "fuzz")), "fuzz")


@lru_cache(256)
def _filled(spec: str) -> tuple[tempfile.TemporaryDirectory[str], dict[str, tuple[Path, bytes]]]:
    """A cache that holds just this tokenizer, and its two entries."""
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, "spec").write_bytes(spec.encode())
    _load(folder)
    paths = Path(folder.name, "compiled").iterdir()
    return folder, {path.suffix[1:]: (path, path.read_bytes()) for path in paths}


def _forged(image: bytes, forgeries: list[list[Any]]) -> bytes:
    end = 16 + int.from_bytes(image[8:16], "little")
    header, tables = json.loads(image[16:end]), bytearray(image[end:])
    parts = header["parts"]
    chains = [header["facts"][name][0] for name in ("plain", "parsing")]
    lists = [part["arguments"] for part in parts] + [header["facts"]["plain"], header["facts"]["parsing"]]
    places = [(each, at) for each in lists for at in range(len(each))]
    spans = [each[at]["table"] for each, at in places if isinstance(each[at], dict) and "table" in each[at]]
    for how, which, new in forgeries:
        if how == "table":
            _spoil(tables, spans[which % len(spans)], *new)
        elif how == "argument":
            arguments, at = places[which % len(places)]
            if isinstance(new, dict):
                others, place = places[new["as"] % len(places)]
                new = others[place]
            arguments[at] = new
        elif how == "step":
            for chain in chains:
                step = chain.pop(new % len(chain)) if new & 1 else chain[new // 2 % len(chain)]
                chain.insert(which % (len(chain) + 1), step)
    text = edited(json.dumps(parts).encode(), [new for how, _, new in forgeries if how == "header"])
    text = b'{"parts":%b,"facts":%b}' % (text, json.dumps(header["facts"]).encode())
    text += b" " * (-(16 + len(text)) % 64)
    body = len(text).to_bytes(8, "little") + text + tables
    return _native.checksum(body).to_bytes(8, "little") + body


def _spoil(tables: bytearray, span: list[int], count: int, seed: int) -> None:
    """Shorten a table, flip its bits, or copy its words about, which gets past a check of their range."""
    rng, (start, end) = random.Random(seed), span
    if end - start < 8 or rng.random() < 0.1:
        span[1] = max(start, end - rng.choice([1, 4, 8, 64, 2048, end]))
        return
    width = rng.choice([0, 0, 1, 2, 4, 8])
    for _ in range(count):
        if width:
            to, source = (rng.randrange(start, end - width + 1, width) for _ in range(2))
            tables[to : to + width] = tables[source : source + width]
        else:
            tables[rng.randrange(start, end)] ^= 1 << rng.randrange(8)


def _isolate(values: list[Any]) -> None:
    """Give each table an allocation of its own, since ASan sees no bounds inside a mapped file."""
    for at, value in enumerate(values):
        if isinstance(value, memoryview):
            values[at] = bytes(value)
        elif isinstance(value, Component | list):
            _isolate(value.arguments if isinstance(value, Component) else value)
