"""Find the earlier steps whose input is unchanged, wherever it now stands in the corpus.

A share whose files have their old names, sizes and times is not read. Any other is read, but not encoded, for
as long as its documents are those of earlier steps. One changed step among them is a gap: what follows it is
kept too, if a rehearsal shows that it still ends at the same document.
"""

from __future__ import annotations

import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any, TypeVar

import numpy as np
from xxhash import xxh3_128_hexdigest

from piecework.corpus import STDIN, Batch, Share, Texts
from piecework.corpus.model import Input
from piecework.corpus.source import unreadable
from piecework.files import as_utf8, scheme_of
from piecework.shards import streams
from piecework.shards.journal import Journal
from piecework.shards.manifest import Step, StoredFile, StoredInput, changed_input, files_of
from piecework.shards.marks import CONTENT, Digest, marked, spelled

F = TypeVar("F", StoredFile, StoredFile | None)
Mapper = Callable[[Callable[[Share, Iterator[Batch]], Any], list[Share]], Iterable[Any]]
"""Runs a task on each of some shares, wherever the work is done."""


def stamps(inputs: Sequence[Input]) -> dict[str, StoredInput]:
    """By path, the inputs as they are now; remote ones as they were found."""
    folders = [each.path.replace(os.sep, "/").split("/")[:-1] for each in inputs if each.size is not None]
    shared = takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
    start = sum(len(names[0]) + 1 for names in shared)  # `commonpath` would spoil a URL's two slashes
    stored = {}
    for input in inputs:
        name = as_utf8(input.path[start:].replace(os.sep, "/"))
        if input.size is None:
            stored[input.path] = StoredInput(streams.NAME if isinstance(input, Texts) else STDIN, None, None)
        elif scheme_of(input.path):
            stored[input.path] = StoredInput(name, input.size, None, input.stamp or None)
        else:
            try:
                status = os.stat(input.path)
            except OSError as error:
                raise unreadable(input.name, error) from error
            stored[input.path] = StoredInput(name, status.st_size, status.st_mtime_ns)
    return stored


def stamp_of(share: Share, stored: Mapping[str, StoredInput]) -> str:
    """Empty if it could not show a change."""
    files = [(stored[part.path], part.span) for part in share.parts]
    if not all(file.is_stamped for file, _ in files):
        return ""
    facts = [(file.name, file.bytes, file.modified_ns, file.version, span) for file, span in files]
    return xxh3_128_hexdigest(ascii(facts).encode())


def origin_of(stored: Mapping[str, StoredInput]) -> str:
    return xxh3_128_hexdigest(ascii(sorted(stored)).encode())


def unchanged(
    journal: Journal, shares: list[Share], stored: Mapping[str, StoredInput], each: Mapper
) -> list[list[Step]]:
    """For each share, the earlier steps that it starts with, and gaps. Refuses what looks like a mistake."""
    if not journal.recipe:
        return [[] for _ in shares]
    if not all(streams.can_repeat(part) for share in shares for part in share.parts):
        # What a stream gave cannot be compared, so it may only take the place of an unfinished one.
        if journal.finished or all(file.bytes is not None for file in journal.recipe.inputs):
            raise journal.refusal("an earlier run, with which a pipe or a stream cannot be compared")
        return [[] for _ in shares]
    now = [stamp_of(share, stored) for share in shares]
    by_stamp = {(step.stamp, step.number): step for step in journal.steps if step.stamp}
    found: list[list[Step]] = [[] for _ in shares]
    for stamp, steps in zip(now, found, strict=True):
        while step := by_stamp.get((stamp, len(steps))):
            steps.append(step)

    current = set(now) - {""}
    spare = [step for step in journal.steps if step.documents and step.stamp not in current]
    if spare and (doubtful := [share for share in shares if not found[share.number]]):
        for share, steps in zip(doubtful, each(_Matcher(spare), doubtful), strict=True):
            found[share.number] = steps

    old, new = journal.recipe.inputs, list(stored.values())
    matched = sum(step.documents for steps in found for step in steps)
    if not (
        matched
        or (not journal.finished and journal.origin == origin_of(stored))
        or {_bare(file) for file in old if file.is_stamped and file.bytes} & set(map(_bare, new))
        or (journal.steps and not any(step.documents for step in journal.steps))
    ):
        names, samples = {_bare(file).name for file in old}, {step.sample for step in journal.steps} - {()}
        alike = [s for s in shares if any(_bare(stored[part.path]).name in names for part in s.parts)]
        if not (samples and alike and any(each(partial(_overlaps, samples), alike))):
            change = changed_input(old, new)
            raise journal.refusal(f"other input, with nothing in common{f' ({change})' if change else ''}")
    if (
        journal.finished
        and (lost := gone(old, new))
        and 2 * sum(file.bytes or 0 for file in new) < sum(file.bytes or 0 for file in old)
        and 2 * matched < sum(shard.documents for shard in journal.finished.shards)
    ):
        raise journal.refusal(f"more input, most of which would be lost (this run lacks {lost})")
    return found


