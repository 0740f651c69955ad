"""The one normalizer that SentencePiece has, chosen to come nearest to a Spec's normalizers and splitters."""

from piecework.formats.scored_pieces import MARKER
from piecework.formats.writers import suspects
from piecework.formats.writers.draft import Gap, some
from piecework.formats.writers.spaces import as_sentencepiece_text
from piecework.spec import Spec
from piecework.spec.models import WordLevel
from piecework.spec.patterns import Pattern
from piecework.spec.steps import (
    GraphemeCharsmap,
    Metaspace,
    Normalizer,
    Prepend,
    Replace,
    SentencePieceText,
    Splitter,
    SplitWhitespace,
)
from piecework.stages import describe

_ESCAPE = Replace(Pattern(" ", "literal"), MARKER)
_SQUEEZES = [SplitWhitespace(), *(Replace(Pattern(" {2,}"), space) for space in (" ", MARKER))]


def text_rules(spec: Spec) -> tuple[SentencePieceText, list[Gap]]:
    gaps: list[Gap] = []
    # A word model cuts at its markers by itself.
    lost: list[Normalizer | Splitter] = [] if isinstance(spec.model, WordLevel) else [*spec.splitters]
    if len(spec.normalizers) == 1 and isinstance(spec.normalizers[0], SentencePieceText):
        rules = spec.normalizers[0]
    else:
        found = as_sentencepiece_text(spec.normalizers)
        if found is None or any(isinstance(step, Metaspace | SplitWhitespace) for step in lost):
            lost[:0] = spec.normalizers
            found = _nearest(spec, lost, gaps)
        rules = found
        if rules.charsmap:
            cause = "SentencePiece applies the charsmap by the longest rule, tokenizers a grapheme at a time"
            gaps.append(Gap(cause, suspects.CHARSMAP))
    return rules, gaps + [Gap(f"SentencePiece has no step {describe.step(step)!r}") for step in lost]


def _nearest(spec: Spec, steps: list[Normalizer | Splitter], gaps: list[Gap]) -> SentencePieceText:
    """Removes from `steps` those that it stands for."""
    charsmap, squeezes, dummy, escapes = "", False, False, False
    for step in steps.copy():
        if isinstance(step, GraphemeCharsmap) and not charsmap:
            charsmap = step.charsmap
        elif step in _SQUEEZES:
            squeezes = True
            cause = "SentencePiece squeezes only spaces, and trims them from both ends of the text"
            gaps.append(Gap(cause, (*suspects.SPACES, "a\x85b", "a\u2028b", f"a{MARKER}")))
        elif step == Prepend(MARKER):
            dummy = True
        elif step == _ESCAPE:
            escapes = True
        elif isinstance(step, Metaspace) and step.marker == MARKER:
            dummy, escapes = dummy or step.prepend != "never", True
            gaps += _metaspace_gaps(spec, step, squeezes)
        else:
            continue
        steps.remove(step)
    return SentencePieceText(
        charsmap, (), squeezes, "before" if dummy else "none", MARKER if escapes else " "
    )


def _metaspace_gaps(spec: Spec, step: Metaspace, squeezes: bool) -> list[Gap]:
    gaps = []
    if step.prepend != "never":
        cause = f"SentencePiece puts {MARKER} before every text, even one that starts with it"
        gaps.append(Gap(cause + " or a space" * (not squeezes), suspects.SPACES))
    vocab = spec.model.vocab
    if step.split and (across := sorted((t for t in vocab if MARKER in t[1:]), key=vocab.__getitem__)):
        cause = f"SentencePiece does not cut at spaces, so tokens can span them ({some(across)})"
        gaps.append(Gap(cause, suspects.spelled(across)))
    return gaps
