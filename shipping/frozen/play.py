"""The frozen program's entry point."""

import sys

import p3dcollide
from samples.__main__ import main

if not p3dcollide.COMPILED:
    sys.exit("This program was frozen without the compiled engine.")

main()
