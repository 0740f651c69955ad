"""Which tokens a smaller vocabulary must keep: for every text, and to make one given token."""

from __future__ import annotations

from collections.abc import Iterable

from piecework.lazy import lazy
from piecework.spec import Spec
from piecework.spec.alphabet import ALPHABET
from piecework.spec.models import MergeBpe, RankBpe, ScoreBpe, Unigram, WordLevel, WordPiece, byte_token
from piecework.spec.renumber import named_ids
from piecework.spec.steps import SentencePieceText, SpellBytes
from piecework.stages.bpe import Bpe, MergeLog
from piecework.stages.score_bpe import ScoredBpe
from piecework.stages.tokens import visible


class TokenDependencies:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._model = model = spec.model
        self._tokens = {id: token for token, id in model.vocab.items()}
        self._falls_back = isinstance(model, MergeBpe | ScoreBpe | Unigram) and model.byte_fallback
        self._stand_ins = self._ids(map(byte_token, range(256 * self._falls_back)))
        if not isinstance(model, RankBpe) and model.unknown is not None:
            self._stand_ins.add(model.unknown)

    def always(self, used: Iterable[int]) -> set[int]:
        """What stays however rare it is. Where there is no byte fallback, the characters of `used` do."""
        spec, model = self._spec, self._model
        ids = named_ids(spec) | self._stand_ins | {token.id for token in spec.added}
        for step in spec.normalizers:
            ids |= self._ids(step.protected if isinstance(step, SentencePieceText) else ())
        if SpellBytes() in (*spec.normalizers, *spec.splitters):
            ids |= self._characters(ALPHABET)
        elif not self._falls_back:
            ids |= self._characters("".join(self._tokens.get(id, "") for id in used if id not in ids))
        if isinstance(model, ScoreBpe):  # these steer merges, though they never come out
            ids.update(*map(self.of, model.unused))
        if isinstance(model, Unigram):  # files derive an unknown character's score from the lowest one
            for vocab in (model.vocab, visible(model.vocab, {*model.hidden, *(t.id for t in spec.added)})):
                ids.update(*map(self.of, sorted(vocab.values(), key=model.scores.__getitem__)[:1]))
        return ids

    def of(self, id: int) -> set[int]:
        """A token and all that it is built from."""
        model, token = self._model, self._tokens.get(id)
        if token is None or id in self._stand_ins or isinstance(model, WordPiece | WordLevel):
            return {id}
        if isinstance(model, Unigram):
            return {id} | self._characters(token)
        # Until something merges across its edges, a stretch of a word merges as it would alone.
        log = MergeLog()
        self._bpe.segment(token, log)
        parts = {each.id for each in (*log.symbols, *(made.result for made in log.merges)) if each.id >= 0}
        if isinstance(model, MergeBpe):
            is_looked_up = model.whole_words and not self._falls_back
            if model.prefix or model.suffix or not (id in parts or is_looked_up):
                return self._by_any_merge(token)
        return {id} | parts

    @lazy
    def _bpe(self) -> Bpe | ScoredBpe:
        model = self._model
        assert isinstance(model, MergeBpe | RankBpe | ScoreBpe)
        return ScoredBpe(model) if isinstance(model, ScoreBpe) else Bpe(model)

    @lazy
    def _halves(self) -> dict[str, set[str]]:
        model = self._model
        assert isinstance(model, MergeBpe)
        halves: dict[str, set[str]] = {}
        for pair in model.merges:
            halves.setdefault(model.joined(*pair), set()).update(pair)
        return halves

    def _by_any_merge(self, token: str) -> set[int]:
        """For a token whose spelling is not the text that makes it."""
        found, waiting = {token}, [token]
        while waiting:
            more = self._halves.get(waiting.pop(), set()) - found
            found |= more
            waiting += more
        return self._ids(found)

    def _characters(self, text: str) -> set[int]:
        model = self._model
        if isinstance(model, WordLevel):
            return set()
        prefixes = {"", model.prefix if isinstance(model, MergeBpe | WordPiece) else ""}
        suffixes = {"", model.suffix if isinstance(model, MergeBpe) else ""}
        return self._ids(a + char + z for char in set(text) for a in prefixes for z in suffixes)

    def _ids(self, tokens: Iterable[str]) -> set[int]:
        vocab = self._model.vocab
        return {vocab[token] for token in tokens if token in vocab}
