"""What a trained tokenizer promises: the same file each time, the same IDs elsewhere, and no lost text."""

import random
import signal
from collections import Counter
from math import prod

import numpy as np
import pytest
import tokenizers

from piecework import TrainingWarning, load, train
from piecework.engine import _native
from piecework.engine.compile.tables import trie
from piecework.training import memory
from piecework.training.counting import count_words
from piecework.training.options import ALGORITHMS
from piecework.training.sources import Text

DNA = "".join(random.Random(2).choices("ACGT", k=100_000))
AWKWARD = [
    "",
    " ",
    "▁",
    " ▁a▁ ▁",
    "<0x41>",
    "a<0xE2><0x96>",
    "<unk>",
    "<UNK> <s>",
    "\0\r\n\t  x ",
    "Ġ ﬁ é 𓀀\ufeff",
]


def saved(tok, path):
    tok.save(path, force=True)
    return path.read_bytes()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_one_file_for_any_threads_and_tokenizers_agrees(prose, tmp_path, algorithm):
    path = tmp_path / "tokenizer.json"
    one, tok = (
        train(texts=prose, algorithm=algorithm, vocab_size=600, special_tokens=["<s>"], threads=threads)
        for threads in (1, 5)
    )
    assert saved(one, path) == saved(tok, path)
    assert tok.vocab_size == 600 or algorithm == "char"
    reference, loaded = tokenizers.Tokenizer.from_file(str(path)), load(path)
    for text in [*prose[:20], *AWKWARD, "z" * 150, "ba" * 150]:
        ids = reference.encode(text, add_special_tokens=False).ids
        assert tok.encode(text, parse_special=True) == ids == loaded.encode(text, parse_special=True), text
        assert tok.decode(ids) == reference.decode(ids, skip_special_tokens=False), text


@pytest.mark.parametrize("algorithm", ["bpe", "unigram"])
def test_dropping_words_does_not_depend_on_threads(prose, tmp_path, monkeypatch, algorithm):
    monkeypatch.setattr(memory, "room_for_words", lambda *_: 150_000)
    monkeypatch.setattr("piecework.corpus.limits.BLOCK_BYTES", 70_000)
    results = set()
    for threads in (1, 4):
        with pytest.warns(TrainingWarning, match=r"rare words that make up [\d.]+% of the text"):
            tok = train(texts=prose, algorithm=algorithm, vocab_size=500, threads=threads)
        results.add((saved(tok, tmp_path / "t.json"), tok.training.dropped_share))
    assert len(results) == 1
    assert 0 < tok.training.dropped_share < 1


@pytest.mark.filterwarnings("ignore::piecework.TrainingWarning")
@pytest.mark.parametrize("seen", [False, True])
@pytest.mark.parametrize(
    "how",
    [
        {"algorithm": "bpe"},
        {"algorithm": "unigram"},
        {"algorithm": "unigram", "split": "none"},
        {"algorithm": "char-bpe", "byte_fallback": True, "split": "none"},
        {"algorithm": "char", "byte_fallback": True},
    ],
    ids=lambda how: "-".join(map(str, how.values())),
)
def test_any_text_round_trips(prose, how, seen):
    tok = train(texts=prose[:10] + AWKWARD * 30 * seen, vocab_size=500, special_tokens=["<s>"], **how)
    rng = random.Random(1)
    for text in AWKWARD + ["".join(rng.choices(AWKWARD + list("".join(AWKWARD)), k=6)) for _ in range(100)]:
        assert tok.decode(tok.encode(text), skip_special=True) == text


@pytest.mark.parametrize("algorithm", ["bpe", "unigram"])
def test_long_text_without_spaces(algorithm):
    tok = train(texts=[DNA], algorithm=algorithm, vocab_size=400)
    assert (tok.vocab_size, tok.training.dropped_share) == (400, 0)
    assert tok.decode(tok.encode(DNA)) == DNA


@pytest.mark.parametrize("algorithm", ["bpe", "unigram"])
def test_random_letters_are_compressed(algorithm):
    tok = train(texts=[DNA], algorithm=algorithm, vocab_size=400)
    assert tok.count(DNA) < len(DNA) / 2


def splits(word, pieces):
    if not word:
        yield ()
    for piece in filter(word.startswith, pieces):
        yield from ((piece, *rest) for rest in splits(word[len(piece) :], pieces))


@pytest.mark.parametrize("seed", range(5))
def test_expected_uses_are_those_of_listing_every_split(seed):
    rng = random.Random(seed)
    texts = ["".join(rng.choices("aé語", k=rng.randint(1, 7))) for _ in range(40)]
    pieces = sorted({*"aé語", *(text[:3] for text in texts[:12]), *(text[-2:] for text in texts[:6])})
    chances = {piece: rng.uniform(0.001, 0.2) for piece in pieces}
    expected = Counter()
    for text in texts:
        ways = {way: prod(map(chances.get, way)) for way in splits(text, pieces)}
        for way, chance in ways.items():
            for piece in way:
                expected[piece] += chance / sum(ways.values())
    words = count_words(Text(None, texts), (), (), threads=1, room=10**7, cost=memory.LATTICES)
    table = trie([piece.encode() for piece in pieces])
    found = _native.training.expected_uses(words.list, table, np.array([*chances.values()]).tobytes(), 1)
    assert np.frombuffer(found).tolist() == pytest.approx([expected[piece] for piece in pieces], rel=1e-9)


@pytest.mark.parametrize(
    ("algorithm", "phase"), [("bpe", "reading"), ("bpe", "merging"), ("unigram", "pruning")]
)
def test_ctrl_c_stops_a_phase_and_training_works_afterwards(prose, algorithm, phase):
    phases = []

    def progress(now, done):
        phases.append(now)
        if now == phase:
            signal.default_int_handler(signal.SIGINT, None)

    with pytest.raises(KeyboardInterrupt):
        train(texts=prose[:20], algorithm=algorithm, vocab_size=400, progress=progress)
    assert phases.index(phase) == len(phases) - 1
    assert train(texts=prose[:20], algorithm=algorithm, vocab_size=400).vocab_size == 400
