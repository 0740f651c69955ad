#!/usr/bin/env python3
"""Rebuild src/piecework/unicode/tables.json by asking tokenizers about every code point.

The references mix several Unicode versions, none of them Python's, so we record what they do instead of
reading one version's database. Name some groups of tables to rebuild only those.
"""

import argparse
import json
import struct
import sys
import unicodedata
from collections.abc import Callable, Iterable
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


def changes(normalizer: normalizers.Normalizer) -> dict[str, str]:
    rewrite = normalizer.normalize_str
    return {char: new for char in CHARACTERS if (new := rewrite(char)) != char}


def bert(option: str) -> normalizers.Normalizer:
    off = dict.fromkeys(["clean_text", "handle_chinese_chars", "strip_accents", "lowercase"], False)
    return normalizers.BertNormalizer(**off | {option: True})


def becoming(new: str, changed: dict[str, str]) -> str:
    return as_ranges(char for char in changed if changed[char] == new)


def shortens(key: str) -> Callable[[str], bool]:
    """Whether a text has a grapheme of under six bytes that starts with `key` and goes on.

    Precompiled alone shows where graphemes end: a rule for `key` swallows the rest of such a one.
    """
    units = [1 << 31] * 256 * (len(key.encode()) + 2)
    units[0] = 256 << 10
    for depth, byte in enumerate(key.encode(), 1):
        at, last = 256 * depth + byte, depth == len(key.encode())
        units[at] = (at ^ 256 * (depth + 1)) << 10 | last << 8 | byte
    table = struct.pack(f"<{len(units) + 1}I", 4 * len(units), *units) + b"?\0"
    rewrite = normalizers.Precompiled(table).normalize_str
    return lambda text: len(rewrite(text)) < len(text)


def joining(before: str, after: str, last: str, candidates: Iterable[str] = CHARACTERS) -> set[str]:
    """The characters for which no grapheme starts at `last` in before + character + after + last."""
    starts = shortens(last)
    return {char for char in candidates if not starts(f"{before}{char}{after}{last}\u0301")}


def pattern_tables() -> dict[str, str]:
    classes = {name: rf"\p{{{name}}}" for name in CATEGORIES.split()} | {"whitespace": r"\s"}
    return {name: as_ranges(matching(source)) for name, source in classes.items()}


def word_tables() -> dict[str, str]:
    return {"word": as_ranges(word_characters()), "numeric": as_ranges(set_apart(pre_tokenizers.Digits()))}


def form_tables() -> dict[str, str]:
    return {"normalizing": as_ranges(normalizing())}


def map_tables() -> dict[str, str]:
    cleaned, nmt = changes(bert("clean_text")), changes(normalizers.Nmt())
    lowered = changes(normalizers.Lowercase()).items()
    return {
        "lowercase": " ".join(">".join(f"{ord(each):X}" for each in old + new) for old, new in lowered),
        "marks": becoming("", changes(normalizers.StripAccents())),
        "nonspacing_marks": becoming("", changes(bert("strip_accents"))),
        "chinese": as_ranges(changes(bert("handle_chinese_chars"))),
        "bert_deleted": becoming("", cleaned),
        "bert_spaces": becoming(" ", cleaned),
        "nmt_deleted": becoming("", nmt),
        "nmt_spaces": becoming(" ", nmt),
    }


def punctuation_tables() -> dict[str, str]:
    return {"punctuation": as_ranges(set_apart(pre_tokenizers.Punctuation()))}


def script_tables() -> dict[str, str]:
    """Each script goes by its first character. Characters of no script vanish when they stand alone."""
    split = pre_tokenizers.UnicodeScripts().pre_tokenize_str
    scripts: dict[str, list[str]] = {}
    first = ""
    for char in filter(split, CHARACTERS):
        first = next((known for known in (first, *scripts) if known and len(split(known + char)) == 1), char)
        scripts.setdefault(first, []).append(char)
    return {f"script {ord(first):X}": as_ranges(members) for first, members in scripts.items()}


def grapheme_tables() -> dict[str, str]:
    joiner, virama, consonant = "\u200d", "\u094d", "\u0915"
    swallowed = shortens("a")
    attaching = {char for char in CHARACTERS if swallowed("a" + char)}
    prepend = joining("", "", "a")
    extend = joining("😀", joiner, "©", attaching)
    linker = joining("\u0916", "", consonant, attaching)
    before_vowel = joining("", "", "\u1161") - prepend
    before_final = joining("", "", "\u11a8") - prepend
    syllables = set(map(chr, range(0xAC00, 0xD7A4)))
    sets = {
        "control": set(CHARACTERS) - joining("", "", "\u0301"),
        "prepend": prepend,
        "spacing": attaching - extend - {joiner},
        "extend": extend,
        "linker": linker,
        "non_joiner": extend - joining("\u0916" + virama, "", consonant, extend),
        "consonant": joining("", virama, consonant),
        "picture": joining("", joiner, "©"),
        "initial": before_vowel - before_final,
        "vowel": (before_vowel & before_final) - syllables,
        "final": before_final - before_vowel - syllables,
        "open_syllable": syllables & before_vowel,
        "closed_syllable": syllables - before_vowel,
    }
    return {f"grapheme {name}": as_ranges(found) for name, found in sets.items()}


GROUPS = {
    "patterns": pattern_tables,
    "words": word_tables,
    "forms": form_tables,
    "maps": map_tables,
    "punctuation": punctuation_tables,
    "scripts": script_tables,
    "graphemes": grapheme_tables,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; by default, all")
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if the file is stale")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"there is no group {min(unknown)!r}; choose from {', '.join(GROUPS)}")
    tables = json.loads(TARGET.read_text("ascii")) if options.groups else {}
    for group in options.groups or GROUPS:
        tables |= GROUPS[group]()
    text = json.dumps(tables, indent=0) + "\n"
    if options.check:
        return text != TARGET.read_text("ascii")
    TARGET.write_text(text, "ascii")
    return 0


if __name__ == "__main__":
    sys.exit(main())
