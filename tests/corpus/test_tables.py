"""CSV, TSV, xlsx and Parquet."""

import csv
import io
import re
import sys
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from support.corpora import read_all, saved

from piecework import PieceworkError
from piecework.corpus import limits
from piecework.errors import LimitError
from piecework.extras import remedy

TEXTS = ["Café, s’il vous plaît", 'She said "no"; then left.\nSecond line', "Five €"]
ROWS = [["id", "text", "score"], *([number, text, "1,5"] for number, text in enumerate(TEXTS))]


def table(rows=ROWS, end="\n", **dialect):
    lines = []
    for row in rows:
        csv.writer(line := io.StringIO(), **dialect).writerow(row)
        lines.append(line.getvalue().removesuffix("\r\n") + end)
    return "".join(lines)


SAVED = {
    "clean.csv": table(),
    "UPPER.CSV": table().replace("text", " TEXT "),
    "excel.csv": "\ufeff" + table(end="\r\n"),
    "mac.csv": table(end="\r"),
    "doubled.csv": table(end="\r\r\n"),
    "semicolons.csv": table(delimiter=";"),
    "stated.csv": "sep=;\n" + table(delimiter=";"),
    "unicode.tsv": table(delimiter="\t").encode("utf-16"),
    "titled.csv": table([["Reviews, by month"], ["Exported", "today"], [], *ROWS]),
    "padded.csv": table([["Text", "", ""], ["", "", ""], *ROWS, ["", "", ""]]),
    "gaps.csv": table(end="\n\n"),
    "trailing.csv": table([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
    "spaced.csv": 'id, text\n1, "Café, s’il vous plaît"\n'
    '2, "She said ""no""; then left.\nSecond line"\n3, Five €',
    "indexed.csv": table([["", "text"], *enumerate(TEXTS)]),
    "one-column.csv": table([["text"], *([text] for text in TEXTS)]),
}


@pytest.mark.parametrize("field", [None, "Text"])
@pytest.mark.parametrize("name", SAVED)
def test_however_it_was_saved(tmp_path, name, field):
    assert read_all(saved(tmp_path, name, SAVED[name]), field=field).texts == TEXTS


def test_a_long_cell_and_its_line_ends_are_kept(tmp_path):
    text = "word\r\n" * 100_000
    assert read_all(saved(tmp_path, "a.csv", table([["id", "text"], [1, text]]))).texts == [text]


def test_a_tsv_may_have_no_quoting(tmp_path):
    assert read_all(saved(tmp_path, "a.tsv", 'id\ttext\n1\t"No" he said\n')).texts == ['"No" he said']


def test_a_title_and_empty_cells_are_reported(tmp_path):
    reading = read_all(saved(tmp_path, "a.csv", "Reviews\nid,remark\n1,Good value\n2,\n3,Too small\n"))
    assert reading.texts == ["Good value", "", "Too small"]
    assert [note.split(";")[0] for note in reading.notes] == [
        "the header is on line 2",
        "reading the field 'remark'",
        "some rows have no text in the field",
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("9,one, two,3", "4 cells"),
        ("9,one", "2 cells"),
        ('9,"a"b,3', "not doubled"),
        ('9,"a', "never closed"),
    ],
)
def test_a_bad_row_names_its_line(tmp_path, row, cause):
    path = saved(tmp_path, "a.csv", table() + row)
    with pytest.raises(PieceworkError, match=f"line 6: .*{cause}"):
        read_all(path)
    reading = read_all(path, skip_bad=True)
    assert (reading.texts, len(reading.bad)) == (TEXTS, 1)


def test_two_columns_with_one_name_are_refused(tmp_path):
    with pytest.raises(PieceworkError, match="2 columns named 'text'"):
        read_all(saved(tmp_path, "a.csv", "text,text\na,b\n"))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("field", [None, "TEXT"])
@pytest.mark.parametrize(
    "sheets",
    [
        {"Data": ROWS},
        {"Data": [["Reviews"], [], *([None, *row] for row in ROWS[:2]), [], *([None, *r] for r in ROWS[2:])]},
        {"Cover": [["About this file"]], "Empty": [], "Data": ROWS},
        {"May": ROWS[:2], "June": [["id", "Text", "score"], *ROWS[2:]]},
    ],
)
def test_workbooks(tmp_path, sheets, field):
    assert read_all(workbook(tmp_path / "A.XLSX", **sheets), field=field).texts == TEXTS


def test_cells_that_are_not_strings(tmp_path):
    rows = [["text"], [12], [True], ["a_x000D_\nb"], ["#N/A"], ["=1+1"]]
    reading = read_all(workbook(tmp_path / "a.xlsx", Data=rows), skip_bad=True)
    assert reading.texts == ["12", "TRUE", "a\r\nb"]
    assert [record.split(", ", 1)[1] for record in reading.bad] == [
        "row 5: 'text' holds the error #N/A",
        "row 6: 'text' holds a formula with no saved value",
    ]


def test_a_workbook_that_expands_without_end(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 1 << 20)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * (2 << 20))
    with pytest.raises(LimitError, match="times its size"):
        read_all(tmp_path / "a.xlsx")


