"""A vocabulary written by hand: a list of pieces, or a mapping from piece to ID.

It becomes a Unigram model in which every piece costs the same, so the split with the fewest pieces wins.
"""

from collections.abc import Iterable, Mapping, Set
from operator import index

from piecework.errors import InputError
from piecework.formats.json_fields import brief, is_text
from piecework.spec import MAX_ID, AddedToken, Spec
from piecework.spec.decoders import Fuse
from piecework.spec.models import Unigram

_UNKNOWN_SCORE = -float(2**20)
"""An unknown character costs more than any detour around it, and sums of it stay exact in a double."""


def read_piece_list(pieces: Iterable[str] | Mapping[str, int], unknown: str | None) -> Spec:
    vocab = _read_vocab(pieces)
    if unknown is None:
        return Spec(Unigram(vocab, _scores(vocab)), decoders=(Fuse(),))
    _check_text(unknown, "unknown=")
    if unknown not in vocab:
        vocab[unknown] = _checked_id(max(vocab.values()) + 1, unknown)
    id = vocab[unknown]
    model = Unigram(vocab, _scores(vocab), id, _UNKNOWN_SCORE, hidden=(id,))
    return Spec(model, added=(AddedToken(unknown, id),), decoders=(Fuse(),))


def _read_vocab(pieces: object) -> dict[str, int]:
    # A string would pass as its letters, and a set would be numbered differently in each process.
    if isinstance(pieces, str | bytes | Set) or not isinstance(pieces, Iterable):
        raise InputError(
            f"pieces={brief(pieces)} must be a list of strings, or a dict of their IDs; try ['c', 'a', 't']"
        )
    pairs = pieces.items() if isinstance(pieces, Mapping) else ((text, id) for id, text in enumerate(pieces))
    vocab: dict[str, int] = {}
    owners: dict[int, str] = {}
    for text, given in pairs:
        _check_text(text, "the piece ")
        id = _checked_id(given, text)
        if text in vocab:
            raise InputError(f"the piece {brief(text)} is at both {vocab[text]} and {id}; list it once")
        if id in owners:
            raise InputError(f"{brief(owners[id])} and {brief(text)} share the ID {id}; give each its own")
        vocab[text], owners[id] = id, text
    if not vocab:
        raise InputError("there are no pieces, but a vocabulary needs at least one; try ['c', 'a', 't']")
    return vocab


def _check_text(text: object, label: str) -> None:
    if not (is_text(text) and text):
        raise InputError(
            f"{label}{brief(text)} must be a string of one or more characters, without surrogates; "
            "change it or leave it out"
        )


def _checked_id(id: object, text: str) -> int:
    if isinstance(id, bool) or not hasattr(id, "__index__") or not 0 <= index(id) <= MAX_ID:
        raise InputError(
            f"{brief(text)} has the ID {brief(id)}, which must be a whole number from 0 to {MAX_ID:,}; "
            "renumber it"
        )
    return index(id)


def _scores(vocab: Mapping[str, int]) -> tuple[float, ...]:
    return (-1.0,) * (max(vocab.values()) + 1)
