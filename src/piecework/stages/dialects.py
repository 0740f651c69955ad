"""Rewrite a pattern meant for tokenizers (Oniguruma) or tiktoken (fancy-regex) so that `regex` agrees."""

import regex

from piecework.spec.patterns import Pattern

PART = regex.compile(
    r"\\[pPxu]\{[^}]*\} | \\[pP][A-Z] | \\x\w\w | \\u\w{4} | \\U\w{8} | \\. | \[:\^?[a-z]+:\] | \[\^?\]?"
    r"| \(\?[a-z-]+[:)] | \(\?(?:[:=!>]|<[=!]|P?<\w+>) | \{\d*,?\d*\}[+?]? | .",
    regex.VERBOSE | regex.DOTALL,
)
INTERVAL = regex.compile(r"(\{(?:\d+|\d+,\d*|,\d+)\})([+?]?)")
PROPERTY = regex.compile(r"(?a)\\[pP](?:[CLMNPSZ]|\{\^?[A-Za-z][\w &-]*(?:=\w+)?\})|\\[dDwW]|\[:.+:\]")
"""A part whose members depend on the version of Unicode."""


def _edges_of(word: str) -> dict[str, str]:
    return {
        r"\b": f"(?:(?<={word})(?!{word})|(?<!{word})(?={word}))",
        r"\B": f"(?:(?<={word})(?={word})|(?<!{word})(?!{word}))",
    }


def _posix(**bodies: str) -> dict[str, str]:
    return {f"[:{no}{name}:]": f"[{no}{body}]" for name, body in bodies.items() for no in ("", "^")}


_ONIGURUMA_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}"
_WORD = rf"[{_ONIGURUMA_WORD}²³¹¼½¾]"  # these six count only outside brackets
_ANYWHERE = {r"\s": r"\p{White_Space}", r"\S": r"\P{White_Space}", r"\e": r"\x1b"}
_ANYWHERE |= {r"\h": "[0-9A-Fa-f]", r"\H": "[^0-9A-Fa-f]"}
_ASCII_POSIX = _posix(alpha="A-Za-z", alnum="0-9A-Za-z", word="0-9A-Z_a-z", upper="A-Z", lower="a-z")
_ASCII_POSIX |= _posix(space=r"\t-\r ", blank=r"\t ", cntrl=r"\x00-\x1f\x7f")
_ASCII_POSIX |= _posix(print=" -~", graph="!-~", punct=r"!-/:-@\[-`\{-~")
_INSIDE = {
    "tiktoken": _ANYWHERE | _ASCII_POSIX | {"|": r"\|"},
    "tokenizers": _ANYWHERE
    | _posix(digit=r"\p{Nd}", alnum=r"\p{Alphabetic}\p{Nd}", word=_ONIGURUMA_WORD, punct=r"\p{P}\p{S}")
    | {"|": r"\|", "~": r"\~", r"\w": f"[{_ONIGURUMA_WORD}]", r"\W": f"[^{_ONIGURUMA_WORD}]"},
}
_OUTSIDE = {
    "tiktoken": _ANYWHERE | _edges_of(r"\w") | {r"\z": r"\Z", r"\N": r"[^\n]"},
    "tokenizers": _ANYWHERE
    | _edges_of(_WORD)
    | {
        r"\z": r"\Z",
        r"\N": r"[^\n]",
        r"\Z": r"(?=\n?\Z)",
        "^": r"(?:\A|(?<=\n)(?!\Z))",
        "$": r"(?=\n|\Z)",
        r"\w": _WORD,
        r"\W": f"[^{_WORD[1:]}",
    },
}


def unrolled_size(source: str) -> int:
    """At least as many parts as the pattern has once `regex` has written out each required repeat."""
    sizes = [0]  # of each open group
    last, depth = 1, 0
    for part in PART.findall(source):
        if depth or part[0] == "[":
            depth += (part[0] == "[" and not (depth and part[1:2] == ":")) - (part == "]")
            sizes[-1] += (last := 1)
        elif interval := INTERVAL.fullmatch(part):
            repeats = int(interval[1][1:-1].partition(",")[0][:12] or 0) + 1
            sizes[-1] += last * repeats
            last *= repeats
        elif part[0] == "(" and part[-1] != ")":
            sizes.append(0)
        elif part not in "*+?":
            last = sizes.pop() + 1 if part == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
        if sizes[-1] > 10**12:
            break
    return sum(sizes)


def translate(pattern: Pattern) -> str:
    """The pattern in the syntax of `regex`, version 1."""
    if pattern.dialect == "literal":
        return regex.escape(pattern.source)
    oniguruma = pattern.dialect == "tokenizers"
    out: list[str] = []
    groups: list[tuple[int, set[str]]] = []  # where each open group starts in `out`, and the flags around it
    atom = depth = 0  # where the thing that a quantifier would repeat starts; how many brackets are open
    flags: set[str] = set()
    for part in PART.findall(pattern.source):
        if part[:3] in (r"\x{", r"\u{") and regex.fullmatch("[0-9A-Fa-f]{1,8}", part[3:-1]):
            part = rf"\U{part[3:-1]:0>8}"
        if depth:
            depth += (part[0] == "[" and part[1:2] != ":") - (part == "]")
            if oniguruma and part == "-" and out[-1] == "-":
                part = r"\-"  # two hyphens would subtract
            out.append(_INSIDE[pattern.dialect].get(part, part))
            continue
        if interval := INTERVAL.fullmatch(part):
            # In Oniguruma, `{1,3}+` repeats the repetition, and `{2}?` makes it optional.
            if oniguruma and (interval[2] == "+" or (interval[2] == "?" and "," not in part)):
                out.insert(atom, "(?:")
                part = f"{interval[1]}){interval[2]}"
        elif part == ")" and groups:
            atom, flags = groups.pop()
        elif part not in "*+?":
            atom = len(out)
            depth = int(part[0] == "[")
            if part[0] == "(" and part[-1] != ")":
                groups.append((atom, flags))
            if regex.fullmatch(r"\(\?[a-z-]+[:)]", part):
                part = part.replace("m", "s") if oniguruma else part  # Oniguruma's m lets a dot match newline
                on, _, off = part[2:-1].partition("-")
                flags = (flags | set(on)) - set(off)
            elif "i" in flags and oniguruma and part[:2] in (r"\p", r"\P"):
                part = f"(?-i:{part})"  # only brackets make it fold a property
            elif part == "$" and not oniguruma and "m" not in flags:
                part = r"\Z"
        out.append(_OUTSIDE[pattern.dialect].get(part, part))
    # Only Oniguruma folds case across lengths, as in "ss" for "ß".
    return ("" if oniguruma else "(?-f)") + "".join(out)