def parquet(path, columns):
    pyarrow.parquet.write_table(pyarrow.table(columns), path, row_group_size=2)
    return path


def test_parquet_is_divided_by_row_group(tmp_path):
    path = parquet(tmp_path / "a", {"id": range(7), "Doc": [{"Body": text} for text in [*TEXTS * 2, None]]})
    reading = read_all(path, part_bytes=1, field="doc.body", skip_bad=True)
    assert (reading.texts, len(reading.parts)) == (TEXTS * 2, 4)
    with pytest.raises(PieceworkError, match=r"row 7: 'Doc\.Body' is null"):
        read_all(path, part_bytes=1)
    with pytest.raises(PieceworkError, match="'id' holds int64"):
        read_all(path, field="id")


def test_parquet_prose_is_told_from_labels(tmp_path):
    assert read_all(parquet(tmp_path / "a", {"label": list("abc"), "review": TEXTS})).texts == TEXTS


@pytest.mark.parametrize(("extra", "package"), [("parquet", "pyarrow"), ("xlsx", "openpyxl")])
def test_damage_and_a_missing_extra_are_one_line(tmp_path, monkeypatch, extra, package):
    path = tmp_path / f"a.{extra}"
    parquet(path, {"text": TEXTS}) if extra == "parquet" else workbook(path, Data=ROWS)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(PieceworkError, match="cannot be read as"):
        read_all(path)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(PieceworkError, match=f"needs {package}.*{re.escape(remedy(extra))}"):
        read_all(path)


@pytest.mark.parametrize(("name", "data"), [("a.xlsx", ""), ("a.parquet", "a pointer to the real file")])
def test_a_failed_export_is_not_taken_for_text(tmp_path, name, data):
    with pytest.raises(PieceworkError, match="that its name says"):
        read_all(saved(tmp_path, name, data))


def test_a_cell_of_several_lines_is_no_gap_above_a_header(tmp_path):
    rows = [["review", "kind"], ["good one\nreally", "image"], ["bad one", "text"], ["so so", "image"]]
    assert read_all(saved(tmp_path, "a.csv", table(rows))).texts == ["good one\nreally", "bad one", "so so"]


def test_a_category_is_not_taken_for_the_field(tmp_path):
    path = saved(tmp_path, "a.csv", "kind,review\ntext,good one\nimage,bad one\ntext,so so\n")
    with pytest.raises(PieceworkError, match="no field 'text'; choose from 'kind', 'review'"):
        read_all(path, field="text")


@pytest.mark.parametrize("header", [b'id,"review" ', b"id,r\xe9sum"])
def test_the_first_record_does_not_stand_in_for_a_broken_header(tmp_path, header):
    path = saved(tmp_path, "a.csv", header + "\n1,café crème\n2,très bon\n".encode())
    with pytest.raises(PieceworkError, match=r"a\.csv, line 1: "):
        read_all(path)
    reading = read_all(path, skip_bad=True)
    assert (reading.texts, len(reading.bad)) == (["café crème", "très bon"], 1)


def test_a_broken_title_is_reported(tmp_path):
    result = read_all(saved(tmp_path, "a.csv", '"Q3" report\n' + table()))
    assert result.texts == TEXTS
    assert "the header is on line 2" in str(result.notes)


@pytest.mark.parametrize(
    ("place", "value", "field", "message"),
    [(8, 1, None, "encrypted"), (10, 9, None, "not supported"), (8, 0, "text.0", "no column 'text.0'")],
)
def test_a_workbook_that_gives_no_text_says_why(tmp_path, place, value, field, message):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.save(file := io.BytesIO())
    data = bytearray(file.getvalue())
    data[data.rindex(b"PK\x01\x02") + place] = value
    with pytest.raises(PieceworkError, match=message):
        read_all(saved(tmp_path, "a.xlsx", bytes(data)), field=field)


def test_parquet_columns_of_one_name_are_refused(tmp_path):
    pyarrow.parquet.write_table(pyarrow.table([["a"], ["b"]], names=["text", "text"]), tmp_path / "a.parquet")
    with pytest.raises(PieceworkError, match="2 columns named 'text'"):
        read_all(tmp_path / "a.parquet")


def test_a_parquet_date_out_of_range_is_a_plain_error(tmp_path):
    kind = pyarrow.struct([("text", pyarrow.string()), ("at", pyarrow.timestamp("us"))])
    column = pyarrow.array([{"text": "a", "at": 2**60}], kind)
    pyarrow.parquet.write_table(pyarrow.table({"post": column}), tmp_path / "a.parquet")
    with pytest.raises(PieceworkError, match="out of range"):
        read_all(tmp_path / "a.parquet", field="post.text")
