"""tokenizer.json. A Spec that was read from one is written so that it reads back the same."""

import json

from piecework.formats.writers.draft import Draft
from piecework.formats.writers.tokenizer_json.framing import post_processor
from piecework.formats.writers.tokenizer_json.models import added_token, model_object
from piecework.formats.writers.tokenizer_json.restate import restate
from piecework.formats.writers.tokenizer_json.steps import decoder, normalizer, pre_tokenizer
from piecework.spec import Spec


def write_tokenizer_json(spec: Spec) -> Draft:
    restated, gaps = restate(spec)
    return Draft([dump_restated(restated)], gaps)


def dump_restated(spec: Spec) -> bytes:
    """The file for a Spec that `restate` has returned."""
    document = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [{"id": token.id, **added_token(token)} for token in spec.added],
        "normalizer": normalizer(spec.normalizers),
        "pre_tokenizer": pre_tokenizer(spec.splitters),
        "post_processor": post_processor(spec),
        "decoder": decoder(spec.decoders),
        "model": model_object(spec.model),
    }
    # A line for each part: indenting would double the size, and take several times as long.
    lines = (f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in document.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()
