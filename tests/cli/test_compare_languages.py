"""`compare` and `languages`, as typed."""

import csv
from pathlib import Path

ODD = "=<b>\x1b[2J"


def test_compare_says_that_fewer_is_not_better_in_every_form(run):
    line = ["compare", "-t", "bytes", "-t", "starter", "--text", "the water"]
    caveat = "Fewer tokens do not mean a better model"
    shown = run(*line, "--html", "a.html")
    assert ["bytes", "9", "1.00", "1.00", "4.50", "0.0%", "0.0%", "100.0%"] in [row[:8] for row in shown.rows]
    assert "6: ␠|w|a|t|e|r" in shown.out
    table = run(*line, "--csv")
    assert [row["tokenizer"] for row in csv.DictReader(table.out.splitlines())] == ["bytes", "starter"]
    for text in (
        shown.out,
        table.err,
        run(*line, "--json").json["notes"][0],
        Path("a.html").read_text("utf-8"),
    ):
        assert caveat in text


def test_compare_accounts_for_bad_records(run):
    Path("a.jsonl").write_text('{"text": "one"}\n{oops\n{"text": "two"}\n')
    assert "line 2" in run("compare", "a.jsonl", "-t", "bytes").error()
    result = run("compare", "a.jsonl", "-t", "bytes", "--skip-bad", "--json").json
    assert result["documents"] == 2
    assert "skipped 1 bad record" in result["notes"]


def test_languages_runs_with_no_input(run):
    result = run("languages", "-t", "bytes", "-t", "toy-words", "--price-in", "2.50", "--context", "1000")
    assert "model-translated" in result.out
    assert "flagged" in result.out
    row = next(row for row in result.rows if row[:2] == ["English", "bytes"])
    assert row[3:] == ["1.00x", "0.00", "2.50", "100%", "1,000", "0.0%"]


def test_errors_name_flags(run):
    Path("en").write_text("a\nb\n")
    Path("de").write_text("ab\n")
    assert "use --whole" in run("languages", "en", "de", "-t", "bytes").error()
    assert run("languages", "en", "de", "-t", "bytes", "--whole", "--json").json["segments"] is None
    assert "the input price is -1, but must be" in run("languages", "-t", "bytes", "--price-in", "-1").error()


def test_a_language_name_stays_text(run):
    Path("t.csv").write_text(f"en,{ODD}\nab,abcd\n")
    shown = run("languages", "t.csv", "-t", "bytes", "--html", "a.html", "--excerpts", terminal=True)
    assert "=<b><U+001B>[2J" in shown.out
    assert ODD not in shown.out
    assert "<b>" not in Path("a.html").read_text("utf-8")
    assert "\"'=<b>" in run("languages", "t.csv", "-t", "bytes", "--csv").out


def test_a_remedy_is_offered_only_by_a_command_that_has_its_flag(run):
    for name in ("en.jsonl", "de.jsonl"):
        Path(name).write_text('{"a": 1, "b": 2}\n' * 2)
    assert "--raw" in run("compare", "-t", "bytes", "en.jsonl").error()
    assert run("languages", "-t", "bytes", "en.jsonl", "de.jsonl").error().endswith("with --field\n")
