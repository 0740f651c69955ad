"""Token files for training a model: `tokenize` writes a folder of them, and `open_shards` reads it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable

from piecework.corpus import ReadOptions
from piecework.corpus.account import tell
from piecework.errors import InputError
from piecework.files import StrPath
from piecework.shards.jobs import find_inputs
from piecework.shards.reading import Shard, Shards, Split, open_shards
from piecework.shards.recipes import SHARD_SIZE, ShardOptions
from piecework.shards.run import Progress, Run
from piecework.tokenizer import Tokenizer

__all__ = ["Shard", "Shards", "Split", "open_shards", "tokenize"]


def tokenize(
    tokenizer: Tokenizer,
    inputs: StrPath | Iterable[StrPath],
    folder: StrPath,
    *,
    format: str = "npy",
    dtype: str | None = None,
    eod: str | int | bool = True,
    val_fraction: float = 0.0,
    shard_size: int = SHARD_SIZE,
    add_special: bool = False,
    parse_special: bool = False,
    field: str | None = None,
    split_on: str | None = None,
    raw: bool = False,
    encoding: str | None = None,
    skip_bad: bool = False,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    note: Callable[[str], None] | None = None,
) -> Shards:
    """Write the documents of `inputs` (files, folders or globs) as shards in `folder`, or finish doing so.

    `format` is "npy", "nanogpt" or "megatron". `eod` follows each document: a token, an ID, True for the
    tokenizer's own or False for none. `progress` gets the input's bytes done and their total. `note` gets
    what was guessed, skipped or left empty; by default that is a warning of the logger "piecework".
    """
    if not isinstance(tokenizer, Tokenizer):
        raise InputError(f"tokenizer is a {type(tokenizer).__name__}, but must be loaded; use piecework.load")
    reading = ReadOptions(field=field, split_on=split_on, raw=raw, encoding=encoding, skip_bad=skip_bad)
    settings = ShardOptions(
        format=format,
        dtype=dtype,
        eod=eod,
        val_fraction=val_fraction,
        shard_size=shard_size,
        add_special=add_special,
        parse_special=parse_special,
        threads=threads,
        scheduler=scheduler,
    )
    arguments = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    found, skipped = find_inputs(map(os.fsdecode, arguments), reading, os.fspath(folder))
    run = Run(tokenizer, found, os.fspath(folder), reading, settings)
    shards = run.finish(progress)
    messages = [*run.remarks, *(f"{each.name}: {each.message}" for each in run.account.notes)]
    messages += [f"skipped {each.name} ({each.reason})" for each in skipped]
    if shards.bad_records:
        messages += [f"bad records skipped: {shards.bad_records:,}", *map(str, run.account.examples)]
    tell(messages, note)
    return shards
