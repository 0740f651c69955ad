import random

import pytest
from support import small

SAMPLE = (
    "the cat's there, then the other cats sat in 1234 théâtres; 漢字と漢字 — привет, мир!\n\n  done  \n" * 3
)


@pytest.fixture
def sample():
    return SAMPLE


@pytest.fixture
def sample_document():
    """Has every native stage: added tokens, NFC, a scanner, merges and framing."""
    model = small.byte_bpe(random.Random(1), SAMPLE, 200)
    size = len(model["vocab"])
    return small.document(
        model,
        normalizer={"type": "NFC"},
        added_tokens=[
            small.added_token("<s>", size, special=True),
            small.added_token("</s>", size + 1, special=True, lstrip=True),
            small.added_token("cats sat", size + 2, normalized=True),
        ],
        post_processor={"type": "BertProcessing", "cls": ["<s>", size], "sep": ["</s>", size + 1]},
    )


@pytest.fixture
def tok(sample_document):
    return small.of_document(sample_document)
