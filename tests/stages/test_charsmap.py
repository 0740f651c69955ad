"""A charsmap's rules, and what becomes of a damaged one."""

import base64
import random
from contextlib import suppress

import pytest
from support.charsmaps import VALUE, charsmap, packed, units_of

from piecework.errors import FormatError
from piecework.stages.charsmap import parse

RULES = {"a": "x", "ab": "", "é\u0323": "ệ", "😀": ":)"}


def test_the_rules_can_be_listed_and_matched():
    table = parse(charsmap(RULES))
    assert table.single_rules() == {"a": "x", "😀": ":)"}
    assert table.first_chars() == set("aé😀")
    assert table.later_chars() == set("b\u0323")
    assert list(table.matches("cabc", 1, 4)) == [(2, "x"), (3, "")]
    assert list(table.matches("cabc", 1, 2)) == [(2, "x")]


def test_the_empty_table_has_no_rules():
    assert parse("").first_chars() == set()


def with_unit(index, unit):
    units, replacements = units_of({"a": "x"})
    units[index] = unit
    return packed(units, replacements)


A = 256 + ord("a")
DAMAGED = {
    "not base64": "é!",
    "cannot hold a trie": base64.b64encode(b"\xff\xff\xff\x7f....").decode(),
    "unit 0 points outside": with_unit(0, 1 << 30),
    "unit 353 points outside": with_unit(A, 1 << 30 | ord("a")),
    "more than 64 characters": with_unit(A, ord("a") << 10 | ord("a")),
    "replacement at 999 has no end": with_unit(512, VALUE | 999),
    "replacement at 0 has no end": packed(units_of({"a": "x"})[0], b"x"),
    "replacement at 0 is not UTF-8": charsmap({"a": b"\xc3"}),
    "key at unit 451 is not UTF-8": charsmap({b"\xc3": "x"}),
}


@pytest.mark.parametrize("message", DAMAGED)
def test_damage_is_named(message):
    with pytest.raises(FormatError, match=f"charsmap is damaged: .*{message}"):
        parse(DAMAGED[message])


def test_shared_nodes_cannot_spell_out_more_than_fits():
    """Each of eight nodes has every four-byte character of twelve planes lead to the next."""
    units = [256 << 10] + [VALUE] * (256 * 40 - 1)
    for node in range(1, 33):
        for byte in range(0xF1, 0xF4) if node % 4 == 1 else range(0x80, 0xC0):
            at = 256 * node + byte
            units[at] = (at ^ 256 * (node + 1)) << 10 | byte
    with pytest.raises(FormatError, match="branches"):
        parse(packed(units, b"\0"))


def test_no_flipped_bit_causes_an_unexpected_failure():
    rng, (units, replacements) = random.Random(0), units_of(RULES)
    used = [index for index, unit in enumerate(units) if unit != VALUE]
    accepted = 0
    for _ in range(300):
        changed = list(units)
        changed[rng.choice(used)] ^= 1 << rng.randrange(32)
        with suppress(FormatError):
            table = parse(packed(changed, replacements))
            assert all(end <= len(key) for key in RULES for end, _ in table.matches(key, 0, len(key)))
            accepted += 1
    assert 0 < accepted < 300
