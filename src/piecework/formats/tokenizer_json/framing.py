"""The "post_processor" object: the framing tokens, and whether spans are trimmed."""

from collections.abc import Iterator, Set

from piecework.formats.json_fields import Fields, brief
from piecework.formats.tokenizer_json.steps import flatten
from piecework.spec import Framing, Slot, Trim


def read_post_processor(fields: Fields | None, ids: Set[int]) -> tuple[Framing, tuple[Trim, ...]]:
    framings: list[Framing] = []
    trims: list[Trim] = []
    for step in flatten(fields, "processors"):
        kind = step.get("type", str)
        if kind in ("ByteLevel", "RobertaProcessing") and step.get("trim_offsets", bool, True):
            trims.append(Trim(keep_prefix_space=step.get("add_prefix_space", bool, True)))
        if kind != "ByteLevel":
            if framings:
                raise step.unsupported("a second post-processor that adds tokens")
            framings.append(_framing(step, ids))
    return framings[0] if framings else Framing(), tuple(trims)


def _framing(fields: Fields, ids: Set[int]) -> Framing:
    match fields.get("type", str):
        case "TemplateProcessing":
            single = tuple(_template(fields, "single", ids))
            if any(slot.second for slot in single):
                raise fields.error("uses the second text in its template for a single one")
            return Framing(single, tuple(_template(fields, "pair", ids)))
        case "BertProcessing":
            cls, sep = _marker(fields, "cls", ids), _marker(fields, "sep", ids)
            single = (Slot(cls), Slot(), Slot(sep))
            return Framing(single, (*single, Slot(second=True, type_id=1), Slot(sep, type_id=1)))
        case "RobertaProcessing":
            cls, sep = _marker(fields, "cls", ids), _marker(fields, "sep", ids)
            single = (Slot(cls), Slot(), Slot(sep))
            return Framing(single, (*single, Slot(sep), Slot(second=True), Slot(sep)))
        case other:
            raise fields.unsupported(f"the post-processor {brief(other)}")


def _template(fields: Fields, key: str, ids: Set[int]) -> Iterator[Slot]:
    for item in fields.children(key):
        inner = item.child("Sequence" if "Sequence" in item.raw else "SpecialToken")
        name, type_id = inner.get("id", str), inner.get("type_id", int, 0)
        if not 0 <= type_id < 2**31:
            raise inner.error(f"has the type_id {brief(type_id)}, which must be from 0 to 2^31 - 1")
        if "Sequence" in item.raw:
            yield Slot(second=name == "B", type_id=type_id)
        else:
            for id in fields.child("special_tokens").child(name).get("ids", list):
                yield Slot(_known(id, inner, ids), type_id=type_id)


def _marker(fields: Fields, key: str, ids: Set[int]) -> int:
    match fields.get(key, list):
        case [str(), id]:
            return _known(id, fields, ids)
        case other:
            raise fields.error(f"has {key}={brief(other)}, which must be a token and its ID")


def _known(id: object, fields: Fields, ids: Set[int]) -> int:
    if type(id) is not int or id not in ids:
        raise fields.error(f"frames the text with the ID {brief(id)}, which is not in the vocabulary")
    return id
