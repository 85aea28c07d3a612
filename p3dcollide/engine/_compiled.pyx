# cython: language_level=3, infer_types=True, cdivision=True, cpow=True, embedsignature=False
# cython: wraparound=False, auto_pickle=False
from cpython.pythread cimport PyThread_get_thread_ident as get_ident
from libc.math cimport fabs, sqrt

# Imported here alone: Cython reads Optional[...] as a plain object once the name is bound twice.
from typing import Any, Optional

ctypedef Py_ssize_t Int
ctypedef unsigned long long Bits
ctypedef bint Flag
ctypedef (double, double, double) Vec
ctypedef float Single
ctypedef (float, float, float) Corner
ctypedef float[4] Lanes
ctypedef int[4] Marks
ctypedef Py_ssize_t[5] Cuts
ctypedef char[64] Padding
ctypedef (Vec, Vec) Box
ctypedef (Vec, Vec, Vec, Vec) Pose
ctypedef double[::1] Floats
ctypedef float[::1] Singles
ctypedef int[::1] Ints
ctypedef unsigned char[::1] Bytes

cdef extern from *:
    unsigned long ENGINE_CHECKSUM

CHECKSUM = ENGINE_CHECKSUM

include "geometry/tolerances.py"
include "geometry/vec.py"
include "geometry/pose.py"
include "geometry/buffers.py"
include "geometry/convex.py"
include "geometry/simplex.py"
include "geometry/polytope.py"
include "geometry/hull.py"
include "geometry/polygon.py"
include "geometry/separation.py"
include "geometry/cast.py"
include "spatial/tree.py"
include "spatial/builder.py"
include "spatial/cursor.py"
include "spatial/shortlist.py"
include "spatial/shapes.py"
include "spatial/sources.py"
include "spatial/placement.py"
include "spatial/settings.py"
include "spatial/item.py"
include "spatial/neighbours.py"
include "spatial/space.py"
include "spatial/touch.py"
include "spatial/beam.py"
include "spatial/measure.py"
include "spatial/mover.py"
include "spatial/feeler.py"
include "spatial/search.py"
include "spatial/volley.py"
include "spatial/pair.py"
include "spatial/pairs.py"
include "spatial/swarm.py"
include "motion/solver.py"
include "motion/body.py"
include "motion/block.py"
include "motion/senses.py"
include "motion/slider.py"
include "motion/walker.py"
include "motion/squeeze.py"
include "motion/fan.py"
include "motion/chain.py"
include "motion/pushing.py"
include "motion/stepper.py"
include "scene/arguments.py"
include "scene/layers.py"
include "scene/results.py"
include "scene/links.py"
include "scene/limits.py"
include "scene/branch.py"
include "scene/roster.py"
include "scene/mirror.py"
include "scene/events.py"
include "scene/pairwise.py"
include "scene/turnstile.py"
include "scene/stopwatch.py"
include "scene/core.py"
include "scene/picking.py"
include "scene/queries.py"
include "scene/body_cores.py"
include "scene/block_core.py"
include "scene/sketch.py"
include "scene/shadow.py"
include "scene/findings.py"
include "scene/probes.py"
include "scene/line_probes.py"
include "scene/volume_probes.py"
include "scene/shoves.py"
