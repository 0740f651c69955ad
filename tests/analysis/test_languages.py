"""`languages`. Under the `bytes` tokenizer, a premium is a ratio of lengths that can be checked by eye."""

import json
import math
import unicodedata
from decimal import Decimal
from pathlib import Path

import pytest
from support.data import DATA, vocab_file

import piecework
from piecework.analysis.language_names import names_of_files, sample_texts

TEXTS = {"en": ["ab", "cd"], "ru": ["да", "нет"]}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows(result):
    return {row.language: row for row in result.tokenizers[0].languages}


def premiums(files, **options):
    for name, text in files.items():
        Path(name).write_text(text, "utf-8", newline="")
    result = piecework.languages("bytes", files=list(files), **options)
    return {name: row.premium for name, row in rows(result).items()}


def test_premium_cost_and_context():
    ru = rows(piecework.languages("bytes", texts=TEXTS, price_in=0.1, context=1001))["ru"]
    assert (ru.tokens, ru.premium, ru.context_share, ru.usable_context) == (10, 2.5, 0.4, 400)
    assert (ru.cost_usd, ru.cost_per_million_usd) == (Decimal("0.000001"), Decimal("0.25"))
    assert math.isclose(ru.standard_error, 0.5)  # of the mean of the ratios 2 and 3


def test_no_price_is_unknown_and_not_zero():
    assert rows(piecework.languages("bytes", texts=TEXTS))["ru"].cost_usd is None


@pytest.mark.parametrize("base", ["ru", "RU", "Russian", "rus"])
def test_the_base_goes_by_any_of_its_names(base):
    texts = {"eng_Latn": ["ab", "cd"], "rus_Cyrl": ["да", "нет"]}
    assert rows(piecework.languages("bytes", texts=texts, base=base))["eng_Latn"].premium == 0.4


def test_without_english_the_first_is_the_base_and_a_note_says_so():
    result = piecework.languages("bytes", texts={"x": "a", "y": "bb"})
    assert result.base == "x"
    assert "the base is the first, x" in result.notes[0]


@pytest.mark.parametrize(
    "paths",
    [
        ["d/en.devtest", "d/ru.devtest"],
        ["devtest.en", "devtest.ru"],
        ["en/a.txt", "ru/a.txt"],
        ["news.en-ru.en.gz", "news.en-ru.ru"],
    ],
)
def test_a_language_is_the_part_of_the_path_that_differs(paths):
    assert names_of_files(paths) == ["en", "ru"]


@pytest.mark.parametrize(
    "files",
    [
        {"ru.txt": "\ufeffда\r\nнет\r\n\r\n", "en.txt": "ab\ncd"},
        {"ru.txt": "да\n\nнет\n", "en.txt": "ab\ncd\n"},
        {"en.jsonl": '{"text": "ab"}\n{"text": "cd"}\n', "ru.jsonl": '{"text": "да"}\n{"text": "нет"}\n'},
        {"t.csv": "id;n;URL;en;ru;\nk1;1;http://a;ab;да;\nk2;2;http://b;cd;нет;\n"},
        {"t.csv": "en,ru,comment,de\nab,да,,\ncd,нет,x,\n"},
        {"t.tsv": "sentence_en\tsentence_ru\nab\tда\ncd\tнет\n"},
        {
            "t.json": json.dumps(
                [{"translation": {"en": a, "ru": b}} for a, b in zip(*TEXTS.values(), strict=True)]
            )
        },
    ],
)
def test_every_layout_gives_the_same(files):
    assert premiums(files) == {"en": 1, "ru": 2.5}


def test_id_is_indonesian_where_it_holds_sentences():
    assert premiums({"t.csv": "en,id\nthanks,terima kasih\n"}) == {"en": 1, "id": 2}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"de": "a\n", "en": "a\nb\n", "ru": "a\nb\n"}, "not aligned: de has 1 line of text, but en has 2"),
        ({"en": "a\n\nb\nc\n", "ru": "a\nb\n\nc\n"}, "line 2 is blank in only one of ru and en"),
        ({"en": "a\n", "ru": "\n"}, "ru holds no text"),
        ({"en.txt": "Some words.\n"}, "no two columns"),
        ({"en.txt": "Well, yes.\nNo, thanks.\n"}, "not a table of languages"),
        ({"t.csv": "ab cd.,да нет.\nef,да\n"}, "not a table of languages"),
        ({"t.csv": "en,ru\nab,да\ncd,\n"}, "row 3 has no text for 'ru'"),
        ({"en.txt": "a", "en.txt.gz": "a"}, "both name the language"),
    ],
)
def test_bad_corpora(files, message):
    with pytest.raises(piecework.PieceworkError, match=message):
        premiums(files)


def test_whole_documents_need_not_align():
    assert premiums({"en": "abcd\n", "ru": "да\nнет\n"}, whole=True) == {"en": 1, "ru": 2.5}


def test_skipping_a_row_drops_it_from_every_language():
    assert premiums({"t.csv": "en,ru\nab,да\ncd,\n"}, skip_bad=True) == {"en": 1, "ru": 2}


@pytest.mark.parametrize(
    "options",
    [
        {"price_in": -1},
        {"price_in": "nan"},
        {"price_in": "$2"},
        {"context": 0},
        {"base": "xx"},
        {"only": "en"},
    ],
)
def test_bad_options(options):
    with pytest.raises(piecework.PieceworkError, match=r"must be|no language 'xx'|needs two"):
        piecework.languages("bytes", texts=TEXTS, **options)


def test_unknown_tokens_void_a_low_count_in_the_udhr():
    t5 = piecework.load(vocab_file("t5-small/tokenizer.json"))
    udhr = DATA.part("udhr")
    result = piecework.languages(t5, files=udhr, only=["cmn_hans", "fra"], price_in=1, context=512)
    chinese, french = rows(result)["cmn_hans"], rows(result)["fra"]
    assert (result.base, result.segments) == ("eng", 30)
    assert chinese.premium < 1
    assert (chinese.flag, chinese.usable_context, chinese.cost_usd) == ("unknown tokens", None, None)
    assert french.flag is None
    assert french.tokens == sum(map(t5.count, (udhr / "fra.txt").read_text("utf-8").splitlines()))
    flagged_base = piecework.languages(t5, base="zh", only="fr")
    assert rows(flagged_base)["French"].flag == "base is flagged"


def test_text_that_vanishes_is_flagged():
    bert = vocab_file("bert-base-uncased/tokenizer.json")
    result = piecework.languages(bert, texts={"en": "abc", "xx": "\ue000\ue001"})
    assert (rows(result)["xx"].tokens, rows(result)["xx"].flag) == (0, "text dropped")


def test_the_sample_is_labelled_and_has_twenty_languages_in_ten_scripts():
    result = piecework.languages("bytes")
    assert result.model_translated
    assert "model-translated" in result.notes[0]
    assert (len(rows(result)), result.segments) == (20, 12)
    assert len({unicodedata.name(lines[0][0]).split()[0] for lines in sample_texts().values()}) >= 10


def test_no_files_is_an_error():
    with pytest.raises(piecework.PieceworkError, match="files is empty"):
        piecework.languages([piecework.load("bytes")], files=[])
