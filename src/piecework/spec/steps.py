"""The steps around the model: normalizers rewrite text, splitters cut it into words, decoders undo both."""

from dataclasses import dataclass
from typing import Literal

from piecework.spec.patterns import Pattern

Behavior = Literal["isolated", "removed", "merged_with_previous", "merged_with_next", "contiguous"]
"""What becomes of the delimiters that a splitter finds."""


@dataclass(frozen=True, slots=True)
class UnicodeForm:
    form: Literal["NFC", "NFD", "NFKC", "NFKD"]


Normalizer = UnicodeForm


@dataclass(frozen=True, slots=True)
class Split:
    """The pattern's matches are the delimiters; with `invert`, the text between them is."""

    pattern: Pattern
    behavior: Behavior = "isolated"
    invert: bool = False


@dataclass(frozen=True, slots=True)
class Digits:
    """Sets numbers apart: each run of numeric characters, or each one."""

    individual: bool = False


@dataclass(frozen=True, slots=True)
class PrefixSpace:
    """Puts a space before each fragment that does not start with one."""


@dataclass(frozen=True, slots=True)
class SpellBytes:
    """Rewrites each character as its UTF-8 bytes, spelled in GPT-2's byte alphabet."""


Splitter = Split | Digits | PrefixSpace | SpellBytes


@dataclass(frozen=True, slots=True)
class ReadBytes:
    """Turns GPT-2's byte alphabet back into bytes."""


Decoder = ReadBytes
