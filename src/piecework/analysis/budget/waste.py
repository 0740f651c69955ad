"""Cheaper spellings of a text, and the tokens that they would save on a bounded and seeded sample of a log.

A rewrite says the same thing. Where in doubt, it leaves the text alone.
"""

from __future__ import annotations

import heapq
import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

from piecework.errors import InputError
from piecework.tokenizer import Tokenizer

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'

# After a word or a bracket, `[` is an index.
_OPENING = re.compile(r'\{\s*"|(?<![\w\])])\[\s*[-\d"{\[tfn]')
# A failed parse may read all of the text, so their number is bounded.
_MAX_FAILURES = 200

_STRING_OR_SPACE = re.compile(rf"({_STRING})|[ \t\r\n]+")
_FENCED = re.compile(r"(^[ \t]*(`{3,}+|~{3,}+)(?s:.*?)(?:\n[ \t]*\2|\Z))", re.MULTILINE)
_DATA_FENCE = re.compile(r"\s*[`~]++\s*?(?:json\w*)?[ \r]*\n", re.IGNORECASE)
# Quoted text, or a run of spaces after something on its line. Tabs may be the separators of a table.
_QUOTED_OR_RUN = re.compile(
    r"""("(?:[^"\\\n]|\\.){0,2000}+"|(?<!\w)'[^'\n]{0,2000}+'|`[^`\n]*+`)|(?<=\S) {2,}+(?=\S)"""
)
_TRAILING = re.compile(r"(?<![ \\]) ++(?=\r?\n)")
_BLANK_LINES = re.compile(r"(\r?\n)(?:\r?\n){2,}")
_ESCAPE = re.compile(r"\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}")
_NEEDS_QUOTES = re.compile(r'[",\r\n]|\A(?:\s|(?:true|false|null|-?\d[\d.eE+-]*|)\Z)|\s\Z')

CAPACITY = 4_000_000
_OVERHEAD = 64  # characters charged for each text, which bounds the number of short ones
_EXAMPLE_CHARS, _EXAMPLE_LEAD = 80, 16
_MASK = 2**64 - 1


class Number(str):
    """A number, as it was written."""


class Members(tuple[tuple[str, Any], ...]):
    """An object's pairs in order, with any duplicate keys."""


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


_DECODER = json.JSONDecoder(
    object_pairs_hook=Members, parse_float=Number, parse_int=Number, parse_constant=_refuse
)


def find_json(text: str) -> Iterator[tuple[int, int, Any]]:
    """The start, end and value of each outermost object or array, be it bare, in prose or in a fence."""
    position = failures = 0
    while failures < _MAX_FAILURES and (opening := _OPENING.search(text, position)):
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            position, failures = opening.start() + 1, failures + 1
        else:
            yield opening.start(), position, value


def rewrite_around(
    text: str, in_json: Callable[[str, Any], str], elsewhere: Callable[[str], str] = str
) -> str:
    """Pass each piece of JSON, with its value, through one function, and the rest through another."""
    pieces: list[str] = []
    position = 0
    for start, end, value in find_json(text):
        pieces += elsewhere(text[position:start]), in_json(text[start:end], value)
        position = end
    return "".join([*pieces, elsewhere(text[position:])])


def minify_json(text: str) -> str:
    """Drop the whitespace between JSON's tokens, and nothing else."""
    return rewrite_around(text, lambda source, _: _STRING_OR_SPACE.sub(r"\1", source))


def records_as_csv(text: str) -> str:
    """Write each array of two or more flat objects with the same keys as CSV.

    An array within an object stays where it is, as a string of CSV under the same key.
    """

    def tabulate(piece: str) -> str:
        return rewrite_around(piece, _tabulate)

    return _by_fence(text, tabulate, lambda code: tabulate(code) if _DATA_FENCE.match(code) else code)


def collapse_whitespace(text: str) -> str:
    """Drop repeated and trailing spaces and repeated blank lines. Indentation, fences and quotes stay."""
    return _by_fence(text, lambda prose: rewrite_around(prose, lambda source, _: source, _collapse), str)


def unescape_unicode(text: str) -> str:
    r"""Write `\u00e9` as `é`, unless the character is ASCII, is invisible or is in code other than JSON."""
    return _by_fence(text, _unescape, lambda code: rewrite_around(code, lambda source, _: _unescape(source)))


def compose(text: str) -> str:
    return unicodedata.normalize("NFC", text)


REWRITES: dict[str, Callable[[str], str]] = {
    "minified JSON": minify_json,
    "uniform records as CSV": records_as_csv,
    "collapsed whitespace": collapse_whitespace,
    r"unescaped \uXXXX": unescape_unicode,
    "NFC": compose,
}


