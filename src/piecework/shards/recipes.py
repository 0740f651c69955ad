"""Settle what a run's shards are made from, and compare that with what a folder was made from."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from piecework.corpus import STDIN, Input, ReadOptions
from piecework.corpus.source import unreadable
from piecework.errors import InputError
from piecework.files import as_utf8
from piecework.shards import layouts
from piecework.shards.manifest import Recipe, StoredInput
from piecework.tokenizer import Tokenizer

SHARD_SIZE = 256_000_000


@dataclass(frozen=True, slots=True, kw_only=True)
class ShardOptions:
    format: str
    dtype: str | None
    eod: str | int
    val_fraction: float
    shard_size: int
    add_special: bool
    parse_special: bool
    threads: int | None
    scheduler: str | None

    def __post_init__(self) -> None:
        if not (isinstance(self.val_fraction, Real | float) and 0 <= self.val_fraction < 1):
            raise InputError(f"val_fraction={self.val_fraction!r} must be from 0 to below 1; try 0.001")
        threads = 1 if self.threads is None else self.threads
        for name, value in (("shard_size", self.shard_size), ("threads", threads)):
            if not (isinstance(value, Integral | int) and 1 <= value < 2**62):
                raise InputError(f"{name}={value!r} must be a whole number from 1 up; leave it out")


def make(
    tokenizer: Tokenizer, inputs: Sequence[Input], reading: ReadOptions, settings: ShardOptions
) -> Recipe:
    options = {
        "val_fraction": float(settings.val_fraction),
        "shard_size": int(settings.shard_size),
        "add_special": bool(settings.add_special),
        "parse_special": bool(settings.parse_special),
        "field": reading.field,
        "split_on": reading.split_on,
        "raw": bool(reading.raw),
        "encoding": reading.encoding,
        "skip_bad": bool(reading.skip_bad),
    }
    return Recipe(
        settings.format,
        layouts.choose_dtype(settings.format, tokenizer.vocab_size, settings.dtype),
        tokenizer.fingerprint,
        tokenizer.vocab_size,
        _eod_id(tokenizer, settings.eod),
        options,
        stamps(inputs),
    )


def stamps(inputs: Sequence[Input]) -> tuple[StoredInput, ...]:
    """The inputs as they are now. Hashing them instead would mean reading all of them again to resume."""
    folders = {os.path.dirname(input.path) for input in inputs if input.size is not None}
    start = len(os.path.join(os.path.commonpath(list(folders)), "")) if folders else 0
    stored = []
    for input in inputs:
        if input.size is None:
            stored.append(StoredInput(STDIN, None, None))
            continue
        try:
            status = os.stat(input.path)
        except OSError as error:
            raise unreadable(input.name, error) from error
        stored.append(StoredInput(as_utf8(input.path[start:]), status.st_size, status.st_mtime_ns))
    return tuple(stored)


def require_same(old: Recipe, new: Recipe, folder: str) -> None:
    if difference := _difference(old, new):
        raise InputError(f"{folder} holds shards from {difference}; use another folder, or empty this one")


def changed_input(old: Sequence[StoredInput], new: Sequence[StoredInput]) -> str | None:
    if old == new:
        return None
    before, after = {each.name: each for each in old}, {each.name: each for each in new}
    for name in before | after:
        if before.get(name) != after.get(name):
            how = "is new" if name not in before else "has changed" if name in after else "is gone"
            return f"{name} {how}"
    return "the files come in another order"


def _difference(old: Recipe, new: Recipe) -> str | None:
    if old.fingerprint != new.fingerprint:
        return f"another tokenizer (fingerprint {old.fingerprint[:12]}, not {new.fingerprint[:12]})"
    before, after = _choices(old), _choices(new)
    # What was finished without skipping bad records had none to skip.
    before["skip_bad"] = before.get("skip_bad") or after["skip_bad"]
    for name in before | after:
        if before.get(name) != after.get(name):
            return f"a run whose {name} was {before.get(name)!r}, not {after.get(name)!r}"
    if any(each.bytes is None for each in old.inputs):
        return "a pipe, which cannot be compared with this input"
    change = changed_input(old.inputs, new.inputs)
    return change and f"other input ({change})"


def _choices(recipe: Recipe) -> dict[str, Any]:
    return {"format": recipe.format, "dtype": recipe.dtype, "eod_id": recipe.eod_id, **recipe.options}


def _eod_id(tokenizer: Tokenizer, eod: str | int) -> int | None:
    if eod is False:
        return None
    if eod is True:
        if tokenizer.eos_id is None:
            raise InputError(
                f"'{tokenizer.name}' has no end-of-document token; choose one with --eod or --eod-id, "
                "or pass --no-eod (in Python, eod=)"
            )
        return tokenizer.eos_id
    id = tokenizer.token_to_id(eod) if isinstance(eod, str) else eod
    if not (isinstance(id, Integral | int) and 0 <= id < tokenizer.vocab_size):
        raise InputError(
            f"{eod!r} is not a token of '{tokenizer.name}', so it cannot end a document; "
            "'piecework vocab --kind special' lists the likely ones"
        )
    return int(id)
