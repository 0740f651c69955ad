"""The `pattern=` option, for files that do not record how text is split."""

import re

from piecework.errors import InputError, Remedy
from piecework.spec.patterns import NAMED, Pattern, canonical, name_of
from piecework.spec.steps import PatternSplit

NAME_A_PATTERN = Remedy(f"give a regex or one of {', '.join(NAMED)} with", "pattern")
_ALSO_CALLED = {
    **dict.fromkeys(["r50k", "p50k"], "gpt2"),
    **dict.fromkeys(["llama31", "llama32", "llama33"], "llama3"),
    **dict.fromkeys(["qwen2", "qwen25", "qwen3"], "qwen"),
    **dict.fromkeys(["llama4", "o200kharmony"], "o200k"),
    "qwen36": "qwen35",
    "kimik2": "kimi",
}


def split_for(pattern: str) -> PatternSplit:
    """The splitter for a well-known pattern's name, or for a regex as tiktoken reads it."""
    if pattern in NAMED:
        return PatternSplit(NAMED[pattern])
    # As a regex, a mistyped name would match almost nothing, and so drop almost all text without a word.
    if re.fullmatch(r"\w[\w ./-]*|[\w -]*", pattern):
        # Only another spelling is suggested: a name that is merely close may split otherwise.
        name = re.sub(r"_base$|[ ._-]", "", pattern.lower())
        name = _ALSO_CALLED.get(name, name)
        remedy = f"did you mean {name!r}?" if name in NAMED else NAME_A_PATTERN
        raise InputError(f"{pattern!r} is not the name of a split pattern", remedy)
    return split_by_regex(pattern)


def split_by_regex(source: str) -> PatternSplit:
    """As in tiktoken, text that the regex does not match is dropped."""
    regex = canonical(Pattern(source, "tiktoken"))
    return PatternSplit(regex) if name_of(regex) else PatternSplit(regex, "removed", invert=True)
