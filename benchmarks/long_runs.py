#!/usr/bin/env python3
"""Check that one character repeated millions of times encodes in linear time.

    python long_runs.py --vocab gpt2,o200k_base

Each figure is the best of a few runs, each on a freshly loaded tokenizer, so no piece cache is warm.
The exit status is 1 if ten times the input takes fifteen times the time, or more.
"""

import argparse
import sys
import time
from pathlib import Path

from fetch_data import data_folder, vocab_file
from side_by_side import VOCABS

import piecework

CHARACTERS = {"space": " ", "letter": "a", "digit": "7", "CJK": "中", "mark": "\u0301"}
DEFAULT_VOCABS = (
    "gpt2,cl100k_base,o200k_base,modernbert,deepseek-v3,qwen3.5,smollm2,gemma3,mistral,bert,t5,t5-model"
)
GROWTH_LIMIT = 15


def seconds_to_encode(path: Path, text: str) -> float:
    tokenizer = piecework.load(path)
    tokenizer.encode("Lazy set-up happens here.")
    began = time.perf_counter()
    ids = tokenizer.encode(text)
    seconds = time.perf_counter() - began
    del ids  # only now, so that freeing the list is not timed
    return seconds


def growth(path: Path, label: str, character: str, repeats: int, runs: int) -> float:
    """Print one row, and return how many times longer ten times the input takes."""
    # The two sizes take turns, so that drift hits them alike.
    turns = [[seconds_to_encode(path, character * n) for n in (repeats, 10 * repeats)] for _ in range(runs)]
    short, long = map(min, zip(*turns, strict=True))
    verdict = "" if long / short < GROWTH_LIMIT else " NOT LINEAR"
    print(
        f"{label}: {short * 1e3:.1f} ms | {long * 1e3:.1f} ms | {long / short:.1f} times{verdict}", flush=True
    )
    return long / short


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--vocab", default=DEFAULT_VOCABS, help="side_by_side.py's names, or files in vocab/")
    parser.add_argument("--repeats", type=int, default=1_000_000, help="the length of the shorter text")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    print(f"{args.repeats:,} repeats | {10 * args.repeats:,} repeats | growth")
    worst = 0.0
    for name in args.vocab.split(","):
        path = vocab_file(data_folder(), VOCABS[name][0] if name in VOCABS else name)
        for kind, character in CHARACTERS.items():
            worst = max(worst, growth(path, f"{name} {kind}", character, args.repeats, args.runs))
    print(f"worst growth {worst:.1f} times; the limit is {GROWTH_LIMIT}")
    sys.exit(worst >= GROWTH_LIMIT)


if __name__ == "__main__":
    main()
