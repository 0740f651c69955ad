"""What normalizers, pre-tokenizers, post-processors and decoders have in common."""

from collections.abc import Iterator
from contextlib import contextmanager

from piecework.errors import PieceworkError
from piecework.formats.json_fields import Fields, brief
from piecework.spec import patterns
from piecework.spec.patterns import Pattern

MAX_STEPS = 256
MAX_COUNT = 2**31 - 1

Signatures = dict[str, tuple[str, ...]]
"""Older files do not state a step's type: it is the first here whose keys are all present."""


def flatten(fields: Fields | None, key: str, signatures: Signatures) -> Iterator[tuple[str, Fields]]:
    """The steps in order with their types, out of any nesting of Sequences that list them under `key`."""
    if fields is None:
        return
    waiting = [fields]
    for _ in range(MAX_STEPS):
        step = waiting.pop()
        kind = step.optional("type", str) or type_by_keys(step, {**signatures, "Sequence": (key,)})
        if kind == "Sequence":
            waiting += reversed(list(step.children(key)))
        else:
            yield kind, step
        if not waiting:
            return
    raise fields.error(f"has more than {MAX_STEPS} steps")


def type_by_keys(fields: Fields, signatures: Signatures) -> str:
    for kind, keys in signatures.items():
        if all(key in fields.raw for key in keys):
            return kind
    raise fields.error("has no 'type', nor the keys of any known one")


@contextmanager
def placed(fields: Fields) -> Iterator[None]:
    """Puts the place in the file before the message of an error from a stage."""
    try:
        yield
    except PieceworkError as error:
        raise type(error)(f"{fields.place}: {error}") from error


def read_pattern(fields: Fields) -> Pattern:
    described = fields.child("pattern")
    if "String" in described.raw:
        pattern = Pattern(described.get("String", str), "literal")
    else:
        pattern = patterns.canonical(Pattern(described.get("Regex", str)))
    if not patterns.name_of(pattern) and pattern.dialect != "literal":
        from piecework.stages.matching import compiled

        with placed(fields):
            compiled(pattern)
    return pattern


def read_char(fields: Fields, key: str) -> str:
    char = fields.get(key, str)
    if len(char) != 1:
        raise fields.error(f"has {key}={brief(char)}, which must be one character")
    return char


def read_count(fields: Fields, key: str, default: int, least: int = 0) -> int:
    """No text is longer than `MAX_COUNT`, so a larger number means the same as that."""
    count = fields.get(key, int, default)
    if count < least:
        raise fields.error(f"has {key}={brief(count)}, which must be {least} or more")
    return min(count, MAX_COUNT)
