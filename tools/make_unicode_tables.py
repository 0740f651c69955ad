#!/usr/bin/env python3
"""Rebuild src/piecework/unicode/tables.json by asking tokenizers about every code point.

The references mix several Unicode versions, none of them Python's, so we record what they do instead of
reading one version's database. With --check, exit 1 if the file is out of date.
"""

import json
import sys
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, pre_tokenizers

TARGET = Path(__file__).parent.parent / "src/piecework/unicode/tables.json"
CHARACTERS = [chr(point) for point in range(0x110000) if not 0xD800 <= point < 0xE000]
CATEGORIES = "Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No Pc Pd Ps Pe Pi Pf Po Sm Sc Sk So Zs Zl Zp Cc Cf Co"


def matching(character_class: str) -> set[str]:
    """The characters that a class matches in a Split pattern."""
    split = pre_tokenizers.Split(Regex(character_class + "+"), "removed", invert=True)
    return {char for run, _ in split.pre_tokenize_str("".join(CHARACTERS)) for char in run}


def set_apart(splitter: pre_tokenizers.PreTokenizer) -> set[str]:
    """The characters that a pre-tokenizer does not leave inside a word."""
    return {char for char in CHARACTERS if len(splitter.pre_tokenize_str(f"a{char}a")) > 1}


def word_characters() -> set[str]:
    """The characters that stop a `single_word` token beside them from matching."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.add_tokens([AddedToken("<>", single_word=True)])
    rows = tokenizer.encode_batch_fast(["<>" + char for char in CHARACTERS])
    return {char for char, row in zip(CHARACTERS, rows, strict=True) if not row.ids}


def normalizing() -> set[str]:
    """The characters that decompose, reorder or compose. Unicode never changes how, once it has said so."""
    nfd, nfkd = normalizers.NFD().normalize_str, normalizers.NFKD().normalize_str
    found = set()
    for char in CHARACTERS:
        # U+0345 has the highest combining class and U+0334 the lowest, so any other mark moves past one.
        probe = f"\u0345{char}\u0334"
        if nfkd(char) != char or (unicodedata.combining(char) and nfd(probe) != probe):
            found.update(char, nfd(char))
    return found


def as_ranges(characters: Iterable[str]) -> str:
    ranges: list[list[int]] = []
    for point in sorted(map(ord, characters)):
        if ranges and ranges[-1][1] == point - 1:
            ranges[-1][1] = point
        else:
            ranges.append([point, point])
    return " ".join(f"{low:X}" if low == high else f"{low:X}-{high:X}" for low, high in ranges)


def build() -> str:
    sets = {name: matching(rf"\p{{{name}}}") for name in CATEGORIES.split()}
    sets["whitespace"] = matching(r"\s")
    sets["word"] = word_characters()
    sets["numeric"] = set_apart(pre_tokenizers.Digits())
    sets["normalizing"] = normalizing()
    return json.dumps({name: as_ranges(found) for name, found in sets.items()}, indent=0) + "\n"


if __name__ == "__main__":
    if sys.argv[1:] == ["--check"]:
        sys.exit(build() != TARGET.read_text("ascii"))
    TARGET.write_text(build(), "ascii")
