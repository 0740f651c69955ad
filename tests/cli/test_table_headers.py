"""A table loses and gains no row, whether it has a header, has none, or was joined to another."""

import openpyxl
import pytest
from support.corpora import saved

TEXTS = ["Good value, really", "Too small for me", "Five € well spent"]
HEADLESS = '1,"Good value, really"\n2,Too small for me\n3,Five € well spent\n'
BY_NAME = "bob,Too small for me\ncarol_author,Good value\n"


@pytest.mark.parametrize("options", [[], ["--field", "2"]])
@pytest.mark.parametrize("header", ["", "id,review\n", "No.,What did you think?\n"])
def test_a_table_keeps_its_rows_with_or_without_a_header(texts, tmp_path, header, options):
    assert texts(saved(tmp_path, "a.csv", header + HEADLESS), *options) == TEXTS


def test_a_label_is_not_taken_for_a_heading(run, texts, tmp_path):
    saved(tmp_path, "a.csv", "Good value,text\nToo small,image\n")
    assert "may be a header or a record" in run("encode", "-t", "bytes", "a.csv").error()
    assert (
        texts(saved(tmp_path, "a.csv", "text,Good value\nimage,So so\ntext,Too small\n"))[0] == "Good value"
    )


def test_a_sheet_with_no_header(texts, tmp_path):
    book = openpyxl.Workbook()
    for row in enumerate(TEXTS):
        book.active.append(row)
    book.save("a.xlsx")
    assert texts("a.xlsx") == texts("a.xlsx", "--field", "2") == TEXTS


@pytest.mark.parametrize("first", ["What a find", "Thanks"])
def test_a_first_row_that_may_be_a_header_is_an_error(run, texts, tmp_path, first):
    saved(tmp_path, "a.csv", f"{first}\nToo small\nGood value\n")
    error = run("encode", "-t", "bytes", "a.csv").error()
    assert "line 1 may be a header or a record" in error
    assert error.endswith("--field 1\n")
    assert texts("a.csv", "--field", "1") == [first, "Too small", "Good value"]
    assert texts("a.csv", "--field", first) == ["Too small", "Good value"]


@pytest.mark.parametrize(
    "second",
    ["id,text\n4,text\n", '\ufeff"id","text"\r\n4,text\r\n', "ID,Text\n4,text\n", "text,id\ntext,4\n"],
)
def test_joined_tables_gain_no_row(texts, tmp_path, second):
    data = ("\ufeffid,text\n" + HEADLESS + second).encode()
    assert texts(saved(tmp_path, "a.csv", data)) == texts(stdin=data) == [*TEXTS, "text"]


@pytest.mark.parametrize(
    "data",
    [
        "text\nab\ntext\nc\n",
        "id,text\n1,ab\nkey,text\n2,c\n",
        "id,text\n1,ab\nid,body\n2,c\n",
        "id,text\n1,ab\nnummer,kommentar\n2,c\n",
        "who,text\nAl B,ab\nauthor,reviewBody\nbo,c\n",
    ],
)
def test_a_later_row_that_may_be_a_header_is_an_error(run, texts, tmp_path, data):
    saved(tmp_path, "a.csv", data)
    assert "line 3: the row may be a record or the header" in run("encode", "-t", "bytes", "a.csv").error()
    assert texts("a.csv", "--skip-bad") == ["ab", "c"]


def test_later_rows_of_single_words_are_records(texts, tmp_path):
    data = "age,name,text\n31,al,Too small\nunknown,bo,Thanks\n40,cy,So so\n,di,Question\n"
    assert texts(saved(tmp_path, "a.csv", data)) == ["Too small", "Thanks", "So so", "Question"]


@pytest.mark.parametrize("first", ["alice,Thanks", "alice,thanks", "Alice,Thanks", "al_author,OK"])
@pytest.mark.parametrize("rest", [BY_NAME, BY_NAME.title()])
def test_single_words_above_sentences_may_be_a_record(run, texts, tmp_path, first, rest):
    saved(tmp_path, "a.csv", f"{first}\n{rest}dan,so so\n")
    assert "line 1 may be a header or a record" in run("encode", "-t", "bytes", "a.csv").error()
    assert texts("a.csv", "--field", "2")[0] == first.split(",")[1]


@pytest.mark.parametrize(
    "header", ["name,review", "User,Comment", "user_name,blurb", "who,reviewText", "Kunde,kommentar"]
)
def test_an_ordinary_header_above_words_needs_no_flag(texts, tmp_path, header):
    assert texts(saved(tmp_path, "a.csv", f"{header}\n{BY_NAME}")) == ["Too small for me", "Good value"]


def test_a_heading_above_categories_needs_no_flag(texts, tmp_path):
    data = "stimmung,Satz\n" + "gut,Sehr schön\nmies,Zu klein\n" * 5
    assert texts(saved(tmp_path, "a.csv", data)) == ["Sehr schön", "Zu klein"] * 5


@pytest.mark.parametrize("first", ["56,Excellent", "e4f1a,The very first review", "unknown,fine"])
def test_a_columns_number_keeps_a_first_row_that_may_be_a_header(run, texts, tmp_path, first):
    path = saved(tmp_path, "a.csv", f"{first}\n12,The food was cold\n34,It was all right\n")
    assert texts(path, "--field", "2") == [first.split(",")[1], "The food was cold", "It was all right"]


def test_a_sentence_beside_an_odd_id_may_be_a_record(run, tmp_path):
    path = saved(tmp_path, "a.csv", "e4f1a,The very first one\n12,The food was cold\n34,It was all right\n")
    assert "may be a header or a record" in run("encode", "-t", "bytes", path).err


def test_a_row_that_starts_as_the_header_does_is_a_record(texts, tmp_path):
    path = saved(tmp_path, "a.csv", "key,text\nhello,Hello there friend\nkey,Password\n")
    assert texts(path) == ["Hello there friend", "Password"]


def test_a_piped_table_with_an_id_is_records(texts):
    assert texts(stdin=b"id,review\n1,Good food here\n2,Bad food there\n") == [
        "Good food here",
        "Bad food there",
    ]


def test_a_piped_header_may_end_with_an_empty_cell(texts):
    assert texts(stdin=b"id,text,\n1,Good food,\n2,Bad food,\n") == ["Good food", "Bad food"]


def test_languages_neither_loses_nor_shows_a_first_row(run, tmp_path):
    rows = "Good day,Guten Tag\nBye now,Bis bald\n"
    refused = run("languages", "-t", "bytes", saved(tmp_path, "a.csv", f"Hello there,Hallo du\n{rows}"))
    assert "name the languages in the first row" in refused.err
    path = saved(tmp_path, "b.csv", f"English,Ann Smith\n{rows}")
    assert run("languages", "-t", "bytes", path, "--html", tmp_path / "b.html").status == 0
    assert "Smith" not in (tmp_path / "b.html").read_text("utf-8")
