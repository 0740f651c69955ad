"""One tiny byte-level tokenizer in each format: the 256 bytes, then `ab` (256) and `abc` (257)."""

import base64
import json

from piecework.spec.alphabet import ALPHABET

VOCAB = {token: id for id, token in enumerate([*ALPHABET, "ab", "abc"])}
VOCAB_JSON = json.dumps(VOCAB).encode()
MERGES_TXT = b"#version: 0.2\na b\nab c\n"

_TOKENS = [*(bytes([byte]) for byte in range(256)), b"ab", b"abc"]
RANKS = b"".join(base64.b64encode(token) + b" %d\n" % id for id, token in enumerate(_TOKENS))

_BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": True}
DOCUMENT = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": _BYTE_LEVEL,
    "decoder": _BYTE_LEVEL,
    "model": {"type": "BPE", "vocab": VOCAB, "merges": [["a", "b"], ["ab", "c"]]},
}
TOKENIZER_JSON = json.dumps(DOCUMENT).encode()
PAIR = {"vocab.json": VOCAB_JSON, "merges.txt": MERGES_TXT}


def write_files(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder
