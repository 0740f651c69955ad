"""The bulk inputs. Each is a function from a reference to a list of documents, the same on every run.

Each holds some short documents, from which the `python` kernel's sample is drawn.
"""

import json
import random
import sys
import unicodedata
from functools import cache, lru_cache
from itertools import pairwise

import regex
from support.data import DATA

from conformance.traps import FRAGMENTS

# Between them these show a character's class: whether it ends a word before a contraction, joins a number,
# extends whitespace, has a case, or takes part in composition and reordering.
CONTEXTS = "a{0}'s {0}1234  {0}{0}\nA{0}Be\u0301{0}\u0323 "


def _joined(parts, size):
    return ["".join(parts[at : at + size]) for at in range(0, len(parts), size)]


@cache
def _characters():
    return "".join(chr(point) for point in range(sys.maxunicode + 1) if not 0xD800 <= point <= 0xDFFF)


def code_points(reference):
    return _joined([CONTEXTS.format(character) for character in _characters()], 64)


@cache
def _edge_characters():
    """Python and `regex` know an older and a newer Unicode than the references, so both are asked."""
    characters = _characters()
    runs = regex.finditer(r"\p{L}+|\p{N}+|\p{M}+|\s+", characters)
    edges = {edge for run in runs for edge in run.span()}
    categories = pairwise(map(unicodedata.category, characters))
    edges |= {at for at, (before, after) in enumerate(categories, 1) if before != after}
    return sorted({*characters[:0x250], *(characters[edge - side] for edge in edges for side in (0, 1))})


def class_edges(reference):
    """The code points on either side of each change of class."""
    return _joined([CONTEXTS.format(character) for character in _edge_characters()], 16)


def mixtures(reference):
    """Random documents of fragments, the tokenizer's own tokens and its added tokens; the last is large."""
    choose = random.Random(0)
    words = [reference.decode([id]) for id in choose.choices(reference.ids, k=5000)]
    pools = [*FRAGMENTS, words, words, words, words]
    plain = [choose.choice(choose.choice(pools)) for _ in range(40_000)]
    marked = [part + choose.choice(list(reference.added) or [""]) for part in plain[:400]]
    return [*_joined(plain[:8000], 40), *_joined(marked, 4), "".join(plain + marked + plain[::-1])]


def vocabulary(reference):
    """Every token's text, alone on a line and then run together with its neighbours."""
    tokens = [reference.decode([id]) for id in reference.ids]
    return _joined([token + "\n" for token in tokens], 64) + _joined(tokens, 64)


def runs(reference):
    units = [" ", "\n", " \n", "a", "A", "7", ".", "中", "\u0301", "😀"]
    moderate = [f"{unit * count}x" for unit in units for count in (1000, 50_001)]
    return [*moderate, " " * 1_000_000 + "x"]


def drift(reference):
    """Near ties after ever more text. SentencePiece's sum loses precision as it grows, and then restarts."""
    line = "no 88888, 0000000 or ........ in 1111111 aaaaaaa ------- "
    return [line * count for count in (1, 2, 10, 100, 3000)]


def udhr(reference):
    return [path.read_text("utf-8") for path in sorted(DATA.part("udhr").glob("*.txt"))]


def large(reference):
    """Documents of some megabytes, which threads share."""
    texts = udhr(reference)
    return [texts[0], "".join(texts), "".join(_corpus("prose")[::20])]


@lru_cache(maxsize=1)
def _corpus(name):
    with DATA.part(name).open("rb") as lines:
        return [json.loads(line)["text"] for line in lines]


QUICK = {"class-edges": class_edges, "mixtures": mixtures, "drift": drift}
"""What `make test` runs: small, and with nothing to download."""

INPUTS = {
    **QUICK,
    "vocabulary": vocabulary,
    "runs": runs,
    "udhr": udhr,
    "large": large,
    "prose": lambda reference: _corpus("prose"),
    "world": lambda reference: _corpus("world"),
    "code-points": code_points,
    "code": lambda reference: _corpus("code"),
}
