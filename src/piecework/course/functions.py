"""What a lesson's expressions can call. Each asks the library, and none needs a network."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from piecework import catalog
from piecework.errors import InputError
from piecework.loading import from_pieces, load
from piecework.tokenizer import Tokenizer

if TYPE_CHECKING:
    from piecework.analysis.embeddings import Embeddings

Named = str | Sequence[str] | Tokenizer


class Id(int):
    """A number that names, and so is shown without separators."""


class Piece(str):
    """Drawn as a patch."""


class Code(str):
    """Drawn as code."""


def _tokenizer(named: Named) -> Tokenizer:
    if isinstance(named, Tokenizer):
        return named
    return _made(named if isinstance(named, str) else tuple(named))


@cache
def _made(named: str | tuple[str, ...]) -> Tokenizer:
    if isinstance(named, tuple):
        return from_pieces(named, unknown="<UNK>")
    if named not in catalog.BUILTINS:
        raise InputError(f"{named!r} is not a built-in; use one of {', '.join(catalog.BUILTINS)}")
    return load(named)


def _piece(data: bytes) -> Piece:
    text = data.decode("utf-8", "surrogateescape")
    return Piece("".join(f"<0x{ord(c) - 0xDC00:02X}>" if "\udc80" <= c <= "\udcff" else c for c in text))


def split(named: Named, text: str, **options: Any) -> list[Piece]:
    return [_piece(piece.data) for piece in _tokenizer(named).pieces(text, **options)]


def ids(named: Named, text: str, **options: Any) -> list[Id]:
    return [Id(id) for id in _tokenizer(named).encode(text, **options)]


def only_id(named: Named, text: str) -> Id:
    found = ids(named, text, parse_special=True)
    if len(found) != 1:
        raise InputError(f"{text!r} is {len(found)} tokens, not one; use ids()")
    return found[0]


def token(named: Named, id: int) -> Piece:
    if (data := _data(_tokenizer(named)).get(id)) is None:
        raise InputError(f"no token has the ID {id}; see size()")
    return _piece(data)


@cache
def _data(tokenizer: Tokenizer) -> dict[int, bytes]:
    return {entry.id: entry.data for entry in tokenizer.vocabulary()}


@cache
def train(text: str | None, algorithm: str, size: int) -> Tokenizer:
    """As the `trainer` component trains."""
    from piecework.training.sweep import SizeSweep

    return SizeSweep(catalog.toy_text() if text is None else text, algorithm, size).top


def merges(named: Named) -> list[list[object]]:
    if (training := _tokenizer(named).training) is None:
        raise InputError("only a trained tokenizer knows its merges; pass the result of train()")
    return [[_spelled(named, m.left), _spelled(named, m.right), round(m.count)] for m in training.merges]


def _spelled(named: Named, spelling: str) -> Piece:
    id = _tokenizer(named).token_to_id(spelling)
    assert id is not None
    return token(named, id)


@cache
def _embeddings(named: str) -> Embeddings:
    from piecework.analysis.embeddings import load_embeddings

    return load_embeddings(_tokenizer(named), offline=True)


def row(named: str, text: str | int) -> list[float]:
    return list(_embeddings(named).row(text).vector)


def cosine(named: str, first: str | int, second: str | int) -> float:
    a, b = (_embeddings(named).row(text) for text in (first, second))
    return sum(x * y for x, y in zip(a.vector, b.vector, strict=True)) / (a.norm * b.norm)


def neighbours(named: str, text: str | int, count: int) -> list[Piece]:
    return [Piece(near.text) for near in _embeddings(named).neighbours(text, count).by_vector]


def chance(named: Named, text: str, following: str) -> float:
    from piecework.analysis.next_token import next_tokens

    wanted = only_id(named, following)
    candidates = next_tokens(_tokenizer(named), text).candidates
    return next(each.probability for each in candidates if each.id == wanted)


def premium(named: Named, language: str) -> float:
    from piecework.analysis.premiums import languages

    result = languages(_tokenizer(named), only=[language])
    rows = result.tokenizers[0].languages
    found = next((each for each in rows if each.language != result.base), rows[0])
    if found.flag:
        raise InputError(f"this premium means nothing: {found.flag}")
    return found.premium


FUNCTIONS: dict[str, Callable[..., object]] = {
    **{function.__name__: function for function in (split, ids, token, train, merges)},
    **{function.__name__: function for function in (row, cosine, neighbours, chance, premium)},
    **{function.__name__: function for function in (len, sum, min, max, abs, round, sorted, all, any)},
    "str": str,
    "set": set,
    "list": list,
    "count": lambda named, text, **options: _tokenizer(named).count(text, **options),
    "id": only_id,
    "decode": lambda named, ids, **options: _tokenizer(named).decode(ids, **options),
    "roundtrip": lambda named, text: _tokenizer(named).decode(ids(named, text)),
    "size": lambda named: _tokenizer(named).vocab_size,
    "story": catalog.toy_text,
    "piece": Piece,
    "code": Code,
    "words": lambda text: len(text.split()),
    "normalize": unicodedata.normalize,
}
