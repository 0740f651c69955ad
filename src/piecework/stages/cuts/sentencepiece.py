"""From a rule for the output of SentencePiece's own normalizer to one for its input."""

from functools import lru_cache

from piecework.spec.steps import SentencePieceText
from piecework.stages import charsmap
from piecework.stages.cuts.rule import CutRule
from piecework.unicode.sets import CharSet


def before_sentencepiece_text(step: SentencePieceText, rule: CutRule) -> CutRule:
    """After a character that stays and is no space, and before one whose replacement nothing else decides."""
    changeable, unsure, spaces = _characters(step)
    after = rule.after - unsure
    return CutRule(rule.before_chars - changeable, after | spaces if step.space[0] in rule.after else after)


@lru_cache(maxsize=8)
def _characters(step: SentencePieceText) -> tuple[CharSet, CharSet, CharSet]:
    """Those that may not stay before a cut, those that may not after one, and those that become a space."""
    table = charsmap.parse(step.charsmap)
    singles = table.single_rules()
    protected = CharSet.of(char for symbol in step.protected for char in symbol)
    changeable = CharSet.of([" ", *step.space, *singles, *table.later_chars()])
    entangled = protected | CharSet.of(table.later_chars() | table.chars_that_go_on())
    spaces = CharSet.of(char for char in (" ", *singles) if singles.get(char, char) == " ")
    return changeable, CharSet.of([" ", *singles]) | entangled, spaces - entangled
