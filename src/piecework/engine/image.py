"""Compiled tables as one block of bytes with no pointers, so that loading them is a memory map.

    8 bytes   checksum of all that follows
    8 bytes   length of the header
    header    JSON: named facts, in which {"part": i} and {"table": [start, end]} are references
    tables    each aligned to 64 bytes

The format is private and has no version: the cache's keys change with every build.
"""

from __future__ import annotations

import json
from io import BytesIO
from mmap import mmap
from typing import Any

from piecework.engine import _native
from piecework.engine.components import Component

_ALIGNMENT = 64


class Image:
    def __init__(self, data: bytes | mmap) -> None:
        """Raises ValueError if the bytes are damaged."""
        view = memoryview(data)
        if len(view) < 16 or _native.checksum(view[8:]) != int.from_bytes(view[:8], "little"):
            raise ValueError("damaged compiled tables")
        header_end = 16 + int.from_bytes(view[8:16], "little")
        tables = view[header_end:]
        parts: list[Component] = []

        def resolve(found: dict[str, Any]) -> object:
            if "table" in found:
                return tables[slice(*found["table"])]
            if "kind" in found:
                parts.append(Component(found["kind"], *found["arguments"]))
                return None
            return parts[found["part"]] if "part" in found else found

        try:
            self.facts: dict[str, Any] = json.loads(bytes(view[16:header_end]), object_hook=resolve)["facts"]
        except (LookupError, TypeError, RecursionError) as error:
            raise ValueError("damaged compiled tables") from error


def pack(facts: dict[str, object]) -> bytes:
    tables: list[bytes] = []
    size = 0
    stored: dict[int, tuple[bytes, list[int]]] = {}  # by checksum, which is quicker than Python's hash
    numbers: dict[Component, int] = {}
    parts: list[object] = []  # each after those that it uses

    def refer(value: object) -> object:
        nonlocal size
        if isinstance(value, bytes):
            key = _native.checksum(value)
            if key not in stored or stored[key][0] != value:
                stored[key] = value, [size, size + len(value)]
                tables.extend([value, bytes(-len(value) % _ALIGNMENT)])
                size += len(value) + len(tables[-1])
            return {"table": stored[key][1]}
        if isinstance(value, Component):
            if value not in numbers:
                parts.append({"kind": value.kind, "arguments": list(map(refer, value.arguments))})
                numbers[value] = len(parts) - 1
            return {"part": numbers[value]}
        return list(map(refer, value)) if isinstance(value, list | tuple) else value

    referred = {name: refer(value) for name, value in facts.items()}
    header = json.dumps({"parts": parts, "facts": referred}).encode()
    header += b" " * (-(16 + len(header)) % _ALIGNMENT)
    image = BytesIO(_native.concatenated([bytes(8), len(header).to_bytes(8, "little"), header, *tables]))
    with image.getbuffer() as view:  # no copy of the tables is made from here on
        view[:8] = _native.checksum(view[8:].toreadonly()).to_bytes(8, "little")
    return image.getvalue()
