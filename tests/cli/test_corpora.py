"""The reader's options, as every command that takes text offers them."""

import gzip
import io
import json
import tarfile
import zipfile

import pyarrow
import pyarrow.feather
import pyarrow.parquet
import pytest
from support.corpora import saved

import piecework
from piecework.analysis.counting import Counter
from piecework.cli import main
from piecework.corpus import Corpus, ReadOptions, limits

LINES = '{"id": 1, "text": "ab"}\n{"id": 2, "text": "c"}\n'


@pytest.fixture(autouse=True)
def _sample(tmp_path):
    saved(tmp_path, "a.jsonl", LINES)


TEXTS = ["Good value, really", "Too small for me", "Five € well spent"]
ROWS = [{"id": number, "text": text} for number, text in enumerate(TEXTS)]


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "a.csv"])
@pytest.mark.parametrize(
    ("data", "place"),
    [("a čerstvé pečivo".encode("cp1250"), b"\xe8"), ("Привет".encode() + b"\xff", b"\xff")],
)
def test_an_encoding_is_never_guessed(run, tmp_path, name, data, place):
    data = {"a.txt": b"%b", "a.jsonl": b'{"text": "%b"}\n', "a.csv": b"id,review\n1,%b\n"}[name] % data
    saved(tmp_path, name, data)
    for command in ("count", "encode"):
        error = run(command, "-t", "bytes", name).error()
        assert all(each in error for each in (name, f"offset {data.index(place)} ", "--encoding cp1252"))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("čerstvé pečivo", "cp1250"),
        ("5 €", "windows-1252"),
        ("5 \x80é", "latin-1"),
        ("今朝は市場へ", "shift_jis"),
        ("это так", "utf-16"),
        ("это так", "utf-16-be"),
    ],
)
def test_a_named_encoding_yields_only_to_a_byte_order_mark(texts, text, encoding):
    for saved_as in (encoding, "utf-8-sig", "utf-32"):
        assert texts("--encoding", encoding, stdin=text.encode(saved_as)) == [text]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "part-00000", "a.txt", "a.log", "-"])
def test_json_lines_are_records_by_any_name_unless_raw(run, texts, tmp_path, name):
    saved(tmp_path, name, data := LINES.encode())
    counted = run("count", "-t", "bytes", "--json", name, stdin=data).json
    assert (counted["tokens"], counted["documents"]) == (3, 2)
    assert len(run("show", "-t", "bytes", "--json", name, stdin=data).json["inputs"]) == 2
    assert texts(name, stdin=data) == ["ab", "c"]
    assert texts(name, "--raw", stdin=data) == [LINES]
    assert texts(name, "--raw", "--split-on", "lines", stdin=data) == LINES.splitlines()


def test_piped_records_give_the_shards_of_the_file(run, tmp_path):
    assert run("tokenize", "-t", "byt5", "-o", "named", "a.jsonl").status == 0
    assert run("tokenize", "-t", "byt5", "-o", "piped", stdin=LINES.encode()).status == 0
    named, piped = ([f.read_bytes() for f in sorted(tmp_path.glob(f"{o}/*.npy"))] for o in ("named", "piped"))
    assert named == piped != []


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (LINES + '{"text": "cut', "line 3: not valid JSON"),
        ("# Exported today\n" + LINES, "or take the file as plain text with --raw"),
        ("```json\n" + LINES + "```\n", "line 1: not valid JSON"),
        ('xt": "cut"}\n' + LINES, "line 1: not valid JSON"),
        ('{"ask": "Say this", "reply": "Said it"}\n' * 2, "choose from 'ask', 'reply' with --field"),
    ],
)
def test_doubtful_json_lines_are_not_counted_as_text(run, data, message):
    assert message in run("count", "-t", "bytes", stdin=data.encode()).error()


