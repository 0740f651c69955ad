"""Mistral's tekken.json, as mistral-common runs it: tiktoken's BPE, with the special tokens numbered first.

The file lists more tokens than the model has. Only those that fit `default_vocab_size` count.
"""

from binascii import a2b_base64
from typing import Any

from piecework.formats import framings
from piecework.formats.json_fields import Fields, brief
from piecework.formats.split_option import split_by_regex
from piecework.spec import MAX_ID, AddedToken, Roles, Spec
from piecework.spec.alphabet import ALPHABET, spell
from piecework.spec.decoders import ReadBytes
from piecework.spec.models import RankBpe
from piecework.spec.steps import SpellBytes

_MAX_SPECIAL = 1 << 16
_UNLISTED_VERSIONS = ("v1", "v2", "v3", "v7")
_UNLISTED = (
    *("<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]"),
    *("[TOOL_RESULTS]", "[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]", "[IMG_END]"),
    *("[PREFIX]", "[MIDDLE]", "[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]", "[TOOL_CONTENT]"),
)
"""The special tokens of the early versions, whose files do not list them."""


def read_tekken(document: dict[str, Any], name: str) -> Spec:
    root = Fields(document, name)
    config = root.child("config")
    size, reserved = config.get("default_vocab_size", int), config.get("default_num_special_tokens", int)
    if not 0 <= reserved <= _MAX_SPECIAL:
        raise config.error(f"has default_num_special_tokens={brief(reserved)}, not 0 to {_MAX_SPECIAL:,}")
    entries = root.get("vocab", list)
    least, most = reserved + 256, min(reserved + len(entries), MAX_ID + 1)
    if not least <= size <= most:
        raise config.error(
            f"has default_vocab_size={brief(size)}, but its tokens allow {least:,} to {most:,}"
        )
    special = _read_special(root, reserved)
    return Spec(
        RankBpe(_read_vocab(entries[: size - reserved], reserved, name)),
        added=tuple(AddedToken(text, id) for text, id in special.items()),
        splitters=(split_by_regex(config.get("pattern", str)), SpellBytes()),
        framing=framings.each_text(special.get("<s>")),
        decoders=(ReadBytes(),),
        roles=Roles(special.get("<s>"), special.get("</s>"), special.get("<pad>")),
    )


def _read_special(root: Fields, reserved: int) -> dict[str, int]:
    if root.optional("special_tokens", list) is not None:
        texts = [
            _in_order(entry, rank).get("token_str", str)
            for rank, entry in enumerate(root.children("special_tokens"))
        ]
    elif (version := root.child("config").get("version", str)) in _UNLISTED_VERSIONS:
        texts = list(_UNLISTED)
    else:
        raise root.error(f"has no 'special_tokens', which version {brief(version)} must list")
    if len(texts) > reserved:
        raise root.error(f"has {len(texts):,} special tokens, but default_num_special_tokens={reserved}")
    texts += [f"<SPECIAL_{id}>" for id in range(len(texts), reserved)]
    special = {text: id for id, text in enumerate(texts)}
    for id, text in enumerate(texts):
        if not text or special[text] != id:
            raise root.error(f"has the special token {brief(text)} at rank {id}, which is empty or repeated")
    return special


def _read_vocab(entries: list[Any], first_id: int, name: str) -> dict[str, int]:
    vocab: dict[str, int] = {}
    for rank, value in enumerate(entries):
        entry = _in_order(Fields(value, name, f"vocab[{rank}]"), rank)
        encoded = entry.get("token_bytes", str)
        try:
            token = spell(a2b_base64(encoded, strict_mode=True))
        except ValueError as error:
            raise entry.error(f"has token_bytes={brief(encoded)}, which is not base64") from error
        if rank < 256 and token != ALPHABET[rank]:
            raise entry.error(f"must be the byte 0x{rank:02X}, not {brief(token)}")
        if not token or token in vocab:
            raise entry.error(f"has the token {brief(token)}, which is empty or repeated")
        vocab[token] = first_id + rank
    return vocab


def _in_order(entry: Fields, rank: int) -> Fields:
    if (stated := entry.get("rank", int)) != rank:
        raise entry.error(f"has rank={brief(stated)}, which must be its place in the list")
    return entry
