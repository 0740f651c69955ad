"""The steps from tokens back to text. Each rewrites the list of tokens; at the end they are joined.

With no decoder at all, tokens are joined with spaces.
"""

from piecework.spec.frozen import frozen
from piecework.spec.patterns import Pattern


@frozen
class ReadBytes:
    """Turns GPT-2's byte alphabet back into bytes, and fuses the tokens."""


@frozen
class ReadByteTokens:
    """Turns tokens such as `<0xE2>` back into bytes."""


@frozen
class Fuse:
    """Joins the tokens into one."""


@frozen
class ReplaceInTokens:
    pattern: Pattern
    content: str


@frozen
class StripTokens:
    """Removes up to `left` of a character from each token's start, and up to `right` from its end."""

    char: str
    left: int = 0
    right: int = 0


@frozen
class ReadMetaspace:
    """Turns the marker back into a space."""

    marker: str = "▁"
    prepended: bool = True
    """The first token's marker was put there by the tokenizer, and goes."""


@frozen
class ReadPrefixes:
    """A token with the prefix continues a word; any other follows a space."""

    prefix: str = "##"
    clean_up: bool = True
    """No space goes before English punctuation and contractions."""


@frozen
class ReadSuffixes:
    """The suffix ends a word, and becomes a space except in the last token."""

    suffix: str = "</w>"


@frozen
class Ctc:
    """For speech models: repeats collapse, padding goes, and the delimiter becomes a space."""

    pad: str = "<pad>"
    delimiter: str = "|"
    clean_up: bool = True


@frozen
class ReadSentencePieces:
    """SentencePiece's own decoding: markers to spaces, byte pieces to bytes, and one U+FFFD a bad byte."""

    dummy_space: bool = True
    """The first piece's leading marker goes."""
    squeeze_spaces: bool = False
    """So does each later one, until there is some text."""
    unknown_text: str = " ⁇ "


Decoder = (
    ReadBytes
    | ReadByteTokens
    | Fuse
    | ReplaceInTokens
    | StripTokens
    | ReadMetaspace
    | ReadPrefixes
    | ReadSuffixes
    | Ctc
    | ReadSentencePieces
)
