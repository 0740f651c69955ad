"""A Spec as JSON, for the compiled-table cache, for pickling and for the fingerprint.

Fields that hold their default are left out, so that adding a field changes no existing Spec's form.
Class and field names are part of the fingerprint: renaming one changes every user's.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

from piecework import spec
from piecework.spec import Spec, decoders, models, patterns, steps
from piecework.spec.packed import MARK, RIGHT_MARK, PackedMerges, PackedVocab, counting

Chunks = list[bytes]
"""JSON in parts, since a model's is too long to copy often."""

_WORTH_IMPORTING = 4096
"""A list this long is written by msgspec."""
_ESCAPES = {char.encode(): json.dumps(char)[1:-1].encode() for char in ("\\", '"', *map(chr, range(32)))}
_UNESCAPED = bytes(range(256)).translate(None, b"".join(_ESCAPES))
_FINGERPRINT_VERSION = b"piecework fingerprint 1\n"
_CLASSES = {
    name: value
    for module in (spec, decoders, models, patterns, steps)
    for name, value in vars(module).items()
    if isinstance(value, type) and is_dataclass(value)
}
_CLASSES["Split"] = _CLASSES.pop("PatternSplit")  # as fingerprints spell it
_NAMES: dict[type, str] = {kind: name for name, kind in _CLASSES.items()}
_DEFAULTS: dict[type, list[tuple[str, object]]] = {
    kind: [(field.name, field.default) for field in fields(kind)] for kind in _CLASSES.values()
}


def dumps(value: Spec) -> bytes:
    return b"".join(_object(_members(value)))


def loads(data: bytes) -> Spec:
    value: Spec = _rebuild(json.loads(data))
    return value


def fingerprint(value: Spec) -> str:
    return _digest(_members(value))


def dump_and_fingerprint(value: Spec) -> tuple[bytes, str]:
    """Both, for the price of one."""
    members = _members(value)
    return b"".join(_object(members)), _digest(members)


def _digest(members: Mapping[str, Chunks]) -> str:
    """Only the Spec's own fields can be marked as not affecting IDs."""
    idle = {field.name for field in fields(Spec) if not field.metadata.get("affects_ids", True)}
    digest = hashlib.sha256(_FINGERPRINT_VERSION)
    for chunk in _object({name: held for name, held in members.items() if name not in idle}):
        digest.update(chunk)
    return digest.hexdigest()


def _members(part: object) -> dict[str, Chunks]:
    return {
        name: _object(_members(held)) if name == "model" else _field_json(held)
        for name, held in _described(part).items()
    }


def _object(members: Mapping[str, Chunks]) -> Chunks:
    chunks = [chunk for name in sorted(members) for chunk in (b',"%b":' % name.encode(), *members[name])]
    return [b"{", chunks[0][1:], *chunks[1:], b"}"]


def _field_json(held: object) -> Chunks:
    """Each short cut writes the very bytes that `json` would."""
    match held:
        case PackedVocab() if held and not held.left_out:
            keys = [b'["', _escaped(held.tokens.marked[1:]).replace(MARK, b'","'), b'"]']
            return _object({"keys": keys, "values": [b"[", counting(len(held)), b"]"]})
        case PackedMerges():
            pairs = _escaped(held.marked[1:]).replace(MARK, b'"],["').replace(RIGHT_MARK, b'","')
            return [b'[["', pairs, b'"]]']
        case Mapping():  # in order of ID, however the file listed it
            values = sorted(held.values())
            keys = list(held) if values == list(held.values()) else sorted(held, key=held.__getitem__)
            return _object({"keys": _field_json(keys), "values": _field_json(values)})
        case list() | tuple() if len(held) >= _WORTH_IMPORTING and not is_dataclass(held[0]):
            if written := _by_msgspec(held):
                return [written]
    text = json.dumps(held, default=_described, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    return [text.encode()]


def _by_msgspec(items: Sequence[object]) -> bytes | None:
    """None where it would differ: on a subclass of str or float, and on extreme floats."""
    import msgspec

    try:
        written = msgspec.json.encode(items)
    except TypeError:
        return None
    are_texts = isinstance(items[0], str | tuple)
    return written if are_texts or not any(sign in written for sign in (b"e", b"0.0000", b"n")) else None


def _escaped(text: bytes) -> bytes:
    present = text.translate(None, _UNESCAPED)
    for char, escape in _ESCAPES.items():
        text = text.replace(char, escape) if char in present else text
    return text


def _described(part: object) -> dict[str, object]:
    described: dict[str, object] = {"type": _NAMES[type(part)]}
    for name, default in _DEFAULTS[type(part)]:
        if (held := getattr(part, name)) != default:
            described[name] = held
    return described


def _rebuild(value: Any) -> Any:
    if isinstance(value, dict):
        if "type" not in value:
            return dict(zip(value["keys"], value["values"], strict=True))
        return _CLASSES[value.pop("type")](**{name: _rebuild(held) for name, held in value.items()})
    if isinstance(value, list):
        if value and isinstance(value[0], list):
            return tuple(map(tuple, value))
        return tuple(map(_rebuild, value) if value and isinstance(value[0], dict) else value)
    return value
