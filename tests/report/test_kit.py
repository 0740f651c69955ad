import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from xml.etree import ElementTree

import pytest

from piecework.extras import remedy
from piecework.report import document as doc
from piecework.report.charts import chart_svg
from piecework.report.page import report_html
from piecework.report.plain import to_json
from piecework.report.plots import bars
from piecework.report.screen import Screen
from piecework.report.spreadsheet import table_csv
from piecework.report.terminal import report_lines

ODD = "<script>$\\x$ 語\x1b"
COLUMNS = [doc.Column("name"), doc.Column("cost", "${:.2f}")]
BARS = doc.BarChart(ODD, [ODD, "b"], [doc.Series("_in", [3, 1]), doc.Series(ODD, [1, 0])])
LINES = doc.LineChart(ODD, [1, 2], [doc.Series(ODD, [1, 4])], marks=[doc.Mark(ODD, 2, 4, main=True)])
BLOCKS = [ODD, doc.Table(COLUMNS, [(ODD, None)], ODD), doc.Definitions([(ODD, ODD)]), BARS, LINES]
REPORT = doc.Report(ODD, ODD, [doc.KeyFigure(ODD, ODD, ODD)], [ODD], [doc.Section(ODD, BLOCKS)])


def test_text_stays_text():
    page, shown = report_html(REPORT), "\n".join(report_lines(Screen(), REPORT))
    assert "\x1b" not in page + shown
    assert "unknown" in page
    assert "unknown" in shown
    assert "<script" not in page
    assert page.count("<svg") == 4  # each chart, broad and narrow
    assert not re.search(r'(src|href)="(?!#|data:)|url\((?!#)', page)


def test_a_chart_is_the_same_from_any_thread_and_has_no_styles():
    with ThreadPoolExecutor(3) as pool:
        (svg,) = set(pool.map(chart_svg, [BARS] * 3))
    assert "style" not in svg
    assert "currentColor" in svg
    texts = {each.text for each in ElementTree.fromstring(svg).iterfind(".//{*}text")}
    assert {"<script>$\\x$ 語<U+001B>", "_in"} <= texts


def test_without_matplotlib_the_tables_remain(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    notes = []
    page = report_html(REPORT, notes.append)
    assert "<table>" in page
    assert "[charts]" in page
    assert notes == [f"drawing charts needs matplotlib, which is not installed; {remedy('charts')}"]


def test_stacked_bars_in_a_terminal():
    chart = doc.BarChart("", ["a", "b"], [doc.Series("x", [3, 1]), doc.Series("y", [1, 0])])
    assert list(bars(Screen("ascii", width=18), chart)) == ["a  4  #########===", "b  1  ###", "# x  = y"]


def test_csv_keeps_numbers_and_defuses_formulas():
    table = doc.Table(COLUMNS, [("=1+1", -2), (" @a", Decimal("6.5E-7")), ("a;=b\n", None)])
    assert table_csv(table).splitlines()[1:] == ['"\'=1+1",-2', '"\' @a",0.00000065', '"a;=b<U+000A>",""']


def test_json_has_numbers_for_decimals():
    text = json.dumps(to_json(doc.Series("a", (Decimal("0.00065"), float("nan")))))
    assert text == '{"name": "a", "values": [0.00065, null]}'


@pytest.mark.parametrize(("number", "text"), [(0, "0"), (999.6, "1k"), (1_254_000, "1.25M"), (-2e9, "-2G")])
def test_compact(number, text):
    assert doc.compact(number) == text


def test_grouped_bars_have_a_value_each_and_may_lack_one():
    series = [doc.Series("x", [4, 1]), doc.Series("y", [2, float("nan")])]
    chart = doc.BarChart("", ["a", "b"], series, grouped=True, missing="?")
    drawn = ["a  4  ############", "   2  ======", "b  1  ###", "   ?", "# x  = y"]
    assert list(bars(Screen("ascii", width=18), chart)) == drawn
    assert ">?</text>" in chart_svg(chart)
