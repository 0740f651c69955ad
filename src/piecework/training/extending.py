"""`extend`: continue a BPE's training on new text, and measure what that changes."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, Unpack

from piecework import engine
from piecework.corpus import Corpus, tell
from piecework.errors import InputError, bad_value
from piecework.files import StrPath
from piecework.results import Merge
from piecework.sizes import whole
from piecework.spec import MAX_ID
from piecework.tokenizer import Tokenizer
from piecework.training import memory
from piecework.training.continuing import Continuation, Gaps
from piecework.training.options import MAX_MEMORY, thread_count
from piecework.training.run import TrainingWarning, dropped_words
from piecework.training.sources import Progress, Reading, Text
from piecework.training.usage import id_counts, spec_of

Origin = Literal["held out", "seen in training", "given", "built-in sample"]

_HELD_OUT = 0.02
_TINY_SHARE = 1e-12
"""Holds nothing out, but makes `Text` keep its opening."""


@dataclass(frozen=True, slots=True)
class Change:
    """What the new tokens do to one body of text."""

    origin: Origin
    bytes: int
    before: int
    """Its length in the old tokenizer's tokens."""
    after: int
    new_ids: int
    """How many of `after` are new tokens, which a model has yet to learn."""

    @property
    def saving(self) -> float:
        """The share of tokens saved."""
        return 1 - self.after / self.before if self.before else 0.0


@dataclass(frozen=True, slots=True)
class Extension:
    """A larger tokenizer, in which every old ID means what it did."""

    tokenizer: Tokenizer
    old_size: int
    """Which is also the first new ID."""
    characters: tuple[str, ...] = field(repr=False)
    """Those that were missing and are now tokens. They take the first new IDs."""
    merges: tuple[Merge, ...] = field(repr=False)
    new_text: Change
    old_text: Change
    warnings: tuple[str, ...]


def extend(
    tokenizer: Tokenizer,
    *,
    files: StrPath | Iterable[StrPath] | Corpus | None = None,
    texts: Iterable[str] | None = None,
    add: int | None = None,
    vocab_size: int | None = None,
    old_files: StrPath | Iterable[StrPath] | None = None,
    old_texts: Iterable[str] | None = None,
    min_frequency: int = 1,
    longest_token: int | None = None,
    held_out: float = _HELD_OUT,
    max_memory: int | str = MAX_MEMORY,
    threads: int | None = None,
    progress: Progress | None = None,
    note: Callable[[str], None] | None = None,
    **reading: Unpack[Reading],
) -> Extension:
    """Learn `add` more tokens, or enough to reach `vocab_size`, from `files` and `texts`.

    The change on old text is measured on `old_files` and `old_texts`, or else on a small built-in sample.
    See docs/extending.md.
    """
    engine.require_kernels("extending a tokenizer")
    continuation = Continuation(spec_of(tokenizer))
    most = _tokens_to_add(tokenizer.vocab_size, add, vocab_size)
    least = whole("min_frequency", min_frequency, least=0) or 1
    longest = 1 << 31 if longest_token is None else whole("longest_token", longest_token)
    threads = thread_count(threads)
    room = memory.room_for_words(max_memory, tokenizer.vocab_size + most)
    text = Gaps(files, texts, held_out=held_out or _TINY_SHARE, progress=progress, **reading)

    origin: Origin = "given"
    if old_files is None and old_texts is None:
        origin, old_texts = "built-in sample", GENERAL_TEXT
    old_files = list(old_files) if isinstance(old_files, Iterator) else old_files
    old_texts = list(old_texts) if isinstance(old_texts, Iterator) else old_texts
    how = reading.copy()
    how.update({"weights": None, "sample": None})
    old = _Measure(partial(Text, old_files, old_texts, **how), tokenizer, threads)
    tell(old.notes, note)
    if not old.bytes:
        raise InputError("the old text is empty, so there is nothing to measure; give some, or leave it out")

    words = continuation.count(text, threads, room)
    tell(text.notes, note)
    spec, characters, merges = continuation.learn(words, most, least, longest, text.progress)
    problems: list[str] = list(dropped_words(words.dropped_share, max_memory))
    del words
    if (reached := len(characters) + len(merges)) < most:
        problems.append(
            f"the corpus gives only {reached:,} new tokens, fewer than the {most:,} asked for; "
            "extend on more text, or ask for fewer"
        )

    text.progress("compiling", None)
    extended = Tokenizer(engine.from_spec(spec, "extended"), f"extended {tokenizer.name}")
    text.progress("measuring", None)
    new = _Measure(partial(Text, None, text.held_out or text.opening), tokenizer, threads)
    changes = (
        new.change(extended, "held out" if text.held_out else "seen in training"),
        old.change(extended, origin),
    )
    for problem in problems:
        warnings.warn(problem, TrainingWarning, stacklevel=2)
    return Extension(
        extended, tokenizer.vocab_size, tuple(characters), tuple(merges), *changes, tuple(problems)
    )


