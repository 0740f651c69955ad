"""The environment variables that the source names. Those that only a dependency reads are not ours to pin."""

import re
from pathlib import Path

import piecework

SOURCE = Path(piecework.__file__).parent
_NAME = re.compile(
    r"""(?<=["'])(?:(?:PIECEWORK|TIKTOKEN|DATA_GYM|XDG)_[A-Z_]+"""
    r"""|(?:NO|FORCE)_COLOR|COLUMNS)(?=["'])"""
)


def facts():
    return {name for path in SOURCE.rglob("*.py") for name in _NAME.findall(path.read_text("utf-8"))}
