"""Say a Spec again in only the terms that tokenizers has, and name each rule that is lost on the way."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from piecework.formats.writers import spaces, suspects
from piecework.formats.writers.dialects import rewrite
from piecework.formats.writers.draft import Gap, some
from piecework.formats.writers.tokenizer_json.restate_models import restate_model
from piecework.spec import AddedToken, Spec
from piecework.spec.decoders import Decoder, ReadSentencePieces, ReplaceInTokens
from piecework.spec.models import RankBpe, Unigram
from piecework.spec.steps import Normalizer, PatternSplit, Replace, SentencePieceText
from piecework.stages.fragment import Fragment
from piecework.stages.normalize import normalize

Step = TypeVar("Step")


def restate(spec: Spec) -> tuple[Spec, list[Gap]]:
    model, gaps = restate_model(spec)
    normalizers = tuple(_in_dialect(step, gaps) for step in _normalizers(spec, gaps))
    restated = replace(
        spec,
        model=model,
        added=_added(spec, normalizers, gaps),
        normalizers=normalizers,
        splitters=tuple(_in_dialect(step, gaps) for step in spec.splitters),
        decoders=tuple(_in_dialect(step, gaps) for step in _decoders(spec)),
    )
    return _with_fixed_ids(restated), gaps


def _in_dialect(step: Step, gaps: list[Gap]) -> Step:
    if not isinstance(step, PatternSplit | Replace | ReplaceInTokens) or step.pattern.dialect != "tiktoken":
        return step
    source, doubts = rewrite(step.pattern, "tokenizers")
    gaps += doubts
    return replace(step, pattern=replace(step.pattern, source=source, dialect="tokenizers"))


def _normalizers(spec: Spec, gaps: list[Gap]) -> Iterator[Normalizer]:
    for step in spec.normalizers:
        if not isinstance(step, SentencePieceText):
            yield step
            continue
        if step.charsmap:
            cause = "tokenizers applies the charsmap a grapheme at a time, SentencePiece by the longest rule"
            gaps.append(Gap(cause, suspects.CHARSMAP))
        steps = spaces.as_normalizers(step)
        inner = spaces.as_normalizers(replace(step, dummy_space="none"))
        if changed := [text for text in step.protected if _normalized(inner, text) != text]:
            gaps.append(
                Gap(f"tokenizers would normalize the symbols {some(changed)}", suspects.spelled(changed))
            )
        yield from steps


def _decoders(spec: Spec) -> Iterator[Decoder]:
    for step in spec.decoders:
        if isinstance(step, ReadSentencePieces):
            id = None if isinstance(spec.model, RankBpe) else spec.model.unknown
            unknown = None if id is None else spec.tokens_by_id()[id]
            yield from spaces.as_decoders(step, unknown, getattr(spec.model, "byte_fallback", False))
        else:
            yield step


def _added(spec: Spec, normalizers: tuple[Normalizer, ...], gaps: list[Gap]) -> tuple[AddedToken, ...]:
    """One for each ID. tokenizers normalizes a token before it looks for it in normalized text."""
    by_id: dict[int, AddedToken] = {}
    early = []
    for token in spec.added:
        if token.verbatim and _normalized(normalizers, token.text) != token.text:
            early.append(token.text)
            token = replace(token, normalized=False)
        by_id.setdefault(token.id, replace(token, verbatim=False))
    if early:
        cause = (
            f"tokenizers cuts the text at {some(early)} first, and then normalizes each part as a whole text"
        )
        gaps.append(Gap(cause, suspects.spelled(early)))
    return tuple(by_id.values())


def _normalized(steps: tuple[Normalizer, ...], text: str) -> str:
    return normalize(steps, Fragment(text)).text


def _with_fixed_ids(spec: Spec) -> Spec:
    """tokenizers disregards an added token's stated ID. It takes the model's, or counts on from its size."""
    model = spec.model
    size = max(model.vocab.values(), default=-1) + 1 if isinstance(model, Unigram) else len(model.vocab)
    outside = [token for token in spec.added if token.text not in model.vocab]
    if [token.id for token in outside] == list(range(size, size + len(outside))):
        return spec
    taken = set(model.vocab.values())
    vocab = {**model.vocab, **{token.text: token.id for token in outside if token.id not in taken}}
    if isinstance(model, Unigram):  # the lowest score leaves that of an unknown character as it was
        more = (min(model.scores, default=0.0),) * (max(vocab.values()) + 1 - size)
        model = replace(model, scores=model.scores[:size] + more)
    return replace(spec, model=replace(model, vocab=vocab))
