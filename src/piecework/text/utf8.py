"""Bytes that arrive in parts, passed on in whole characters."""

import codecs


class WholeCharacters:
    def __init__(self) -> None:
        self._held = b""

    def push(self, data: bytes) -> bytes:
        """All but the start of a character that more bytes could complete. Bad bytes are not held."""
        data = self._held + data
        _, done = codecs.utf_8_decode(data, "ignore", False)
        if data[done:] >= b"\xed\xa0" and data[done] == 0xED:
            done = len(data)  # Python waits to see the whole of a surrogate, which is bad however it ends
        self._held = data[done:]
        return data[:done]

    def flush(self) -> bytes:
        held, self._held = self._held, b""
        return held


def escaped(data: bytes) -> str:
    """As in `stages.decode`, a bad byte travels through the decoders as a lone surrogate."""
    return data.decode("utf-8", "surrogateescape")
