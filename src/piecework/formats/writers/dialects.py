r"""Rewrite a pattern for the other regex engine: tokenizers' (Oniguruma) or tiktoken's (fancy-regex).

tiktoken's possessive `\p{N}{1,3}+` becomes `(?>\p{N}{1,3})`, and its `$` becomes `\z`. A construct that has
no exact counterpart is left as it is, and reported.
"""

import re
from typing import Literal

from piecework.formats.writers.draft import Gap
from piecework.spec.patterns import Pattern

Engine = Literal["tokenizers", "tiktoken"]

_PART = re.compile(
    r"\\[pPxu]\{[^}]*\} | \\[pP][A-Z] | \\x[0-9A-Fa-f]{2} | \\u[0-9A-Fa-f]{4} | \\. | \[:\^?[a-z]+:\]"
    r"| \[\^?\]? | \(\?[a-zA-Z-]+[:)] | \(\?(?:[:=!>]|<[=!]|P?<\w+>) | \{(?:\d+,?\d*|,\d+)\}[+?]? | .",
    re.VERBOSE | re.DOTALL,
)
_INTERVAL = re.compile(r"\{(\d*)(,?\d*)\}([+?]?)")
_FLAGS = re.compile(r"\(\?([a-zA-Z]*)-?([a-zA-Z]*)([:)])")
_FOLDED_PAIRS = {"ss", "st", "ff", "fi", "fl"}
"""Ignoring case, only Oniguruma lets these match one character, such as ß."""

_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}"


def _word_escapes(members: str) -> dict[str, str]:
    word = f"[{members}]"
    return {
        r"\w": word,
        r"\W": f"[^{members}]",
        r"\b": f"(?:(?<={word})(?!{word})|(?<!{word})(?={word}))",
        r"\B": f"(?:(?<={word})(?={word})|(?<!{word})(?!{word}))",
    }


# Both are keyed by the engine that is written for.
_INSIDE = {
    "tokenizers": _word_escapes(_WORD + r"\x{200C}\x{200D}") | {r"\b": r"\x{8}"},
    "tiktoken": _word_escapes(_WORD) | {r"\b": r"\x{8}", "~": r"\~"},
}
_OUTSIDE = {
    "tokenizers": _word_escapes(_WORD + r"\x{200C}\x{200D}") | {"^": r"\A", "$": r"\z"},
    "tiktoken": _word_escapes(_WORD + "²³¹¼½¾")
    | {"^": r"(?:\A|(?<=\n)(?!\z))", "$": r"(?=\n|\z)", r"\Z": r"(?=\n?\z)"},
}
_LINE_ANCHORS = {"^": r"(?:\A|(?<=\n))", "$": r"(?=\n|\z)"}


def rewrite(pattern: Pattern, engine: Engine) -> tuple[str, list[Gap]]:
    """The regex that matches in `engine` what `pattern` matches in its own."""
    if pattern.dialect == engine:
        return pattern.source, []
    if pattern.dialect == "literal":
        return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", pattern.source), []
    rewriter = _Rewriter(engine)
    for part in _PART.findall(pattern.source):
        rewriter.add(_plain_escape(part))
    gaps = [
        Gap(f"the split pattern has {doubt}, which tiktoken and tokenizers read differently")
        for doubt in dict.fromkeys(rewriter.doubts)
    ]
    return "".join(rewriter.out), gaps


def _plain_escape(part: str) -> str:
    """The spelling that both engines know."""
    if re.fullmatch(r"\\[pP][A-Z]", part):
        return f"{part[:2]}{{{part[2]}}}"
    if code := re.fullmatch(r"\\[xu]\{?([0-9A-Fa-f]+)\}?", part):
        return rf"\x{{{code[1]}}}"
    return part.replace("(?P<", "(?<")


class _Rewriter:
    def __init__(self, engine: Engine) -> None:
        self.out: list[str] = []
        self.doubts: list[str] = []
        self._engine = engine
        self._atom = 0  # where the thing that a quantifier would repeat starts in `out`
        self._brackets = 0
        self._flags: set[str] = set()
        self._groups: list[tuple[int, set[str]]] = []  # each open group's start, and the flags outside it

    def add(self, part: str) -> None:
        previous = self.out[-1] if self.out else ""
        if "i" in self._flags and (
            (not self._brackets and (previous + part).lower() in _FOLDED_PAIRS)
            or len(part.casefold()) > len(part)
        ):
            self.doubts.append("letters that fold to another length")
        self.out.append(self._in_brackets(previous, part) if self._brackets else self._outside(part))

    def _in_brackets(self, previous: str, part: str) -> str:
        if part.startswith("[:"):
            self.doubts.append(f"the class {part}")
            return part
        if previous + part in ("--", "~~"):
            self.doubts.append(f"{previous + part} in brackets")
        self._brackets += part.startswith("[") - (part == "]")
        return _INSIDE[self._engine].get(part, part)

    def _outside(self, part: str) -> str:
        if interval := _INTERVAL.fullmatch(part):
            return self._interval(f"{{{interval[1] or 0}{interval[2]}}}", interval[3])
        if part in ("*", "+", "?"):
            return part
        if part == ")" and self._groups:
            self._atom, self._flags = self._groups.pop()
            return part
        self._atom = len(self.out)
        self._brackets = int(part.startswith("["))
        if part.startswith("(") and not part.endswith(")"):
            self._groups.append((self._atom, self._flags))
        if flags := _FLAGS.fullmatch(part):
            return self._set_flags(*flags.groups())
        if self._engine == "tokenizers" and "m" in self._flags and part in _LINE_ANCHORS:
            return _LINE_ANCHORS[part]
        return _OUTSIDE[self._engine].get(part, part)

    def _interval(self, interval: str, mark: str) -> str:
        exact_and_lazy = mark == "?" and "," not in interval
        if self._engine == "tokenizers":
            if mark != "+":
                return interval if exact_and_lazy else interval + mark
            self.out.insert(self._atom, "(?>")
            return interval + ")"
        # In Oniguruma, `{1,3}+` repeats the repetition, and `{2}?` makes it optional.
        if mark == "+" or exact_and_lazy:
            self.out.insert(self._atom, "(?:")
            return f"{interval}){mark}"
        return interval + mark

    def _set_flags(self, on: str, off: str, end: str) -> str:
        self._flags = (self._flags | set(on)) - set(off)
        if end == ")" and self.out:
            self.doubts.append("a flag that is set midway")
        # Oniguruma's m is the other's s. It has no flag for line anchors, which are spelled out instead.
        names = {ord("s"): "m", ord("m"): ""} if self._engine == "tokenizers" else {ord("m"): "s"}
        on, off = on.translate(names), off.translate(names)
        if end == ")" and not on + off:
            return ""
        return f"(?{on}{'-' * bool(off)}{off}{end}"
