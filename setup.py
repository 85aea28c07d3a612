"""Builds the engine as one extension. With no C compiler the install goes on without it."""

import runpy
import sys

from Cython.Build import cythonize
from setuptools import Extension, setup

sources = runpy.run_path("p3dcollide/engine/sources.py")

# Fused multiply-add would round the two sides of a shared edge differently, and rays would leak.
flags = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno"]
# GCC would unroll the loop over a tree node's four boxes before it could vectorise it.
flags += ["--param", "max-completely-peel-times=3"]
if sys.platform == "linux":
    flags.append("-fno-plt")
elif sys.platform == "win32":
    flags = ["/fp:precise"]

(engine,) = cythonize(
    Extension(
        "p3dcollide.engine._compiled",
        ["p3dcollide/engine/_compiled.pyx"],
        define_macros=[("ENGINE_CHECKSUM", f"{sources['checksum']()}UL")],
        extra_compile_args=flags,
    ),
    build_dir="build",
    force=True,
)
engine.optional = True
setup(ext_modules=[engine])
