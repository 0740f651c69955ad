"""Where text can be cut so that encoding the two parts gives the IDs of the whole.

Rules are derived from the Spec alone. They start at the model, or at a splitter that ends words, and are
pulled back through each earlier stage, which can only narrow them; a stage that is not understood leaves
none. The second part is encoded as a continuation: it gets no dummy prefix, and its start is not stripped.

Threads within one document depend on this, and so does the cache of any tokenizer without a pattern scanner.
"""

from collections.abc import Iterable

from piecework.spec import Spec
from piecework.spec.steps import Metaspace, Prepend, SentencePieceText, Strip
from piecework.stages.added import needles
from piecework.stages.cuts.added import despite_added_tokens
from piecework.stages.cuts.normalizers import before_normalizer
from piecework.stages.cuts.rule import CutRule
from piecework.stages.cuts.running_sum import carries_sum
from piecework.stages.cuts.words import MOST_RULES, word_boundaries
from piecework.stages.sharing import shared

__all__ = ["CutRule", "carries_sum", "cut_rules", "gap_cut_rules", "treats_openings"]


def cut_rules(spec: Spec, parse_special: bool) -> list[CutRule]:
    """For text as the caller gives it."""
    return _despite_tokens(gap_cut_rules(spec, parse_special), spec, parse_special, normalized=False)


@shared
def gap_cut_rules(spec: Spec, parse_special: bool) -> list[CutRule]:
    """For the text between the added tokens that are matched before normalizing."""
    rules = _despite_tokens(word_boundaries(spec), spec, parse_special, normalized=True)
    for normalizer in reversed(spec.normalizers):
        rules = _tidied(each for rule in rules for each in before_normalizer(normalizer, rule))[:MOST_RULES]
    return rules


def treats_openings(spec: Spec) -> bool:
    """Whether a continuation is encoded differently from the same text on its own."""
    return (
        any(isinstance(step, Prepend | Strip | SentencePieceText) for step in spec.normalizers)
        or any(isinstance(step, Metaspace) for step in spec.splitters[:1])
        or carries_sum(spec)
    )


def _despite_tokens(
    rules: Iterable[CutRule], spec: Spec, parse_special: bool, *, normalized: bool
) -> list[CutRule]:
    tokens = needles(spec, normalized=normalized)
    if any(parse_special or not token.special for token in tokens.values()):
        rules = despite_added_tokens(rules, tokens, treats_openings(spec))
    return _tidied(rules)


def _tidied(rules: Iterable[CutRule]) -> list[CutRule]:
    """Without empty rules, and with those that share their first set joined."""
    joined: dict[object, CutRule] = {}
    for before, after in rules:
        if after and (before is None or before):
            earlier = joined.get(before)
            joined[before] = CutRule(before, earlier.after | after if earlier else after)
    return list(joined.values())
