"""tokenizer.json, the format of Hugging Face's tokenizers.

Its saved padding, truncation and dropout are not applied: each would falsify a count.
"""

from typing import Any

from piecework.formats.json_fields import Fields
from piecework.formats.tokenizer_json.added import read_added_tokens
from piecework.formats.tokenizer_json.framing import read_post_processor
from piecework.formats.tokenizer_json.models import read_model
from piecework.formats.tokenizer_json.steps import read_decoder, read_normalizer, read_pre_tokenizer
from piecework.spec import Roles, Spec


def read_tokenizer_json(document: dict[str, Any], name: str) -> Spec:
    root = Fields(document, name)
    model = read_model(root.child("model"))
    added = read_added_tokens(root.children("added_tokens"), model)
    ids = {*model.vocab.values(), *(token.id for token in added)}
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
    )


def _padding_id(fields: Fields | None, ids: set[int]) -> int | None:
    id = fields.optional("pad_id", int) if fields else None
    return id if id in ids else None
