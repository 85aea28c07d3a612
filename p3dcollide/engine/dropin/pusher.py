"""The arithmetic of the drop-in pushers."""

import cython

if not cython.compiled:
    from typing import Any

    from ..aliases import Flag, Int, Vec
    from ..api.arguments import read_vector
    from ..math.tolerances import SINGLE_NOISE
    from ..math.transform import inverted, transform_vector
    from ..math.vec import ZERO, axis_vector, dot, length, mul_add, norm_l1, normalize_or, reject
    from ..motion.plane_solver import PlaneSolver
    from ..scene.panda_buffer import PANDA_BUFFER, as_vector
    from ..scene.paths import transform_within


ALIKE = cython.declare(cython.double, 0.9)  # two pushes whose directions agree by more count as one
SMALLEST_PUSH = cython.declare(cython.double, 1e-6)


@cython.final
@cython.cclass
class Push:
    """How far one entry would move a pusher's target, and which way."""

    entry: Any
    direction: Vec
    size: float
    counts: Flag


def net_push(target: Any, root: Any, entries: list[Any], up: Int, is_outer_corner: Any) -> Any:
    """How the built-in pusher would move a target within its parent, or None if not at all.

    Pushes are compared in the target's own space, and have no part along its axis `up` unless that is -1.
    """
    inward = inverted(transform_within(target, root))
    pushes: list[Push] = []
    for entry in entries:
        pressing = entry._pressing
        if pressing is None:
            continue
        normal: Vec = pressing[0]
        overlap: Vec = pressing[1]
        push: Push = Push.__new__(Push)
        push.size = length(transform_vector(inward, overlap))
        if push.size < SMALLEST_PUSH:
            continue
        normal = normalize_or(transform_vector(inward, normal), ZERO)
        if up >= 0:
            normal = reject(normal, axis_vector(up))
        # What rounding leaves of a horizontal floor's normal is no direction.
        push.direction = normalize_or(normal, ZERO) if norm_l1(normal) > SINGLE_NOISE else ZERO
        push.entry = entry
        push.counts = True
        for earlier in pushes:
            if not earlier.counts:
                continue
            shorter = earlier if earlier.size < push.size else push
            longer = push if shorter is earlier else earlier
            if dot(earlier.direction, push.direction) > ALIKE:
                shorter.counts = False
            elif is_outer_corner(earlier.entry, entry):
                longer.counts = False
        pushes.append(push)
    total = ZERO
    for push in pushes:
        if push.counts:
            total = mul_add(total, push.direction, push.size)
    return as_vector(transform_vector(PANDA_BUFFER.transform(target.get_mat()), total)) if pushes else None


def least_move(limits: list[Any], tolerance: float) -> Any:
    """The shortest vector that reaches each (normal, distance) or beyond; None if there is none."""
    solver = PlaneSolver()
    for normal, distance in limits:
        solver.add_to(solver.add_row(distance), 0, read_vector(normal, "a normal", ZERO))
    return as_vector(solver.vector(0)) if solver.solve(tolerance) else None
