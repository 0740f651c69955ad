"""Go on with a BPE's training: count words as it sees them, and append characters and merges."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from math import inf

from piecework.errors import UnsupportedError
from piecework.results import Merge
from piecework.spec import Spec
from piecework.spec.models import MergeBpe, RankBpe, ScoreBpe
from piecework.spec.patterns import Pattern
from piecework.spec.steps import Metaspace, PatternSplit, PrefixSpace, SentencePieceText, SpellBytes, Splitter
from piecework.stages.added import Finder, Found
from piecework.stages.fragment import Fragment
from piecework.stages.pipeline import Pipeline
from piecework.stages.vocabulary import SPACE_MARKER, byte_of
from piecework.training import memory
from piecework.training.counting import Words, count_words
from piecework.training.models import learn_merges
from piecework.training.sources import Progress, Stretch, Text

Bpe = MergeBpe | RankBpe | ScoreBpe


class Gaps(Text):
    """The text between added tokens, which is all that a model gets to see."""

    finder: Finder | None = None

    def __iter__(self) -> Iterator[Stretch]:
        for stretch in super().__iter__():
            if self.finder:
                parts = chain(*(self.finder.split(Fragment(text), False) for text in stretch.documents))
                gaps = ["" if isinstance(part, Found) else part.text for part in parts]
                stretch = stretch._replace(documents=gaps)
            yield stretch


class Continuation:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._model = model = _extendable(spec)
        self._falls_back = not isinstance(model, RankBpe) and model.byte_fallback
        self._on_bytes = (
            spec.splitters[-1:] == (SpellBytes(),)
            and not isinstance(model, ScoreBpe)
            and not self._falls_back
        )
        self._splitters = spec.splitters[:-1] if self._on_bytes else spec.splitters
        self._is_unsplit = not any(map(_cuts, self._splitters))
        self._tokens = [token or "" for token in spec.tokens_by_id()]

    def count(self, text: Gaps, threads: int, room: int) -> Words:
        spec, splitters = self._spec, self._splitters
        if ordinary := {token.text: token for token in spec.added if token.text and not token.special}:
            text.finder = Finder(ordinary)
        if self._is_unsplit:
            splitters += (self._at_spaces(),)
        return count_words(text, spec.normalizers, splitters, threads=threads, room=room, cost=memory.MERGING)

    def learn(
        self, words: Words, most: int, min_frequency: int, longest: int, progress: Progress
    ) -> tuple[Spec, list[str], list[Merge]]:
        """The extended Spec, its new characters and its new merges: `most` of them in all, or fewer."""
        savings = dict(self._missing_characters(words, min_frequency)[:most])
        first = len(self._tokens)
        # An added token that shares its ID with another still has a spelling that no merge may take.
        aliases = [token.text for token in self._spec.added if self._tokens[token.id] != token.text]
        merges = list(
            learn_merges(
                _appended(self._model, first, list(savings), []),
                [*self._tokens, *savings, *aliases],
                [*self._lengths(), *[1] * len(savings), *[0] * len(aliases)],
                words,
                on_bytes=self._on_bytes,
                most=most,
                min_frequency=min_frequency,
                longest=longest,
                progress=progress,
            )
        )
        # A character saves at least as much as any merge that uses it, so none is cut from under one.
        chars = list(savings)
        while len(chars) + len(merges) > most:
            if chars and (not merges or savings[chars[-1]] < merges[-1].count):
                chars.pop()
            else:
                merges.pop()
        merges = [merge._replace(id=first + len(chars) + merge.rank) for merge in merges]
        return replace(self._spec, model=_appended(self._model, first, chars, merges)), chars, merges

    def _at_spaces(self) -> Splitter:
        """Without it, a whole document would count as one word."""
        seen = Pipeline(self._spec).words("a b", False, self._splitters)
        spelled = "".join(word.text for word in seen if not isinstance(word, Found))
        found = re.search("a(.)b", spelled)
        trails = any(
            isinstance(step, SentencePieceText) and step.dummy_space == "after"
            for step in self._spec.normalizers
        )
        marker = Pattern(found[1] if found else SPACE_MARKER, "literal")
        return PatternSplit(marker, "merged_with_previous" if trails else "merged_with_next")

    def _missing_characters(self, words: Words, min_frequency: int) -> list[tuple[str, float]]:
        """Each with the tokens that it would save, most first. Without byte fallback, each saves text."""
        if self._on_bytes:
            return []
        taken = {*self._model.vocab, *(token.text for token in self._spec.added)}
        savings = {
            char: sum(both) / words.scale * (len(char.encode()) - 1 if self._falls_back else 1)
            for char, both in words.list.char_counts().items()
            if char not in taken and sum(both) >= min_frequency * words.scale
        }
        ranked = sorted(filter(savings.get, savings), key=lambda char: (-savings[char], char))
        return [(char, savings[char] if self._falls_back else inf) for char in ranked]

    def _lengths(self) -> list[int]:
        """Zero for what must not merge: tokens that stand for other text, and digits that were kept apart."""
        model = self._model
        fixed = {*self._spec.special_ids(), None if isinstance(model, RankBpe) else model.unknown}
        fixed.update(model.hidden if isinstance(model, ScoreBpe) else ())
        lengths = [
            len(token)
            if model.vocab.get(token) == id and id not in fixed and not (self._falls_back and _is_byte(token))
            else 0
            for id, token in enumerate(self._tokens)
        ]
        numeric = [id for id, length in enumerate(lengths) if length and re.search("[0-9]", self._tokens[id])]
        if self._is_unsplit and max(lengths, default=0) > 1 and all(lengths[id] == 1 for id in numeric):
            for id in numeric:
                lengths[id] = 0
        return lengths


def _is_byte(token: str) -> bool:
    return byte_of(token) is not None


def _cuts(step: Splitter) -> bool:
    return step.split if isinstance(step, Metaspace) else not isinstance(step, PrefixSpace | SpellBytes)


def _extendable(spec: Spec) -> Bpe:
    model = spec.model
    if not isinstance(model, Bpe):
        raise UnsupportedError(
            f"this is a {type(model).__name__} tokenizer, but only BPE can be extended; train a new one"
        )
    if isinstance(model, MergeBpe) and (model.prefix or model.suffix):
        raise UnsupportedError(
            f"this BPE marks parts of words with {model.prefix or model.suffix!r}, but only one without such "
            "marks can be extended; train a new one"
        )
    return model


def _appended(model: Bpe, first_id: int, chars: Sequence[str], merges: Sequence[Merge]) -> Bpe:
    """Every new merge ranks after every old one."""
    tokens = [*chars, *(merge.token for merge in merges)]
    vocab = {**model.vocab, **{token: id for id, token in enumerate(tokens, first_id)}}
    if isinstance(model, RankBpe):
        return RankBpe(vocab)
    if isinstance(model, MergeBpe):
        return replace(model, vocab=vocab, merges=(*model.merges, *((m.left, m.right) for m in merges)))
    lowest = min(model.scores, default=0.0)
    step = max(1.0, abs(lowest) / 2**20)  # files hold 32 bits, in which these must still differ
    later = array("f", (lowest - step * place for place in range(1, len(tokens) + 1)))
    padding = (0.0,) * (first_id - len(model.scores))
    return replace(model, vocab=vocab, scores=(*model.scores[:first_id], *padding, *later))
