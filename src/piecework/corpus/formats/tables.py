"""Find the header among a table's first rows, below any title, or find that it has none.

CSV and xlsx share these rules. A first row that may be either a header or a record is an error.
"""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from piecework.corpus import fields
from piecework.corpus.model import Record
from piecework.corpus.source import Source
from piecework.errors import InputError, Remedy

Row = tuple[int, list[str]]
"""A row that is not empty, after its number."""

_TITLE_ROWS = _RECENT_ROWS = 20
_NAME = re.compile(r"[^\W\d][\w.-]{0,39}(?<!\.)")
_MISSING = ("na", "n/a", "nan", "null", "none", "unknown")
_JOINED = "the row may be a record or the header of another table"
_APART = "if files were joined, name them apart"
_HEADING = re.compile(
    "(id|idx|index|key|nr|number|name|username|author|speaker|role|label|category|class|sentiment|score|rating"
    "|date|url|source|target|lang|language|title|headline|subject|text|content|body|document|sentence|review"
    "|comment|remark|feedback|message|post|tweet|article|abstract|summary|description|caption|quote|question"
    "|answer|query|prompt|response|completion|instruction|input|output|transcript|utterance|translation)s?"
)


class Table(NamedTuple):
    header: list[str]
    """With no header, the columns are "1", "2" and so on."""
    header_row: int
    """0 if there is no header."""
    columns: fields.Columns
    field: str | None
    """The column that was asked for by its number."""
    doubtful: bool
    """Whether the header may as well be a record."""
    titled: bool
    """Whether something is above the header."""


def table_of(rows: Sequence[Row], field: str | None, newline: str | None, whole_records: bool) -> Table:
    """From the first rows. Whole records are looked up by name, so they always have a header."""
    width = max(len(cells) for _, cells in rows)
    position = int(field) if field and re.fullmatch("[1-9][0-9]{0,3}", field) and int(field) <= width else 0
    index = header_index(rows, None if position else field, newline)
    number, header = rows[index]
    below = [cells for _, cells in rows[index + 1 :] if not _echoes(header, cells)]
    # pandas numbers the columns that have no name.
    numbered = [cell for cell in header if cell] == list(map(str, range(filled(header))))
    named = field is not None and not position and index in naming(rows, field)
    headed = True if whole_records or numbered or named else _is_header(header, below, bool(position))
    if not headed and (position or (headed is False and index == 0)):
        number, below = 0, [cells for _, cells in rows]
        header = [str(column + 1) for column in range(len(header))]
    columns: fields.Columns = {
        (name,): _column(below, column) for column, name in enumerate(header) if name.strip()
    }
    chosen = header[position - 1] if 0 < position <= len(header) and not numbered else None
    return Table(
        header, number, columns, chosen, bool(number and not headed and not field), number > rows[0][0]
    )


def _echoes(header: list[str], cells: list[str]) -> bool:
    """Whether a later row may be the header of a joined table, and so shows nothing about the records."""
    ours, theirs = set(map(fields.fold, header)), set(map(fields.fold, cells))
    shared = not theirs.isdisjoint(ours.intersection(fields.USUAL_NAMES))
    return ours == theirs or (shared and all(map(_NAME.fullmatch, theirs)))


def _column(rows: Sequence[list[str]], index: int) -> list[str]:
    return [cells[index] for cells in rows if index < len(cells)]


def _is_header(first: list[str], below: Sequence[list[str]], by_number: bool) -> bool | None:
    """True if the row differs in kind from those below, False if it is like them, None if nothing shows.

    A column that is asked for `by_number` says that there is no header, which outweighs the slighter signs.
    """
    cells = {index: cell.strip() for index, cell in enumerate(first) if cell.strip()}
    values = {index: [cell.strip() for cell in _column(below, index) if cell.strip()] for index in cells}
    numeric = [i for i in cells if values[i] and not any(map(fields.has_letters, values[i]))]
    prose = [i for i in cells if fields.is_prose(values[i])]
    recurring = [i for i in cells if cells[i] in values[i]]
    sentence = any(fields.is_prose([cells[i]]) for i in prose)
    if words := [
        cells[i] for i in numeric if fields.has_letters(cells[i]) and cells[i].lower() not in _MISSING
    ]:
        return (
            None if sentence and all(re.search(r"\d", word) for word in words) else True
        )  # An ID, as e4f1a?
    usual = [i for i in cells if fields.fold(cells[i]) in fields.USUAL_NAMES and i not in recurring]
    if any(i in prose or not sentence for i in usual):
        return True
    if numeric or recurring:
        return False if sentence else None
    if (below and not prose) or not all(
        _NAME.fullmatch(c) and not fields.is_prose([c]) for c in cells.values()
    ):
        return None
    # Single words above sentences may be "name,review" or "alice,Thanks".
    named = any(headings(cells[i]) - headings(*([] if i in prose else values[i])) for i in cells)
    cased = all(values[i] and cells[i][0].isupper() not in {v[0].isupper() for v in values[i]} for i in cells)
    # It would be the only one of its kind, where every other value is a category that comes often.
    lone = any(min(Counter(values[i]).values(), default=0) > 4 for i in cells if i not in prose)
    return True if named or ((cased or lone) and not by_number) else None


