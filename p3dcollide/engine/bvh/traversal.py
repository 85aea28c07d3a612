"""The one tree traversal: an iterator over leaves, nearest first, under a limit that may shrink.

It works in float32, so that the C compiler tests a node's boxes in one go. Every rounding is
outward: it may give a leaf too many, never one too few.
"""

import cython

if not cython.compiled:
    from math import fabs

    from ..aliases import (
        BVH_WIDTH,
        Aabb,
        Flag,
        Int,
        Ints,
        LaneFlags,
        Lanes,
        Padding,
        Single,
        Singles,
        SingleVec,
        Vec,
    )
    from ..math.buffers import new_buffer
    from ..math.tolerances import ROUNDING, SINGLE_NOISE, SINGLE_STEP, TOUCH_CURVED, UNBOUNDED
    from ..math.vec import ZERO, add, mul_add, norm_l1, scaled, splat, sub, vec_abs
    from .builder import MAX_DEPTH
    from .tree import Bvh, rounded_out


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def reciprocal(value: float) -> float:
    """Never infinite, so that multiplying by zero gives no NaN."""
    return 1.0 / value if fabs(value) * UNBOUNDED > 1.0 else UNBOUNDED


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def larger(a: Single, b: Single) -> Single:
    return a if a > b else b


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def smaller(a: Single, b: Single) -> Single:
    return a if a < b else b


