"""The "post_processor" object."""

from piecework.formats.writers.tokenizer_json.steps import Json, byte_level, sequence
from piecework.spec import Framing, Slot, Spec


def post_processor(spec: Spec) -> Json | None:
    steps = [byte_level(add_prefix_space=trim.keep_prefix_space, trim_offsets=True) for trim in spec.trims]
    if spec.framing != Framing():
        steps.append(_template(spec))
    return sequence("processors", steps)


def _template(spec: Spec) -> Json:
    tokens = spec.tokens_by_id()
    single, pair = spec.framing.single, spec.framing.pair
    names = {slot.id: tokens[slot.id] or "" for slot in (*single, *pair) if slot.id is not None}

    def item(slot: Slot) -> Json:
        if slot.id is None:
            return {"Sequence": {"id": "B" if slot.second else "A", "type_id": slot.type_id}}
        return {"SpecialToken": {"id": names[slot.id], "type_id": slot.type_id}}

    return {
        "type": "TemplateProcessing",
        "single": list(map(item, single)),
        "pair": list(map(item, pair)),
        "special_tokens": {name: {"id": name, "ids": [id], "tokens": [name]} for id, name in names.items()},
    }