def headings(*cells: str) -> set[str]:
    """Those of their words that usually name a column, as in `reviewText` or `user_id`."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", " ".join(cells)).lower()
    return set(filter(_HEADING.fullmatch, re.findall(r"[^\W\d_]+", spaced)))


def _may_start_table(cells: list[str], above: Sequence[list[str]]) -> bool:
    """Whether a row of single words, unlike the last, is all headings or has a word where numbers were."""
    if len(cells) < 2 or not above or all(map(_NAME.fullmatch, above[-1])):
        return False
    columns = ("".join(_column(above, i)) for i, cell in enumerate(cells) if cell.lower() not in _MISSING)
    return all(map(headings, cells)) or any(each and not fields.has_letters(each) for each in columns)


def check_header(source: Source, table: Table) -> None:
    if table.doubtful:
        found = fields.obvious(table.columns) or list(table.columns)
        name = found[0][0]
        raise InputError(
            f"{source.name}: {source.unit} {table.header_row} may be a header or a record",
            Remedy("if it is a header, name the column, as in", "field", name if len(name) < 80 else None),
            Remedy(
                "if there is none, give the column's number, as in", "field", table.header.index(name) + 1
            ),
        )
    if not table.header_row:
        source.note("the table has no header, so its first row is a record")
    elif table.titled:
        where = f"{'on' if source.unit == 'line' else 'in'} {source.unit} {table.header_row}"
        source.note(f"the header is {where}; what is above it is not read")


def records(source: Source, header: Sequence[str], rows: Iterable[Row], *, headed: bool) -> Iterator[Record]:
    """The rows by name. Where tables were joined, the header comes again, perhaps in another order."""
    names = {fields.fold(name): name for name in header if name.strip()}
    spellings = {case(name) for name in names.values() for case in (str, str.lower, str.upper, str.title)}
    above: deque[list[str]] = deque(maxlen=_RECENT_ROWS)
    for number, cells in rows:
        if headed and not spellings.isdisjoint(cells):
            folded = [fields.fold(cell) for cell in cells if cell.strip()]
            same = sorted(folded) == sorted(fields.fold(name) for name in header if name.strip())
            if same and len(header) > 1:
                header = [names.get(fields.fold(cell), "") for cell in cells]
                source.note("the header comes again, as in files that were joined; it is no record")
                continue
            shares = len(names.keys() & folded) > 1 or any(map(str.__eq__, header, cells))
            if same or (shares and all(_NAME.fullmatch(c) and (c in names or headings(c)) for c in folded)):
                source.reject(number, _JOINED, f"{_APART}; if it is a record, rename the column")
                continue
        if all(map(_NAME.fullmatch, cells)) and _may_start_table(cells, above):
            source.reject(number, _JOINED, f"{_APART}; if it is a record, save the table as JSON Lines")
            continue
        above.append(cells)
        yield Record(number, dict(zip(header, cells, strict=False)))


def filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def naming(rows: Sequence[Row], field: str | None) -> list[int]:
    """The indexes of the early rows with a cell that is the field's name, or else a usual one."""
    names = {fields.fold(field)} if field else set(fields.USUAL_NAMES)
    return [
        index
        for index, (_, cells) in enumerate(rows[:_TITLE_ROWS])
        if any(len(cell) < 1000 and fields.fold(cell) in names for cell in cells)
    ]


def header_index(rows: Sequence[Row], field: str | None, newline: str | None = None) -> int:
    """The first row that names the field; else the first that is as full as most rows are.

    `newline` is given where rows are numbered by line, so that a cell may take several numbers.
    """
    counts = [filled(cells) for _, cells in rows]
    typical = sorted(counts)[len(counts) // 2]
    # pandas leaves the cell above its index empty.
    full = next(
        index for index, (_, cells) in enumerate(rows) if counts[index] + (not cells[0].strip()) >= typical
    )
    named = naming(rows, field)
    if len(named) > 1 and counts[named[0]] == 1 and counts[named[1]] > 1 and full == named[1]:
        return full  # The title happens to be the field's name.
    for index in named[:1]:
        if index <= full or counts[index] > max(counts[:index]):
            return index
        above, cells = rows[index - 1]
        height = 1 + (sum(cell.count(newline) for cell in cells) if newline else 0)
        below_gap = index <= 3 and rows[index][0] > above + height
        if below_gap or (field and not _is_value(rows[index:], field)):
            return index
    return full


def _is_value(rows: Sequence[Row], name: str) -> bool:
    """Whether `name` comes again in its column, as a category does and a heading does not."""
    first = rows[0][1]
    column = list(map(fields.fold, first)).index(fields.fold(name))
    return any(cells != first and cells[column : column + 1] == [first[column]] for _, cells in rows)


def column_index(source: Source, header: Sequence[str], name: str) -> int:
    if header.count(name) > 1:
        raise InputError(f"{source.name} has {header.count(name)} columns named '{name}'; rename all but one")
    return header.index(name)
