"""The pattern compiler against `regex` and tokenizers, and its cuts against uncut text."""

import random
from itertools import pairwise

import pytest
from support import small
from support.random_patterns import ITEMS, random_chain, random_split, words_by_regex
from tokenizers import Regex, pre_tokenizers

from piecework.spec import patterns
from piecework.spec.patterns import Pattern
from piecework.spec.steps import PatternSplit
from piecework.stages import automata, matching
from piecework.stages.automata.classes import Classes
from piecework.stages.automata.syntax import atoms_in, parse
from piecework.stages.cuts.patterns import before_automaton
from piecework.unicode.sets import CharSet


def machine_of(*steps):
    group = next(automata.groups(steps))
    return group.machine if group.steps == steps else None


def words(machine, text):
    found = []
    for char, marks in zip(text, machine.marks(text), strict=True):
        if not marks & automata.REMOVED:
            found.append(char if marks & automata.STARTS else found.pop() + char)
    return found


def texts(rng):
    return [small.random_text(rng, ITEMS, rng.choice([3, 8]))[:16] for _ in range(30)]


@pytest.mark.parametrize("first", range(0, 300, 100))
def test_random_chains_split_as_regex_does_and_their_cuts_are_exact(first):
    compiled = cuts = 0
    for seed in range(first, first + 100):
        steps = random_chain(rng := random.Random(seed))
        if (machine := machine_of(*steps)) is None:
            continue
        compiled += 1
        rules = [(rule.before.tester(), rule.after.tester()) for rule in before_automaton(machine, [], False)]
        for text in texts(rng):
            expected = words_by_regex(steps, text)
            assert words(machine, text) == expected, (seed, text)
            for at, (left, right) in enumerate(pairwise(text), 1):
                if any(before(left) and after(right) for before, after in rules):
                    cuts += 1
                    assert words(machine, text[:at]) + words(machine, text[at:]) == expected, (seed, text, at)
    assert compiled > 90
    assert cuts > 1000


def test_random_patterns_split_as_tokenizers_does():
    compiled = 0
    for seed in range(150):
        step = random_split(rng := random.Random(seed), "tokenizers")
        if machine := machine_of(step):
            compiled += 1
            reference = pre_tokenizers.Split(Regex(step.pattern.source), step.behavior, step.invert)
            for text in texts(rng):
                assert words(machine, text) == [word for word, _ in reference.pre_tokenize_str(text)], seed
    assert compiled > 135


@pytest.mark.parametrize(
    "pattern",
    [
        Pattern(r"[\p{Lu}\p{Lo}\p{M}&&[^\p{Han}]]|\p{Latin}|(?i:k|é|'s)|\s|[ࠀ-一]|\d|\w|\p{Ll}|[[:punct:]]"),
        Pattern(r"(?i:[sdmt]|\p{N}|[^a-f])|\w|\x{1F600}|\p{Letter}|\p{Emoji}|.", "tiktoken"),
    ],
    ids=["tokenizers", "tiktoken"],
)
def test_every_code_point_is_in_the_right_class(pattern):
    atoms = atoms_in(parse(pattern))
    classes = Classes(atoms)
    in_use = "".join(map(chr, [*range(0x34000), *range(0xE0000, 0xE0200), 0x10FFFD, 0x10FFFF]))
    for atom in atoms:
        ranges = (
            span
            for has, spans in zip(classes.atoms, classes.ranges, strict=True)
            if atom in has
            for span in spans
        )
        has = CharSet.of_ranges(ranges).tester()
        is_same = matching.as_in_unicode_16(atom.compiled(), in_use).findall(in_use) == list(
            filter(has, in_use)
        )
        assert is_same, atom


@pytest.mark.parametrize(
    "source",
    [
        *[r"(a)\1", r"(?<=ab)c", r"(?:a*)*b", r"a\Kb", r"\X", r"(?x)a b", r"a(?i)b|c", r"a{e<=1}"],
        *[r"(?i)ss", r"(?i)ß", r"(?i)[\p{L}]", r"(?i)s{2}", r"(?i)[\p{Lt}]", r"(?i)f(?:x|i)"],
        *[r"[ab]{20}a", r"a{5000}", "|".join(map(chr, range(0x4E00, 0x5000)))],
    ],
    ids=lambda source: ascii(source[:12]),
)
def test_what_is_beyond_the_compiler_is_left_to_regex(source):
    assert machine_of(PatternSplit(Pattern(source))) is None


def test_a_chain_too_large_for_one_automaton_gets_several():
    steps = (
        PatternSplit(Pattern("[ab]{9}a")),
        PatternSplit(Pattern("(?=[ab]{0,40}c)(?:a{7})+|b")),
        PatternSplit(Pattern("[ab]{9}bb")),
    )
    found = list(automata.groups(steps))
    assert [group.steps for group in found] == [(step,) for step in reversed(steps)]
    assert all(group.machine for group in found)


@pytest.mark.parametrize("name", patterns.NAMED)
def test_a_named_pattern_drops_nothing_and_has_the_usual_cuts(name):
    machine = machine_of(PatternSplit(patterns.NAMED[name], "removed", invert=True))
    assert not any(move.marks & automata.REMOVED for moves in machine.forward for move in moves.values())
    rules = list(before_automaton(machine, [], True))
    for left, right in ("a ", "я,", "漢。", "a\n", ". ", "1 "):
        assert any(left in rule.before and right in rule.after for rule in rules), (left, right)
