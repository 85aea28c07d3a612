"""Everything about a collider but its transform. An edit replaces these objects and never changes them."""

from math import cos, radians

import cython

if not cython.compiled:
    from typing import Any

    from ..aliases import Bits, Flag, Vec
    from ..math.axes import Axes
    from ..math.tolerances import ANGLE_SLACK
    from ..math.vec import mul_add
    from ..shapes.shape import Shape


@cython.final
@cython.cclass
class Layers:
    """A set of layers, as the bits of a Python integer. A negative one has all the higher layers too."""

    low: Bits
    high: Any
    has_high: Flag

    def __init__(self, bits: Any) -> None:
        self.low = bits & 0xFFFFFFFFFFFFFFFF
        self.high = bits >> 64
        self.has_high = self.high != 0

    @cython.cfunc
    @cython.inline
    def meets(self, other: "Layers") -> Flag:
        return self.low & other.low != 0 or (self.has_high and other.has_high and self.high & other.high != 0)


@cython.final
@cython.cclass
class ColliderSettings:
    """A collider's shape, layers and options."""

    shape: Shape
    center: Vec
    center_rise: float  # the second of two numbers, which goes along whichever axis the world has for it
    layer: Layers
    mask: Layers
    is_trigger: Flag
    is_continuous: Flag
    is_enabled: Flag
    is_one_way: Flag
    one_way_direction: Vec  # zero means up
    one_way_rise: float
    one_way_is_local: Flag
    one_way_cosine: float
    source: Any  # what its record needs in order to go back to these settings

    def __init__(
        self, shape: Shape, layer: Layers, mask: Layers, options: dict[str, Any], source: Any = None
    ) -> None:
        self.source = source
        self.shape = shape
        self.layer = layer
        self.mask = mask
        self.center, self.center_rise = split_rise(options["center"])
        self.is_trigger = options["trigger"]
        self.is_continuous = options["continuous"]
        self.is_enabled = options["enabled"]
        self.is_one_way = options["one_way"] is not None
        direction, arc, self.one_way_is_local = options["one_way"] or (None, DEFAULT_ARC, True)
        self.one_way_direction, self.one_way_rise = split_rise(direction or (0.0, 0.0, 0.0))
        self.one_way_cosine = -2.0 if arc >= 360.0 else cos(radians(arc / 2.0) + 10.0 * ANGLE_SLACK)

    def origin(self) -> Any:
        return self.source

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def center_in(self, axes: Axes) -> Vec:
        return mul_add(self.center, axes.planar_up, self.center_rise)


def split_rise(numbers: Any) -> Any:
    return (numbers, 0.0) if len(numbers) == 3 else ((numbers[0], 0.0, 0.0), numbers[1])


DEFAULT_ARC = 170.0
EVERY_LAYER = cython.declare(Layers, Layers(-1))
