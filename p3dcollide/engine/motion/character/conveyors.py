"""Carries the bodies that stand on conveyors."""

import cython

if not cython.compiled:
    from math import fabs
    from typing import Any

    from ...aliases import Flag, Vec
    from ...math.aabb import aabb_center
    from ...math.tolerances import SINGLE_NOISE
    from ...math.vec import ZERO, add, clamp_to_range, dot, is_zero, length, normalize_or, scaled, sub
    from ..body import Body
    from ..body_filter import CARRY_FILTER, USUAL_FILTER
    from .ground_detector import GroundDetector, best_floor
    from .slide_solver import SlideSolver


@cython.cfunc
@cython.inline
def run_conveyors(slide_solver: SlideSolver, bodies: list[Body], dt: float) -> None:
    """Takes one tick. Each body must come after the one that it stands on."""
    is_any: Flag = False
    for body in bodies:
        body.scratch.conveyor_velocity = ZERO
        if body.state.floor.settings.is_conveyor and body.parts:
            body.scratch.conveyor_velocity = conveyor_velocity_under(slide_solver.ground, body)
            is_any = True
    if is_any and dt > 0.0:
        convey(slide_solver, bodies, dt)


@cython.cfunc
def conveyor_velocity_under(ground: GroundDetector, body: Body) -> Vec:
    floor = body.state.floor
    axes = body.broad_phase.axes
    normal = body.state.floor_normal
    whole = floor.conveyor_velocity(ZERO, axes)
    if fabs(dot(whole, normal)) > SINGLE_NOISE * length(whole):
        # On an edge, a round foot's normal is not the surface's.
        ground.update(body, USUAL_FILTER)
        contact = best_floor(body)
        if contact is not None and contact.proxy is floor:
            ground.find_surface(body, contact, body.settings.up)
            normal = contact.surface
    return clamp_to_range(floor.conveyor_velocity(normal, axes))


@cython.cfunc
def convey(slide_solver: SlideSolver, bodies: list[Body], dt: float) -> None:
    queue: list[Any] = []
    rider: Body
    for body in bodies:
        carry = clamp_to_range(scaled(body.scratch.conveyor_velocity, dt))
        below = body.floor_body()
        if below is not None:
            body.state.floor_anchor = add(body.state.floor_anchor, below.scratch.carry)
            carry = add(carry, below.scratch.carry)
        body.scratch.carry = carry
        if not is_zero(carry):
            ahead = dot(aabb_center(body.aabb()), normalize_or(carry, ZERO))
            queue.append((-ahead, body.serial, body, carry))
    # The foremost goes first and is then not pushed, so a queue costs by its length even when it is jammed.
    queue.sort()
    slide_solver.carry_filter = USUAL_FILTER  # what user code moved has had its say, so it blocks
    for row in queue:
        rider = row[2]
        if not is_zero(rider.scratch.carry):
            slide_solver.apply_carry(rider)
        rider.scratch.is_busy = True
    slide_solver.carry_filter = CARRY_FILTER
    for row in queue:
        rider = row[2]
        if rider.floor_body() is not None:
            # It has yet to follow the body beneath it by whatever it fell short.
            intended: Vec = row[3]
            rider.state.floor_anchor = add(rider.state.floor_anchor, sub(rider.scratch.carried, intended))
        rider.scratch.carried = ZERO
        rider.scratch.is_busy = rider.cache.is_at_rest = False
