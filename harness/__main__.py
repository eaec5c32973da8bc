"""`python -m harness` is `nes-harness`."""

import sys

from harness.cli import main

sys.exit(main())
