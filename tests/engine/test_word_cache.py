"""Whatever the cache remembers, forgets or shares between threads, the IDs are those of the Python stages."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import small

from piecework.engine.word_caches import word_caches_within
from piecework.spec import Spec
from piecework.spec.models import Unigram
from piecework.spec.steps import SplitWhitespace


def unigram(scores, **options):
    vocab = {token: id for id, token in enumerate(scores)}
    return small.of_spec(
        Spec(Unigram(vocab, tuple(scores.values()), **options), splitters=(SplitWhitespace(),))
    )


def test_a_tie_in_one_part_of_a_word_is_settled_by_what_precedes_it(kernel):
    rng = random.Random(1)
    openers = {chr(0x4E00 + at): -rng.uniform(1, 30) for at in range(40)}
    tok = unigram({"a": -3.3, "aa": -4.7} | openers)
    words = [opener + "aaa" for opener in openers]
    expected = [tok._engine.pipeline.encode(word, False) for word in words]
    assert {tuple(ids[1:]) for ids in expected} == {(0, 1), (1, 0)}
    assert [tok.encode(word) for word in ["aaa", *words]][1:] == expected


@pytest.mark.parametrize("word", ["a??a", "?<unk>?", "a<unk><unk>a?", "?a?" * 70])
def test_unknowns_fuse_across_parts(kernel, word):
    tok = unigram({"<unk>": 0.0, "a": -1.0, "<": -9.0, ">": -9.0}, unknown=0, unknown_score=-20.0)
    assert tok.encode(word) == tok._engine.pipeline.encode(word, False)


@pytest.mark.parametrize("budget", [0, 1 << 30], ids=["emptied", "grown"])
def test_threads_share_a_table_while_it_is_replaced(sample_document, budget):
    rng = random.Random(2)
    words = ["".join(rng.choices("abcdefgh漢", k=rng.choice([3, 6, 20]))) for _ in range(30_000)]
    texts = [" ".join(rng.choices(words, k=200)) for _ in range(600)]
    expected = [
        row.ids
        for row in small.reference_of(sample_document).encode_batch_fast(texts, add_special_tokens=False)
    ]
    tok = small.of_document(sample_document)
    with word_caches_within(budget), ThreadPoolExecutor(4) as pool:
        batches = pool.map(lambda at: tok.encode_batch(texts[at : at + 50], threads=3), range(0, 600, 50))
        assert [row for batch in batches for row in batch.tolist()] == expected
