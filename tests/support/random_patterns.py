"""Random split patterns from the grammar that the compiler covers, and texts that tell their parts apart."""

from typing import get_args

from piecework.spec import Spec
from piecework.spec.alphabet import ALPHABET, spell
from piecework.spec.models import RankBpe
from piecework.spec.patterns import Pattern
from piecework.spec.steps import Behavior, Digits, PatternSplit, Punctuation, SpellBytes, SplitWhitespace
from piecework.stages.fragment import Fragment
from piecework.stages.split import split

ITEMS = [*"aaabbAB  \n\r\t1129'.-_é漢かя٣ſK😀\u0301\xa0\u0295\ua7ce\U000323b0", "ab", "123", "  ", "'s"]

_ESCAPES = r"\n \. \x61 \x{6F22} \s \s \S \d \D \w \W"
_PROPERTIES = r"\p{L} \p{L} \P{L} \p{N} \p{Lu} \p{Ll} \p{M} \p{P} \p{Han} \p{Latin} \p{Hiragana}"
_CLASSES = r"[ab] [^a] [a-z] [\r\n] [^\s\p{L}\p{N}] [\p{P}\p{S}] [ࠀ-一] [\x{20000}-\x{3FFFF}] [^\r\n\w]"
_NESTED = r"[\p{L}&&[^\p{Han}]] [\p{Lu}\p{Lo}&&[^a-z]] [^[ab]1]"
_ATOMS = [*"aaabbAk1 '漢é.", *f"{_ESCAPES} {_PROPERTIES} {_CLASSES} {_NESTED}".split()]
_CASELESS = ["(?i:a)", "(?i:'s|'ab)", "(?i:k)", "(?i:[abk])", "(?i:É)"]
_COUNTS = ["?", "*", "+", "+", "{2}", "{1,3}", "{0,2}", "{2,}"]
_ANCHORS = ["$", "^", r"\z", r"\b"]


def random_source(rng, depth=2):
    return "|".join(_sequence(rng, depth) for _ in range(rng.choice([1, 1, 2, 3, 4])))


def random_split(rng, dialect=None):
    pattern = Pattern(random_source(rng), dialect or rng.choice(["tokenizers", "tiktoken"]))
    return PatternSplit(
        pattern, rng.choice([*get_args(Behavior), "isolated", "isolated"]), rng.random() < 0.3
    )


def random_chain(rng):
    steps = [random_split(rng) for _ in range(rng.choice([1, 1, 1, 2, 3]))]
    if rng.random() < 0.2:
        plain = [Digits(), Digits(True), Punctuation(rng.choice(get_args(Behavior))), SplitWhitespace()]
        steps.insert(rng.randint(0, len(steps)), rng.choice(plain))
    return tuple(steps)


def _sequence(rng, depth, *, takes_some=False):
    items = [_item(rng, depth) for _ in range(rng.choice([0, 1, 1, 2]))]
    if takes_some or not items or rng.random() < 0.85:
        items.insert(rng.randint(0, len(items)), rng.choice(_ATOMS) + rng.choice(["", "+"]))
    return "".join(items)


def _item(rng, depth):
    kind = rng.random()
    if kind < 0.6 or not depth:
        return rng.choice(_ATOMS if kind > 0.06 else _CASELESS) + _count(rng)
    if kind < 0.76:
        options = (_sequence(rng, depth - 1, takes_some=True) for _ in range(rng.randint(1, 2)))
        return f"{rng.choice(['(?:', '(', '(?>'])}{'|'.join(options)}){_count(rng)}"
    if kind < 0.92:
        return f"(?{rng.choice('=!')}{rng.choice([rng.choice(_ATOMS), _sequence(rng, depth - 1)])})"
    return rng.choice([*_ANCHORS, f"(?<{rng.choice('=!')}{rng.choice(_ATOMS)})"])


def _count(rng):
    return rng.choice(_COUNTS) + rng.choice(["", "", "", "+", "?"]) if rng.random() < 0.5 else ""


def tokenizer_of_words(steps, words):
    """A Spec in which each of these words is a token, so that IDs show where a text was cut."""
    tokens = dict.fromkeys([*ALPHABET, *(spell(word.encode()) for word in words)])
    return Spec(RankBpe({token: id for id, token in enumerate(tokens)}), splitters=(*steps, SpellBytes()))


def words_by_regex(steps, text):
    return [word.text for word in split(steps, Fragment(text))]
