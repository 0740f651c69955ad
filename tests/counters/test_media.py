"""Images and PDFs, against the makers' worked examples and recorded calls."""

import base64
import io
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from pypdf import PdfWriter
from support.data import vocab_file

import piecework
from piecework.corpus.logs import Attachment, read_values
from piecework.counters import media

PAIRS = Path(__file__).parents[3] / "shared/cases/recorded/pairs.jsonl"
MODELS = [
    ("openai", "gpt-4o"),
    ("openai", "gpt-5.5"),
    ("anthropic", "claude-opus-5"),
    ("gemini", "gemini-2.5-pro"),
]


def attached(kind, data):
    return Attachment(kind, 0, base64.b64encode(data).decode())


def picture(size, kind="PNG"):
    Image.new("L", size).save(file := io.BytesIO(), kind)
    return file.getvalue()


def pdf(pages):
    writer = PdfWriter()
    for _ in range(pages):
        writer.add_blank_page(612, 792)
    writer.write(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("maker", "model", "size", "detail", "tokens"),
    [
        ("openai", "gpt-4o", (1024, 1024), "high", 765),
        ("openai", "gpt-4o", (2048, 4096), None, 1105),
        ("openai", "gpt-4o", None, "low", 85),
        ("openai", "gpt-4o", None, None, None),
        ("openai", "gpt-4o-mini-2024-07-18", (500, 500), None, 2833 + 5667),
        ("openai", "gpt-5.1", (1024, 1024), None, 70 + 4 * 140),
        ("openai", "gpt-4.1-mini", (1024, 1024), None, 1659),
        ("openai", "o4-mini", (1800, 2400), None, 2498),  # 1,452 patches
        ("openai", "gpt-5.4", (4096, 4096), None, 3000),
        ("openai", "gpt-5.5", (6000, 6000), None, 12_000),
        ("openai", "gpt-6-astra", (1024, 1024), "high", 1229),
        ("anthropic", "claude-sonnet-4-6", (1000, 1000), None, 1296),
        ("anthropic", "claude-sonnet-4-6", (3840, 2160), None, 1560),
        ("anthropic", "claude-opus-4-7", (3840, 2160), None, 4784),
        ("gemini", "gemini-2.0-flash", (384, 384), None, 258),
        ("gemini", "gemini-2.0-flash", (960, 540), None, 6 * 258),
        ("gemini", "gemini-2.5-pro", None, "low", 64),
        ("gemini", "gemini-3-pro-preview", None, None, 1120),
    ],
)
def test_the_published_rules(maker, model, size, detail, tokens):
    assert media.image_tokens(size, maker, model, detail) == tokens


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF"])
def test_each_format_gives_its_size(kind):
    assert media.tokens(attached("image", picture((280, 56), kind)), "anthropic", "claude-opus-5") == 20


@pytest.mark.parametrize(("maker", "model"), MODELS)
def test_a_pdf_is_billed_by_the_page_and_any_shape_of_image_costs_something(maker, model):
    one, many = (media.tokens(attached("file", pdf(pages)), maker, model) for pages in (1, 30))
    assert many == 30 * one > 0
    for size in (1, 1), (1, 60_000), (60_000, 1):
        assert 0 < media.image_tokens(size, maker, model) < 100_000


@pytest.mark.parametrize(("maker", "model"), MODELS)
def test_what_cannot_be_read_has_no_count(maker, model):
    unread = [Attachment("image", 0, "é?"), Attachment("file", 0), attached("audio", pdf(1))]
    unread += [attached("image", picture((9, 9))[:12]), attached("file", pdf(1)[:60])]
    assert [media.tokens(each, maker, model) for each in unread] == [None] * len(unread)


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
def test_base64_may_have_either_alphabet_and_no_padding(encode):
    data = bytes(range(256))
    assert media._decoded(encode(data).decode().rstrip("=")) == data


def test_damage_makes_no_noise():
    rng, damaged = random.Random(0), []
    for data in map(bytearray, [pdf(2), picture((99, 99)), picture((99, 99), "GIF")] * 30):
        for _ in range(4):
            data[rng.randrange(5, len(data))] = rng.randrange(256)
        damaged.append(attached("file", data).data)
    script = (
        "import sys; from piecework.corpus.logs import Attachment; from piecework.counters import media\n"
        "for data in sys.stdin: media.tokens(Attachment('file', 0, data), 'openai', 'gpt-4o')"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], input="\n".join(damaged), capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_recorded_calls_with_images_and_pdfs():
    if not PAIRS.exists():
        pytest.xfail(f"the recordings are not at {PAIRS}")
    o200k, errors = piecework.load(vocab_file("o200k_base.tiktoken")), []
    for pair in map(json.loads, PAIRS.read_text("utf-8").splitlines()):
        (call, *_), api = next(read_values([pair])).conversations, pair["api"]
        if (
            api.startswith("bedrock")
            or not call.attachments
            or not all(each.data for each in call.attachments)
        ):
            continue
        if any(each.kind != "image" and each.media_type != "application/pdf" for each in call.attachments):
            continue
        if api != "gemini":
            count = piecework.count_request(pair["request"], tokenizer=None if api == "anthropic" else o200k)
            errors.append(round(count.tokens / call.usage.input - 1, 3))
        else:
            details = pair["response"]["usageMetadata"]["promptTokensDetails"]
            if billed := sum(each["tokenCount"] for each in details if each["modality"] != "TEXT"):
                assert sum(media.tokens(each, "gemini", call.model) for each in call.attachments) == billed
    print(errors)
    assert len(errors) >= 5
    assert sorted(map(abs, errors))[len(errors) // 2] <= 0.1
