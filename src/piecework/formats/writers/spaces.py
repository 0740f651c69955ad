"""SentencePiece's treatment of spaces, spelled in the steps that tokenizer.json has.

One direction is a translation. The other recognises its results, so that a file converted twice is exact.
"""

from piecework.formats.scored_pieces import MARKER
from piecework.spec.decoders import (
    Decoder,
    Fuse,
    ReadByteTokens,
    ReadSentencePieces,
    ReplaceInTokens,
    StripTokens,
)
from piecework.spec.patterns import Pattern
from piecework.spec.steps import GraphemeCharsmap, Normalizer, Prepend, Replace, SentencePieceText


def as_normalizers(step: SentencePieceText) -> tuple[Normalizer, ...]:
    """The same steps, but for how the charsmap is matched and what is protected from it."""
    steps: list[Normalizer] = [GraphemeCharsmap(step.charsmap)] if step.charsmap else []
    if step.squeeze_spaces:
        steps.append(Replace(Pattern(r"\A +|(?<= ) +"), ""))
    if step.dummy_space == "before":
        steps.append(Prepend(step.space))
    if step.space != " ":
        steps.append(Replace(Pattern(" ", "literal"), step.space))
    if step.squeeze_spaces:  # SentencePiece trims the end last, so a literal marker goes too
        steps.append(Replace(Pattern(rf"(?<!{step.space}){step.space}+\z"), ""))
    if step.dummy_space == "after":
        steps.append(Replace(Pattern(r"(?<=[\s\S])\z"), step.space))
    return tuple(steps)


def as_sentencepiece_text(steps: tuple[Normalizer, ...]) -> SentencePieceText | None:
    """The step that `as_normalizers` would turn into these."""
    charsmap = steps[0].charsmap if steps and isinstance(steps[0], GraphemeCharsmap) else ""
    candidates = (
        SentencePieceText(charsmap, (), squeeze, dummy, space)
        for squeeze in (False, True)
        for dummy in ("before", "after", "none")
        for space in (MARKER, " ")
    )
    return next((step for step in candidates if as_normalizers(step) == steps), None)


def as_decoders(step: ReadSentencePieces, unknown: str | None, byte_fallback: bool) -> tuple[Decoder, ...]:
    """The same text for whatever `encode` gives. `unknown` is the unknown token's spelling."""
    steps: list[Decoder] = []
    if unknown not in (None, step.unknown_text) and not byte_fallback:
        escaped = "".join(char if char.isalnum() else rf"\x{{{ord(char):X}}}" for char in unknown or "")
        steps.append(ReplaceInTokens(Pattern(rf"\A{escaped}\z"), step.unknown_text))
    spaces = ReplaceInTokens(Pattern(MARKER, "literal"), " ")
    fused = (ReadByteTokens(), Fuse()) if byte_fallback else (Fuse(),)
    # With an unknown token, leading spaces go while they are markers, so that its own stays.
    if step.squeeze_spaces:
        return (*steps, *fused, ReplaceInTokens(Pattern(rf"\A{MARKER}+"), ""), spaces)
    if steps:
        return (*steps, *fused, *[StripTokens(MARKER, left=1)] * step.dummy_space, spaces)
    return (spaces, *fused, *[StripTokens(" ", left=1)] * step.dummy_space)
