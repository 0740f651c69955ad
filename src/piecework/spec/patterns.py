"""Split patterns, and the well-known ones that have a name."""

from typing import Literal

from piecework.spec.frozen import frozen

Dialect = Literal["tokenizers", "tiktoken", "literal"]
"""Whose regex engine gives a pattern its meaning; they differ on `$`, `\\w` and `{1,3}+`."""


@frozen
class Pattern:
    source: str
    dialect: Dialect = "tokenizers"


_CONTRACTIONS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_WHITESPACE = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_PREFIX = r"[^\r\n\p{L}\p{N}]?"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"

GPT2 = Pattern(r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+")
CL100K = Pattern(
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s",
    "tiktoken",
)
LLAMA3 = Pattern(
    _CONTRACTIONS + "|" + _PREFIX + r"\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|" + _WHITESPACE
)
QWEN = Pattern(_CONTRACTIONS + "|" + _PREFIX + r"\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|" + _WHITESPACE)
QWEN35 = Pattern(
    _CONTRACTIONS + "|" + _PREFIX + r"[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|" + _WHITESPACE
)
O200K = Pattern(
    f"{_PREFIX}{_UPPER}*{_LOWER}+{_CONTRACTIONS}?|{_PREFIX}{_UPPER}+{_LOWER}*{_CONTRACTIONS}?"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|" + _WHITESPACE
)
TEKKEN = Pattern(
    f"{_PREFIX}{_UPPER}*{_LOWER}+|{_PREFIX}{_UPPER}+{_LOWER}*"
    r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|" + _WHITESPACE
)
_UPPER_NO_HAN, _LOWER_NO_HAN = (letters[:-1] + r"&&[^\p{Han}]]" for letters in (_UPPER, _LOWER))
KIMI = Pattern(
    r"[\p{Han}]+"
    f"|{_PREFIX}{_UPPER_NO_HAN}*{_LOWER_NO_HAN}+{_CONTRACTIONS}?"
    f"|{_PREFIX}{_UPPER_NO_HAN}+{_LOWER_NO_HAN}*{_CONTRACTIONS}?"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|" + _WHITESPACE
)

NAMED = {
    "gpt2": GPT2,
    "cl100k": CL100K,
    "llama3": LLAMA3,
    "qwen": QWEN,
    "qwen35": QWEN35,
    "o200k": O200K,
    "tekken": TEKKEN,
    "kimi": KIMI,
}
"""Each of these matches every character of any text, so none can drop any."""

WHITESPACE = Pattern(r"\s")

TWO_OR_MORE_SPACES = Pattern(" {2,}")
"""How converted SentencePiece models squeeze spaces."""

_R50K = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"
_EQUIVALENT = {Pattern(known.source, "tiktoken"): known for known in NAMED.values()}
_EQUIVALENT[Pattern(_R50K, "tiktoken")] = GPT2
_EQUIVALENT[Pattern(CL100K.source.replace(r"\p{N}{1,3}+", r"(?>\p{N}{1,3})").replace("$", r"\z"))] = CL100K


def canonical(pattern: Pattern) -> Pattern:
    """The well-known pattern that splits exactly as this one does, or else the pattern itself."""
    return _EQUIVALENT.get(pattern, pattern)


def name_of(pattern: Pattern) -> str | None:
    return next((name for name, known in NAMED.items() if known == pattern), None)
