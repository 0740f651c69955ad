"""Take checked values out of a record. Null means absent everywhere, as Parquet gives every row every key."""

from __future__ import annotations

import ast
import json
import re
import warnings
from typing import Any

import msgspec

from piecework.corpus import fields, limits

Object = dict[str, Any]


class Malformed(Exception):
    """A record cannot be read. The argument is the cause."""


class BadCount(Malformed):
    """A record has a known shape, but a number in it is unreadable."""


class Failed(Exception):
    """A record holds only the error that a request met."""


def wrong(what: str, value: Any, wanted: str) -> Malformed:
    return Malformed(f"{what} is {'missing' if value is None else fields.kind_of(value)}, not {wanted}")


def text(value: Any, what: str) -> str:
    if isinstance(value, str):
        return value
    raise wrong(what, value, "text")


def mapping(value: Any, what: str) -> Object:
    if isinstance(value, dict) or isinstance(value := unpacked(value), dict):
        return value
    raise wrong(what, value, "an object")


def objects(value: Any, what: str) -> list[Object]:
    if not (isinstance(value, list) or isinstance(value := unpacked(value), list)):
        raise wrong(what, value, "a list")
    for item in value:
        if not isinstance(item, dict):
            raise wrong(f"an item of {what}", item, "an object")
    return value


def count(value: Any, what: str) -> int | None:
    """A whole number, which a table may hold as "12" or 12.0, or leave out as NaN."""
    if value is None or (type(value) is int and 0 <= value < 1 << 53):
        return value
    spelled = str(value).strip()
    if spelled.lower() in ("", "nan", "n/a"):
        return None
    # "1.000" is refused, as it may be a thousand.
    if whole := re.fullmatch(r"([0-9]{1,15})(\.00?)?", spelled):
        return int(whole[1])
    raise BadCount(f"'{what}' is {spelled[:40]!r}, not a whole number of tokens")


def first(record: Object, *keys: str) -> Any:
    """The value of the first key that has one."""
    for key in keys:
        if key in record and (value := record[key]) is not None:
            return value
    return None


def as_json(value: Any) -> str:
    """Text as it is, and any other value as the compact JSON that a model would write."""
    if isinstance(value, str):
        return value
    try:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    except (TypeError, RecursionError) as error:
        raise Malformed(f"a value cannot be written as JSON ({error})") from None


def unpacked(value: Any) -> Any:
    """The list or object that a string spells, in JSON or as pandas writes it. Any other value as it is."""
    if not (isinstance(value, str) and value.lstrip().startswith(("[", "{"))):
        return value
    if limits.is_too_deep(value.encode()):
        return value
    try:
        return msgspec.json.decode(value)
    except msgspec.MsgspecError:
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            literal = ast.literal_eval(value.strip())
        return msgspec.json.decode(msgspec.json.encode(literal))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError, OverflowError):
        return value


def checked_size(value: Any) -> int:
    """A record's size as JSON. This refuses the lone surrogates that Python's own parser lets through."""
    try:
        return len(msgspec.json.encode(value, enc_hook=str))
    except UnicodeEncodeError as error:
        half = f"\\u{ord(error.object[error.start]):04x}"
        raise Malformed(f"the text holds {half}, which is half of a character") from None
    except (TypeError, RecursionError) as error:
        raise Malformed(f"the record is not JSON data ({error})") from None
