"""`prune`: shrink a vocabulary to what a corpus uses."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Unpack

from piecework import engine
from piecework.corpus import Corpus, tell
from piecework.errors import InputError, bad_value
from piecework.files import StrPath, write_files
from piecework.lazy import lazy
from piecework.sizes import whole
from piecework.spec import Spec
from piecework.spec.alphabet import ALPHABET
from piecework.spec.models import MergeBpe, RankBpe, ScoreBpe, Unigram, WordLevel, WordPiece, byte_token
from piecework.spec.renumber import named_ids, renumbered
from piecework.spec.steps import SentencePieceText, SpellBytes
from piecework.stages.bpe import Bpe, MergeLog
from piecework.stages.score_bpe import ScoredBpe
from piecework.stages.tokens import visible
from piecework.tokenizer import Tokenizer
from piecework.training.options import thread_count
from piecework.training.run import TrainingWarning
from piecework.training.sources import Progress, Reading, Text
from piecework.training.usage import id_counts, spec_of


@dataclass(frozen=True, slots=True)
class Pruning:
    """A smaller tokenizer, and how its IDs relate to the old ones."""

    tokenizer: Tokenizer
    old_ids: tuple[int, ...] = field(repr=False)
    """By new ID, in rising order: the rows of an embedding matrix to keep."""
    old_size: int
    bytes: int
    """Of the corpus."""
    used: int
    """How many distinct tokens the corpus used."""
    dropped: int
    """How many of those were removed. At zero, the corpus splits into the same pieces as before."""
    dropped_share: float
    """Their share of the corpus's tokens."""
    warnings: tuple[str, ...]

    @property
    def id_map(self) -> dict[int, int]:
        """From old ID to new, for the tokens that were kept."""
        return {old: new for new, old in enumerate(self.old_ids)}

    def save_map(self, path: StrPath, *, force: bool = False) -> None:
        """Write `id_map` as a JSON object."""
        from piecework.saving.targets import Target

        folder, name = os.path.split(os.path.expanduser(path))
        Target("map", folder, (name,)).check(force)
        write_files(folder, {name: map_file(self)})


def map_file(pruning: Pruning) -> bytes:
    return json.dumps(pruning.id_map, indent=0).encode() + b"\n"


def prune(
    tokenizer: Tokenizer,
    *,
    files: StrPath | Iterable[StrPath] | Corpus | None = None,
    texts: Iterable[str] | None = None,
    min_frequency: int = 1,
    vocab_size: int | None = None,
    parse_special: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
    note: Callable[[str], None] | None = None,
    **reading: Unpack[Reading],
) -> Pruning:
    """Keep the tokens that `files` and `texts` use, and what those are built from, under new IDs.

    Added tokens and the byte alphabet or fallback always stay. `min_frequency` and `vocab_size` also remove
    the rarest tokens that are used. See docs/extending.md.
    """
    spec = spec_of(tokenizer)
    least = whole("min_frequency", min_frequency, least=0)
    most = tokenizer.vocab_size if vocab_size is None else whole("vocab_size", vocab_size)
    text = Text(files, texts, progress=progress, **reading)
    counts = id_counts(tokenizer, text, thread_count(threads), parse_special)
    tell(text.notes, note)
    used = {id: count for id, count in enumerate(counts.tolist()) if count}
    if not used:
        raise InputError("the corpus gives no tokens, so there is nothing to keep; give it a word at least")

    text.progress("pruning", None)
    # A weight below 1 must not remove a token that the default promises to keep.
    kept = _kept(TokenDependencies(spec), used, least if least > 1 else 0, most)
    old_ids = tuple(sorted(kept))
    text.progress("compiling", None)
    runner = engine.from_spec(renumbered(spec, {old: new for new, old in enumerate(old_ids)}), "pruned")
    lost = [count for id, count in used.items() if id not in kept]
    problems = []
    if vocab_size is not None and len(kept) < most:
        problems.append(
            f"only {len(kept):,} tokens are kept, fewer than the {most:,} asked for; "
            "prune on more text, or ask for fewer"
        )
        warnings.warn(problems[0], TrainingWarning, stacklevel=2)
    return Pruning(
        Tokenizer(runner, f"pruned {tokenizer.name}"),
        old_ids,
        tokenizer.vocab_size,
        text.bytes,
        len(used),
        len(lost),
        sum(lost) / sum(used.values()),
        tuple(problems),
    )


def _kept(dependencies: TokenDependencies, used: Mapping[int, float], least: int, most: int) -> set[int]:
    """The most frequent tokens first, each with its parts, for as long as they fit."""
    kept = dependencies.always(used)
    if len(kept) > most:
        raise bad_value(
            "vocab_size", most, f"cannot hold the alphabet and the added tokens; use {len(kept)} or more"
        )
    for id in sorted(used, key=lambda id: (-used[id], id)):
        if used[id] < least or len(kept) == most:
            break
        if len(kept) + len(more := dependencies.of(id) - kept) <= most:
            kept |= more
    return kept


class TokenDependencies:
    """Which tokens a smaller vocabulary must keep: for every text, and to make one given token."""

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
