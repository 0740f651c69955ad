"""The IDs of many texts: flat, as the kernels make them, or padded, as a model takes them."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from piecework.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Padded(NamedTuple):
    """Three int64 arrays with a row for each text."""

    ids: NDArray[np.int64]
    attention_mask: NDArray[np.int64]
    """1 for a token, 0 for padding."""
    type_ids: NDArray[np.int64]


class Layout(NamedTuple):
    """The slots of the template that every row follows."""

    type_ids: list[int]
    lengths: NDArray[np.int64]
    """By row, then slot."""


class Batch:
    """The IDs of many texts, in one flat array. Row `i` is `ids[row_starts[i] : row_starts[i + 1]]`."""

    __slots__ = ("_layout", "_pad_id", "ids", "row_starts")

    def __init__(
        self,
        ids: NDArray[np.uint32],
        row_starts: NDArray[np.int64],
        pad_id: int = 0,
        layout: Layout | None = None,
    ) -> None:
        self.ids = ids
        self.row_starts = row_starts
        self._pad_id = pad_id
        self._layout = layout

    def __len__(self) -> int:
        return len(self.row_starts) - 1

    def __getitem__(self, row: int) -> NDArray[np.uint32]:
        """One text's IDs, as a view of `ids`."""
        row = range(len(self))[operator.index(row)]
        return self.ids[self.row_starts[row] : self.row_starts[row + 1]]

    def __iter__(self) -> Iterator[NDArray[np.uint32]]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"<Batch of {len(self):,} texts, {len(self.ids):,} tokens>"

    def tolist(self) -> list[list[int]]:
        return [row.tolist() for row in self]

    @property
    def type_ids(self) -> NDArray[np.uint32]:
        """For each of `ids`, which text of its pair it belongs to, as the model numbers them."""
        import numpy as np

        if self._layout is None:
            return np.zeros(len(self.ids), np.uint32)
        by_slot = np.tile(np.array(self._layout.type_ids, np.uint32), len(self))
        return np.repeat(by_slot, self._layout.lengths.ravel())

    def padded(
        self,
        length: int | None = None,
        *,
        multiple_of: int = 1,
        side: Literal["left", "right"] = "right",
        pad_id: int | None = None,
    ) -> Padded:
        """Rows of one length: `length` or else the longest row's, rounded up to `multiple_of`.

        `pad_id` defaults to the tokenizer's padding token, else its end-of-text token, else 0.
        """
        import numpy as np

        lengths = np.diff(self.row_starts)
        longest = int(lengths.max(initial=0))
        length = longest if length is None else length
        pad_id = self._pad_id if pad_id is None else pad_id
        for name, value, least in (("length", length, 0), ("multiple_of", multiple_of, 1)):
            if not isinstance(value, int | np.integer) or value < least:
                raise InputError(f"{name}={value!r} must be a whole number from {least} up; leave it out")
        if not isinstance(pad_id, int | np.integer) or abs(pad_id) >= 2**63:
            raise InputError(f"pad_id={pad_id!r} must be a whole number; pass an ID, or leave it out")
        if side not in ("left", "right"):
            raise InputError(f"side={side!r} must be 'left' or 'right'; choose one")
        if length < longest:
            raise InputError(
                f"length={length} is less than the {longest} tokens of row {lengths.argmax()}, and padding "
                f"drops none; pass {longest} or more, or shorten the texts with `truncate`"
            )
        columns = np.arange(
            int(length) + -int(length) % int(multiple_of)
        )  # numpy's unsigned types would wrap
        mask = (columns if side == "right" else columns[::-1]) < lengths[:, None]
        ids, type_ids = np.full(mask.shape, pad_id, np.int64), np.zeros(mask.shape, np.int64)
        ids[mask], type_ids[mask] = self.ids, self.type_ids
        return Padded(ids, mask.astype(np.int64), type_ids)
