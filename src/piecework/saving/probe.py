"""The text that a conversion is checked on: our own awkward cases, and text drawn from the vocabulary."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from piecework.engine import Engine
from piecework.spec import Spec

Item = TypeVar("Item")

_DRAWN_TOKENS = 3000
_DRAWN_ADDED = 60
_LONGEST_DRAWN = 200

OWN = (
    "",
    " ",
    "a",
    "Hello, world!",
    "The ferry leaves at 6:45, and we'll be on it. They're NOT waiting; IT'S late, isn't it?",
    "Unbelievably, the lowest-paid lighthouse keepers outnumbered their supervisors (by 12345 to 678).",
    "def area(r):\n    return 3.14159 * r ** 2  # TODO\n\n\n\tif x_1 != y[0]: pass\r\n",
    'GET /api/v1/items?id=42&q=a%20b {"HTTPServer": [1.5e-9, null], "camelCase": "$9,999.00"}',
    " leading space",
    "trailing space ",
    "two  spaces,   three,\t\ta tab and\u00a0a\u3000wide one",
    "ends of lines \n  \n\nand of the text \n ",
    "a" + " " * 37 + "b",
    "1234567890 no 88888 ١٢٣٤٥ x² ½",
    "aaaaaaa ......... ======== ababababa -----",
    "Crème brûlée, Straße, İstanbul, ΟΔΟΣ, Việt Nam",
    "e\u0301 \uff21\u0301 \ufb01 \u212b \u1112\u1161\u11ab",
    "Паром уходит утром. الباخرة تغادر صباحا. नाव सुबह जाती है। เรือออกตอนเช้า",
    "渡轮早上出发。フェリーは朝に出ます。배는 아침에 떠납니다.",
    "😀 👩\u200d👩\u200d👧 🇺🇳 \U00020000\U00040000\U00040000 \ue000\ufffd",
    "a\x00b\x04c\x1fd\x7fe\x85f\xadg\u200bh\ufeffi",
    "▁a ▁ Ġa ##a </w> <0x41> a▁",
    "".join(map(chr, range(0x20, 0x7F))),
    "x" * 101,
)


def probe_texts(source: Engine) -> list[str]:
    """The same for the same tokenizer."""
    return list(dict.fromkeys([*OWN, *_from_vocabulary(source), *_around_added(source.spec)]))


def _from_vocabulary(source: Engine) -> Iterator[str]:
    """Tokens from every part of the vocabulary: apart, as words, and run together, to compete."""
    ids = _spread(sorted(set(source.spec.model.vocab.values())), _DRAWN_TOKENS)
    words = [source.decode([id], True)[:_LONGEST_DRAWN] for id in ids]
    rows = len(words) // 8 + 1
    for row in range(rows):
        drawn = words[row::rows]
        yield " ".join(word.strip(" ") for word in drawn)
        yield "".join(drawn)


def _around_added(spec: Spec) -> Iterator[str]:
    for token in _spread(spec.added, _DRAWN_ADDED):
        yield from (token.text, f"a{token.text}b", f"a {token.text} b\n{token.text}{token.text}")


def _spread(items: Sequence[Item], most: int) -> Sequence[Item]:
    return items[:: len(items) // most + 1]
