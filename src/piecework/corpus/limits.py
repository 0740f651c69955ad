"""The reader's limits. Past one the run stops, even where bad records are skipped."""

from __future__ import annotations

import re
from itertools import accumulate

from piecework.errors import Advice, LimitError, Remedy

BLOCK_BYTES = 1 << 20
RECORD_BYTES = 64 << 20
DOCUMENT_CHARACTERS = 1 << 28
"""For a plain text that a command must hold whole."""
JSON_DEPTH = 500
EXPANSION = 500
EXPANSION_FREE_BYTES = 256 << 20
"""Compressed data may grow to this size at any ratio."""
WORKBOOK_TABLE_BYTES = 256 << 20
"""For the members of an xlsx file that are loaded whole, such as its shared strings."""

TAKE_WHOLE = Remedy("take the file as plain text with", "raw", True)
TOO_DEEP = Advice(f"JSON is nested deeper than the limit of {JSON_DEPTH} levels", "flatten it", TAKE_WHOLE)

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def too_long() -> str:
    problem = f"a record is over the limit of {RECORD_BYTES >> 20} MiB"
    return Advice(problem, "save the data as smaller records, such as JSON Lines", TAKE_WHOLE)


def check_expansion(name: str, packed: int, unpacked: int, free_bytes: int) -> None:
    if unpacked > max(free_bytes, packed * EXPANSION):
        raise LimitError(
            f"{name} expands past {free_bytes >> 20} MiB at over the limit of {EXPANSION} times its size; "
            "if it is genuine, save it uncompressed"
        )


def is_too_deep(json: bytes) -> bool:
    if json.count(b"[") + json.count(b"{") <= JSON_DEPTH:
        return False
    brackets = re.sub(rb"[^][{}]+", b"", _STRING.sub(b"", json))
    return any(depth > JSON_DEPTH for depth in accumulate(1 if byte in b"[{" else -1 for byte in brackets))
