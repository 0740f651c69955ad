"""Texts on which two nearly equal tokenizers are likely to part, one function for each known cause."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, product

from piecework.formats.scored_pieces import MARKER

CHARSMAP = ("\uff21\u0301", "\u1112\u1161\u11ab", "e\u0301\u0323", "\uff76\uff9e", "a\r\nb", "\u200b")
SPACES = (" a", "a  b", "a ", "  ", f"{MARKER}a", "a\tb", "a\nb")


def spelled(tokens: Iterable[str]) -> list[str]:
    """Each token as text, alone and among other characters."""
    texts = (token.replace(MARKER, " ") for token in islice(tokens, 100))
    return [variant for text in texts for variant in (text, f"a{text}b", f"a {text} b", text + text)]


def rivals(groups: Sequence[Sequence[str]]) -> list[str]:
    """Texts in which tokens of one group overlap, or meet."""
    pairs = (pair for group in groups[:50] for pair in product(group[:16], repeat=2))
    joined = (
        left + right[shared:]
        for left, right in pairs
        for shared in range(min(len(left), len(right)))
        if left.endswith(right[:shared])
    )
    return [f"a{text.replace(MARKER, ' ')}b" for text in islice(dict.fromkeys(joined), 1000)]


def near_ties(vocab: Mapping[str, int]) -> list[str]:
    """Runs of one character split into the same tokens in several orders, so only rounding decides."""
    doubled = [token[0] for token in vocab if len(token) == 2 and token[0] == token[1] != MARKER][:30]
    return [
        f"{lead}{char * count}"
        for lead in ("", "no ", "so it is ")
        for char in doubled
        for count in range(3, 9)
    ]
