"""One collider at one place in the world."""

import cython

if not cython.compiled:
    from typing import TYPE_CHECKING, Any, Optional

    from ..aliases import Aabb, Flag, Int, Transform, Vec
    from ..math.aabb import aabb_around, aabb_center, aabb_extent
    from ..math.axes import Axes
    from ..math.transform import (
        IDENTITY,
        basis_equal,
        compose,
        inverted,
        transform_extent,
        transform_normal,
        transform_point,
        transform_vector,
        with_origin,
    )
    from ..math.vec import ZERO, add, dot, mul_add, normalize_or, sub
    from ..shapes.placed_shape import PlacedShape
    from ..shapes.primitives import sphere_shape
    from ..shapes.shape import Shape
    from .settings import EVERY_LAYER, ColliderSettings

if not cython.compiled and TYPE_CHECKING:
    from .mover import Mover
    from .pair import ContactPair


@cython.cclass
class FilterNode:
    """A node of the scene, as far as filters need to know it."""

    above: Optional["FilterNode"]
    mark: Int

    def __init__(self, above: Optional["FilterNode"]) -> None:
        self.above = above
        self.mark = 0


@cython.final
@cython.cclass
class Proxy(PlacedShape):
    settings: ColliderSettings
    handle: Any  # the collider, as users know it
    link: Any  # whatever else the scene layer keeps with it
    group: Optional[FilterNode]
    mover: Optional["Mover"]
    serial: Int  # the order of arrival, which is also the order of events
    node_transform: Transform
    center: Vec
    one_way_direction: Vec

    leaf: Int  # its number in the space, or -1 while it is left out
    is_waiting: Flag  # to go into the tree
    drift: Vec  # its last move, to guess the next

    # Where user code moved it from, since the last step.
    is_displaced: Flag
    before: Transform
    is_new: Flag  # no step has seen it here yet
    has_moved: Flag  # since a step first saw it

    pairs: list["ContactPair"]
    is_changed: Flag  # its pairs are out of date
    changed_at: Int  # the revision of the space
    paired_at: Int
    routed_at: Int

    def __init__(self, settings: ColliderSettings, serial: Int) -> None:
        PlacedShape.__init__(self, settings.shape)
        self.settings = settings
        self.handle = self.link = self.group = self.mover = None
        self.serial = serial
        self.node_transform = self.before = IDENTITY
        self.center = self.one_way_direction = self.drift = ZERO
        self.leaf = -1
        self.pairs = []
        self.changed_at = self.paired_at = self.routed_at = 0
        self.is_new = True
        self.is_waiting = self.is_displaced = self.has_moved = self.is_changed = False

    @cython.cfunc
    def place(self, node_transform: Transform, axes: Axes) -> None:
        settings = self.settings
        self.node_transform = node_transform
        self.center = settings.center_in(axes)
        self.put(with_origin(node_transform, transform_point(node_transform, self.center)), axes)
        if settings.is_one_way or self.concave is not None:
            direction = normalize_or(
                mul_add(settings.one_way_direction, axes.planar_up, settings.one_way_rise), axes.planar_up
            )
            if settings.one_way_is_local:
                direction = transform_normal(node_transform, direction)
            self.one_way_direction = normalize_or(axes.project(direction), axes.planar_up)

    @cython.cfunc
    @cython.inline
    def mask_matches(self, other: "Proxy") -> Flag:
        return self.settings.mask.meets(other.settings.layer)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def faces(self, normal: Vec) -> Flag:
        """Whether a contact normal lies in its one-way arc."""
        return dot(normal, self.one_way_direction) >= self.settings.one_way_cosine

    @cython.cfunc
    @cython.exceptval(check=False)
    def displacement(self, point: Vec) -> Vec:
        """How far user code has moved the spot of it that was at this point."""
        if not self.is_displaced:
            return ZERO
        shift = sub(self.node_transform[3], self.before[3])
        if basis_equal(self.node_transform, self.before):
            return shift
        local = transform_vector(inverted(self.before), sub(point, self.before[3]))
        return add(
            shift, sub(transform_vector(self.node_transform, local), transform_vector(self.before, local))
        )

    @cython.cfunc
    @cython.exceptval(check=False)
    def center_displacement(self) -> Vec:
        if not self.is_displaced:
            return ZERO
        return sub(
            transform_point(self.node_transform, self.center), transform_point(self.before, self.center)
        )

    @cython.cfunc
    @cython.exceptval(check=False)
    def former_aabb(self) -> Aabb:
        """Encloses it where it was before user code moved it."""
        if not self.is_displaced or self.is_half_space():
            return self.aabb
        back = compose(self.before, inverted(self.node_transform))
        return aabb_around(
            transform_point(back, aabb_center(self.aabb)), transform_extent(back, aabb_extent(self.aabb))
        )


def bare_proxy(shape: Shape) -> Proxy:
    """A proxy with default settings, for shapes that belong to no collider."""
    options = {"center": ZERO, "trigger": False, "continuous": False, "enabled": True, "one_way": None}
    return Proxy(ColliderSettings(shape, EVERY_LAYER, EVERY_LAYER, options), 0)


# Stands where there is no proxy, so that scratch objects need no None checks and keep nothing alive.
NO_PROXY = cython.declare(Proxy, bare_proxy(sphere_shape(0.0)))
