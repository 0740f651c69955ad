"""Random pipelines of every family: the kernels against the Python stages, and cut text against uncut."""

import random
from contextlib import nullcontext
from dataclasses import replace

import pytest
from support import small
from support.pipelines import ITEMS, random_document, random_texts
from support.specs import random_spec

from piecework import PieceworkError
from piecework.engine import _native, usable_kernels
from piecework.spec import Spec
from piecework.spec.models import Unigram, WordLevel, WordPiece
from piecework.spec.patterns import Pattern
from piecework.spec.steps import Replace, SplitWhitespace

NATIVE = [name for name in usable_kernels() if name != "python"]


def check_pipeline(seed):
    """Returns whether a long text was cut for threads."""
    rng = random.Random(seed)
    spec = random_spec(rng)
    tok = small.of_spec(spec)
    engine, items = tok._engine, ITEMS + [token.text for token in spec.added] * 3
    texts = [small.random_text(rng, items, rng.choice([4, 12, 60])) for _ in range(30)]
    known = [entry.id for entry in tok.vocabulary()]
    for flag in (False, True):
        for text in texts:
            expected = engine.pipeline.encode(text, flag)
            assert tok.encode(text, parse_special=flag) == expected, (seed, text)
            by_character = tok.encode_blocks(iter(text), parse_special=flag)  # so every cut is taken
            assert [id for part in by_character for id in part.tolist()] == expected, (seed, text)
        for _ in range(10):
            ids = rng.choices(rng.sample(known, 3) + known[:1] + known[-1:], k=4)
            assert tok.decode(ids, skip_special=flag) == engine.pipeline.text_of(
                engine.pipeline.decode(ids, flag)
            )

    flag = seed % 2 == 0
    chain = engine._assembler.build(engine._image.facts.get("parsing" if flag else "plain"))
    if not chain or chain[1] is None:
        return False
    long = "".join(rng.choices(texts, k=4000))
    uncut = _native.Encoder(chain[0], None, b"", b"", chain[-1]).encode(long, False, 1)
    assert tok.encode_batch([long], parse_special=flag, threads=4).ids.tolist() == uncut, seed
    return True


@pytest.mark.parametrize("kernel", NATIVE, indirect=True)
def test_the_kernels_agree_with_the_stages(kernel):
    first = 80 * NATIVE.index(kernel)
    assert sum(map(check_pipeline, range(first, first + 80))) > 20


@pytest.mark.parametrize("seed", range(12))
def test_pairs_and_padding_agree_with_tokenizers(seed, kernel):
    rng = random.Random(seed)
    document = random_document(rng)
    tok, reference = small.of_document(document), small.reference_of(document, parse_special=False)
    firsts, seconds = random_texts(rng, document, 6), random_texts(rng, document, 6)
    side = rng.choice(["left", "right"])
    reference.enable_padding(direction=side, pad_id=7, pad_to_multiple_of=8)
    for add_special in (False, True):
        for pairs in (None, seconds):
            options = {"pairs": pairs, "add_special": add_special}
            inputs = list(zip(firsts, pairs, strict=True)) if pairs else firsts
            rows = reference.encode_batch(inputs, add_special_tokens=add_special)
            batch = tok.encode_batch(firsts, **options)
            padded = batch.padded(multiple_of=8, side=side, pad_id=7)
            assert padded.ids.tolist() == [row.ids for row in rows]
            assert padded.attention_mask.tolist() == [row.attention_mask for row in rows]
            assert padded.type_ids.tolist() == [row.type_ids for row in rows]
            assert tok.count_batch(firsts, **options).tolist() == list(map(len, batch))
        assert tok.encode(firsts[0], pair=seconds[0], add_special=add_special) == batch[0].tolist()
        pieces = tok.pieces(firsts[0], pair=seconds[0], add_special=add_special)
        assert [piece.id for piece in pieces] == batch[0].tolist()
        assert tok.count(firsts[0], pair=seconds[0], add_special=add_special) == len(batch[0])


@pytest.mark.parametrize("model", [Unigram({"a": 0}, (-1.0,)), WordPiece({"a": 0}), WordLevel({"a": 0})])
def test_text_that_nothing_covers_is_named(model, kernel):
    tok = small.of_spec(Spec(model, splitters=(SplitWhitespace(),)))
    assert tok.encode("a a") == [0, 0]
    for call in (tok.encode, tok.count, lambda text: tok.encode_batch(["a", text])):
        with pytest.raises(PieceworkError, match=r"'z'.*no unknown token"):
            call("a z")


def test_normalizers_that_grow_without_end_are_stopped(tok, kernel):
    doubling = (Replace(Pattern("a", "literal"), "aa"),) * 60
    with pytest.raises(PieceworkError, match="grow"):
        small.of_spec(replace(tok._engine.spec, normalizers=doubling)).encode("a cat")


@pytest.mark.parametrize(("times", "fits"), [(30, True), (100, True), (200, False)])
def test_every_kernel_draws_the_line_on_growth_in_one_place(tok, kernel, times, fits):
    grown = small.of_spec(
        replace(tok._engine.spec, normalizers=(Replace(Pattern("a", "literal"), "b" * times),))
    )
    for call in (grown.encode, grown.pieces):
        with nullcontext() if fits else pytest.raises(PieceworkError, match="grow"):
            assert len(call("a" * 20)) == 20 * times


def test_an_error_in_a_batch_names_its_row(kernel):
    with pytest.raises(PieceworkError, match=r"texts\[1\]: .*'z'"):
        small.of_spec(Spec(WordLevel({"a": 0}))).count_batch(["a", "z"])