@cython.final
@cython.cclass
class BvhTraversal:
    """Searches either along a moving box (the limit is a time) or around a still one (a distance)."""

    casting: Flag
    # The box's two corners. In a cast, `front` is the one that arrives first along each axis.
    front: SingleVec
    back: SingleVec
    factors: SingleVec  # time per length in a cast; otherwise, the least world length per length
    # Where in a node the sides lie that `front` meets.
    entry_x: Int
    entry_y: Int
    entry_z: Int
    stack: Ints
    keys: Singles  # how soon, or how near (squared), each entry of the stack may be
    size: Int
    padding: Padding

    def __init__(self) -> None:
        self.stack = new_buffer(BVH_WIDTH * (MAX_DEPTH + 16), "i")
        self.keys = new_buffer(BVH_WIDTH * (MAX_DEPTH + 16), "f")
        self.size = self.entry_x = self.entry_y = self.entry_z = 0
        self.casting = False
        self.front = self.back = self.factors = 0.0, 0.0, 0.0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cast(self, tree: Bvh, center: Vec, extent: Vec, motion: Vec) -> Int:
        self.begin(tree, center, extent, motion)
        self.casting = True
        self.factors = reciprocal(motion[0]), reciprocal(motion[1]), reciprocal(motion[2])
        self.entry_x = 0 if self.factors[0] > 0.0 else 3 * BVH_WIDTH
        self.entry_y = BVH_WIDTH if self.factors[1] > 0.0 else 4 * BVH_WIDTH
        self.entry_z = 2 * BVH_WIDTH if self.factors[2] > 0.0 else 5 * BVH_WIDTH
        return 1

    @cython.cfunc
    def near(self, tree: Bvh, center: Vec, extent: Vec, weights: Vec) -> None:
        self.begin(tree, center, extent, ZERO)
        self.casting = False
        self.factors = weights[0], weights[1], weights[2]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def begin(self, tree: Bvh, center: Vec, extent: Vec, motion: Vec) -> Int:
        """Grows the box by what counts as touching, and by rounding."""
        self.stack[0] = 0
        self.keys[0] = 0.0
        self.size = 1
        pad = TOUCH_CURVED * (norm_l1(extent) + tree.size) + 8.0 * ROUNDING * norm_l1(center)
        extent = mul_add(add(scaled(extent, 1.0 + SINGLE_STEP), splat(pad)), vec_abs(center), SINGLE_STEP)
        lead = (
            -extent[0] if motion[0] * UNBOUNDED < -1.0 else extent[0],
            -extent[1] if motion[1] * UNBOUNDED < -1.0 else extent[1],
            -extent[2] if motion[2] * UNBOUNDED < -1.0 else extent[2],
        )
        self.front = center[0] + lead[0], center[1] + lead[1], center[2] + lead[2]
        self.back = center[0] - lead[0], center[1] - lead[1], center[2] - lead[2]
        return 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def next(self, tree: Bvh, limit: float) -> Int:
        """The next leaf that may lie within the limit, or -1."""
        most = self.key_limit(limit)
        size: Int = self.size
        while size > 0:
            size -= 1
            if self.keys[size] > most:
                continue
            node: Int = self.stack[size]
            if node < 0:
                self.size = size
                return ~node
            size = self.open(tree, node, size, most)
        self.size = 0
        return -1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def open(self, tree: Bvh, node: Int, floor: Int, most: Single) -> Int:
        """Stacks a node's children that are in reach, the nearest on top, and gives the new height."""
        lane: Int
        found: Lanes
        taken: LaneFlags
        if not cython.compiled:
            found, taken = [0.0] * BVH_WIDTH, [0] * BVH_WIDTH
        at = 6 * BVH_WIDTH * node
        if self.casting:
            x, y, z = self.entry_x, self.entry_y, self.entry_z
            for lane in range(BVH_WIDTH):
                exits = tree.corner(at + lane, 3 * BVH_WIDTH - x, 5 * BVH_WIDTH - y, 7 * BVH_WIDTH - z)
                found[lane] = self.arrival(tree.corner(at + lane, x, y, z), exits)
        else:
            for lane in range(BVH_WIDTH):
                low = tree.corner(at + lane, 0, BVH_WIDTH, 2 * BVH_WIDTH)
                high = tree.corner(at + lane, 3 * BVH_WIDTH, 4 * BVH_WIDTH, 5 * BVH_WIDTH)
                found[lane] = self.squared_gap(low, high)
        first = BVH_WIDTH * node
        for lane in range(BVH_WIDTH):
            # Zero is EMPTY, which is too wide a type for the lanes to be compared at once.
            taken[lane] = (found[lane] <= most) & (tree.children[first + lane] != 0)
        # Each is written in any case, since a branch here could not be predicted. Two a round unrolls it.
        size = floor
        for half in range(BVH_WIDTH // 2):
            lane = 2 * half
            size = self.stack_at(size, tree.children[first + lane], found[lane]) + taken[lane]
            size = self.stack_at(size, tree.children[first + lane + 1], found[lane + 1]) + taken[lane + 1]
        for index in range(floor + 1, size if most > 0.0 else 0):
            key: Single = self.keys[index]
            child: Int = self.stack[index]
            place: Int = index
            while place > floor and self.keys[place - 1] < key:
                place = self.stack_at(place, self.stack[place - 1], self.keys[place - 1]) - 1
            self.stack_at(place, child, key)
        return size

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def stack_at(self, place: Int, child: Int, key: Single) -> Int:
        self.keys[place] = key
        self.stack[place] = child
        return place

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def key_limit(self, limit: float) -> Single:
        return min(limit if self.casting else limit * limit, 1e37) * (1.0 + 2.0 * SINGLE_NOISE)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def arrival(self, entries: SingleVec, exits: SingleVec) -> Single:
        nothing: Single = 0.0
        never: Single = 3e38
        stretch: Single = 1.000001
        x: Single = (entries[0] - self.front[0]) * self.factors[0]
        y: Single = (entries[1] - self.front[1]) * self.factors[1]
        z: Single = (entries[2] - self.front[2]) * self.factors[2]
        enter = larger(larger(x, y), larger(z, nothing))
        x = (exits[0] - self.back[0]) * self.factors[0]
        y = (exits[1] - self.back[1]) * self.factors[1]
        z = (exits[2] - self.back[2]) * self.factors[2]
        return enter if enter <= smaller(smaller(x, y), z) * stretch else never

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def squared_gap(self, low: SingleVec, high: SingleVec) -> Single:
        nothing: Single = 0.0
        x = larger(larger(low[0] - self.front[0], self.back[0] - high[0]), nothing) * self.factors[0]
        y = larger(larger(low[1] - self.front[1], self.back[1] - high[1]), nothing) * self.factors[1]
        z = larger(larger(low[2] - self.front[2], self.back[2] - high[2]), nothing) * self.factors[2]
        return x * x + y * y + z * z

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def reaches(self, aabb: Aabb, limit: float) -> Flag:
        """The same test, for a box that is not in the tree."""
        low, high = rounded_out(aabb)
        if not self.casting:
            return self.squared_gap((low[0], low[1], low[2]), (high[0], high[1], high[2])) <= self.key_limit(
                limit
            )
        entries = (
            low[0] if self.entry_x == 0 else high[0],
            low[1] if self.entry_y == BVH_WIDTH else high[1],
            low[2] if self.entry_z == 2 * BVH_WIDTH else high[2],
        )
        exits = sub(add(low, high), entries)
        return self.arrival(
            (entries[0], entries[1], entries[2]), (exits[0], exits[1], exits[2])
        ) <= self.key_limit(limit)
