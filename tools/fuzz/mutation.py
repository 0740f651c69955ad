"""Change a JSON value in ways that keep most of its structure, so that it gets past the first checks."""

import random
import re
from collections.abc import Callable
from copy import deepcopy
from typing import Any

CHARACTERS = [
    *"aZ09 \t\n\r\0\x1a\x7f\x85\xa0\xad\"'\\,;|#$.*+?(){}[]<>/-_=▁Ġéßİſ漢각\u1100\u1161\u11a8\u0301\u0338",
    *"\u0600\u0e33\u200d\u2028\u3000\ufb01\ufdfa\ufeff\ufffd\uffff😀🇩\U0010ffff\ud83d\ude00",
    *("\r\n", "'s", "'LL", "##", "</w>", "<unk>", "<s>", "<0x41>", "[UNK]", "{{", "%}", r"\p{L}", "(?i:"),
    *(
        "(?<=",
        "(?<a>",
        "(?(1)",
        "(?R)",
        "(?x)",
        "{2,}",
        "{e<=1}",
        "[^",
        "[[:a:]]",
        "&&",
        r"\1",
        r"\K",
        r"\N{",
    ),
]
NUMBERS = [0, 1, -1, 2, 127, 255, 256, 65_536, 2**21 - 1, 2**31, 2**32, 2**63, 2**64, -(2**63) - 1, 10**400]
FLOATS = [-0.0, 0.1, -0.3, 1e-320, 3.4e38, -3.45e38, 1e308, float("inf"), float("nan")]
ODD = [None, True, False, "", "a", "\ud800", [], {}, [[]], [None], [""], {"type": []}, *NUMBERS, *FLOATS]
_LONGEST = 20_000


class Mutator:
    """`donor` is a sound case to borrow from. `scramble` is the fuzzer's own mutator of bytes."""

    def __init__(
        self, rng: random.Random, donor: Any, scramble: Callable[[bytes, int], bytes] | None = None
    ) -> None:
        self.rng, self.donor, self._scramble = rng, donor, scramble

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def tree(self, value: Any, donor: Any = None) -> Any:
        """The value with one change, which may be made in place."""
        if isinstance(value, dict | list) and value and self.chance(0.95):
            self._inside(value, donor)
            return value
        if self.chance(0.15):
            return deepcopy(self.rng.choice(ODD))
        match value:
            case bool():
                return not value
            case int():
                return self.rng.choice([value + 1, value - 1, self.rng.randrange(300), *NUMBERS[:12]])
            case float():
                return self.rng.choice(FLOATS)
            case str():
                return self.text(value)
        return deepcopy(self._node_of(self.donor if donor is None else donor))

    def text(self, text: str) -> str:
        rng = self.rng
        start = rng.randint(0, len(text))
        end = min(len(text), start + rng.choice([0, 1, 1, 2, 8]))
        if self.chance(0.15) and (numbers := list(re.finditer("[0-9]+", text))):
            number = rng.choice(numbers)
            return f"{text[: number.start()]}{rng.choice(NUMBERS)}{text[number.end() :]}"
        if self.chance(0.3):
            return self.data(text.encode("utf-8", "surrogatepass")).decode("utf-8", "replace")
        new = rng.choice(["", *rng.sample(CHARACTERS, 3), text[start:end], chr(rng.randrange(0x3100))])
        times = rng.choice([15, 63, 97, 300, 4097]) if self.chance(0.1) else rng.choice([1, 1, 1, 2])
        return (text[:start] + new * times + text[end:])[:_LONGEST]

    def data(self, data: bytes) -> bytes:
        if self._scramble and self.chance(0.7):
            return self._scramble(data, len(data) + 32)
        return edited(data, [self.edit(len(data))])

    def edit(self, size: int) -> list[Any]:
        """Where, how many bytes go, and what comes in their place."""
        rng = self.rng
        new = rng.choice([rng.randbytes(1), rng.randbytes(4), b"", b"\0", b"\xff" * 4, b"\xff" * 8, b"\n"])
        at = rng.randint(0, min(size, rng.choice([64, size, size])))
        return [at, rng.choice([len(new), len(new), len(new), 0, 1, size]), new.hex()]

    def _inside(self, value: Any, donor: Any) -> None:
        rng, is_list = self.rng, isinstance(value, list)
        key = rng.randrange(len(value)) if is_list else rng.choice(list(value))
        if type(donor) is type(value) and donor:
            borrowed = rng.choice(donor) if is_list else donor.get(key)
        else:
            borrowed = None
        roll = rng.random()
        if roll < 0.05:
            del value[key]
        elif roll < 0.12 and is_list:
            item = rng.choice(value) if borrowed is None else borrowed
            value[key:key] = [deepcopy(item) for _ in range(rng.choice([1] * 30 + [20, 250]))]
        elif roll < 0.08:
            value[self.text(key)] = value.pop(key)
        elif roll < 0.12:
            other = self._node_of(self.donor)
            value |= deepcopy(dict(list(other.items())[:8])) if isinstance(other, dict) else {}
        elif roll < 0.22:
            value[key] = deepcopy(self._node_of(value) if borrowed is None else borrowed)
        else:
            value[key] = self.tree(value[key], borrowed)

    def _node_of(self, value: Any) -> Any:
        while isinstance(value, dict | list) and value and self.chance(0.8):
            value = self.rng.choice(list(value.values()) if isinstance(value, dict) else value)
        return value


def edited(data: bytes, edits: list[list[Any]]) -> bytes:
    for at, cut, new in edits:
        at %= len(data) + 1
        data = data[:at] + bytes.fromhex(new) + data[at + cut :]
    return data
