"""Each number in a table of docs/limits.md is the one in the code."""

import re
from decimal import Decimal
from importlib import import_module
from pathlib import Path

import pytest

from piecework.lab import limits as lab

ROOT = Path(__file__).parents[2]
ROWS = {
    cells[0]: cells[1]
    for line in (ROOT / "docs/limits.md").read_text("utf-8").splitlines()
    if line.startswith("| ") and (cells := [cell.strip() for cell in line.split("|")[1:]])[0] != "What"
}
UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "MB": 10**6, "GB": 10**9, "million": 10**6, "hours": 3600}
UNITS |= {"µs": Decimal("1e-6")}

# By the start of its row, the source of each number in turn: MODULE.NAME, or FILE:NAME in native/.
# A plain number has no name in the code; another test reaches it at its real size.
SOURCES = {
    "A tokenizer file": ["formats.kinds.MAX_FILE_BYTES"],
    "Highest ID": ["spec.MAX_ID"],
    "Steps in one part": ["formats.tokenizer_json.parts.MAX_STEPS"],
    "Framing": ["formats.tokenizer_json.framing.MAX_SLOTS"],
    "Special tokens": [("formats.tekken._MAX_SPECIAL", "formats.settings._MAX_SENTINELS")],
    "A SentencePiece piece": [7999],
    "A score": ["formats.checks.MAX_SCORE"],
    "A split pattern": ["stages.matching.MAX_PATTERN_CHARS", "stages.matching.MAX_UNROLLED"],
    "A charsmap": [
        f"stages.charsmap.{name}" for name in ("LONGEST_KEY", "LONGEST_REPLACEMENT", "MAX_BRANCHES")
    ],
    "Distinct prefixes": ["base/trie.cpp:kMostNodes"],
    "A GGUF file's table": ["formats.gguf.metadata._MAX_KEYS", "formats.gguf.metadata._MAX_ITEMS"],
    "The header": ["formats.safetensors._MAX_HEADER_BYTES"],
    "Text with no": [
        ("engine.base.LONGEST_UNCUT", "engine._native.LONGEST_UNCUT"),
        "steps/step.hpp:kMostBytes",
    ],
    "Growth": ["stages.growth.FACTOR", "stages.growth.ALLOWANCE"],
    "Time for a pattern": ["stages.matching.BASE_SECONDS", "stages.matching.SECONDS_PER_CHAR"],
    "`explain`": ["explaining.limits.MAX_CHARACTERS", "explaining.limits._MAX_SIZE"],
    "`alpha`": ["stages.sampling.MAX_ALPHA"],
    "Steps of a template": ["chat.meter.STEPS"],
    "One value": ["chat.meter.CHARACTERS"],
    "All values": ["chat.meter._VALUES_IN_ALL"],
    "Processor time": ["chat.meter.SECONDS"],
    "A template's source": ["chat.meter.CHARACTERS"],
    "A number": ["chat.meter.MAX_BITS"],
    "A range": [100_000],
    "Nesting of a tool": ["chat.schemas._MAX_DEPTH"],
    "A record": ["corpus.limits.RECORD_BYTES"],
    "JSON nesting": ["corpus.limits.JSON_DEPTH"],
    "Expansion of a compressed": ["corpus.limits.EXPANSION", "corpus.limits.EXPANSION_FREE_BYTES"],
    "Expansion of an xlsx": ["corpus.limits.EXPANSION", "corpus.limits.RECORD_BYTES"],
    "An xlsx file's": ["corpus.limits.WORKBOOK_TABLE_BYTES"],
    "Rows that an xlsx": ["corpus.formats.workbook._SHEET_ROWS"],
    "A zstd window": [128 << 20],
    "A plain text": ["corpus.limits.DOCUMENT_CHARACTERS"],
    "A conversation": ["corpus.logs.records._MESSAGES"],
    "`vocab_size` in `train`": ["spec.MAX_ID"],
    "`vocab_size` in `prune`": [],
    "`max_memory`": ["training.options.MAX_MEMORY", 91_000_000, "training.memory._FOR_EACH_TOKEN"],
    "A weight": [0.001, "training.sources.MOST_WEIGHT"],
    "Weighted text": [2**57],
    "Training in the lab": ["training.textbook.MOST_STEPS"],
    "A document in": ["shards.layouts.MEGATRON_LONGEST"],
    "A price in `budget`": [0, "analysis.budget.prices.MAX_PRICE", "analysis.budget.prices.MAX_PLACES"],
    "A price in `languages`": [0, "analysis.premiums._HIGHEST_PRICE"],
    "Silence": ["catalog.openai_download._PATIENCE_SECONDS", "catalog.hub_client._PATIENCE_SECONDS"],
    "Reaching a scheduler": ["corpus.cluster.CONNECT_SECONDS"],
    "A reply from": ["course.ask_endpoint.REPLY_BYTES", "course.ask_endpoint.TIMEOUT_SECONDS"],
    "Calls to": ["course.ask_endpoint.CALLS_AT_ONCE"],
    "Word caches": [256 << 20, 192 << 10],
    "Compiled tables": ["engine.cache.MAX_BYTES"],
    "Normalizers that": ["engine.compile.normalizers.MOST_NATIVE_STEPS"],
    "A pattern's": [
        *(f"stages.automata.compiler.MOST_{name}" for name in ("STATES", "ENTRIES", "ATOMS")),
        "stages.automata.MOST_PATTERNS",
    ],
    "Threads": ["engine.native.MAX_THREADS", "training.options.MOST_THREADS"],
    "A word in training": ["training/word_counts.hpp:kLongestWord", "training/lattices.hpp:kLongestLattice"],
    "Text that `train`": ["training.sources.HELD_OUT_BYTES"],
    "Text on which `budget`": ["analysis.budget.waste.CAPACITY"],
    "Text that `budget`": ["analysis.budget.framing.RENDERING"],
    "Text in which `compare`": ["analysis.words.SAMPLE_CHARACTERS"],
}
LAB = {
    "A request": "BODY_BYTES UPLOAD_BYTES",
    "A text": "TEXT_CHARACTERS SIDE_BY_SIDE",
    "A chat": "CHAT_CHARACTERS CHAT_MESSAGES",
    "A text to explain": "EXPLAIN_CHARACTERS",
    "A text to embed": "EMBED_CHARACTERS",
    "Training": "TRAINING_CHARACTERS TRAINING_VOCABULARY",
    "Trainings under way": "TRAININGS_AT_ONCE OWN_TRAININGS QUEUED_TRAININGS",
    "Trainings kept": "OWN_TRAINING_RESULTS HELD_TRAINING_RESULTS",
    "A typed vocabulary": "TYPED_PIECES TYPED_PIECE_CHARACTERS",
    "The sample that Train": "SAMPLE_CHARACTERS",
    "Budget": "TEXT_CHARACTERS BUDGET_MODELS",
    "A price as typed": "PRICE_CHARACTERS",
    "Languages": "SIDE_BY_SIDE CHOSEN_LANGUAGES",
    "Your own text": "TEXT_CHARACTERS MEASURINGS_AT_ONCE",
    "Measured sizes": "MEASURED_SIZES",
    "Vocabulary": "QUERY_CHARACTERS LISTED_TOKENS NEIGHBOURS",
    "A question": "QUESTION_CHARACTERS",
    "Grades": "REVIEW_GRADES",
    "A tokenizer's name": "NAME_CHARACTERS LABEL_CHARACTERS",
    "The split pattern of": "PATTERN_CHARACTERS",
    "Uploaded and trained": "OWN_TOKENIZERS HELD_TOKENIZERS HELD_TOKENS HELD_UPLOAD_BYTES",
    "Time that a shared lab": "IDLE_SECONDS",
    "Tokenizers opened by name": "LOADED_TOKENIZERS",
}
SOURCES |= {row: [f"lab.limits.{name}" for name in names.split()] for row, names in LAB.items()}


