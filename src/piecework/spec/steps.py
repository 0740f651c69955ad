"""The steps before the model: normalizers rewrite text, and splitters cut it into words."""

from typing import Literal

from piecework.spec.frozen import frozen
from piecework.spec.patterns import Pattern

Behavior = Literal["isolated", "removed", "merged_with_previous", "merged_with_next", "contiguous"]
"""What becomes of the delimiters that a splitter finds."""


@frozen
class UnicodeForm:
    form: Literal["NFC", "NFD", "NFKC", "NFKD"]


@frozen
class MapChars:
    """Rewrites or deletes characters one by one, by a pinned table."""

    table: Literal["lowercase", "strip_marks", "strip_nonspacing_marks", "bert_clean", "pad_chinese", "nmt"]


@frozen
class Strip:
    """Removes whitespace from the ends."""

    left: bool = True
    right: bool = True


@frozen
class Prepend:
    """Puts `text` before each fragment that is not empty, even one that starts with it."""

    text: str


@frozen
class Replace:
    pattern: Pattern
    content: str


@frozen
class GraphemeCharsmap:
    """SentencePiece's table of rewrites, as tokenizers applies it.

    A grapheme of under six bytes is replaced whole by the shortest rule that matches its start. Any other is
    rewritten a character at a time.
    """

    charsmap: str
    """In base64."""


@frozen
class SentencePieceText:
    """SentencePiece's own normalizer: the longest rule at each position, and its treatment of spaces."""

    charsmap: str = ""
    """In base64."""
    protected: tuple[str, ...] = ()
    """User-defined symbols, which no rule touches."""
    squeeze_spaces: bool = False
    """Drops spaces at both ends, and all but the first of each run."""
    dummy_space: Literal["before", "after", "none"] = "before"
    space: str = "▁"
    """What a space becomes."""


@frozen
class SpellBytes:
    """Rewrites each character as its UTF-8 bytes, spelled in GPT-2's byte alphabet. Also a splitter."""


Normalizer = (
    UnicodeForm | MapChars | Strip | Prepend | Replace | GraphemeCharsmap | SentencePieceText | SpellBytes
)


@frozen
class PatternSplit:
    """The pattern's matches are the delimiters; with `invert`, the text between them is."""

    pattern: Pattern
    behavior: Behavior = "isolated"
    invert: bool = False


@frozen
class Digits:
    """Sets numbers apart: each run of numeric characters, or each one."""

    individual: bool = False


@frozen
class PrefixSpace:
    """Puts a space before each fragment that does not start with one."""


@frozen
class SplitWhitespace:
    """Cuts at whitespace, and drops it."""


@frozen
class WordsAndSymbols:
    """Keeps each run of word characters and each run of other visible ones. Whitespace is dropped."""


@frozen
class Punctuation:
    """Each punctuation character, as BERT sees them, is a delimiter."""

    behavior: Behavior = "isolated"


@frozen
class Metaspace:
    """Turns spaces into a marker, puts one before a fragment that lacks it, and cuts before each."""

    marker: str = "▁"
    prepend: Literal["always", "first", "never"] = "always"
    """With "first", only the fragment that starts at the original text's first character gets one."""
    split: bool = True


@frozen
class Scripts:
    """Cuts where the writing system changes."""


@frozen
class FixedLength:
    """Cuts after every `length` characters."""

    length: int


Splitter = (
    PatternSplit
    | Digits
    | PrefixSpace
    | SpellBytes
    | SplitWhitespace
    | WordsAndSymbols
    | Punctuation
    | Metaspace
    | Scripts
    | FixedLength
)
