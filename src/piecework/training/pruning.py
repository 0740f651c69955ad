"""`prune`: shrink a vocabulary to what a corpus uses."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Unpack

from piecework import engine
from piecework.corpus import tell
from piecework.errors import InputError
from piecework.files import StrPath, write_files
from piecework.spec.renumber import renumbered
from piecework.tokenizer import Tokenizer
from piecework.training.dependencies import TokenDependencies
from piecework.training.options import thread_count, whole
from piecework.training.run import TrainingWarning
from piecework.training.sources import Progress, Reading, Text
from piecework.training.usage import id_counts, spec_of


@dataclass(frozen=True, slots=True)
class Pruning:
    """A smaller tokenizer, and how its IDs relate to the old ones."""

    tokenizer: Tokenizer
    old_ids: tuple[int, ...] = field(repr=False)
    """By new ID, in rising order: the rows of an embedding matrix to keep."""
    old_size: int
    bytes: int
    """Of the corpus."""
    used: int
    """How many distinct tokens the corpus used."""
    dropped: int
    """How many of those were removed. At zero, the corpus splits into the same pieces as before."""
    dropped_share: float
    """Their share of the corpus's tokens."""
    warnings: tuple[str, ...]

    @property
    def id_map(self) -> dict[int, int]:
        """From old ID to new, for the tokens that were kept."""
        return {old: new for new, old in enumerate(self.old_ids)}

    def save_map(self, path: StrPath, *, force: bool = False) -> None:
        """Write `id_map` as a JSON object."""
        from piecework.saving.targets import Target

        folder, name = os.path.split(os.path.expanduser(path))
        Target("map", folder, (name,)).check(force)
        write_files(folder, {name: map_file(self)})


def map_file(pruning: Pruning) -> bytes:
    return json.dumps(pruning.id_map, indent=0).encode() + b"\n"


def prune(
    tokenizer: Tokenizer,
    *,
    files: StrPath | Iterable[StrPath] | None = None,
    texts: Iterable[str] | None = None,
    min_frequency: int = 1,
    vocab_size: int | None = None,
    parse_special: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
    note: Callable[[str], None] | None = None,
    **reading: Unpack[Reading],
) -> Pruning:
    """Keep the tokens that `files` and `texts` use, and what those are built from, under new IDs.

    Added tokens and the byte alphabet or fallback always stay. `min_frequency` and `vocab_size` also remove
    the rarest tokens that are used. See docs/extending.md.
    """
    spec = spec_of(tokenizer)
    least = whole("min_frequency", min_frequency, least=0)
    most = tokenizer.vocab_size if vocab_size is None else whole("vocab_size", vocab_size)
    text = Text(files, texts, progress=progress, **reading)
    counts = id_counts(tokenizer, text, thread_count(threads), parse_special)
    tell(text.notes, note)
    used = {id: count for id, count in enumerate(counts.tolist()) if count}
    if not used:
        raise InputError("the corpus gives no tokens, so there is nothing to keep; give it a word at least")

    text.progress("pruning", None)
    # A weight below 1 must not remove a token that the default promises to keep.
    kept = _kept(TokenDependencies(spec), used, least if least > 1 else 0, most)
    old_ids = tuple(sorted(kept))
    text.progress("compiling", None)
    runner = engine.from_spec(renumbered(spec, {old: new for new, old in enumerate(old_ids)}), "pruned")
    lost = [count for id, count in used.items() if id not in kept]
    problems = []
    if vocab_size is not None and len(kept) < most:
        problems.append(
            f"only {len(kept):,} tokens are kept, fewer than the {most:,} asked for; "
            "prune on more text, or ask for fewer"
        )
        warnings.warn(problems[0], TrainingWarning, stacklevel=2)
    return Pruning(
        Tokenizer(runner, f"pruned {tokenizer.name}"),
        old_ids,
        tokenizer.vocab_size,
        text.bytes,
        len(used),
        len(lost),
        sum(lost) / sum(used.values()),
        tuple(problems),
    )


def _kept(dependencies: TokenDependencies, used: Mapping[int, float], least: int, most: int) -> set[int]:
    """The most frequent tokens first, each with its parts, for as long as they fit."""
    kept = dependencies.always(used)
    if len(kept) > most:
        raise InputError(
            f"vocab_size={most} cannot hold the alphabet and the added tokens; use {len(kept)} or more"
        )
    for id in sorted(used, key=lambda id: (-used[id], id)):
        if used[id] < least or len(kept) == most:
            break
        if len(kept) + len(more := dependencies.of(id) - kept) <= most:
            kept |= more
    return kept
