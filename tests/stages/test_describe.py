"""The names of the families, and a description for every step."""

import random
from typing import get_args

import pytest
from support.pipelines import random_document

from piecework.formats.tokenizer_json import read_tokenizer_json
from piecework.spec import Spec
from piecework.spec.decoders import Decoder, ReadSentencePieces
from piecework.spec.models import MergeBpe, RankBpe, ScoreBpe, Unigram, WordLevel, WordPiece
from piecework.spec.steps import Normalizer, SentencePieceText, SpellBytes, Splitter
from piecework.stages import describe

LETTERS = {"<unk>": 0, "a": 1, "b": 2}
WORDS = LETTERS | {"ab": 3}


@pytest.mark.parametrize(
    ("spec", "name", "words"),
    [
        (Spec(RankBpe(WORDS), splitters=(SpellBytes(),)), "bpe", "4 ranked tokens"),
        (Spec(MergeBpe(WORDS, (("a", "b"),), suffix="</w>")), "char-bpe", "'</w>' ending words"),
        (Spec(ScoreBpe(WORDS, (), byte_fallback=True)), "char-bpe", "byte fallback"),
        (Spec(WordPiece(WORDS)), "wordpiece", "'##' inside words"),
        (Spec(Unigram(WORDS, ())), "unigram", "Unigram with 4"),
        (Spec(WordLevel(WORDS, 0)), "word", "4 tokens"),
        (Spec(WordLevel(LETTERS, 0)), "char", "3 tokens"),
        (Spec(MergeBpe(LETTERS)), "char", "0 merges"),
    ],
)
def test_each_family_has_its_name(spec, name, words):
    assert describe.algorithm(spec) == name
    assert words in describe.model(spec.model)


def test_every_step_has_a_line():
    steps = {SentencePieceText(), ReadSentencePieces()}
    for seed in range(150):
        spec = read_tokenizer_json(random_document(random.Random(seed), "WordLevel"), "test.json")
        steps.update(spec.normalizers, spec.splitters, spec.decoders)
    assert set(map(type, steps)) == set(get_args(Normalizer | Splitter | Decoder))
    assert all(len(describe.step(step).splitlines()) == 1 for step in steps)
