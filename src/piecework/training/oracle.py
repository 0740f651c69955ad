"""BPE training as a textbook gives it. Far too slow for a corpus, it defines what the kernel learns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from heapq import nsmallest
from itertools import pairwise

from piecework.results import Merge, Pair

Word = tuple[str, ...]


def learn_merges(
    words: Mapping[Word, int],
    alphabet: Sequence[str],
    vocab_size: int,
    *,
    min_frequency: int = 1,
    longest: int | None = None,
    prefix: str = "",
    rivals: int = 0,
) -> Iterator[Merge]:
    """Merge the most frequent pair of neighbours, again and again. A tie goes to the lowest IDs.

    `words` counts each word, spelled in tokens of `alphabet`, whose places are their IDs. `prefix` is
    WordPiece's mark on a token that continues a word. No two tokens get the same spelling.
    """
    ids = {token: id for id, token in enumerate(alphabet)}
    lengths = dict.fromkeys(alphabet, 1)
    for rank in range(vocab_size - len(ids)):
        counts: Counter[tuple[str, str]] = Counter()
        for word, count in words.items():
            for pair in pairwise(word):
                counts[pair] += count
        allowed = [
            (left, right)
            for (left, right), count in counts.items()
            if count >= min_frequency
            and (longest is None or lengths[left] + lengths[right] <= longest)
            and left + right.removeprefix(prefix) not in ids
        ]
        if not allowed:
            return
        (left, right), *others = nsmallest(
            1 + rivals, allowed, key=lambda pair: (-counts[pair], ids[pair[0]], ids[pair[1]])
        )
        token = left + right.removeprefix(prefix)
        ids[token], lengths[token] = len(ids), lengths[left] + lengths[right]
        words = {_merged(word, left, right, token): count for word, count in words.items()}
        next_best = tuple(Pair(*pair, counts[pair]) for pair in others)
        yield Merge(rank, left, right, token, ids[token], counts[left, right], next_best)


def _merged(word: Word, left: str, right: str, token: str) -> Word:
    result: list[str] = []
    for part in word:
        if part == right and result[-1:] == [left]:
            result[-1] = token
        else:
            result.append(part)
    return tuple(result)