@pytest.mark.parametrize(
    ("name", "data", "noted"),
    [
        ("package.json", '{\n  "name": "a",\n  "description": "Some words"\n}\n', False),
        ("minified", '{"name": "a", "description": "Some words"}\n', False),
        ("prompt.txt", '{"text": "a"}\nExplain this record.\n', False),
        ("steps.jsonl", '{"step": 1, "split": "train"}\n' * 2, True),
        ("a.json", json.dumps(ROWS), True),
        ("a.csv", "id,text\n1,ab\n", True),
    ],
)
def test_count_takes_other_text_files_whole(run, tmp_path, name, data, noted):
    result = run("count", "-t", "bytes", "--json", saved(tmp_path, name, data))
    assert (result.json["tokens"], "--field" in result.err) == (len(data), noted)


@pytest.mark.parametrize("command", ["count", "show"])
def test_records_that_are_taken_whole_come_with_the_command(run, tmp_path, command):
    saved(tmp_path, "a.csv", "id,text\n1,ab\n")
    assert run(command, "-t", "bytes", "a.csv").err.endswith(
        f"piecework {command} -t bytes a.csv --field text\n"
    )
    assert run(command, "-t", "bytes", "--raw", "a.csv").err == ""


TABLES = {
    "wrapped": {"version": "1", "data": ROWS},
    "columns": {"id": {"0": 0, "1": 1, "2": 2}, "text": dict(zip("012", TEXTS, strict=True))},
    "labelled": {"id": {"a": 0, "b": 1, "c": 2}, "text": dict(zip("abc", TEXTS, strict=True))},
    "index": dict(zip("012", ROWS, strict=True)),
    "split": {"columns": ["id", "text"], "index": [0, 1, 2], "data": list(enumerate(TEXTS))},
    "table": {"schema": {"fields": [{"name": "id"}, {"name": "text"}]}, "data": ROWS},
}


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "-"])
@pytest.mark.parametrize("shape", TABLES)
def test_a_table_in_one_json_object(texts, tmp_path, shape, name, indent):
    saved(tmp_path, name, data := json.dumps(TABLES[shape], indent=indent).encode())
    assert texts(name, stdin=data) == texts(name, "--field", "text", stdin=data) == TEXTS


def test_a_record_is_not_taken_for_a_wrapper(texts):
    assert texts("--field", "data.text", stdin=json.dumps(TABLES["wrapped"]).encode()) == TEXTS
    assert texts("--field", "text", stdin=json.dumps({"text": "a", "data": ROWS}).encode()) == ["a"]


NANOSECONDS = [pyarrow.timestamp("ns", "UTC"), pyarrow.duration("ns"), pyarrow.time64("ns")]
COLUMNS = {
    "text": pyarrow.array([text.encode() for text in TEXTS]),
    "map.text": pyarrow.array([[("text", t)] for t in TEXTS], pyarrow.map_("string", "string")),
    "json.text": pyarrow.array(list(map(json.dumps, ROWS)), pyarrow.json_()),
    "category": pyarrow.array(TEXTS).dictionary_encode(),
    "list": pyarrow.array([[text.encode()] for text in TEXTS]),
    "timed.text": pyarrow.array(
        [{"text": text, "0": [1], "1": [1], "2": [1]} for text in TEXTS],
        pyarrow.struct(
            [("text", "string"), *((str(n), pyarrow.list_(t)) for n, t in enumerate(NANOSECONDS))]
        ),
    ),
}


def write_stream(table, path):
    with pyarrow.ipc.new_stream(path, table.schema) as stream:
        stream.write_table(table, max_chunksize=2)


WRITERS = [pyarrow.parquet.write_table, pyarrow.feather.write_feather, write_stream]


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("field", COLUMNS)
def test_parquet_and_arrow_columns(texts, tmp_path, field, write):
    others = {"at": pyarrow.array([1] * 3, NANOSECONDS[0]), "image": [b"\x89PNG"] * 3}
    write(pyarrow.table({**others, field.split(".")[0]: COLUMNS[field]}), "data")
    piped = texts(stdin=(tmp_path / "data").read_bytes())
    assert texts("data") == texts("data", "--field", field) == piped == TEXTS


