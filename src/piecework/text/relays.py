"""From a Spec's decoders to the relays that give the same text a token at a time."""

from collections.abc import Iterator
from typing import assert_never

from piecework.spec.decoders import (
    Ctc,
    Decoder,
    Fuse,
    ReadBytes,
    ReadByteTokens,
    ReadMetaspace,
    ReadPrefixes,
    ReadSentencePieces,
    ReadSuffixes,
    ReplaceInTokens,
    StripTokens,
)
from piecework.spec.patterns import Pattern
from piecework.stages.vocabulary import Vocabulary, byte_of
from piecework.text.fused_relays import HoldAll, ReplaceLiteral, StripEnds
from piecework.text.token_relays import (
    ByteRuns,
    EachToken,
    LastDiffers,
    LooseBytes,
    Reassembled,
    Relay,
    SentencePieces,
    WithoutRepeats,
    runner,
)


def relays(steps: tuple[Decoder, ...], vocabulary: Vocabulary) -> Iterator[Relay]:
    if not steps:
        yield EachToken(runner((), vocabulary), first_differs=True)
    for at, step in enumerate(steps):
        run, later = runner((step,), vocabulary), steps[at + 1 :]
        match step:
            case Fuse() | ReadBytes():
                if isinstance(step, ReadBytes):
                    yield LooseBytes(vocabulary.unspelled)
                    yield from [] if _blind_to_characters(later) else [Reassembled()]
                yield from _after_fusing(later, vocabulary)
                return
            case ReplaceInTokens() | StripTokens():
                yield EachToken(run, first_differs=False)
            case ReadMetaspace() | ReadPrefixes():
                yield EachToken(run, first_differs=True)
            case ReadSuffixes():
                yield LastDiffers(run, in_parts=_blind_to_edges(later))
            case ReadByteTokens() if _blind_to_edges(later) and _blind_to_characters(later):
                yield LooseBytes(_bytes_of)
            case ReadByteTokens():
                yield ByteRuns(in_parts=_blind_to_edges(later))
            case Ctc():
                yield WithoutRepeats(run)
            case ReadSentencePieces():
                yield SentencePieces(step, vocabulary)
            case _:
                assert_never(step)


def _after_fusing(steps: tuple[Decoder, ...], vocabulary: Vocabulary) -> Iterator[Relay]:
    for at, step in enumerate(steps):
        match step:
            case Fuse() | ReadPrefixes(clean_up=False):
                pass
            case StripTokens(char, left, right):
                yield StripEnds(char, left, right)
            case ReplaceInTokens(Pattern(old, "literal"), new) if old:
                yield ReplaceLiteral(old, new)
            case ReadSuffixes(suffix) if suffix:
                yield ReplaceLiteral(suffix, "")
            case ReadMetaspace(marker, prepended) if len(marker) == 1:
                yield StripEnds(marker, int(prepended), 0)
                yield ReplaceLiteral(marker, " ")
            case _:
                yield HoldAll(runner(steps[at:], vocabulary))
                return


def _bytes_of(token: str) -> bytes:
    return token.encode("utf-8", "surrogateescape") if (byte := byte_of(token)) is None else bytes([byte])


def _blind_to_characters(steps: tuple[Decoder, ...]) -> bool:
    """Whether these give the same bytes if a character reaches them a byte at a time."""
    return all(step == Fuse() or (isinstance(step, StripTokens) and step.char.isascii()) for step in steps)


def _blind_to_edges(steps: tuple[Decoder, ...]) -> bool:
    """Whether these give the same text if a token reaches them as several."""
    for step in steps:
        match step:
            case Fuse():
                return True
            case ReplaceInTokens(Pattern(old, "literal")) | ReadMetaspace(old) if len(old) == 1:
                # A part that is replaced by nothing would still take the place of the first token.
                if isinstance(step, ReplaceInTokens) and not step.content:
                    return False
            case _:
                return False
    return True
