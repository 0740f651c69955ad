"""Misuse a kernel on purpose. A sanitizer that does not report this is not watching the extension."""

import ctypes
import sys
import threading

import piecework
from piecework.engine import _native


def overflow() -> None:
    """Read through a view that claims more bytes than there are."""
    data = ctypes.create_string_buffer(1000)
    view = (ctypes.c_char * 2000).from_address(ctypes.addressof(data))
    _native.checksum(memoryview(view).toreadonly())


def null() -> None:
    """Read through a null pointer, which is undefined before it is a crash."""
    _native.checksum(memoryview((ctypes.c_char * 100).from_address(0)).toreadonly())


def race() -> None:
    """Overwrite IDs while a kernel decodes them."""
    ids, decoder = (ctypes.c_uint32 * 1_000_000)(), piecework.load("bytes")._engine._decoder

    def overwrite() -> None:
        for _ in range(20):
            ctypes.memset(ids, 0, ctypes.sizeof(ids))

    (writer := threading.Thread(target=overwrite)).start()
    while writer.is_alive():
        decoder.decode(memoryview(ids).toreadonly(), False, "")


if __name__ == "__main__":
    {"overflow": overflow, "null": null, "race": race}[sys.argv[1]]()
