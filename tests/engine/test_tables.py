"""No table, however damaged, may make a kernel leave its bounds. Run under the sanitizers to see that."""

import random
from contextlib import suppress

import pytest

from piecework.engine import _native, kernel_name
from piecework.engine.compile import compile_image
from piecework.engine.image import Image
from piecework.engine.parts import Assembler, Part
from piecework.errors import UnsupportedError


def parts_under(value):
    if isinstance(value, Part):
        yield value
        value = value.arguments
    if isinstance(value, list):
        for each in value:
            yield from parts_under(each)


def damaged(rng, table):
    data = bytearray(table)
    if rng.random() < 0.15:
        return bytes(data[: rng.randrange(len(data)) // 8 * 8])
    for _ in range(rng.choice([1, 30, min(len(data), 5000)])):
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    return bytes(data)


def test_damaged_tables_are_refused_or_harmless(tok, sample):
    rng = random.Random(6)
    facts = Image(compile_image(tok._engine.spec, "test")).facts
    roots = [facts["parsing"], facts["decoder"]]
    tables = [
        (part, place)
        for part in parts_under(roots)
        for place, argument in enumerate(part.arguments)
        if isinstance(argument, memoryview) and len(argument)
    ]
    refused = ran = 0
    for part, place in tables * 12:
        whole = part.arguments[place]
        part.arguments[place] = damaged(rng, whole)
        try:
            chain, decoder = Assembler(kernel_name()).build(roots)
            encoder = _native.Encoder(*chain, lambda: 1)
        except (ValueError, TypeError):
            refused += 1
        else:
            ids = encoder.encode(sample + "e\u0301\u0323 </s>" + "漢" * 90, True)
            with suppress(ValueError):
                decoder.decode(ids, False, "replace")
            ran += 1
        part.arguments[place] = whole
    assert refused > 20
    assert ran > 20


def test_a_table_that_could_change_is_refused():
    with pytest.raises(TypeError):
        _native.Prefix(bytearray(b" "), True, 0)


def test_a_chain_must_end_in_a_model():
    with pytest.raises(ValueError, match="bad chain"):
        _native.Encoder([_native.Prefix(b" ", True, 0)], None, b"", b"", lambda: 1)


def test_a_forced_kernel_never_falls_back(monkeypatch):
    monkeypatch.setenv("PIECEWORK_KERNEL", "avx9000")
    with pytest.raises(UnsupportedError, match=r"avx9000.*portable, python"):
        kernel_name()
