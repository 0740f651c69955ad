"""`python -m piecework` is the `piecework` command."""

import sys

from piecework.cli import main

if __name__ == "__main__":
    sys.exit(main())
