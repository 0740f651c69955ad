"""Random Specs, dumped as text so that a case can hold one."""

import random
import tempfile
from functools import lru_cache
from pathlib import Path

from support.specs import random_spec

from fuzz import REFUSED
from fuzz.agreement import outcome
from fuzz.file import spec_in, write_files
from fuzz.seeds.tokenizers import random_files
from piecework.engine.compile import compile_image
from piecework.engine.image import Image
from piecework.spec import Spec, codec


def native_spec(rng: random.Random, *, whole: bool = False) -> str:
    """One of which the kernels run at least the model, and mostly, or with `whole` always, everything."""
    while True:
        if rng.random() < 0.6:
            spec = random_spec(rng)
        else:
            files, options = random_files(rng)
            with tempfile.TemporaryDirectory() as folder:
                write_files(Path(folder), files)
                if (spec := outcome(spec_in, Path(folder), options)) is REFUSED:
                    continue
        facts = compiled(dumped := codec.dumps(spec).decode())[1].facts
        if facts["whole"] or ("plain" in facts and not whole and rng.random() < 0.2):
            return dumped


@lru_cache(512)
def compiled(dumped: str) -> tuple[Spec, Image]:
    spec = codec.loads(dumped.encode())
    return spec, Image(compile_image(spec, "fuzz"))
