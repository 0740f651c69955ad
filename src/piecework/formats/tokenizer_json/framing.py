"""The "post_processor" object: the framing tokens, and whether spans are trimmed.

Each processor in a chain rewrites a list of runs of tokens, which starts as one run for each text. We do the
same with slots in place of tokens.
"""

from collections.abc import Container
from dataclasses import replace

from piecework.formats.json_fields import Fields, brief
from piecework.formats.tokenizer_json.parts import Signatures, flatten, type_by_keys
from piecework.spec import Framing, Slot, Trim

MAX_SLOTS = 1024

Runs = list[list[Slot]]

_UNTYPED: Signatures = {
    "RobertaProcessing": ("sep", "cls", "trim_offsets", "add_prefix_space"),
    "BertProcessing": ("sep", "cls"),
    "TemplateProcessing": ("single", "pair", "special_tokens"),
}


def read_post_processor(fields: Fields | None, ids: Container[int]) -> tuple[Framing, tuple[Trim, ...]]:
    single, pair = ([[slot] for slot in slots] for slots in (Framing().single, Framing().pair))
    trims: list[Trim] = []
    for kind, step in flatten(fields, "processors", _UNTYPED):
        if kind in ("RobertaProcessing", "BertProcessing"):
            kind = type_by_keys(step, _UNTYPED)  # tokenizers tells these two apart by their keys alone
        if kind in ("ByteLevel", "RobertaProcessing") and step.get("trim_offsets", bool, True):
            trims.append(Trim(keep_prefix_space=step.get("add_prefix_space", bool, True)))
        single, pair = _process(kind, step, single, ids), _process(kind, step, pair, ids)
    return Framing(*(tuple(slot for run in runs for slot in run) for runs in (single, pair))), tuple(trims)


def _process(kind: str, fields: Fields, runs: Runs, ids: Container[int]) -> Runs:
    match kind:
        case "ByteLevel":
            return runs
        case "TemplateProcessing":
            return _fill_template(fields, runs, ids)
        case "BertProcessing" | "RobertaProcessing":
            cls, sep = _marker(fields, "cls", ids), _marker(fields, "sep", ids)
            first = [[Slot(cls), *run, Slot(sep)] for run in runs[:1]]
            if kind == "BertProcessing":
                return first + [[*run, Slot(sep, type_id=1)] for run in runs[1:]]
            return [_typed(run, 0) for run in first + [[Slot(sep), *run, Slot(sep)] for run in runs[1:]]]
        case _:
            raise fields.unsupported(f"the post-processor {brief(kind)}")


def _fill_template(fields: Fields, runs: Runs, ids: Container[int]) -> Runs:
    if len(runs) not in (1, 2):  # tokenizers panics
        raise fields.unsupported("a template after another that adds tokens")
    filled: Runs = []
    size = 0
    for item in fields.children("single" if len(runs) == 1 else "pair"):
        inner = item.child("Sequence" if "Sequence" in item.raw else "SpecialToken")
        name, type_id = inner.get("id", str), inner.get("type_id", int, 0)
        if not 0 <= type_id < 2**31:
            raise inner.error(f"has the type_id {brief(type_id)}, which must be from 0 to 2^31 - 1")
        if "Sequence" not in item.raw:
            listed = fields.child("special_tokens").child(name).get("ids", list)
            run = [Slot(_known(id, inner, ids)) for id in listed]
        elif name not in ("A", "B"):
            raise inner.error(f"names the text {brief(name)}, which must be 'A' or 'B'")
        elif name == "B" and len(runs) == 1:
            raise fields.error("uses the second text in its template for a single one")
        else:
            run = runs[name == "B"]
        if (size := size + len(run)) > MAX_SLOTS:
            raise fields.error(f"frames a text with more than {MAX_SLOTS:,} tokens")
        filled.append(_typed(run, type_id))
    return filled


def _typed(run: list[Slot], type_id: int) -> list[Slot]:
    return [replace(slot, type_id=type_id) for slot in run]


def _marker(fields: Fields, key: str, ids: Container[int]) -> int:
    match fields.get(key, list):
        case [str(), id]:
            return _known(id, fields, ids)
        case other:
            raise fields.error(f"has {key}={brief(other)}, which must be a token and its ID")


def _known(id: object, fields: Fields, ids: Container[int]) -> int:
    if type(id) is not int or id not in ids:
        raise fields.error(f"frames the text with the ID {brief(id)}, which is not in the vocabulary")
    return id
