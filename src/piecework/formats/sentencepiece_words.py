"""How SentencePiece's word model cuts text: before each space marker, except within a run of unknown words.

Such a run is one unknown token. So the cuts are made around the words that are pieces, by patterns that list
them.
"""

import re
from itertools import groupby

from piecework.formats.scored_pieces import MARKER, Pieces
from piecework.formats.sentencepiece_proto import NORMAL, USER_DEFINED
from piecework.spec.patterns import Pattern
from piecework.spec.steps import PatternSplit
from piecework.stages import matching

_CHARS_PER_PATTERN = matching.MAX_PATTERN_CHARS // 8
"""Of the words alone. Escapes and brackets add less than seven times as much."""


def around_known_words(pieces: Pieces) -> tuple[PatternSplit, ...]:
    texts = (pieces.texts[id] for id in pieces.of_type(NORMAL, USER_DEFINED))
    batches: list[list[str]] = []
    room = 0
    for word in sorted(text for text in texts if MARKER not in text[1:]):
        if (room := room - len(word)) < 0:
            batches.append([])
            room = _CHARS_PER_PATTERN - len(word)
        batches[-1].append(word)
    return tuple(PatternSplit(_any_of(batch)) for batch in batches)


def _any_of(words: list[str]) -> Pattern:
    # Grouped by their start, few alternatives are tried for any one word.
    groups = [
        _escaped(start) + "(?:" + "|".join(_escaped(word[3:]) for word in group) + ")"
        for start, group in groupby(words, lambda word: word[:3])
    ]
    return Pattern(f"(?:\\A|(?={MARKER}))(?:{'|'.join(groups)})(?![^{MARKER}])")


def _escaped(text: str) -> str:
    return re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", text)
