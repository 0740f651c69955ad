"""Unigram training. From many candidate pieces, estimate their chances by EM, drop the least useful, repeat.

A piece's use is the likelihood that the corpus would lose without it: its expected count, times how much less
likely its best split into other pieces is, where each further token has a cost too.
"""

from __future__ import annotations

import math
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from piecework.engine import _native
from piecework.engine.compile.tables import class_table, strings, trie
from piecework.formats.tokenizer_json.models import UNKNOWN_PENALTY
from piecework.spec.models import Unigram
from piecework.training import models
from piecework.training.counter import assembler
from piecework.training.counting import Words
from piecework.training.options import Options
from piecework.training.sources import Progress
from piecework.unicode import ranges_of

_CANDIDATES_A_TOKEN = 12
_LEAST_CANDIDATES, _MOST_CANDIDATES = 20_000, 2_000_000
_MOST_CANDIDATE_BYTES = 7_000_000
"""So that they fit in a trie."""
_CANDIDATE_COST = 400
_KEPT_IN_A_ROUND = 0.75
_STEPS_IN_A_ROUND = 2
_TOKEN_COST = 5.0
"""In nats. Likelihood alone sees no gain in joining letters that are independent, as those of DNA are."""
_PRIOR = 0.3
"""The weight of how often a piece occurs at all. It saves short pieces for when the long ones have gone."""
_BYTE_NAMES = "<>x0123456789ABCDEF"

Floats = NDArray[np.float64]


def train_unigram(words: Words, options: Options, room: int, progress: Progress) -> Unigram:
    totals = words.list.char_counts()
    # With these, the text "<0x41>" always has a better split than the token of that name, which means "A".
    chars = sorted({*models.covering(totals, options.coverage), *_BYTE_NAMES * options.byte_fallback})
    size = len(chars) + options.vocab_size - len(models.numbered(chars, options))
    progress("finding candidates", None)
    longer, counts = _candidates(words, chars, options, room)
    pieces = [char.encode() for char in chars] + longer
    uses = occurrences = np.concatenate([[float(sum(totals.get(char, ()))) for char in chars], counts])

    rounds = max(math.ceil(math.log(size / len(pieces), _KEPT_IN_A_ROUND)), 0) + 1
    done = 0
    while True:
        progress("pruning", min(done / rounds, 1))
        table = trie(pieces)
        for _ in range(_STEPS_IN_A_ROUND):
            found = _native.training.expected_uses(
                words.list, table, _chances(uses).tobytes(), options.threads
            )
            uses = np.frombuffer(found)
        if len(pieces) <= size:
            return _model(pieces, uses, options)
        uses = uses + occurrences * (_PRIOR * math.fsum(uses) / math.fsum(occurrences))
        worth = _worth(pieces, table, uses)
        worth[: len(chars)] = np.inf
        kept = np.zeros(len(pieces), np.bool_)
        kept[np.argsort(-worth, kind="stable")[: max(size, int(len(pieces) * _KEPT_IN_A_ROUND))]] = True
        pieces, uses, occurrences = list(compress(pieces, kept)), uses[kept], occurrences[kept]
        done += 1


def _candidates(words: Words, chars: list[str], options: Options, room: int) -> tuple[list[bytes], Floats]:
    wanted = max(_CANDIDATES_A_TOKEN * options.vocab_size, _LEAST_CANDIDATES)
    most = min(wanted, max(room // 2 // _CANDIDATE_COST, options.vocab_size), _MOST_CANDIDATES)
    least = min(max(options.min_frequency, 2) * words.scale, 2**63)
    rules = _native.training.SubstringRules(
        options.longest_token, least, most, _MOST_CANDIDATE_BYTES, options.threads
    )
    allowed = assembler().build(class_table([(ranges_of("".join(chars)), 1)]))
    found = _native.training.frequent_substrings(words.list, allowed, rules)
    taken = set(models.reserved(options))
    texts = [found.texts[at] for at in range(len(found.texts))]
    free = np.array([text not in taken for text in texts], np.bool_)
    return [text.encode() for text in compress(texts, free)], np.frombuffer(found.counts, np.uint64)[
        free
    ].astype(float)


def _chances(uses: Floats) -> Floats:
    chances: Floats = np.maximum(uses / max(math.fsum(uses), 1e-300), _native.training.LEAST_CHANCE)
    return chances


def _scores(uses: Floats) -> Floats:
    """To six decimals, which every reader of the file takes alike."""
    return np.round(np.log(_chances(uses)), 6)


def _worth(pieces: list[bytes], table: bytes, uses: Floats) -> Floats:
    scores = _scores(uses) - _TOKEN_COST
    spelled = assembler().build(strings(pieces))
    worth: Floats = uses * (
        scores - np.frombuffer(_native.training.best_splits(spelled, table, scores.tobytes())).clip(-1e6)
    )
    return worth


def _model(pieces: list[bytes], uses: Floats, options: Options) -> Unigram:
    learned = sorted(zip((-_scores(uses)).tolist(), map(bytes.decode, pieces), strict=True))
    vocab = models.numbered((piece for _, piece in learned), options)
    # Below any split of a byte's name into its six characters.
    reserved = math.floor(-7 * learned[-1][0]) - 1.0
    scores = (reserved,) * (len(vocab) - len(learned)) + tuple(-cost + 0.0 for cost, _ in learned)
    return Unigram(
        vocab, scores, vocab[options.unknown or ""], reserved - UNKNOWN_PENALTY, options.byte_fallback
    )
