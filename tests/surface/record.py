"""Add what is new in the public surface to the pins: python tests/surface/record.py"""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[1])
    from surface import pins

    refusals = []
    for kind in pins.KINDS:
        try:
            for fact in pins.record(kind, pins.today(kind)):
                print(f"{kind}: {fact}")
        except AssertionError as refusal:
            refusals.append(str(refusal))
    sys.exit("\n".join(refusals) or None)
