"""Read JSON that anyone may have written: each value is checked, and each error names its place."""

import json
from collections.abc import Iterator
from typing import Any, TypeVar

from piecework.errors import FormatError, UnsupportedError
from piecework.formats.source import File

T = TypeVar("T")
_REQUIRED: Any = object()
_TYPE_NAMES = {
    bool: "true or false",
    dict: "an object",
    float: "a number",
    int: "a whole number",
    list: "a list",
    str: "a string",
}
REMEDY = "download or export the file again"


def parse_json(file: File) -> object:
    try:
        return json.loads(file.data)
    except json.JSONDecodeError as error:
        cut_short = error.msg.startswith("Unterminated") or error.pos >= len(error.doc.rstrip()) - 5
        cause = "the JSON is cut short" if cut_short else f"not valid JSON ({error.msg})"
        raise FormatError(f"{file.name}:{error.lineno}:{error.colno}: {cause}; {REMEDY}") from error
    except UnicodeDecodeError as error:
        cause = "the JSON is cut short" if error.end == len(file.data) else f"byte {error.start} is not UTF-8"
        raise FormatError(f"{file.name}: {cause}; {REMEDY}") from error
    except (RecursionError, ValueError) as error:
        raise FormatError(
            f"{file.name}: JSON nested too deeply, or with an endless number; {REMEDY}"
        ) from error


def brief(value: object) -> str:
    """A value, short enough for a message."""
    shown = repr(value)
    return shown if len(shown) <= 60 else shown[:57] + "..."


def is_text(value: object) -> bool:
    """JSON can spell a lone surrogate, which no tokenizer can hold."""
    try:
        return isinstance(value, str) and (value.isascii() or bool(value.encode()))
    except UnicodeEncodeError:
        return False


class Fields:
    """One JSON object, and its place in its file."""

    def __init__(self, value: object, file: str, path: str = "") -> None:
        self.file = file
        self.path = path
        if not isinstance(value, dict):
            raise self.error(f"must be an object, not {brief(value)}")
        self.raw: dict[str, Any] = value

    @property
    def place(self) -> str:
        return f"{self.file}: {self.path}" if self.path else self.file

    def error(self, rule: str) -> FormatError:
        return FormatError(f"{self.place} {rule}; {REMEDY}")

    def unsupported(self, what: str) -> UnsupportedError:
        return UnsupportedError(
            f"{self.place}: Piecework cannot run {what}; use the library that wrote the file"
        )

    def get(self, key: str, kind: type[T], default: T = _REQUIRED) -> T:
        """The value under `key`. A missing one and null are alike."""
        value = self.optional(key, kind)
        if value is None and default is _REQUIRED:
            raise self.error(f"has no {key!r}")
        return default if value is None else value

    def optional(self, key: str, kind: type[T]) -> T | None:
        value: Any = self.raw.get(key)
        if kind is float and type(value) is int and abs(value) < 2**63:
            value = float(value)
        if value is not None and (type(value) is not kind or (kind is str and not is_text(value))):
            raise self.error(f"has {key}={brief(value)}, which must be {_TYPE_NAMES[kind]}")
        return value

    def child(self, key: str) -> "Fields":
        return Fields(self.get(key, dict), self.file, self._below(key))

    def optional_child(self, key: str) -> "Fields | None":
        return None if self.raw.get(key) is None else self.child(key)

    def children(self, key: str) -> Iterator["Fields"]:
        for number, item in enumerate(self.get(key, list, [])):
            yield Fields(item, self.file, f"{self._below(key)}[{number}]")

    def _below(self, key: str) -> str:
        return f"{self.path}.{key}" if self.path else key