def _tokens_to_add(size: int, add: int | None, vocab_size: int | None) -> int:
    if (add is None) == (vocab_size is None):
        raise InputError("extend needs one size; pass either add=1000 or the vocab_size to reach")
    if add is not None:
        return whole("add", add, most=MAX_ID - size)
    if (target := whole("vocab_size", vocab_size, most=MAX_ID)) <= size:
        raise bad_value(
            "vocab_size",
            target,
            f"is not above the {size:,} IDs that this tokenizer has; use {size + 1} or more, or prune it",
        )
    return target - size


class _Measure:
    """Reads a text once for the old tokenizer and once for the new, so that it need not fit in memory."""

    def __init__(self, read: Callable[[], Text], old: Tokenizer, threads: int) -> None:
        self._read, self._old_size, self._threads = read, old.vocab_size, threads
        text = read()
        self._before = int(id_counts(old, text, threads).sum())
        self.bytes, self.notes = text.bytes, text.notes

    def change(self, extended: Tokenizer, origin: Origin) -> Change:
        text = self._read()
        counts = id_counts(extended, text, self._threads)
        if text.bytes != self.bytes:
            raise InputError("the old text is read twice, and differed the second time; save it as a file")
        return Change(
            origin, self.bytes, self._before, int(counts.sum()), int(counts[self._old_size :].sum())
        )


GENERAL_TEXT = (
    "The bus was late again, so we walked to the station and bought two coffees on the way. By the time the "
    "train came, it had started to rain, and nobody on the platform had thought to bring an umbrella.",
    "The city council voted 7 to 2 on Tuesday to repair the old bridge. Work is expected to begin in March "
    "and to cost about $4.5 million. Local businesses said that they were worried about traffic.",
    "Heat the oil in a large pan, add the onions, and cook them for ten minutes until they are soft. Stir in "
    "the rice, pour over 500 ml of water, cover, and leave it on a low flame.",
    "Plants use the energy of sunlight to turn water and carbon dioxide into sugar. The process releases "
    "oxygen, on which almost every animal depends. Its rate changes with temperature and with the season.",
    '"Where did you put the keys?" she asked.\n"I haven\'t seen them since yesterday," he said, without '
    'looking up from his book. "Have you tried your other coat?"',
    "Hello,\n\nThank you for your message. Your order was sent this morning and should arrive within three "
    "working days. If anything is missing, please let us know and we'll replace it.\n\nKind regards",
    "Either party may end this agreement by giving thirty (30) days' notice in writing. Payments that are "
    "already due remain payable, and neither party is responsible for delays beyond its control.",
    "The visitors scored twice in the first half, but the home team came back after the break and won the "
    "game in its final minute. It was their fourth victory in a row, and the crowd stayed to sing.",
    "For most of history, few people could read or write. Cheap paper, printing and public schools changed "
    "that, slowly at first, and with it the way in which governments, markets and families kept records.",
    "To install the update, open Settings, choose System, and press Restart. Don't turn off the computer "
    "while it is working. Your files will not be changed, but it's a good idea to make a copy first.",
    'def average(values):\n    """Return the mean of a list."""\n    if not values:\n'
    '        raise ValueError("empty list")\n    return sum(values) / len(values)\n',
    'const response = await fetch("/api/items?page=2");\nfor (const item of await response.json()) {\n'
    "  console.log(item.name, item.price);\n}\n",
)
"""A small sample of everyday English and code, to stand in for old text when the caller names none."""
