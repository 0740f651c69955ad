"""tiktoken's and SentencePiece's models, as the nearest that tokenizers has."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby

from piecework.formats.scored_pieces import UNKNOWN_PENALTY
from piecework.formats.writers import suspects
from piecework.formats.writers.draft import Gap, some
from piecework.formats.writers.merges import every_split
from piecework.formats.writers.tokenizer_json.models import spelling_of
from piecework.spec import Spec
from piecework.spec.models import MergeBpe, Model, RankBpe, ScoreBpe, Unigram
from piecework.stages.tokens import visible


def restate_model(spec: Spec) -> tuple[Model, list[Gap]]:
    match model := spec.model:
        case RankBpe(vocab):
            merges = every_split(sorted(vocab, key=vocab.__getitem__), vocab.keys())
            return MergeBpe(vocab, tuple(merges), whole_words=True), []
        case ScoreBpe():
            return _by_merges(model, spec)
        case Unigram():
            model = _with_unknown_score_listed(model)
            return replace(model, hidden=(), single_precision=False), list(_unigram_gaps(model, spec))
    return model, []


def _by_merges(model: ScoreBpe, spec: Spec) -> tuple[MergeBpe, list[Gap]]:
    # An added token is found before the model runs, so nothing merges into it, or from it.
    found_first = {token.id for token in spec.added if not token.special and not token.single_word}
    skipped = {*model.hidden, *found_first, *([] if model.unknown is None else [model.unknown])}
    vocab = visible(model.vocab, skipped)

    def priority(token: str) -> tuple[float, float]:
        score = model.scores[vocab[token]]
        return -score, -math.copysign(1, score)

    # Of tied tokens the longest goes first, which lets the leftmost grow as it does in SentencePiece.
    joined = sorted((t for t in vocab if len(t) > 1), key=lambda t: (priority(t), -len(t), vocab[t]))
    gaps = []
    if tied := [group for _, each in groupby(joined, priority) if len(group := list(each)) > 1]:
        gaps.append(
            Gap(
                f"{sum(map(len, tied)):,} tokens have tied scores ({some(tied[0])}), of which SentencePiece "
                "merges the leftmost first, and a list of merges the first listed",
                suspects.rivals(tied),
            )
        )
    if partial := _with_missing_characters(vocab):
        cause = f"merges cannot make tokens from characters that are no tokens ({some(partial)})"
        gaps.append(Gap(cause, suspects.spelled(partial)))
    if unused := _spellings(model.vocab, set(model.unused)):
        cause = f"tokenizers does not take unused tokens apart again ({some(unused)})"
        gaps.append(Gap(cause, suspects.spelled(unused)))
    gaps += _hidden_gaps([token for token in _hidden(model, spec) if len(token) == 1])
    merges = tuple(every_split(joined, vocab.keys()))
    fuses = model.unknown is not None
    return MergeBpe(model.vocab, merges, False, model.unknown, fuses, model.byte_fallback), gaps


def _with_unknown_score_listed(model: Unigram) -> Unigram:
    """tokenizers scores an unknown character by the lowest score listed, which a hidden token can set."""
    lowest = model.unknown_score + UNKNOWN_PENALTY
    if model.unknown is None or model.unknown not in model.hidden or lowest > min(model.scores) - 1:
        return model
    return replace(model, scores=(*model.scores[: model.unknown], lowest, *model.scores[model.unknown + 1 :]))


def _unigram_gaps(model: Unigram, spec: Spec) -> Iterator[Gap]:
    if model.single_precision:
        cause = (
            "SentencePiece adds scores in 32 bits and tokenizers in 64, so near ties can fall the other way"
        )
        yield Gap(cause, suspects.near_ties(model.vocab))
    elif inexact := {score for score in set(model.scores) if spelling_of(score) is None}:
        cause = (
            f"tokenizers would read {len(inexact):,} scores wrong in their last bit, such as {min(inexact)}"
        )
        yield Gap(cause, suspects.near_ties(model.vocab))
    yield from _hidden_gaps(_hidden(model, spec))
    theirs = min(model.scores, default=0.0) - UNKNOWN_PENALTY
    # The score of an unknown character matters only where some token offers a way around it.
    differs = model.unknown is not None and not math.isclose(theirs, model.unknown_score, rel_tol=1e-6)
    skipped = {*model.hidden, *spec.special_ids()}
    if differs and (partial := _with_missing_characters(visible(model.vocab, skipped))):
        cause = f"tokenizers scores an unknown character {theirs:g}, not {model.unknown_score:g}"
        yield Gap(cause, suspects.spelled(partial))


def _hidden(model: ScoreBpe | Unigram, spec: Spec) -> list[str]:
    return _spellings(model.vocab, set(model.hidden) - {token.id for token in spec.added})


def _hidden_gaps(tokens: list[str]) -> list[Gap]:
    cause = f"in tokenizers, text that spells a byte piece or an unused one is that token ({some(tokens)})"
    return [Gap(cause, suspects.spelled(tokens))] if tokens else []


def _spellings(vocab: Mapping[str, int], ids: set[int]) -> list[str]:
    return sorted((token for token, id in vocab.items() if id in ids), key=vocab.__getitem__)


def _with_missing_characters(vocab: Mapping[str, int]) -> list[str]:
    missing = set("".join(vocab)) - vocab.keys()
    return _spellings(vocab, {id for token, id in vocab.items() if missing and not missing.isdisjoint(token)})
