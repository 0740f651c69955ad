"""Chats as documents. They are encoded as they are read, so that a refusal makes one a bad record."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from piecework.corpus import Batch, Share, Texts, chats, formats, reader
from piecework.corpus.model import Part, Record
from piecework.corpus.source import Source
from piecework.errors import InputError, LimitError, Remedy, UnsupportedError
from piecework.shards import marks, streams
from piecework.shards.manifest import Recipe
from piecework.tokenizer import Tokenizer

_BATCH_CHATS = 128

plan = partial(reader.plan, settle=chats.settle)


class Example(NamedTuple):
    ids: NDArray[np.uint32]
    mask: NDArray[np.bool_]
    mark: tuple[int, int]


class ChatReader(NamedTuple):
    tokenizer: Tokenizer
    add_special: bool
    parse_special: bool

    def expected(self, shares: Sequence[Share]) -> bool | None:
        """Whether the input is chats. None if only pipes could tell."""
        parts = [part for share in shares for part in share.parts]
        kinds: dict[bool, Part] = {part.layout.whole_records: part for part in reversed(parts) if part.size}
        if len(kinds) > 1:
            raise mixed(f"{kinds[True].name} holds chats, but {kinds[False].name} holds texts")
        if True in kinds:
            self._check(kinds[True].name)
        return next(iter(kinds), None if any(part.size is None for part in parts) else False)

    def batches(self, share: Share) -> Iterator[Batch]:
        """Texts come as `documents`, and chats as `records` that hold an `Example`."""
        for part in share.parts:
            if isinstance(part, Texts):
                yield from streams.batches(part, self._of_source)
            else:
                yield from reader.read(part, self._of_source)

    def stamped(self, recipe: Recipe, eod_id: int | None) -> Recipe:
        """The fingerprint leaves out the template, which decides a chat's IDs."""
        template = hashlib.sha256(msgspec.json.encode(self.tokenizer._engine.spec.chat)).hexdigest()
        return replace(recipe, eod_id=eod_id, options={**recipe.options, "chat_template": template})

    def _check(self, name: str) -> None:
        if not self.tokenizer.has_chat_template:
            raise UnsupportedError(
                f"{name} holds chats, but '{self.tokenizer.name}' has no chat template",
                "load a chat model's whole folder or repository",
                Remedy("take each message as a text, as in", "field", "messages.content"),
            )
        if self.add_special:
            raise InputError(
                f"{name} holds chats, whose template supplies all framing",
                Remedy("drop", "add_special", True),
            )

    def _of_source(self, source: Source) -> Iterator[Batch]:
        if not source.layout.whole_records:
            yield from formats.batches(source)
            return
        self._check(source.name)
        rest = (found for record in chats.records(source) if (found := self._encoded(source, record)))
        while some := list(islice(rest, _BATCH_CHATS)):
            yield Batch([], records=some)

    def _encoded(self, source: Source, record: Record) -> Record | None:
        """One at a time, so that bad records are met in their order."""
        try:
            rows = self.tokenizer.encode_chat_batch([record.value], parse_special=self.parse_special)
        except (InputError, LimitError) as error:  # any other is the template's own fault
            source.reject(
                record.number, getattr(error.message, "problem", error.message).removeprefix("chats[0]: ")
            )
            return None
        mask = rows.loss_mask.astype(np.bool_)
        if not mask.any():
            source.note(
                "a chat has no reply, so its loss mask is all 0",
                Remedy("give each reply the role 'assistant'"),
            )
        mark = marks.of_chat(record.value["messages"], rows.ids, mask)
        return Record(record.number, Example(rows.ids, mask, mark))


def joined(records: Sequence[Record]) -> tuple[NDArray[np.uint32], NDArray[np.int64], NDArray[Any]]:
    """The IDs, where each chat ends, and the mask."""
    ids, masks, _ = zip(*(record.value for record in records), strict=True)
    return np.concatenate(ids), np.cumsum(list(map(len, ids)), dtype=np.int64), np.concatenate(masks)


def mixed(problem: str = "the input holds both chats and texts") -> InputError:
    return InputError(problem, "tokenize each kind into a folder of its own")
