"""Undo gzip, zstd, bz2 and xz, which are known by their first bytes. Data that is cut short is an error."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from piecework.errors import FormatError
from piecework.extras import requires_extra

_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b\x08)|(?P<xz>\xfd7zXZ\x00)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
)
# zstandard's readers accept a file that is cut short, and its decoder takes no cap on output. Input in
# steps of this size cannot give more than 32 MiB.
_ZSTD_STEP = 1024
_STREAM_STEP = 1 << 16


def compression_of(head: bytes) -> str | None:
    match = _MAGIC.match(head)
    return match.lastgroup if match else None


def decompress(file: BinaryIO, kind: str, name: str, block_bytes: int) -> Iterator[bytes]:
    import gzip
    import lzma
    import zlib

    if kind == "gzip":
        pieces: Iterator[bytes] = iter(partial(gzip.GzipFile(fileobj=file, mode="rb").read, block_bytes), b"")
    else:
        pieces = _zstd(file, name) if kind == "zstd" else _streams(file, kind, block_bytes)
    pending = bytearray()
    try:
        for piece in pieces:
            pending += piece
            while len(pending) >= block_bytes:
                yield bytes(pending[:block_bytes])
                del pending[:block_bytes]
        if pending:
            yield bytes(pending)
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise FormatError(
            f"{name} is damaged or cut short ({kind}: {error}); download or compress it again"
        ) from error


def _streams(file: BinaryIO, kind: str, block_bytes: int) -> Iterator[bytes]:
    """bz2 or xz. `BZ2File` and `LZMAFile` take padding, or a later stream that starts badly, for the end."""
    import bz2
    import lzma

    begin = bz2.BZ2Decompressor if kind == "bz2" else partial(lzma.LZMADecompressor, lzma.FORMAT_XZ)
    data = b""
    while data := data or file.read(_STREAM_STEP):
        if not (data := data.lstrip(b"\0")):
            continue
        stream = begin()
        while not stream.eof:
            if stream.needs_input and not (data := data or file.read(_STREAM_STEP)):
                raise EOFError("the last stream is incomplete")
            yield stream.decompress(data, block_bytes)
            data = b""
        data = stream.unused_data


def _zstd(file: BinaryIO, name: str) -> Iterator[bytes]:
    with requires_extra("zstd", f"reading {name}"):
        import zstandard

    decompressor = zstandard.ZstdDecompressor()
    frame = decompressor.decompressobj()
    while data := file.read(_ZSTD_STEP):
        while data:
            if frame.eof:
                frame = decompressor.decompressobj()
            try:
                yield frame.decompress(data)
            except zstandard.ZstdError as error:
                if "too much memory" in str(error):
                    raise FormatError(
                        f"{name} needs a zstd window over the limit of 128 MiB; "
                        "pipe it in from `zstd -dc --long=31`"
                    ) from error
                raise OSError(str(error)) from error
            data = frame.unused_data if frame.eof else b""
    if not frame.eof:
        raise EOFError("the last frame is incomplete")
