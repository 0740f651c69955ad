"""`--max-memory` bounds the whole process, on a corpus whose distinct words would take far more."""

import random
import subprocess
import sys

import pytest

# Unlike the system's account of a child, VmHWM does not start from its parent's size.
MEASURED = """import sys
from piecework.cli import main
status = main()
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
sys.exit(status)"""
MOST = 105_000_000


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    letters = bytes(32 if byte < 20 else 97 + byte % 26 for byte in range(256))
    path = tmp_path_factory.mktemp("words") / "words.txt"
    path.write_bytes(random.Random(0).randbytes(16_000_000).translate(letters))
    return path


def train(corpus, *options):
    """The peak in bytes, and what the run said."""
    arguments = ["train", corpus, "--vocab-size", "400", "-o", "t.json", "--force", *options]
    done = subprocess.run(
        [sys.executable, "-c", MEASURED, *arguments], capture_output=True, text=True, check=True
    )
    return int(done.stdout.split()[-1]) * 1024, done.stderr


def test_the_corpus_needs_more_than_the_limit(corpus):
    peak, said = train(corpus)
    assert peak > 1.5 * MOST
    assert "dropped" not in said


@pytest.mark.parametrize("algorithm", ["bpe", "unigram", "wordpiece", "word"])
def test_the_peak_stays_within_the_limit(corpus, algorithm):
    peak, said = train(corpus, "--algorithm", algorithm, "--max-memory", str(MOST))
    assert peak < MOST
    assert "were dropped" in said
