"""Lay out texts, alone or in pairs, by a framing template."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from piecework.batch import Batch

Rows: TypeAlias = "tuple[NDArray[np.uint32], NDArray[np.int64]]"
"""IDs end to end, and where each row starts."""
Template = Sequence[tuple[int | None, bool, int]]
"""For each slot: its fixed ID, or else whether it takes the second text; and its type ID."""


def slots(template: Template, add_special: bool) -> Template:
    return [slot for slot in template if add_special or slot[0] is None]


def fill(template: Template, texts: Sequence[list[int]]) -> list[int]:
    return [each for id, second, _ in template for each in (texts[second] if id is None else [id])]


def fill_rows(template: Template, texts: Sequence[Rows], pad_id: int) -> Batch:
    """`fill` for every row at once: each slot of each row is a slice of one pool of IDs."""
    import numpy as np

    from piecework.batch import Batch, Layout

    fixed = np.array([id or 0 for id, _, _ in template], np.uint32)
    pool = np.concatenate([fixed, *(ids for ids, _ in texts)])
    offsets = (len(fixed), len(fixed) + len(texts[0][0]))
    starts = np.empty((len(texts[0][1]) - 1, len(template)), np.int64)
    lengths = np.ones_like(starts)
    for column, (id, second, _) in enumerate(template):
        starts[:, column] = column
        if id is None:
            row_starts = texts[second][1]
            starts[:, column], lengths[:, column] = offsets[second] + row_starts[:-1], np.diff(row_starts)
    flat = lengths.ravel()
    picks = np.repeat(starts.ravel() - (flat.cumsum() - flat), flat) + np.arange(flat.sum())
    row_starts = np.concatenate([[0], lengths.sum(axis=1).cumsum()])
    return Batch(pool[picks], row_starts, pad_id, Layout([type_id for _, _, type_id in template], lengths))
