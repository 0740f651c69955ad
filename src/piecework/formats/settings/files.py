"""The files in which transformers keeps a tokenizer's settings, merged as it merges them.

tokenizer_config.json comes first. Only if it has no "added_tokens_decoder" do the two older files count.
"""

import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from piecework.formats.checks import check_id
from piecework.formats.json_fields import Fields, brief, parse_json
from piecework.formats.kinds import ADDED_TOKENS, CHAT_TEMPLATE, CONFIG, MODEL_CONFIG, SPECIAL_TOKENS, Kind
from piecework.formats.settings import classes
from piecework.formats.source import File
from piecework.spec import AddedToken

JOBS = ("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token")
NO_ID = -1
LEFT_TO_A_CLASS: tuple[Kind, ...] = ("vocab.json", "vocab.txt", "SentencePiece")


class Listed(NamedTuple):
    token: AddedToken
    """With the ID that the file states, or `NO_ID`."""
    source: Fields


class FolderSettings:
    def __init__(self, files: Iterable[File], kind: Kind) -> None:
        found = {os.path.basename(file.name): file for file in files}
        self.config = _parsed(found.get(CONFIG))
        self.template_file = found.get(CHAT_TEMPLATE)
        self.is_old = "added_tokens_decoder" not in self.config.raw
        self.describes_a_model = bool(found.keys() & {CONFIG, MODEL_CONFIG})
        model = _parsed(found.get(MODEL_CONFIG) if kind in LEFT_TO_A_CLASS else None)
        self.tokenizer_class, self.class_label, self.class_file = _read_class(self.config, model, kind)
        """Such as "Llama", or empty for none of a model's own; then, for messages, what says so and where."""
        known = classes.CLASSES.get(self.tokenizer_class)
        self.class_reads = known.reads if known else None
        self.class_rules = self.class_reads == kind
        """Whether the class, and not the file, says which tokens are special."""
        sources = [self.config, _parsed(found.get(SPECIAL_TOKENS))] if self.is_old else [self.config]
        defaults = Fields(known.tokens if known and self.class_rules else {}, self.config.file)
        strips = self.class_rules and self.tokenizer_class in classes.STRIPPING_MASK
        self.named = _read_named([defaults, *sources], mask_strips=strips)
        """The tokens that have a job, under keys such as "eos_token"."""
        self.extra = _read_extra(sources)
        """The other special tokens."""
        self.numbered = sorted(self._read_numbered(found.get(ADDED_TOKENS)), key=lambda each: each.token.id)
        """The tokens that come with an ID."""

    def token(self, key: str, default: str) -> str:
        """The text of a token that has a job."""
        return self.named[key].token.text if key in self.named else default

    def _read_numbered(self, old_file: File | None) -> Iterator[Listed]:
        if not self.is_old:
            decoder = self.config.optional_child("added_tokens_decoder")
            for key in decoder.raw if decoder else ():
                entry = self.config.child("added_tokens_decoder").child(key)
                id = int(key) if key.isascii() and key.isdigit() and len(key) < 20 else key
                yield _token(entry, check_id(id, entry.get("content", str), entry.file), special=False)
            return
        special = {each.token.text for each in (*self.named.values(), *self.extra)}
        ids = _parsed(old_file)
        for text, id in ids.raw.items():
            entry = Fields({"content": text}, ids.file)
            yield _token(entry, check_id(id, text, ids.file), special=text in special)


def _parsed(file: File | None) -> Fields:
    return Fields(parse_json(file), file.name) if file else Fields({}, CONFIG)


def _read_class(config: Fields, model: Fields, kind: Kind) -> tuple[str, str, str]:
    model_type = model.get("model_type", str, "")
    for source in () if kind == "vocab.json" and model_type in classes.OVERRULING_TYPES else (config, model):
        if stated := source.get("tokenizer_class", str, ""):
            name = stated.removesuffix("Fast").removesuffix("Tokenizer")
            return (
                "" if name in classes.GENERIC else classes.BY_ALIAS.get(name, name),
                brief(stated),
                source.file,
            )
    if not model_type or (kind == "SentencePiece" and model_type in classes.AS_WRITTEN_TYPES):
        return "", "", config.file
    label = f"the model type {brief(model_type)}"
    return classes.BY_MODEL_TYPE.get(model_type, label), label, model.file


def _read_named(sources: list[Fields], *, mask_strips: bool) -> dict[str, Listed]:
    named: dict[str, Listed | None] = dict.fromkeys(JOBS)
    for source in sources:
        for key, value in source.raw.items():
            if key in JOBS or (key.endswith("_token") and isinstance(value, str)):
                if key == "mask_token" and mask_strips and isinstance(value, str):
                    value = {"content": value, "lstrip": True}
                named[key] = None if value is None else _special(value, source, key)
        if isinstance(own := source.raw.get("extra_special_tokens"), dict):
            named |= {key: _special(value, source, brief(key)) for key, value in own.items()}
    return {key: listed for key, listed in named.items() if listed}


def _read_extra(sources: list[Fields]) -> list[Listed]:
    extra = []
    for source in sources:
        for key in ("extra_special_tokens", "additional_special_tokens"):
            values = [] if isinstance(source.raw.get(key), dict) else source.get(key, list, [])
            extra += [_special(value, source, f"{key}[{at}]") for at, value in enumerate(values)]
    return extra


def _special(value: Any, source: Fields, path: str) -> Listed:
    described = value if isinstance(value, dict) else {"content": value}
    return _token(Fields(described | {"special": True}, source.file, path), NO_ID, special=True)


def _token(entry: Fields, id: int, *, special: bool) -> Listed:
    special = entry.get("special", bool, special)
    token = AddedToken(
        entry.get("content", str),
        id,
        special=special,
        normalized=entry.get("normalized", bool, not special),
        lstrip=entry.get("lstrip", bool, False),
        rstrip=entry.get("rstrip", bool, False),
        single_word=entry.get("single_word", bool, False),
    )
    return Listed(token, entry)
