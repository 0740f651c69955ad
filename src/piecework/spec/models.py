"""The algorithms that turn one word into tokens, with their vocabularies."""

from collections.abc import Mapping, Sequence

from piecework.spec.frozen import frozen


@frozen
class MergeBpe:
    """BPE as tokenizers runs it: a list of pairs, of which the earliest that is present merges first."""

    vocab: Mapping[str, int]
    merges: Sequence[tuple[str, str]] = ()
    """A tuple, unless they are packed."""
    whole_words: bool = False
    """A word that is in the vocabulary is that token, whatever the merges would make of it."""
    unknown: int | None = None
    """Stands for a missing character. Without it, the character is dropped."""
    fuse_unknown: bool = False
    byte_fallback: bool = False
    """A missing character becomes tokens such as `<0xE2>`, before merging, if all of its bytes have one."""
    prefix: str = ""
    """Marks every character but a word's first. A merge drops it from its right half."""
    suffix: str = ""
    """Marks a word's last character."""

    def joined(self, left: str, right: str) -> str:
        """The token that a merge makes."""
        return left + right[len(self.prefix) :]


@frozen
class RankBpe:
    """BPE as tiktoken runs it: the neighbours that join into the lowest ID merge first.

    A word that is in the vocabulary is always that token.
    """

    vocab: Mapping[str, int]


@frozen
class ScoreBpe:
    """BPE as SentencePiece runs it: the neighbours that join into the highest score merge first.

    Characters merge by their spelling, so one that is no token itself can still end up inside one.
    """

    vocab: Mapping[str, int]
    scores: tuple[float, ...]
    """By ID."""
    unknown: int | None = None
    """Stands for each run of characters that are left over and are no tokens."""
    byte_fallback: bool = False
    """Such characters become tokens such as `<0xE2>` instead."""
    hidden: tuple[int, ...] = ()
    """Tokens that their own spelling never matches, such as control and byte pieces."""
    unused: tuple[int, ...] = ()
    """Tokens that merge as usual, but are taken apart again if they are left at the end."""


@frozen
class Unigram:
    """The split with the highest sum of scores wins. On a tie, the last token that starts earliest does."""

    vocab: Mapping[str, int]
    scores: tuple[float, ...]
    """By ID, as the search adds them."""
    unknown: int | None = None
    """Stands for each run of characters that no token covers. Without it, such text is an error."""
    unknown_score: float = 0.0
    """Of one such character. It is on offer only where no one-character token matches."""
    byte_fallback: bool = False
    """Such a run becomes tokens such as `<0xE2>` instead, if all of its bytes have one."""
    hidden: tuple[int, ...] = ()
    """Tokens that their own spelling never matches, such as control and byte pieces."""
    single_precision: bool = False
    """Add as SentencePiece does: in 32 bits, starting again from zero when the sum grows large."""


@frozen
class WordPiece:
    """Takes the longest token that fits, again and again. If none does, the whole word is unknown."""

    vocab: Mapping[str, int]
    unknown: int | None = None
    """Without it, such a word is an error."""
    prefix: str = "##"
    """Marks every token but a word's first."""
    longest_word: int = 100
    """In characters. A longer word is unknown."""


@frozen
class WordLevel:
    """A word is one token, or else unknown."""

    vocab: Mapping[str, int]
    unknown: int | None = None
    """Without it, a missing word is an error."""


Model = MergeBpe | RankBpe | ScoreBpe | Unigram | WordPiece | WordLevel


def byte_token(byte: int) -> str:
    """How byte fallback spells a byte."""
    return f"<0x{byte:02X}>"
