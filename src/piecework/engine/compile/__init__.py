"""From a Spec to the tables that the kernels run on. Each module compiles one kind of stage.

The kernels take over at the earliest point from which they can run everything that is left.
"""

from piecework.engine.base import Summary
from piecework.engine.compile.added import added_tokens_step
from piecework.engine.compile.bpe import byte_bpe
from piecework.engine.compile.decoder import decoder_part
from piecework.engine.compile.normalizers import normalizer_steps
from piecework.engine.compile.splitters import splitter_steps
from piecework.engine.compile.tables import flag_table, numbers
from piecework.engine.image import pack
from piecework.engine.parts import Part
from piecework.spec import Spec, codec
from piecework.spec.steps import SpellBytes
from piecework.stages.cuts import cut_rules
from piecework.stages.segment import plain_model


def compile_image(spec: Spec, format: str, key: str = "") -> bytes:
    facts: dict[str, object] = {
        "key": key,
        "summary": Summary.of(spec, format),
        "spec": codec.dumps(spec),
        "decoder": decoder_part(spec),
        "whole": False,
        "python_splitters": None,
    }
    if spec.splitters[-1:] == (SpellBytes(),) and type(spec.model).__name__ in ("MergeBpe", "RankBpe"):
        facts |= _encoders(spec)
    return pack(facts)


def _encoders(spec: Spec) -> dict[str, object]:
    """One for each setting of `parse_special`, as the arguments of `_native.Encoder`."""
    python_splitters, splitters = splitter_steps(spec.splitters[:-1])
    normalizers = normalizer_steps(spec.normalizers)
    template = [slot.id for slot in spec.framing.single]
    whole = not python_splitters and normalizers is not None and template.count(None) == 1
    facts: dict[str, object] = {"whole": whole, "python_splitters": python_splitters}

    full = byte_bpe(spec.model)
    plain = full if (model := plain_model(spec)) is spec.model else byte_bpe(model)
    cuts = _cuts(spec) if whole else None
    text_at = template.index(None) if whole else 0
    framing = [numbers(id or 0 for id in ids) for ids in (template[:text_at], template[text_at + 1 :])]
    for name, parse_special, model_step in (("plain", False, plain), ("parsing", True, full)):
        steps: list[Part | None] = []
        if whole:
            steps.append(added_tokens_step(spec, parse_special, normalized=False))
            steps += normalizers or []
            steps.append(added_tokens_step(spec, parse_special, normalized=True))
        facts[name] = [[*filter(None, steps), *splitters, model_step], cuts, *framing]
    return facts


def _cuts(spec: Spec) -> Part | None:
    rules = cut_rules(spec)
    flags = {1 << place: rule.before for place, rule in enumerate(rules)}
    flags |= {16 << place: rule.after for place, rule in enumerate(rules)}
    return Part("Cuts", flag_table(flags)) if rules else None
