"""Results as the plain values that JSON has."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from piecework.errors import Wording, as_keyword, worded


def to_json(value: Any, wording: Wording = as_keyword) -> Any:
    """Dataclasses and named tuples become objects, `Decimal` a number, and NaN or infinity null."""
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(key): to_json(each, wording) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(each, wording) for each in value]
    if isinstance(value, Decimal | float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, str):
        return worded(value, wording)
    if value is None or isinstance(value, int):
        return value
    raise TypeError(f"{type(value).__name__} has no form in JSON")
