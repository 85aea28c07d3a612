"""The frozen program's entry point."""

import sys
from pathlib import Path

import p3dcollide
from samples import sample

if not p3dcollide.COMPILED:
    sys.exit("This program was frozen without the compiled engine.")

sample.MODELS = Path(sys.executable).parent / "models"

from samples.__main__ import main  # noqa: E402 (the games read MODELS as they are imported)

main()