def _by_fence(text: str, in_prose: Callable[[str], str], in_fence: Callable[[str], str]) -> str:
    pieces = _FENCED.split(text)
    del pieces[2::3]  # each fence's marker
    pieces[::2], pieces[1::2] = map(in_prose, pieces[::2]), map(in_fence, pieces[1::2])
    return "".join(pieces)


def _tabulate(source: str, value: Any) -> str:
    if table := _table(value):
        return table
    if not isinstance(value, Members) or not any(_table(member) for _, member in value):
        return source
    # Find where each member's array or object lies, so that the rest keeps its spelling.
    pieces: list[str] = []
    position = 0
    depth = start = 0
    for token in re.finditer(rf"{_STRING}|([\[{{])|([\]}}])", source):
        if token[1]:
            depth += 1
            start = token.start() if depth == 2 else start
        elif token[2]:
            depth -= 1
            if depth == 1:
                pieces += (
                    source[position:start],
                    rewrite_around(source[start : token.end()], _table_as_string),
                )
                position = token.end()
    return "".join([*pieces, source[position:]])


def _table_as_string(source: str, value: Any) -> str:
    table = _table(value)
    return json.dumps(table, ensure_ascii=False) if table else source


def _table(value: Any) -> str | None:
    if not isinstance(value, list) or len(value) < 2 or not all(isinstance(row, Members) for row in value):
        return None
    keys = [key for key, _ in value[0]]
    if not keys or len(set(keys)) < len(keys):
        return None
    rows: list[list[Any]] = [keys]
    for record in map(dict, value):
        if record.keys() != set(keys) or any(isinstance(cell, list | Members) for cell in record.values()):
            return None
        rows.append([record[key] for key in keys])
    if any(len(record) != len(keys) for record in value):
        return None
    table = "\n".join(",".join(map(_cell, row)) for row in rows)
    # An escaped lone surrogate has no spelling outside JSON.
    return None if re.search("[\ud800-\udfff]", table) else table


def _cell(value: str | bool | None) -> str:
    """A string that would read as a number, a truth value or null is quoted, so that its type survives."""
    if not isinstance(value, str):
        return json.dumps(value)
    if isinstance(value, Number) or not _NEEDS_QUOTES.search(value):
        return value
    return '"' + value.replace('"', '""') + '"'


def _collapse(prose: str) -> str:
    prose = _QUOTED_OR_RUN.sub(lambda match: match[1] or " ", prose)
    return _BLANK_LINES.sub(r"\1\1", _TRAILING.sub("", prose))


def _unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        meant: str = json.loads(f'"{escape[0]}"')
        return meant if not meant.isascii() and meant.isprintable() else escape[0]

    return _ESCAPE.sub(character, text)


@dataclass(frozen=True)
class Saving:
    rewrite: str
    """Such as `minified JSON`."""
    tokens: int
    """Over the whole log, less what the rewrite adds to any text that it makes dearer."""
    by_part: dict[str, int]
    """`tokens`, by the part that each text was offered with."""
    before: str
    """A short excerpt of the user's own text, raw: whoever shows it must escape it."""
    after: str


@dataclass(frozen=True)
class Waste:
    savings: tuple[Saving, ...]
    """The rewrites that save anything, best first. Each is measured alone, so they must not be added."""
    sampled: bool
    """Whether the savings are scaled up from a sample."""
    texts_measured: int
    texts_offered: int

    @property
    def note(self) -> str:
        """Two sentences to show with the savings."""
        basis = (
            f"Estimated from a seeded sample of {self.texts_measured:,} of {self.texts_offered:,} texts."
            if self.sampled
            else "Measured on every text."
        )
        return f"{basis} Each rewrite is measured alone; the savings overlap, so do not add them."


class _Kept(NamedTuple):
    priority: float
    text: str
    part: str
    weight: int


