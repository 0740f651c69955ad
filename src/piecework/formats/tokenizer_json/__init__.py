"""tokenizer.json, the format of Hugging Face's tokenizers.

Its saved padding, truncation and dropout are not applied: each would falsify a count.
"""

import json
from collections.abc import Container
from typing import Any

from piecework.formats.json_fields import Fields
from piecework.formats.tokenizer_json.added import read_added_tokens
from piecework.formats.tokenizer_json.framing import read_post_processor
from piecework.formats.tokenizer_json.models import read_model
from piecework.formats.tokenizer_json.steps import read_decoder, read_normalizer, read_pre_tokenizer
from piecework.spec import AddedToken, Roles, Spec
from piecework.spec.models import Model
from piecework.spec.packed import ids_of


def read_tokenizer_json(document: dict[str, Any], name: str) -> Spec:
    root = Fields(document, name)
    model = read_model(root.child("model"))
    added = read_added_tokens(root.children("added_tokens"), model)
    ids = _all_ids(model, added)
    framing, trims = read_post_processor(root.optional_child("post_processor"), ids)
    return Spec(
        model,
        added,
        read_normalizer(root.optional_child("normalizer")),
        read_pre_tokenizer(root.optional_child("pre_tokenizer")),
        framing,
        trims,
        read_decoder(root.optional_child("decoder")),
        Roles(pad=_padding_id(root.optional_child("padding"), ids)),
        config=json.dumps(_sides(root)),
    )


def _sides(root: Fields) -> dict[str, str]:
    """All that transformers takes from the saved padding and truncation, beside the token."""
    steps = {f"{key}_side": root.raw.get(key) for key in ("padding", "truncation")}
    return {
        key: "left"
        for key, step in steps.items()
        if isinstance(step, dict) and step.get("direction") == "Left"
    }


def _all_ids(model: Model, added: tuple[AddedToken, ...]) -> Container[int]:
    ids = ids_of(model.vocab)
    if isinstance(ids, range):  # and added tokens take the next IDs
        return range(max([len(ids), *(token.id + 1 for token in added)]))
    return {*ids, *(token.id for token in added)}


def _padding_id(fields: Fields | None, ids: Container[int]) -> int | None:
    id = fields.optional("pad_id", int) if fields else None
    return id if id is not None and id in ids else None
