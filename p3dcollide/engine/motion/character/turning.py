"""Finds how far a body can turn about its `up`."""

from math import cos, pi, sin

import cython

if not cython.compiled:
    from math import fabs

    from ...aliases import Transform, Vec
    from ...math.aabb import aabb_translated
    from ...math.tolerances import INF, SHALLOW_OVERLAP, SINGLE_NOISE, SKIN_NOISE
    from ...math.vec import (
        X_AXIS,
        Y_AXIS,
        Z_AXIS,
        ZERO,
        cross,
        length,
        mul_add,
        neg,
        reject,
        vec_abs,
        vec_max,
    )
    from ..body import Body
    from ..body_filter import trial_filter
    from ..part_geometry import thickness_of, transformed_copies
    from .ground_detector import LEDGE, GroundDetector


# Bounds the trials for a very thin body.
LEAST_STRIDE = cython.declare(cython.double, 0.002)


@cython.cfunc
def room_to_turn(ground: GroundDetector, body: Body, axis: Vec, angle: float) -> float:
    """In radians. Its contacts must be up to date. Floors do not count, since it is lifted out of those."""
    parts = body.parts
    if not parts or angle == 0.0:
        return angle
    aabb = aabb_translated(body.aabb(), neg(body.broad_phase.axes.project(body.state.position)))
    radius = max(length(vec_max(vec_abs(aabb[0]), vec_abs(aabb[1]))), body.skin)
    stride = max(SHALLOW_OVERLAP * thickness_of(parts) / radius, LEAST_STRIDE)
    # A fixed bound, or many small turns would each take a little more.
    least = min(nearest_wall(body) - SKIN_NOISE * body.skin, 0.5 * body.rest)
    whole = min(fabs(angle), 2.0 * pi)
    sign = 1.0 if angle > 0.0 else -1.0
    filter = trial_filter(body)
    free = 0.0
    blocked = INF
    while free < whole and (blocked - free) * radius > body.slack and blocked - free > SINGLE_NOISE:
        trial = min(free + stride, whole) if blocked == INF else 0.5 * (free + blocked)
        body.parts = transformed_copies(parts, rotation_about(axis, sign * trial), body.broad_phase.axes)
        ground.update(body, filter)
        if nearest_wall(body) < least:
            blocked = trial
        else:
            free = trial
    body.parts = parts
    body.cache.clear()
    return angle if blocked == INF else sign * free


@cython.cfunc
def nearest_wall(body: Body) -> float:
    gap = INF
    for index in range(body.cache.count):
        contact = body.cache.contacts[index]
        if contact.role < LEDGE and not contact.is_hidden:
            gap = min(gap, contact.value)
    return gap


@cython.cfunc
def rotation_about(axis: Vec, angle: float) -> Transform:
    return rotated(X_AXIS, axis, angle), rotated(Y_AXIS, axis, angle), rotated(Z_AXIS, axis, angle), ZERO


@cython.cfunc
def rotated(v: Vec, axis: Vec, angle: float) -> Vec:
    return mul_add(mul_add(v, reject(v, axis), cos(angle) - 1.0), cross(axis, v), sin(angle))
