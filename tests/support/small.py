"""Small made-up tokenizers, as Specs and as tokenizer.json documents. They need no downloads."""

import json

import tokenizers

from piecework import Tokenizer, engine
from piecework.formats.tokenizer_json import read_tokenizer_json
from piecework.spec.alphabet import ALPHABET, spell

BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}


def of_spec(spec):
    return Tokenizer(engine.from_spec(spec, "test"), "test")


def of_document(document):
    return of_spec(read_tokenizer_json(json.loads(json.dumps(document)), "test.json"))


def reference_of(document, parse_special=True):
    reference = tokenizers.Tokenizer.from_str(json.dumps(document))
    reference.encode_special_tokens = not parse_special
    return reference


def random_merges(rng, text, count):
    """Merges of pieces that meet in `text`, in an order that training could have found."""
    parts, merges = list(text), []
    while len(merges) < count and len(parts) > 1:
        at = rng.randrange(len(parts) - 1)
        merges.append(parts[at : at + 2])
        parts[at : at + 2] = ["".join(parts[at : at + 2])]
    return merges


def byte_bpe(rng, text, count=60, missing="", **options):
    """The "model" of a tokenizer.json, with merges drawn from `text`."""
    merges = [
        m for m in random_merges(rng, spell(text.encode()), count) if not set("".join(m)) & set(missing)
    ]
    tokens = dict.fromkeys([*(c for c in ALPHABET if c not in missing), *map("".join, merges)])
    return {"type": "BPE", "vocab": {t: i for i, t in enumerate(tokens)}, "merges": merges, **options}


def document(model, **parts):
    return {"version": "1.0", "model": model, "pre_tokenizer": BYTE_LEVEL, "decoder": BYTE_LEVEL} | parts


def added_token(content, id=0, **flags):
    unset = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
    return {"id": id, "content": content, **unset, **flags}


def random_text(rng, alphabet, longest):
    """Runs of the alphabet's items; a few items dominate each text, so that rare sequences of them occur."""
    favoured = rng.sample(alphabet, rng.randint(1, min(6, len(alphabet))))
    pool = favoured if rng.random() < 0.7 else alphabet
    return "".join(
        rng.choice(pool) * rng.choice((1, 1, 1, 1, 2, 3, 5)) for _ in range(rng.randint(0, longest))
    )