def numbers_in(text):
    found = re.findall(rf"(\d(?:,?\d)*(?:\.\d+)?(?:e\d+)?)(?:\^(\d+))?(?: ({'|'.join(UNITS)}))?", text)
    return [
        Decimal(number.replace(",", "")) ** int(power or 1) * UNITS.get(unit, 1)
        for number, power, unit in found
    ]


def value_of(source):
    if isinstance(source, tuple):
        (value,) = set(map(value_of, source))
        return value
    if isinstance(source, str) and ":" in source:
        path, name = source.split(":")
        code = (ROOT / "native" / path).read_text("utf-8")
        number, shift = re.search(rf"\b{name} = (?:size_t\{{)?(\d+)\}}?(?: << (\d+))?;", code).groups()
        return int(number) << int(shift or 0)
    if isinstance(source, str):
        module, _, name = source.rpartition(".")
        source = getattr(import_module(f"piecework.{module}"), name)
    return Decimal(str(source))


def start_of(row):
    return max((start for start in SOURCES if row.startswith(start)), key=len, default=None)


@pytest.mark.parametrize("row", ROWS)
def test_the_page_states_what_the_code_holds(row):
    assert numbers_in(ROWS[row]) == list(map(value_of, SOURCES[start_of(row)]))


def test_no_row_is_missing():
    assert sorted(map(start_of, ROWS)) == sorted(SOURCES)
    assert {name for name in vars(lab) if name.isupper()} == set(" ".join(LAB.values()).split())
