"""Read token IDs as people paste them and as `encode` prints them.

IDs are decimal numbers between whitespace, commas and square brackets, which covers JSON and Python lists,
nested or not, and printed arrays. A JSON object holds them under `ids`.
"""

from __future__ import annotations

import json
import re
from operator import itemgetter

from piecework.errors import InputError

_WORD = re.compile(r"[^\s,\[\]]+")
_MAX_DIGITS = 18


def looks_like_ids(text: str) -> bool:
    return re.fullmatch(r"[0-9\s,\[\]]+", text) is not None


def parse_ids(text: str, *, source: str) -> list[int]:
    if text.lstrip().startswith("{"):
        text = _ids_member(text, source)
    if text.count("[") != text.count("]"):
        raise InputError(f"{source}: the square brackets do not pair up; check that the list is complete")
    ids = []
    for word in map(itemgetter(0), _WORD.finditer(text)):
        if not (word.isascii() and word.isdigit() and len(word) <= _MAX_DIGITS):
            raise InputError(
                f"{source}: '{word[:40]}' is not a token ID; "
                "give whole numbers from 0 up, separated by spaces or commas, or as JSON"
            )
        ids.append(int(word))
    return ids


def _ids_member(text: str, source: str) -> str:
    remedy = 'give one object such as {"ids": [1, 2]}, or just the numbers'
    try:
        ids = json.loads(text).get("ids")
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is not valid JSON ({error}); {remedy}") from error
    if not isinstance(ids, list):
        raise InputError(f'{source} has no list under "ids"; {remedy}')
    return json.dumps(ids)
