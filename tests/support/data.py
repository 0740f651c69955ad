"""Real vocabularies and corpora for tests, from the data folder of benchmarks/fetch_data.py.

What is missing is fetched on first use. A test whose source is out of reach is skipped, with the reason.
"""

import os
import subprocess
import sys
from pathlib import Path

import fetch_data
import pytest


class DataFolder:
    """Fetches in a child process with its own environment, which no test's fake hub or home can disturb."""

    def __init__(self, root, environment):
        self.root = root
        self._environment = environment
        self._unreachable = {}

    def part(self, name) -> Path:
        """A part that `fetch_data.py --only` accepts, such as "udhr" or "vocab/qwen.tiktoken"."""
        path = self.root / fetch_data.location(name)
        if not path.exists():
            self._fetch(name)
        return path

    def _fetch(self, name):
        origin = fetch_data.ORIGINS.get(name.removeprefix("vocab/"), name)
        source = "hub" if origin in fetch_data.HUB_FILES else origin
        if source not in self._unreachable:
            command = [sys.executable, fetch_data.__file__, self.root, "--only", name]
            done = subprocess.run(command, env=self._environment, capture_output=True, text=True)
            if done.returncode == 0:
                return
            if done.returncode != fetch_data.UNREACHABLE_STATUS:
                pytest.fail(f"cannot fetch {name}: {done.stderr}", pytrace=False)
            self._unreachable[source] = done.stderr.strip().splitlines()[-1]
        pytest.skip(f"{name} is not in {self.root} and cannot be downloaded: {self._unreachable[source]}")


DATA = DataFolder(fetch_data.data_folder().resolve(), dict(os.environ))


def vocab_file(relative: str) -> Path:
    """A tokenizer file as its maker publishes it, such as "gpt2/tokenizer.json" or "cl100k_base.tiktoken"."""
    return DATA.part(f"vocab/{relative}")
