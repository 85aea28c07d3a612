"""Affine poses. Any of them may scale, shear, mirror or be singular."""

import cython

if not cython.compiled:
    from math import fabs

    from ..aliases import Flag, Pose, Vec
    from .tolerances import FARTHEST, NEGLIGIBLE, SINGLE_NOISE, SINGULAR
    from .vec import (
        X_AXIS,
        Y_AXIS,
        Z_AXIS,
        ZERO,
        absolute,
        add,
        along,
        cross,
        dot,
        facing,
        magnitude,
        neg,
        perpendicular,
        same,
        times,
        unit,
        without,
    )


IDENTITY = cython.declare(Pose, (X_AXIS, Y_AXIS, Z_AXIS, ZERO))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def map_vector(pose: Pose, v: Vec) -> Vec:
    return along(along(times(pose[0], v[0]), pose[1], v[1]), pose[2], v[2])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def map_point(pose: Pose, p: Vec) -> Vec:
    return add(map_vector(pose, p), pose[3])


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def map_extent(pose: Pose, extent: Vec) -> Vec:
    """The half-size of the upright box around a mapped box."""
    return map_vector((absolute(pose[0]), absolute(pose[1]), absolute(pose[2]), ZERO), extent)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def pull_back(pose: Pose, direction: Vec) -> Vec:
    """Multiplies by the transpose: the local direction that ranks points as this one does."""
    return dot(pose[0], direction), dot(pose[1], direction), dot(pose[2], direction)


@cython.cfunc
@cython.exceptval(check=False)
def map_normal(pose: Pose, normal: Vec) -> Vec:
    """The unit normal of a mapped surface, on the side that the old normal was on."""
    across = perpendicular(normal)
    mapped = map_vector(pose, normal)
    result = cross(map_vector(pose, across), map_vector(pose, cross(normal, across)))
    return unit(facing(result, mapped), unit(mapped, normal))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def compose(outer: Pose, inner: Pose) -> Pose:
    return (
        map_vector(outer, inner[0]),
        map_vector(outer, inner[1]),
        map_vector(outer, inner[2]),
        map_point(outer, inner[3]),
    )


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def moved_to(pose: Pose, origin: Vec) -> Pose:
    return pose[0], pose[1], pose[2], origin


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def transposed(pose: Pose) -> Pose:
    return pull_back(pose, X_AXIS), pull_back(pose, Y_AXIS), pull_back(pose, Z_AXIS), ZERO


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def same_axes(a: Pose, b: Pose) -> Flag:
    return same(a[0], b[0]) and same(a[1], b[1]) and same(a[2], b[2])


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def same_pose(a: Pose, b: Pose) -> Flag:
    return same(a[3], b[3]) and same_axes(a, b)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def axes_size(pose: Pose) -> float:
    return magnitude(pose[0]) + magnitude(pose[1]) + magnitude(pose[2])


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def is_usable(pose: Pose) -> Flag:
    """False for NaN, infinity and anything past the coordinate limit."""
    return axes_size(pose) + magnitude(pose[3]) < 12.0 * FARTHEST


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def is_regular(pose: Pose) -> Flag:
    size = axes_size(pose)
    return fabs(dot(pose[0], cross(pose[1], pose[2]))) > SINGULAR * size * size * size + NEGLIGIBLE


@cython.cfunc
@cython.exceptval(check=False)
def adjugate_inverse(pose: Pose) -> Pose:
    first = cross(pose[1], pose[2])
    determinant = dot(pose[0], first)
    factor = 1.0 / determinant if fabs(determinant) > NEGLIGIBLE else 0.0
    second = times(cross(pose[2], pose[0]), factor)
    return transposed((times(first, factor), second, times(cross(pose[0], pose[1]), factor), ZERO))


@cython.cfunc
@cython.exceptval(check=False)
def inverted(pose: Pose) -> Pose:
    """The inverse. A singular pose gets a damped one, which undoes the directions that survive."""
    if is_regular(pose):
        linear = adjugate_inverse(pose)
    else:
        flipped = transposed(pose)
        gram = compose(flipped, moved_to(pose, ZERO))
        damping = SINGLE_NOISE * axes_size(gram)
        gram = (
            along(gram[0], X_AXIS, damping),
            along(gram[1], Y_AXIS, damping),
            along(gram[2], Z_AXIS, damping),
            ZERO,
        )
        linear = compose(adjugate_inverse(gram), flipped)
    return moved_to(linear, neg(map_vector(linear, pose[3])))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def flattened(pose: Pose, depth: Vec) -> Pose:
    """The pose followed by a projection along the depth axis."""
    return without(pose[0], depth), without(pose[1], depth), without(pose[2], depth), without(pose[3], depth)