@pytest.mark.parametrize("write", WRITERS)
def test_parquet_and_arrow_that_give_no_text_say_why(run, tmp_path, write):
    write(pyarrow.table({"text": [b"ab", b"\xff"]}), "data")
    assert "row 2: 'text' is binary data" in run("count", "-t", "bytes", "data").error()
    saved(tmp_path, "data", (tmp_path / "data").read_bytes()[:-30])
    assert "cannot be read as" in run("count", "-t", "bytes", "data").error()


def test_joined_arrow_streams(texts, tmp_path):
    write_stream(pyarrow.table({"text": TEXTS}), "a.arrow")
    assert texts(stdin=(tmp_path / "a.arrow").read_bytes() * 2) == TEXTS * 2


def test_a_saved_dataset_gives_only_its_documents(run, texts, tmp_path):
    saved(tmp_path, "set/dataset_dict.json", '{"splits": ["train"]}')
    saved(tmp_path, "set/train/state.json", '{"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}')
    saved(tmp_path, "set/train/dataset_info.json", '{"description": "Some words about it"}')
    for name in ("data-00000-of-00001.arrow", "cache-0123456789abcdef.arrow"):
        write_stream(pyarrow.table({"text": TEXTS}), f"set/train/{name}")
    assert texts("set") == texts("set/train") == texts("set/train/*") == TEXTS
    result = run("count", "-t", "bytes", "--json", "set").json
    assert (result["tokens"], len(result["skipped"])) == (len("".join(TEXTS).encode()), 4)
    assert "describes a dataset" in run("count", "-t", "bytes", "set/train/state.json").error()
    assert texts("set/dataset_dict.json", "--raw") == ['{"splits": ["train"]}']
    saved(tmp_path, "other/state.json", '{"text": "ab"}')
    assert texts("other") == ["ab"]


def test_a_parquet_page_that_fails_its_checksum(run, tmp_path):
    how = {"compression": "none", "write_page_checksum": True, "write_statistics": False}
    pyarrow.parquet.write_table(pyarrow.table({"text": TEXTS}), "a.parquet", **how)
    saved(tmp_path, "a.parquet", (tmp_path / "a.parquet").read_bytes().replace(b"small", b"smell"))
    assert "checksum" in run("count", "-t", "bytes", "a.parquet", "--skip-bad").error()


@pytest.mark.parametrize("options", [[], ["--encoding", "latin-1"]])
def test_an_archive_is_named_as_one(run, options):
    with zipfile.ZipFile("a.zip", "w") as zipped, tarfile.open("a.tar.gz", "w:gz") as tarred:
        zipped.write("a.jsonl")
        tarred.add("a.jsonl")
    for name, kind in (("a.zip", "zip"), ("a.tar.gz", "tar")):
        error = run("count", "-t", "bytes", name, *options).error()
        assert f"{name} is a {kind} archive" in error
        assert "unpack it" in error


def test_other_commands_guess_the_field_unless_raw(run):
    result = run("encode", "-t", "bytes", "a.jsonl")
    assert (result.out, result.err.split(";")[0]) == (
        "97 98\n99\n",
        "note: a.jsonl: reading the field 'text'",
    )
    assert run("encode", "-t", "bytes", "--raw", "--json", "a.jsonl").json["ids"] == list(LINES.encode())


@pytest.mark.parametrize(
    ("arguments", "key"),
    [
        (["show"], "inputs"),
        (["encode"], "inputs"),
        (["explain"], "inputs"),
        (["chunk", "--max-tokens", 5], "chunks"),
    ],
)
def test_a_record_is_named_by_its_line(run, arguments, key):
    result = run(*arguments, "-t", "bytes", "--json", "--field", "text", "a.jsonl")
    assert [item["name"] for item in result.json[key]] == ["a.jsonl:1", "a.jsonl:2"]


