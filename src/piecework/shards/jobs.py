"""From the arguments to jobs, each about a shard's worth of input. None depends on who will do it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import NamedTuple

from piecework import corpus
from piecework.corpus import Input, Part, ReadOptions, Skipped
from piecework.errors import InputError
from piecework.shards import journal, layouts
from piecework.shards.folder import is_output


class Job(NamedTuple):
    number: int
    parts: tuple[Part, ...]

    @property
    def size(self) -> int:
        return sum(part.size or 0 for part in self.parts)


def find_inputs(
    arguments: Iterable[str], reading: ReadOptions, folder: str
) -> tuple[list[Input], list[Skipped]]:
    """As `corpus.find`, but the output folder gives only what is named inside it, and never an output."""
    home = os.path.join(os.path.realpath(folder), "")
    inputs: list[Input] = []
    skipped: list[Skipped] = []
    passed_over = False
    for argument in arguments:
        start = argument
        while not os.path.lexists(start) and any(sign in start for sign in "*?["):
            start = os.path.dirname(start)
        # A pattern in the folder itself names what the shell would have made of it.
        named = os.path.join(os.path.realpath(start), *[""] * (start != argument)).startswith(home)
        found, others = corpus.find([argument], reading)
        kept = [each for each in found if each.size is None or _is_wanted(each.path, home, named)]
        kept_others = [each for each in others if _is_wanted(each.name, home, named)]
        passed_over |= len(kept) + len(kept_others) < len(found) + len(others)
        inputs += kept
        skipped += kept_others
    if passed_over:
        skipped.insert(0, Skipped(folder, "the output folder"))
    if not inputs:
        cause = f": skipped {skipped[0].name} ({skipped[0].reason})" if skipped else ""
        raise InputError(f"there is no input to tokenize{cause}; name the files that hold the text")
    return inputs, skipped


def make_jobs(parts: Iterable[Part], shard_size: int) -> list[Job]:
    groups: list[list[Part]] = []
    size = shard_size
    for part in parts:
        if size >= shard_size:
            groups.append([])
            size = 0
        groups[-1].append(part)
        size += part.size or 0
    return [Job(number, tuple(group)) for number, group in enumerate(groups)]


def _is_wanted(path: str, home: str, named: bool) -> bool:
    if not (path := os.path.realpath(path)).startswith(home):
        return True
    name = path[len(home) :].split(os.sep)[0]
    return named and name != journal.FOLDER and not any(is_output(name, each) for each in layouts.LAYOUTS)
