"""Requests summed by model, day, user or any logged field, in bounded memory."""

from __future__ import annotations

import difflib
import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC
from decimal import Decimal
from operator import add
from typing import Any

from piecework.analysis.budget.prices import ZERO, Cost, tidy
from piecework.analysis.budget.results import Group, Grouping
from piecework.corpus.logs import Conversation, Usage
from piecework.corpus.logs.values import unpacked
from piecework.errors import InputError

KEPT = 20_000
"""With more values than this, the cheaper half is folded into the rest."""
LISTED = 1_000
_LONGEST, _DEEPEST, _MOST_NAMES = 200, 4, 2_000

_Sums = tuple[Any, ...]
"""The known cost, the input, the requests, the cached input, the output, and the requests with no price."""
_NOTHING: _Sums = (ZERO, 0, 0, 0, 0, 0)


def value_of(call: Conversation, by: str) -> str | None:
    if by == "day":
        value: Any = call.timestamp and call.timestamp.astimezone(UTC).date().isoformat()
    else:
        value = getattr(call, by) if by in ("model", "user") else None
    if value is None and (value := _at(call.fields, by)) in (None, ""):
        return None
    return (value if isinstance(value, str) else json.dumps(value, default=str))[:_LONGEST]


def _at(value: Any, path: str) -> Any:
    """A key may have dots of its own, as OpenTelemetry's do."""
    value = unpacked(value)
    if isinstance(value, list):
        value = {str(place): each for place, each in enumerate(value)}
    if not isinstance(value, Mapping):
        return None
    if path in value:
        return value[path]
    cuts = (at for at, letter in enumerate(path) if letter == "." and path[:at] in value)
    return next((found for at in cuts if (found := _at(value[path[:at]], path[at + 1 :])) is not None), None)


def _paths(value: Any, depth: int = _DEEPEST) -> Iterator[str]:
    if depth and isinstance(value := unpacked(value), Mapping):
        for key, each in value.items():
            yield str(key)
            yield from (f"{key}.{rest}" for rest in _paths(each, depth - 1))


def note_names(call: Conversation, names: set[str]) -> None:
    if len(names) < _MOST_NAMES:
        names.update(_paths(call.fields))


def no_such_field(by: str, names: set[str]) -> InputError:
    if by == "day":
        return InputError(
            "no record has a time to group by",
            "give each a 'timestamp' or a 'date' in ISO 8601, as in 2026-03-01T09:30",
        )
    known = sorted((names | {"model", "day", "user"}) - {by})
    near = [name for name in known if name.endswith(f".{by}")]
    near += [name for name in known if by.lower() in name.lower()] + difflib.get_close_matches(by, known)
    listed = ", ".join(f"{name!r:.60}" for name in list(dict.fromkeys(near))[:3] or known[:6])
    hint = "the nearest are" if near else "try"
    return InputError(f"no record has the field {by!r:.60} to group by; {hint} {listed}")


class Groups:
    def __init__(self, by: Sequence[str]) -> None:
        self._by = by
        self._sums: list[dict[str | None, _Sums]] = [{} for _ in by]
        self._folded = [_NOTHING] * len(by)

    def add(self, values: Sequence[str | None], usage: Usage, cost: Cost | None, requests: int = 1) -> None:
        known = cost and cost.total
        sums = (known or ZERO, usage.input or 0, requests, usage.cached, usage.output or 0, known is None)
        for at, value in enumerate(values):
            self._add(at, value, sums)

    def merge(self, other: Groups) -> None:
        for at, table in enumerate(other._sums):
            self._folded[at] = _total(self._folded[at], other._folded[at])
            for value, sums in table.items():
                self._add(at, value, sums)

    def results(self) -> tuple[Grouping, ...]:
        found = []
        for by, table, folded in zip(self._by, self._sums, self._folded, strict=True):
            ranked = sorted(table, key=table.__getitem__, reverse=True)
            rest = _total(folded, *(table[value] for value in ranked[LISTED:]))
            shown = sorted(ranked[:LISTED], key=lambda day: day or "~") if by == "day" else ranked[:LISTED]
            groups = tuple(_group(value, table[value]) for value in shown)
            found.append(Grouping(by, groups, _group(None, rest) if any(rest) else None, not any(folded)))
        return tuple(found)

    def _add(self, at: int, value: str | None, sums: _Sums) -> None:
        table = self._sums[at]
        table[value] = tuple(map(add, table.get(value, _NOTHING), sums))
        if len(table) > KEPT:
            cheaper = sorted(table, key=table.__getitem__)[: KEPT // 2]
            self._folded[at] = _total(self._folded[at], *map(table.pop, cheaper))


def _total(*sums: _Sums) -> _Sums:
    return tuple(map(sum, zip(*sums, strict=True)))


def _group(value: str | None, sums: _Sums) -> Group:
    cost, sent, requests, cached, received, unpriced = sums
    known = tidy(Decimal(cost))
    return Group(value, requests, sent, cached, received, None if unpriced else known, known)
