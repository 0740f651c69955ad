"""The pinned tables that rewrite characters one by one, by the names that `MapChars` gives them."""

import re
from collections.abc import Mapping
from functools import cache

from piecework import unicode

TEMPLATES = {
    "strip_marks": {"marks": ""},
    "strip_nonspacing_marks": {"nonspacing_marks": ""},
    "bert_clean": {"bert_deleted": "", "bert_spaces": " "},
    "pad_chinese": {"chinese": " {} "},
    "nmt": {"nmt_deleted": "", "nmt_spaces": " "},
}
"""What the members of each pinned set become. The one other table is "lowercase"."""


@cache
def char_map(table: str) -> Mapping[str, str]:
    """Each character that the table changes, and what it becomes."""
    if table == "lowercase":
        rules = ([chr(int(point, 16)) for point in rule.split(">")] for rule in unicode.table(table).split())
        return {old: "".join(new) for old, *new in rules}
    templates = TEMPLATES[table].items()
    return {char: new.format(char) for name, new in templates for char in unicode.characters(name)}


@cache
def changed(table: str) -> re.Pattern[str]:
    """A regex for one character that the table changes."""
    if table == "lowercase":
        spans = unicode.ranges_of(char_map(table))
    else:
        spans = tuple(span for name in TEMPLATES[table] for span in unicode.ranges(name))
    return re.compile(f"[{unicode.class_body(spans)}]")
