"""`python -m warpmatch`."""

import sys

from warpmatch.cli import main

if __name__ == "__main__":
    sys.exit(main())