def test_records_on_standard_input(run):
    pyarrow.parquet.write_table(pyarrow.table({"text": ["ab", "c"]}), packed := io.BytesIO())
    for data in (gzip.compress(LINES.encode()), b"id;text\n1;ab\n2;c\n", packed.getvalue()):
        assert run("encode", "-t", "bytes", "--field", "text", stdin=data).out == "97 98\n99\n"


def test_a_field_is_asked_of_plain_text(run, tmp_path):
    saved(tmp_path, "b.txt", "Some words\n")
    assert "drop --field" in run("count", "--field", "text", "b.txt").error()
    mixed = run("count", "-t", "bytes", "--json", "--field", "text", ".")
    assert (mixed.json["tokens"], mixed.json["documents"]) == (14, 3)
    assert "b.txt: read as plain text" in mixed.err


def test_skip_bad_says_how_many(run):
    arguments = ["count", "-t", "bytes", "--json", "--field", "text"]
    data = (LINES + "{\n" * 7).encode()
    assert "standard input, line 3" in run(*arguments, stdin=data).error()
    result = run(*arguments, "--skip-bad", stdin=data)
    assert (result.json["tokens"], result.json["bad_records"]) == (3, 7)
    assert "skipped 7 bad records" in result.err


def test_a_separator_may_be_escaped(run):
    assert run("encode", "-t", "bytes", "--split-on", r"\n-\n", stdin=b"a\n-\nb").out == "97\n98\n"


@pytest.mark.parametrize(
    "arguments",
    [["--raw", "--field", "a"], ["--encoding", "hex"], ["--split-on", ""], ["--text", "a", "--field", "a"]],
)
def test_misuse(run, arguments):
    assert arguments[-2] in run("count", *arguments).error(2)


def test_a_cluster_cannot_read_a_pipe(run):
    assert "cannot read standard input" in run("count", "--scheduler", "").error()


def test_blocks_give_the_ids_of_the_whole_text(run, gpt2, monkeypatch):
    text = "The naïve reader, 語 and all.\r\n" * 300
    ids = piecework.load(gpt2).encode(text)
    monkeypatch.setattr(limits, "BLOCK_BYTES", 101)
    assert run("encode", "-t", gpt2, stdin=text.encode()).out == " ".join(map(str, ids)) + "\n"
    counted = run("count", "-t", gpt2, "-t", "bytes", "--json", stdin=text.encode()).json
    assert list(counted["by_tokenizer"].values()) == [len(ids), len(text.encode())]


def test_the_parts_of_a_file_make_one_count(tmp_path):
    path = saved(tmp_path, "b.jsonl", LINES * 400)
    corpus = Corpus([str(path)] * 2, ReadOptions())
    tally = Counter({"bytes": piecework.load("bytes")}).tally(corpus, 10_000)
    assert len(corpus.divide(10_000)) == 4
    assert [(count.tokens["bytes"], count.documents) for count in tally.inputs] == [(1200, 800)] * 2


@pytest.mark.parametrize(
    "command", ["count", "train -o t.json", "compare -t bytes", "tokenize -t byt5 -o out"]
)
def test_someone_who_would_have_to_type_the_input_is_told_once(command, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"some words")))
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    assert main(command.split()) == 0
    (note,) = (line for line in capsys.readouterr().err.splitlines() if "Ctrl-D" in line)
    assert ("--text" in note) != ("tokenize" in command)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("app.log", '{"msg": "server started up"}\n{"msg": "got a request"}\npanic: boom\n'),
        ("doc.md", '# Payloads\n{"name": "Ann Lee"}\n{"name": "Bob Lee"}\n\nThese are sent.\n'),
        ("letter.txt", "Document,\nplease read, thanks\n"),
    ],
)
def test_text_that_only_resembles_records_is_whole(texts, tmp_path, name, content):
    assert texts(saved(tmp_path, name, content)) == [content]


def test_count_takes_a_minified_json_file_whole(run, tmp_path):
    content = '{"text":"OK","cancel":"Cancel this order"}'
    assert run("count", "-t", "bytes", "--json", saved(tmp_path, "en.json", content)).json["tokens"] == len(
        content
    )
