"""Hand files to the reader that their content calls for.

Names decide nothing, except that a model's settings files, which follow its tokenizer's own, go by theirs.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from piecework.errors import FormatError, InputError, Remedy, UnsupportedError
from piecework.formats.chat_templates import chat_of_settings
from piecework.formats.json_fields import parse_json
from piecework.formats.kinds import MODEL_CONFIG, READABLE, SETTINGS, Foreign, Kind, kind_of
from piecework.formats.settings import FolderSettings, apply_settings, kimi, require_known_class
from piecework.formats.settings.carried import carried
from piecework.formats.settings.text import PATTERNS, WORD_ENDS
from piecework.formats.source import File
from piecework.formats.tokenizer_json import read_tokenizer_json
from piecework.formats.vocab_txt import read_vocab_txt
from piecework.spec import Spec
from piecework.spec.packed import Packer

_CONFIG_KEYS = {
    "architectures",
    "model_type",
    "tokenizer_class",
    "model_max_length",
    "bos_token",
    "eos_token",
}
_OPENINGS = ("<s>", "[CLS]", "<|startoftranscript|>")


class _Recognised(NamedTuple):
    """A file that has been recognised, and parsed if it is JSON."""

    kind: Kind
    file: File
    document: dict[str, Any]


class _Job(NamedTuple):
    parts: list[_Recognised]
    settings: FolderSettings
    pattern: str | None
    lowercase: bool | None
    packer: Packer | None

    @property
    def file(self) -> File:
        return self.parts[0].file


def read_files(
    files: list[File],
    *,
    pattern: str | None,
    encoding: str | None,
    lowercase: bool | None = None,
    packer: Packer | None = None,
) -> tuple[Spec, str]:
    """The tokenizer that the files hold, main file first, and the name of its format.

    `encoding` is the OpenAI encoding that they must be, and whose special tokens apply. With `packer`, the
    Spec's vocabulary and merges may be packed.
    """
    if encoding is not None:
        from piecework.formats.rank_file import read_encoding

        _check_options("tiktoken ranks", files[0].name, pattern, lowercase)
        return read_encoding(files[0], encoding, pattern=pattern), "tiktoken ranks"
    extras = [file for file in files[1:] if os.path.basename(file.name) in (*SETTINGS, MODEL_CONFIG)]
    parts = [_recognise(file, packer) for file in files if file not in extras]
    kinds = tuple(part.kind for part in parts)
    if kinds not in _READERS:
        found = " and ".join(f"{part.file.name} is a {part.kind} file" for part in parts)
        raise FormatError(f"{found}, which is not a whole tokenizer; pass {READABLE}")
    _check_options(kinds[0], files[0].name, pattern, lowercase)
    settings = FolderSettings(extras, kinds[0])
    if pattern is None:
        require_known_class(kinds[0], settings)
    spec = _READERS[kinds](_Job(parts, settings, pattern, lowercase, packer))
    if extras and kinds[0] not in ("GGUF", "tekken.json"):  # their references read nothing else
        spec = apply_settings(spec, kinds[0], settings)
    if extras:
        spec = replace(spec, chat=chat_of_settings(spec, settings), config=carried(spec, settings))
    if spec.chat and kinds[0] == "tiktoken ranks" and kimi.is_kimi(settings):
        spec = replace(spec, chat=kimi.with_tools_prepared(spec.chat))
    return spec, " + ".join(kinds)


def _check_options(kind: Kind, name: str, pattern: str | None, lowercase: bool | None) -> None:
    if pattern is not None and kind not in ("vocab.json", "tiktoken ranks"):
        reason = "is split as BERT splits" if kind == "vocab.txt" else "records its own splitting"
        raise InputError(f"a split pattern cannot apply to {name}: a {kind} file {reason}", "leave it out")
    if lowercase is not None and kind != "vocab.txt":
        raise InputError(
            f"lowercase cannot apply to {name}: only a vocab.txt leaves that open", "leave it out"
        )


def _recognise(file: File, packer: Packer | None) -> _Recognised:
    kind = kind_of(file.data, file.name)
    if kind not in ("tokenizer.json", "vocab.json", "tekken.json", "other JSON"):
        return _Recognised(kind, file, {})
    if packer and kind == "tokenizer.json":
        from piecework.formats.tokenizer_json.packed import parse_packed

        if packed := parse_packed(file.data, packer):
            return _Recognised(kind, file, packed)
    document = parse_json(file)
    if not isinstance(document, dict):
        raise Foreign("is JSON, but not an object").refusal(file.name)
    return _Recognised(_json_kind(document, file.name) if kind == "other JSON" else kind, file, document)


def _json_kind(document: dict[str, Any], name: str) -> Kind:
    if isinstance(document.get("model"), dict):
        return "tokenizer.json"
    if "config" in document and isinstance(document.get("vocab"), list):
        return "tekken.json"
    if _CONFIG_KEYS & document.keys():
        foreign = Foreign("holds a model's settings, not its vocabulary", "pass the folder that it is in")
    else:
        foreign = Foreign('is JSON with neither a "model" object nor an ID for each token')
    raise foreign.refusal(name)


# Each reader is imported only for its own files, to keep a first load short.


def _vocab_merges(job: _Job) -> Spec:
    from piecework.formats.vocab_merges import read_vocab_merges

    vocab, merges = job.parts
    name, pattern = job.settings.tokenizer_class, job.pattern
    if pattern is None and name:
        pattern = PATTERNS.get(name, "gpt2")
    spec = read_vocab_merges(
        vocab.document, vocab.file.name, merges.file, pattern=pattern, suffix=WORD_ENDS.get(name, "")
    )
    opening = next((token for token in _OPENINGS if token in spec.model.vocab), None)
    if pattern is None and opening and job.settings.describes_a_model:
        raise UnsupportedError(
            f"{vocab.file.name} has {opening!r}, but the settings beside it name no tokenizer class to say "
            "how a text is framed",
            "add the model's config.json or tokenizer.json",
            Remedy("name its split pattern with", "pattern"),
        )
    return spec


def _ranks(job: _Job) -> Spec:
    from piecework.formats.rank_file import read_rank_file

    is_kimi = job.pattern is None and kimi.is_kimi(job.settings)
    return read_rank_file(job.file, pattern="kimi" if is_kimi else job.pattern)


def _vocab_txt(job: _Job) -> Spec:
    config, lowercase = job.settings.config, job.lowercase
    if lowercase is None:
        lowercase = config.optional("do_lower_case", bool)
    if lowercase is None and job.settings.class_rules:  # the classes' default
        lowercase = True
    return read_vocab_txt(
        job.file,
        lowercase=lowercase,
        strip_accents=config.optional("strip_accents", bool),
        pad_chinese=config.get("tokenize_chinese_chars", bool, True),
        unknown=job.settings.token("unk_token", "[UNK]"),
    )


def _tekken(job: _Job) -> Spec:
    from piecework.formats.tekken import read_tekken

    return read_tekken(job.parts[0].document, job.file.name)


def _sentencepiece(job: _Job) -> Spec:
    from piecework.formats.sentencepiece import read_sentencepiece

    return read_sentencepiece(job.file, job.packer)


def _gguf(job: _Job) -> Spec:
    from piecework.formats.gguf import read_gguf

    return read_gguf(job.file)


_READERS: dict[tuple[Kind, ...], Callable[[_Job], Spec]] = {
    ("tokenizer.json",): lambda job: read_tokenizer_json(job.parts[0].document, job.file.name),
    ("vocab.json", "merges.txt"): _vocab_merges,
    ("tiktoken ranks",): _ranks,
    ("SentencePiece",): _sentencepiece,
    ("vocab.txt",): _vocab_txt,
    ("tekken.json",): _tekken,
    ("GGUF",): _gguf,
}
