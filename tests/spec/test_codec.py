import json
import math
import random
from array import array
from dataclasses import replace

import numpy as np
import pytest
from support import small
from support.data import vocab_file

import piecework
from piecework.formats.tokenizer_json import read_tokenizer_json
from piecework.spec import AddedToken, Framing, Slot, Spec, Trim, codec
from piecework.spec.models import Unigram
from piecework.spec.steps import UnicodeForm

SPEC = read_tokenizer_json(small.document(small.byte_bpe(random.Random(0), "the cat sat on the mat")), "test")
VARIANTS = [
    replace(SPEC, added=(AddedToken("<s>", 400),)),
    replace(SPEC, added=(AddedToken("<s>", 400, lstrip=True),)),
    replace(SPEC, normalizers=(UnicodeForm("NFC"),)),
    replace(SPEC, splitters=SPEC.splitters[1:]),
    replace(SPEC, framing=Framing((Slot(0), Slot()))),
    replace(SPEC, model=replace(SPEC.model, merges=SPEC.model.merges[::-1])),
    replace(SPEC, model=replace(SPEC.model, unknown=0)),
    replace(SPEC, model=replace(SPEC.model, vocab={**SPEC.model.vocab, "type": 400})),
]


def test_a_spec_survives_its_json():
    for spec in [SPEC, *VARIANTS, replace(SPEC, trims=(Trim(),))]:
        assert codec.loads(codec.dumps(spec)) == spec


def test_the_fingerprint_covers_what_affects_ids_and_nothing_else():
    assert len({codec.fingerprint(spec) for spec in [SPEC, *VARIANTS]}) == len(VARIANTS) + 1
    reordered = replace(SPEC.model, vocab=dict(reversed(SPEC.model.vocab.items())))
    assert codec.fingerprint(
        replace(SPEC, model=reordered, trims=(Trim(),), decoders=())
    ) == codec.fingerprint(SPEC)


def test_fingerprints_never_change(kernel):
    assert (
        piecework.load("bytes").fingerprint
        == "50339292de56cb06fccda2137f8b61d9d306bebc72c28c3c9ece62770d7806a5"
    )
    assert (
        piecework.load("byt5").fingerprint
        == "542a09d1bdce1e7a001428c765f42ed70b6a9dccb00352a4431c6ca817718e44"
    )


def test_fingerprints_of_real_files_never_change():
    assert (
        piecework.load(vocab_file("ModernBERT-base/tokenizer.json")).fingerprint
        == "d7504f4682ad8a7bcb38c181376bedfda8f1e07aefce41857eda9f8cdc14bea6"
    )
    assert (
        piecework.load(vocab_file("cl100k_base.tiktoken")).fingerprint
        == "636091302e2f649c93446ebd3261902c3fa5af36ed3ede7d9e41027270a39957"
    )


@pytest.mark.parametrize(
    "extra", [-1.5, -0.0, 1e-5, 1e-4, -1e-7, 1e15, 1e16, 5e-324, math.inf, math.nan, 3, np.float64(-2)]
)
def test_a_large_model_is_written_as_json_would(extra):
    rng = random.Random(0)
    doubles = [-1 - rng.random() * 10 ** rng.randrange(9) for _ in range(5000)]
    scores = (*doubles, *array("f", doubles), extra)
    tokens = [chr(point) for point in range(len(scores) - 1)] + ["😀\ufeff"]
    model = {"scores": scores, "type": "Unigram", "vocab": {"keys": tokens, "values": [*range(len(tokens))]}}
    expected = json.dumps({"model": model, "type": "Spec"}, ensure_ascii=False, separators=(",", ":"))
    spec = Spec(Unigram({token: id for id, token in enumerate(tokens)}, scores))
    assert codec.dumps(spec) == expected.encode()
