"""The arithmetic of the drop-in pushers."""

import cython

if not cython.compiled:
    from typing import Any

    from ..aliases import Flag, Int, Vec
    from ..geometry.pose import inverted, map_vector
    from ..geometry.tolerances import SINGLE_NOISE
    from ..geometry.vec import ZERO, along, axis_vector, dot, length, magnitude, unit, without
    from ..motion.solver import Solver
    from .arguments import BRIDGE, as_vector, read_vector
    from .branch import pose_within


ALIKE = cython.declare(cython.double, 0.9)  # two shoves whose directions agree by more count as one
SLIGHTEST_SHOVE = cython.declare(cython.double, 1e-6)


@cython.final
@cython.cclass
class Shove:
    entry: Any
    direction: Vec
    size: float
    counts: Flag


def net_shove(target: Any, root: Any, entries: list[Any], up: Int, is_outer_corner: Any) -> Any:
    """How the built-in pusher would move a target within its parent, or None if not at all.

    Shoves are compared in the target's own space, and have no part along its axis `up` unless that is -1.
    """
    inward = inverted(pose_within(target, root))
    shoves: list[Shove] = []
    for entry in entries:
        push = entry._pressing
        if push is None:
            continue
        normal: Vec = push[0]
        overlap: Vec = push[1]
        shove: Shove = Shove.__new__(Shove)
        shove.size = length(map_vector(inward, overlap))
        if shove.size < SLIGHTEST_SHOVE:
            continue
        normal = unit(map_vector(inward, normal), ZERO)
        if up >= 0:
            normal = without(normal, axis_vector(up))
        # What rounding leaves of a level floor's normal is no direction.
        shove.direction = unit(normal, ZERO) if magnitude(normal) > SINGLE_NOISE else ZERO
        shove.entry = entry
        shove.counts = True
        for earlier in shoves:
            if not earlier.counts:
                continue
            shorter = earlier if earlier.size < shove.size else shove
            longer = shove if shorter is earlier else earlier
            if dot(earlier.direction, shove.direction) > ALIKE:
                shorter.counts = False
            elif is_outer_corner(earlier.entry, entry):
                longer.counts = False
        shoves.append(shove)
    total = ZERO
    for shove in shoves:
        if shove.counts:
            total = along(total, shove.direction, shove.size)
    return as_vector(map_vector(BRIDGE.pose(target.get_mat()), total)) if shoves else None


def least_move(limits: list[Any], tolerance: float) -> Any:
    """The shortest vector that reaches each (normal, distance) or beyond; None if there is none."""
    solver = Solver()
    for normal, distance in limits:
        solver.add_to(solver.add_row(distance), 0, read_vector(normal, "a normal", ZERO))
    return as_vector(solver.vector(0)) if solver.solve(tolerance) else None
