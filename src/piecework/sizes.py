"""Checks on the numbers that options take: counts, and sizes in bytes as people write them (1.5 GiB)."""

import re
from typing import Any

from piecework.errors import bad_value


def byte_size(value: object, name: str) -> int:
    size = value if type(value) is int else 0
    if isinstance(value, str) and (
        match := re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?(?:([kmgt])(i?))?b?", value.strip().lower())
    ):
        size = round(float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " "))
    if size < 1:
        raise bad_value(name, value, "is not a size; write it as 64MB or 1GB")
    return size


def whole(name: str, value: Any, *, least: int = 1, most: float = 1 << 31) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or not least <= value <= most:
        limit = "up" if most == float("inf") else f"to {most:,}"
        raise bad_value(name, value, f"must be a whole number from {least:,} {limit}; change it")
    return int(value)
