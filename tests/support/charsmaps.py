"""Write SentencePiece's precompiled table of rewrites, plainly: a block of 256 units for each node."""

import base64
import struct

VALUE = 1 << 31


def units_of(rules):
    """The trie's units and the replacements. Keys and replacements are strings or bytes."""
    units, replacements, bases = [256 << 10] + [VALUE] * 511, b"", {b"": 256}
    for key, new in rules.items():
        key, new = (part if isinstance(part, bytes) else part.encode() for part in (key, new))
        for length, byte in enumerate(key, 1):
            at = bases[key[: length - 1]] + byte
            if key[:length] not in bases:
                bases[key[:length]] = len(units)
                units[at] = (at ^ len(units)) << 10 | byte
                units += [VALUE] * 256
        units[at] |= 1 << 8
        units[bases[key]] = VALUE | len(replacements)
        replacements += new + b"\0"
    return units, replacements


def packed(units, replacements):
    return base64.b64encode(
        struct.pack(f"<{len(units) + 1}I", 4 * len(units), *units) + replacements
    ).decode()


def charsmap(rules):
    """In base64, as tokenizer.json and the Spec hold it."""
    return packed(*units_of(rules))
