"""The Python meaning of each ctypedef in _compiled.pyx."""

from typing import TypeAlias

Int: TypeAlias = int
Bits: TypeAlias = int
Flag: TypeAlias = bool
Vec: TypeAlias = tuple[float, float, float]
Single: TypeAlias = float  # float32 when compiled
SingleVec: TypeAlias = tuple[float, float, float]  # likewise
Lanes: TypeAlias = list[float]  # four float32
LaneFlags: TypeAlias = list[int]  # four int32
Splits: TypeAlias = list[int]  # five
# Ends an object that a thread writes to, so that it shares no cache line with another thread's.
Padding: TypeAlias = list[int]
Aabb: TypeAlias = tuple[Vec, Vec]  # lowest and highest corner
Transform: TypeAlias = tuple[Vec, Vec, Vec, Vec]  # the images of the three axes, then of the origin
Floats: TypeAlias = "memoryview[float]"
Singles: TypeAlias = "memoryview[float]"
Ints: TypeAlias = "memoryview[int]"
Bytes: TypeAlias = "memoryview[int]"