def gone(old: Sequence[StoredInput], new: Sequence[StoredInput]) -> str:
    """Names the inputs that are no longer there, if any."""
    return some([*(Counter(_bare(f).name for f in old) - Counter(_bare(f).name for f in new)).elements()])


def some(names: Sequence[str]) -> str:
    return "".join(names[:1]) + f" and {len(names) - 1:,} more" * (len(names) > 1)


def placed(
    journal: Journal, found: Sequence[Sequence[Step]], stamps: Sequence[str]
) -> tuple[list[dict[int, Step]], list[tuple[Step, Step]]]:
    """Each job's steps that need no writing, by the documents before each; and where their files now are."""
    holders = defaultdict(list)
    for step in journal.steps:
        holders[step.digest].append(step)
    journal.damaged(
        s for steps in found for step in steps for each in holders[step.digest] for s in each.shards
    )
    kept: list[dict[int, Step]] = [{} for _ in found]
    moves, taken = [], set[str]()
    for may_move in (False, True):
        for job, steps in enumerate(found):
            start = 0
            for number, step in enumerate(steps):
                new = _renumbered(replace(step, stamp=stamps[job]), job, number)
                for old in holders[step.digest] if step.documents else [new]:
                    names = {file.name for file in files_of(old.shards)}
                    free = start not in kept[job] and not names & taken
                    if free and (may_move or old.shards == new.shards) and not journal.damaged(old.shards):
                        kept[job][start] = new = replace(new, shards=_renumbered(old, job, number).shards)
                        moves.append((old, new))
                        taken |= names
                start += step.documents
    return kept, moves


class _Matcher:
    """Finds which of `steps` a share holds. A changed one is taken to have as many documents as it had."""

    def __init__(self, steps: list[Step]) -> None:
        self._by_place = {(step.job, step.number): step for step in steps}
        self._by_first: dict[str, list[Step]] = {}
        for step in sorted(steps, key=lambda step: step.documents):
            self._by_first.setdefault(step.first, []).append(step)

    def __call__(self, share: Share, batches: Iterator[Batch]) -> list[Step]:
        steps = list(self._steps(share, batches))
        while steps and (
            steps[-1].is_gap or (len(steps) > 1 and steps[-2].is_gap and not steps[-1].documents)
        ):
            steps.pop()
        return steps

    def _steps(self, share: Share, batches: Iterator[Batch]) -> Iterator[Step]:
        seen, bad, before = Digest(), 0, None
        for batch, marks in marked(batches):
            bad += len(batch.bad)
            while len(marks):
                usual = self._by_place.get((before.job, before.number + 1) if before else (share.number, 0))
                candidates = self._by_first.get(seen.first or spelled(marks[:1])[0], [usual] if usual else [])
                if longer := [step.documents for step in candidates if step.documents > seen.documents]:
                    count = longer[0] - seen.documents
                    seen.add(marks[:count])
                    marks = marks[count:]
                    if not (full := [s for s in candidates if s.digest == seen.whole and not s.is_last]):
                        continue
                    before = full[0]
                elif not candidates or candidates[-1].is_last or (before and before.is_gap):
                    return
                else:
                    before = replace(candidates[-1], digest=seen.whole, shards=())
                yield before
                seen = Digest()
        rest = (
            self._by_first.get(seen.first, [])
            if seen.documents
            else [Step(0, 0, 0, seen.whole, "", (), 0, ())]
        )
        yield from [replace(step, bad_records=bad) for step in rest if step.digest == seen.whole][:1]


def _overlaps(samples: set[tuple[str, ...]], share: Share, batches: Iterator[Batch]) -> bool:
    """Whether it has a fair part of an earlier step. One document in common may be an empty one."""
    wanted = np.array([int(mark, 16) for sample in samples for mark in sample], np.uint64)
    met: set[str] = set()
    for _, marks in marked(batches):
        if new := set(spelled(marks[np.isin(marks[:, CONTENT], wanted)])) - met:
            met |= new
            if any(len(met.intersection(sample)) >= 1 + (len(sample) > 3) for sample in samples):
                return True
    return False


def _bare(file: StoredInput) -> StoredInput:
    """Without its folder, whose spelling depends on the other inputs."""
    return replace(file, name=posixpath.basename(file.name))


def _renumbered(step: Step, job: int, number: int) -> Step:
    def renamed(file: F) -> F:
        old, new = f"-{step.job:05}-{step.number:04}.", f"-{job:05}-{number:04}."
        return file and replace(file, name=file.name.replace(old, new))

    shards = [
        replace(s, data=renamed(s.data), index=renamed(s.index), mask=renamed(s.mask)) for s in step.shards
    ]
    return replace(step, job=job, number=number, shards=tuple(shards))
