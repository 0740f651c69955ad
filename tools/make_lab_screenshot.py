#!/usr/bin/env python3
"""Take the README's picture of the lab, docs/images/lab.png, with Chromium. It may download tokenizers."""

import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode

from PIL import Image
from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).parents[1] / "docs/images/lab.png"
WIDTH = 1280
STATE = {
    "text": "The teacher takes a moonbike home and waves at 3.14 cats.\nModels never see letters.",
    "t": ["o200k_base", "gpt2", "google-t5/t5-small"],
}


def photograph(url: str) -> bytes:
    with sync_playwright() as driver:
        chromium = shutil.which(os.environ.get("PIECEWORK_CHROMIUM", "chromium"))
        browser = driver.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-lcd-text"]
        )
        page = browser.new_page(viewport={"width": WIDTH, "height": 1400})
        page.goto(f"{url}/#/explore?{urlencode(STATE, doseq=True)}", wait_until="networkidle")
        page.get_by_role("listbox").first.get_by_role("option", name="moon").hover()
        bottom = page.locator(".split-cards").evaluate("(cards) => cards.getBoundingClientRect().bottom")
        return page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom + 24})


def main() -> None:
    command = [sys.executable, "-m", "piecework", "lab", "--no-browser", "--port=0", "--json"]
    with subprocess.Popen([*command, *(f"-t{name}" for name in STATE["t"])], stdout=subprocess.PIPE) as lab:
        try:
            picture = Image.open(io.BytesIO(photograph(json.loads(lab.stdout.readline())["url"].rstrip("/"))))
        finally:
            lab.terminate()
    picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
