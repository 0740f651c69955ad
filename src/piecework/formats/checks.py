"""What every vocabulary must satisfy, whichever file it came from."""

from collections.abc import Iterable, Mapping

from piecework.errors import FormatError
from piecework.formats.json_fields import REMEDY, brief, is_text
from piecework.spec import MAX_ID as MAX_ID

MAX_SCORE = 3.5e38
"""Just over the largest 32-bit float, so that no sum of scores overflows 64 bits."""


def check_id(id: object, token: object, name: str) -> int:
    if type(id) is not int or not 0 <= id <= MAX_ID:
        raise FormatError(
            f"{name}: {brief(token)} has the ID {brief(id)}, which must be a whole number "
            f"from 0 to {MAX_ID:,}; {REMEDY}"
        )
    return id


def check_score(score: object, token: object, name: str) -> float:
    if isinstance(score, bool) or not isinstance(score, int | float) or not abs(score) <= MAX_SCORE:
        raise FormatError(
            f"{name}: {brief(token)} has the score {brief(score)}, which must be a number "
            f"from {-MAX_SCORE:.1e} to {MAX_SCORE:.1e}; {REMEDY}"
        )
    return float(score)


def check_vocab(vocab: object, name: str) -> dict[str, int]:
    if not isinstance(vocab, dict):
        raise FormatError(f"{name}: the vocabulary must map tokens to IDs, not be {brief(vocab)}; {REMEDY}")
    owners: dict[int, str] = {}
    for token, id in vocab.items():
        if not is_text(token):
            raise FormatError(f"{name}: the token {brief(token)} is not valid Unicode; {REMEDY}")
        if (owner := owners.setdefault(check_id(id, token, name), token)) != token:
            raise FormatError(f"{name}: {brief(owner)} and {brief(token)} share the ID {id}; {REMEDY}")
    return vocab


def check_merges(
    merges: Iterable[tuple[str, str]], vocab: Mapping[str, int], name: str, prefix: str = ""
) -> tuple[tuple[str, str], ...]:
    """A merge drops `prefix` from its right half."""
    checked = tuple(merges)
    if len(checked) > MAX_ID:
        raise FormatError(f"{name}: {len(checked):,} merges are over the limit of {MAX_ID:,}; {REMEDY}")
    for number, (left, right) in enumerate(checked, 1):
        for token in (left, right, left + right[len(prefix) :]):
            if token not in vocab or not token:
                raise FormatError(
                    f"{name}: merge {number} ({brief(left)} + {brief(right)}) needs the token "
                    f"{brief(token)}, which is not in the vocabulary; {REMEDY}"
                )
    return checked
