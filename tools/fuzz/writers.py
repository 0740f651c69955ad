"""From a JSON value to the bytes of a file. These check nothing, so that they can write what is wrong."""

import base64
import csv
import io
import json
import struct
import zipfile
from typing import Any

from piecework.formats.sentencepiece_proto import model_class


class Unwritable(Exception):
    """A mutation has left a value that this kind of file cannot spell."""


def written(kind: str, value: Any) -> bytes:
    try:
        data = _WRITERS[kind](value)
    except Exception as error:
        raise Unwritable from error
    return data.encode("utf-8", "surrogatepass") if isinstance(data, str) else data


def _sentencepiece(fields: Any) -> bytes:
    rules = dict(fields["normalizer_spec"])
    rules["precompiled_charsmap"] = base64.b64decode(rules.get("precompiled_charsmap", ""))
    return model_class()(**fields | {"normalizer_spec": rules}).SerializeToString()


def _gguf(entries: Any) -> bytes:
    def typed(value: Any) -> tuple[int, bytes]:
        match value:
            case str():
                data = value.encode("utf-8", "surrogatepass")
                return 8, struct.pack("<Q", len(data)) + data
            case list():
                items = list(map(typed, value))
                head = struct.pack("<IQ", items[0][0] if items else 8, len(items))
                return 9, head + b"".join(data for _, data in items)
        kind, code = {bool: (7, "?"), int: (11, "q"), float: (12, "d")}[type(value)]
        return kind, struct.pack("<" + code, value)

    pairs = ((typed(key)[1], *typed(value)) for key, value in entries.items())
    body = b"".join(key + struct.pack("<I", kind) + data for key, kind, data in pairs)
    return b"GGUF" + struct.pack("<IQQ", 3, 0, len(entries)) + body


def _safetensors(header: Any) -> bytes:
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + bytes(range(256)) * 16


def _table(rows: Any, **dialect: str) -> str:
    out = io.StringIO()
    writer = csv.DictWriter(out, list(dict.fromkeys(key for row in rows for key in row)), **dialect)
    writer.writeheader()
    writer.writerows(map(cells_of, rows))
    return out.getvalue()


def cells_of(row: dict[str, Any]) -> dict[str, Any]:
    return {key: json.dumps(cell) if isinstance(cell, dict | list) else cell for key, cell in row.items()}


def _parquet(rows: Any) -> bytes:
    import pyarrow
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), out := io.BytesIO(), row_group_size=2)
    return out.getvalue()


def _zip(members: Any) -> bytes:
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return out.getvalue()


_WRITERS = {
    "bytes": lambda text: text.encode("latin-1"),
    "lines": lambda lines: "".join(f"{line}\n" for line in lines),
    "json": json.dumps,
    "indented json": lambda value: json.dumps(value, indent=1, ensure_ascii=False),
    "jsonl": lambda values: "".join(json.dumps(value) + "\n" for value in values),
    "raw jsonl": lambda values: "\r\n".join(json.dumps(value, ensure_ascii=False) for value in values),
    "csv": _table,
    "tsv": lambda rows: _table(rows, delimiter="\t"),
    "sentencepiece": _sentencepiece,
    "gguf": _gguf,
    "safetensors": _safetensors,
    "parquet": _parquet,
    "zip": _zip,
}
