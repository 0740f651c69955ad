"""The bytes of each format, shared by the writer and the reader. Every number is little-endian.

npy       NAME.npy holds the IDs; NAME.offsets.npy, as int64, each document's start and the last one's end
nanogpt   train.bin and val.bin hold the IDs, and nothing else
megatron  NAME.bin holds the IDs; NAME.idx a header, then three arrays: each sequence's length (int32),
          its first byte (int64), and each document's first sequence, with one entry more (int64)
"""

from __future__ import annotations

import struct
from dataclasses import dataclass

import numpy as np

from piecework.errors import InputError

SPLITS = ("train", "val")
NPY_HEADER_BYTES = 128
MEGATRON_HEADER = struct.Struct("<9sQBQQ")
MEGATRON_LONGEST = 2**31 - 1

_MEGATRON_CODES = {"uint16": 8, "int32": 4}


@dataclass(frozen=True, slots=True)
class Layout:
    data_suffix: str
    index_suffix: str | None
    dtypes: tuple[str, ...]
    """Narrowest first."""


LAYOUTS = {
    "npy": Layout(".npy", ".offsets.npy", ("uint8", "uint16", "uint32")),
    "nanogpt": Layout(".bin", None, ("uint16", "uint32")),
    "megatron": Layout(".bin", ".idx", tuple(_MEGATRON_CODES)),
}


def choose_dtype(format: str, vocab_size: int, wanted: str | None) -> str:
    if format not in LAYOUTS:
        raise InputError(f"format={format!r} is unknown; choose from {', '.join(LAYOUTS)}")
    fitting = [dtype for dtype in LAYOUTS[format].dtypes if vocab_size - 1 <= np.iinfo(dtype).max]
    if wanted is None and format == "nanogpt" and "uint16" not in fitting:
        raise InputError(
            f"nanoGPT reads uint16, which cannot hold this tokenizer's {vocab_size:,} IDs; choose another "
            "format, or pass --dtype uint32 and change np.uint16 to match in nanoGPT's train.py"
        )
    if wanted is not None and wanted not in fitting:
        raise InputError(
            f"dtype={wanted!r} does not suit {vocab_size:,} IDs in the {format} format; "
            f"use {' or '.join(fitting)}"
        )
    return wanted or fitting[0]


def stored(dtype: str) -> np.dtype[np.integer]:
    return np.dtype(dtype).newbyteorder("<")


def npy_header(dtype: str, length: int) -> bytes:
    """Spelled out here, because numpy's own padding differs between its releases."""
    fields = f"{{'descr': '{stored(dtype).str}', 'fortran_order': False, 'shape': ({length},), }}"
    start = b"\x93NUMPY\x01\x00" + struct.pack("<H", NPY_HEADER_BYTES - 10)
    return (start + fields.encode()).ljust(NPY_HEADER_BYTES - 1) + b"\n"


def megatron_header(dtype: str, documents: int) -> bytes:
    """For one sequence a document."""
    return MEGATRON_HEADER.pack(b"MMIDIDX\0\0", 1, _MEGATRON_CODES[dtype], documents, documents + 1)


def nanogpt_meta(vocab_size: int) -> bytes | None:
    """`meta.pkl`, from which nanoGPT learns a vocabulary's size. Without that file it assumes GPT-2's."""
    import pickle

    return None if vocab_size == 50_257 else pickle.dumps({"vocab_size": vocab_size}, protocol=2)
