"""Tell what a file is from its first bytes.

Every `load` of a path comes through here, so this module imports and parses nothing. A kind is a claim
that its reader still has to check.
"""

from typing import Literal, NamedTuple

from piecework.errors import FormatError

Kind = Literal[
    "tokenizer.json",
    "vocab.json",
    "merges.txt",
    "tiktoken ranks",
    "SentencePiece",
    "vocab.txt",
    "tekken.json",
    "GGUF",
    "other JSON",
]
"""Only parsing can place the last: it may be a tokenizer.json in an unusual order, or a config."""

NOT_SPECIAL = "piecework_not_special"
"""Our key in a config: added tokens that have a job there but stay ordinary here, as Gemma's <mask> does."""
CONFIG, ADDED_TOKENS, SPECIAL_TOKENS, CHAT_TEMPLATE = SETTINGS = (
    "tokenizer_config.json",
    "added_tokens.json",
    "special_tokens_map.json",
    "chat_template.jinja",
)
"""The files in which a model's folder adds to its tokenizer. Only their names tell them apart."""
MODEL_CONFIG = "config.json"
"""The model's own settings, which say what its tokenizer's class is where the others do not."""

MAX_FILE_BYTES = 2**29
"""Over ten times the largest published tokenizer file. Readers hold a whole file in memory."""
HEAD_BYTES = 4096
BOM = b"\xef\xbb\xbf"
DAMAGED = "the file is damaged or cut short, so download or export it again"
READABLE = (
    "a tokenizer.json, SentencePiece model, vocab.json with its merges.txt, vocab.txt, tekken.json, "
    "GGUF file or tiktoken rank file"
)

_BASE64 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="


class Foreign(NamedTuple):
    """A file that no reader takes."""

    cause: str
    remedy: str = f"pass {READABLE}"

    def refusal(self, name: str) -> FormatError:
        return FormatError(f"{name} {self.cause}; {self.remedy}")


def kind_of(data: bytes, name: str) -> Kind:
    """Like `sniff`, but a foreign file is an error that says what it is."""
    kind = sniff(data)
    if isinstance(kind, Foreign):
        raise kind.refusal(name)
    return kind


def sniff(data: bytes) -> Kind | Foreign:
    """Looks at no more than `HEAD_BYTES`, so the head of a file and the whole of it get the same answer."""
    head = data[:HEAD_BYTES]
    if binary := _binary_format(head):
        return binary
    text = head.removeprefix(BOM).lstrip()
    if not text:
        return Foreign("is empty", "download or export it again")
    if text.startswith(b"{"):
        return _json_kind(b"".join(text.split()))
    fields = text.partition(b"\n")[0].split()
    if len(fields) == 2 and _is_base64(fields[0]) and fields[1].isdigit():
        return "tiktoken ranks"
    # The first merge can only join two single characters.
    if text.startswith(b"#version") or [len(field.decode(errors="replace")) for field in fields] == [1, 1]:
        return "merges.txt"
    return _text_format(text)


def _is_base64(field: bytes) -> bool:
    return len(field) % 4 == 0 and not field.translate(None, _BASE64)


def _json_kind(squeezed: bytes) -> Kind:
    # A vocabulary would escape these quotes, so none of its tokens can pass for a key.
    if b'"added_tokens":[' in squeezed or b'"model":{"type":' in squeezed:
        return "tokenizer.json"
    if b'"default_num_special_tokens":' in squeezed and b'"config":{' in squeezed:
        return "tekken.json"
    # A vocabulary has only whole numbers for values, where a config soon has a string, a list or a flag.
    members = squeezed.replace(b"\\\\", b"_").replace(b'\\"', b"_").split(b'"')
    values = members[2::2] if squeezed.endswith(b"}") else members[2:-1:2]  # the last may be cut off
    if values and all(value[:1] == b":" and value[1:].rstrip(b",}").isdigit() for value in values):
        return "vocab.json"
    return "other JSON"


def _starts_with_piece(head: bytes) -> bool:
    """A protobuf field that opens with a short string, followed by a score, a type or another piece."""
    if len(head) < 4 or not head[0] == head[2] == 0x0A or not head[3] + 2 <= head[1] < 0x80:
        return False
    tag = head[4 + head[3] : 5 + head[3]]
    return tag in (b"\x15", b"\x18") or (tag == b"\n" and head[1] == head[3] + 2)


def _binary_format(head: bytes) -> Kind | Foreign | None:
    if head.startswith(b"GGUF"):
        return "GGUF"
    if _starts_with_piece(head):
        return "SentencePiece"
    if head[5:10] == b'\0\0\0{"':
        return Foreign("holds model weights (safetensors), not a tokenizer")
    if head.startswith((b"PK\x03\x04", b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05", b"\x89HDF")):
        return Foreign("is an archive or a checkpoint of model weights, not a tokenizer")
    if head.startswith((b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ")):
        return Foreign("is compressed", "unpack it first")
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return Foreign("is UTF-16 text, but tokenizer files are UTF-8", "save it as UTF-8")
    if b"\0" in head:
        return Foreign("is binary data, not a tokenizer")
    return None


def _text_format(text: bytes) -> Kind | Foreign:
    if text.startswith(b"version https://git-lfs"):
        return Foreign("is a Git LFS pointer, not the file itself", "run `git lfs pull` in its repository")
    if text[:9].lower().startswith((b"<!doctype", b"<html", b"<head", b"<body", b"<?xml")):
        return Foreign("is a web page (HTML or XML), not a tokenizer", "download the raw file instead")
    # A vocabulary that keeps its markers for the end still shows as a long column of single words.
    lines = [line.rstrip() for line in text.split(b"\n")]
    if b"[UNK]" in lines or b"[PAD]" in lines or (len(lines) > 300 and b" " not in b"".join(lines)):
        return "vocab.txt"
    return Foreign(f"starts with {text[:24].decode(errors='replace')!r}, as no tokenizer file does")
