"""Turns about an axis."""

from math import fmod

import cython

if not cython.compiled:
    from math import fabs

    from ..aliases import Int, Transform, Vec
    from .vec import X_AXIS, Y_AXIS, Z_AXIS, ZERO, cross, mul_add, reject


RADIANS_A_DEGREE = cython.declare(cython.double, 0.017453292519943295)


@cython.cfunc
def turn_about(axis: Vec, degrees: float) -> Transform:
    """By series, so that right angles are exact and every platform gets the same bits."""
    if fabs(degrees) > 360.0:
        degrees = fmod(degrees, 360.0)
    quarters: Int = int(degrees / 90.0 + 8.5)
    x = (degrees - 90.0 * (quarters - 8)) * RADIANS_A_DEGREE
    sine = 1.0
    cosine = 1.0
    for term in range(16, 0, -2):
        sine = 1.0 - sine * x * x / (term * (term + 1.0))
        cosine = 1.0 - cosine * x * x / (term * (term - 1.0))
    sine *= x
    for _ in range(quarters % 4):
        sine, cosine = cosine, -sine
    return (
        turned_axis(X_AXIS, axis, sine, cosine),
        turned_axis(Y_AXIS, axis, sine, cosine),
        turned_axis(Z_AXIS, axis, sine, cosine),
        ZERO,
    )


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def turned_axis(v: Vec, axis: Vec, sine: float, cosine: float) -> Vec:
    return mul_add(mul_add(v, reject(v, axis), cosine - 1.0), cross(axis, v), sine)
