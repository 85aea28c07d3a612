"""Copies numbers to and from Panda3D's vectors and matrices."""

import cython
from panda3d.core import LPoint3f, LVecBase3f, LVector3f, PTA_LMatrix4f, PTA_LVecBase3f

if not cython.compiled:
    from typing import Any

    from ..aliases import Int, Singles, Transform, Vec
    from ..math.vec import ZERO, add


@cython.final
@cython.cclass
class PandaBuffer:
    """Panda3D's vectors and matrices have no buffer, but arrays of them do."""

    vector_slot: Any
    vector: Any  # a view of the slot: copying from it beats passing three floats
    matrix_slot: Any
    vector_floats: Singles
    matrix_floats: Singles
    point_type: Any
    vector_type: Any
    base_type: Any

    def __init__(self) -> None:
        self.vector_slot = PTA_LVecBase3f.empty_array(1)
        self.vector = self.vector_slot[0]
        self.matrix_slot = PTA_LMatrix4f.empty_array(1)
        self.vector_floats = memoryview(self.vector_slot).cast("B").cast("f")
        self.matrix_floats = memoryview(self.matrix_slot).cast("B").cast("f")
        self.point_type = LPoint3f
        self.vector_type = LVector3f
        self.base_type = LVecBase3f

    @cython.cfunc
    def transform(self, matrix: Any) -> Transform:
        self.matrix_slot[0] = matrix
        return self.row(0), self.row(4), self.row(8), self.row(12)

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def row(self, at: Int) -> Vec:
        return self.matrix_floats[at], self.matrix_floats[at + 1], self.matrix_floats[at + 2]

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def hold(self, v: Vec) -> Int:
        """Puts a vector in the slot, and so in `vector`."""
        self.vector_floats[0] = v[0]
        self.vector_floats[1] = v[1]
        self.vector_floats[2] = v[2]
        return 0

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def held(self) -> Vec:
        return self.vector_floats[0], self.vector_floats[1], self.vector_floats[2]


PANDA_BUFFER = cython.declare(PandaBuffer, PandaBuffer())


@cython.cfunc
@cython.inline
def as_point(v: Vec) -> Any:
    PANDA_BUFFER.hold(add(v, ZERO))  # adding zero turns -0 into 0
    return PANDA_BUFFER.point_type(PANDA_BUFFER.vector)


@cython.cfunc
@cython.inline
def as_vector(v: Vec) -> Any:
    PANDA_BUFFER.hold(add(v, ZERO))
    return PANDA_BUFFER.vector_type(PANDA_BUFFER.vector)