class WasteCollector:
    """Keeps about `capacity` characters of what it is offered. It can be pickled.

    This is priority sampling. A text's weight is its length times the number of times that it is billed, and
    its priority is that weight over a random number drawn from its place in the log. The highest priorities
    that fit are kept, so the sample does not depend on the order of the offers or on how they were shared
    out.
    """

    def __init__(self, *, seed: int = 0, capacity: int = CAPACITY) -> None:
        if capacity < 8 * _OVERHEAD:
            raise InputError(f"capacity={capacity} holds too little; pass {8 * _OVERHEAD} characters or more")
        self._seed, self._capacity = seed, capacity
        self._heap: list[_Kept] = []
        self._size = self._offered = self._weight = 0
        self._threshold = 0.0
        self._cut = False
        self._position, self._state = -1, 0
        self._rewritten: dict[str, dict[str, str]] = {}

    def offer(self, text: str, part: str, times: int = 1, *, position: int) -> None:
        """Offer a text that is billed `times` times.

        `position` identifies its record however the log is divided: a byte offset or a line number. Offer
        the texts of one record one after another, to one collector.
        """
        weight = len(text) * times
        if weight <= 0:
            return
        self._offered += 1
        self._weight += weight
        if position != self._position:
            self._position = position
            self._state = position * 0xD1342543DE82EF95 + self._seed * 0xA0761D6478BD642F
        # SplitMix64
        self._state = bits = (self._state + 0x9E3779B97F4A7C15) & _MASK
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & _MASK
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & _MASK
        priority = weight * 2.0**64 / ((bits ^ bits >> 31) + 1)
        # The start of a huge text stands for all of it, or it would crowd out the rest.
        longest = self._capacity // 4
        if len(text) > longest:
            text, self._cut = text[:longest], True
        if priority > self._threshold:
            self._keep(_Kept(priority, text, part, weight))

    def merge(self, other: WasteCollector) -> None:
        """Take in a collector, with the same seed and capacity, that saw other records of the log."""
        if (other._seed, other._capacity) != (self._seed, self._capacity):
            raise InputError("cannot merge samples with different seeds or capacities; make them alike")
        self._offered += other._offered
        self._weight += other._weight
        self._cut |= other._cut
        self._threshold = max(self._threshold, other._threshold)
        self._trim()
        for kept in other._heap:
            if kept.priority > self._threshold:
                self._keep(kept)

    def measure(self, tokenizer: Tokenizer) -> Waste:
        """Count the sample before and after each rewrite. The rewriting is done once for all tokenizers."""
        if not self._rewritten:
            texts = sorted({kept.text for kept in self._heap})
            for name, rewrite in REWRITES.items():
                self._rewritten[name] = {text: new for text in texts if (new := rewrite(text)) != text}
        copies = self._copies()
        savings = (_saving(name, changes, copies, tokenizer) for name, changes in self._rewritten.items())
        best = sorted(filter(None, savings), key=lambda saving: -saving.tokens)
        return Waste(tuple(best), self._cut or self._threshold > 0, len(self._heap), self._offered)

    def _keep(self, kept: _Kept) -> None:
        heapq.heappush(self._heap, kept)
        self._size += len(kept.text) + _OVERHEAD
        self._trim()

    def _trim(self) -> None:
        self._rewritten.clear()
        while self._heap and (self._size > self._capacity or self._heap[0].priority <= self._threshold):
            dropped = heapq.heappop(self._heap)
            self._size -= len(dropped.text) + _OVERHEAD
            self._threshold = max(self._threshold, dropped.priority)

    def _copies(self) -> dict[str, dict[str, float]]:
        """How many billed copies each kept text stands for in each part. In all, they weigh as the log."""
        sample = sorted(self._heap)  # float sums must not depend on the heap's order
        weights = [max(kept.weight, self._threshold) for kept in sample]
        scale = self._weight / sum(weights) if sample else 0
        copies: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for kept, weight in zip(sample, weights, strict=True):
            copies[kept.text][kept.part] += weight * scale / len(kept.text)
        return copies


def _saving(
    rewrite: str, changes: dict[str, str], copies: dict[str, dict[str, float]], tokenizer: Tokenizer
) -> Saving | None:
    saved = tokenizer.count_batch(list(changes)) - tokenizer.count_batch(list(changes.values()))
    parts: dict[str, float] = defaultdict(float)
    texts: Counter[str] = Counter()
    for text, tokens in zip(changes, saved.tolist(), strict=True):
        for part, count in copies[text].items():
            parts[part] += tokens * count
            texts[text] += tokens * count
    by_part = {part: round(tokens) for part, tokens in sorted(parts.items()) if round(tokens)}
    if (total := sum(by_part.values())) <= 0:
        return None
    [(best, _)] = texts.most_common(1)
    pairs = enumerate(zip(best, changes[best], strict=False))
    first = next((at for at, (old, new) in pairs if old != new), len(changes[best]))
    start = max(0, first - _EXAMPLE_LEAD)
    return Saving(rewrite, total, by_part, _excerpt(best, start), _excerpt(changes[best], start))


def _excerpt(text: str, start: int) -> str:
    end = start + _EXAMPLE_CHARS
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
