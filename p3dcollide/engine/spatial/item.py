"""One collider at one place in the world."""

import cython

if not cython.compiled:
    from typing import TYPE_CHECKING, Any, Optional

    from ..aliases import Box, Flag, Int, Pose, Vec
    from ..geometry.pose import (
        IDENTITY,
        compose,
        inverted,
        map_extent,
        map_normal,
        map_point,
        map_vector,
        moved_to,
        same_axes,
    )
    from ..geometry.vec import ZERO, add, along, box_around, box_center, box_extent, dot, sub, unit
    from .placement import Placement
    from .settings import EVERY_LAYER, Layers, Settings
    from .shapes import Frame, Shape, sphere_shape

if not cython.compiled and TYPE_CHECKING:
    from .mover import Mover
    from .pair import Pair


@cython.cclass
class Group:
    """A node of the scene, as far as filters need to know it."""

    above: Optional["Group"]
    mark: Int

    def __init__(self, above: Optional["Group"]) -> None:
        self.above = above
        self.mark = 0


@cython.final
@cython.cclass
class Item(Placement):
    settings: Settings
    handle: Any  # the collider, as users know it
    link: Any  # whatever else the scene layer keeps with it
    group: Optional[Group]
    mover: Optional["Mover"]
    serial: Int  # the order of arrival, which is also the order of events
    node_pose: Pose
    center: Vec
    one_way_direction: Vec

    leaf: Int  # its number in the space, or -1 while it is left out
    is_waiting: Flag  # to go into the tree
    drift: Vec  # its last move, to guess the next

    # Where user code moved it from, since the last step.
    is_displaced: Flag
    before: Pose
    is_new: Flag  # no step has seen it here yet
    has_moved: Flag  # since a step first saw it

    pairs: list["Pair"]
    is_changed: Flag  # its pairs are out of date
    changed_at: Int  # the revision of the space
    paired_at: Int
    routed_at: Int

    def __init__(self, settings: Settings, serial: Int) -> None:
        Placement.__init__(self, settings.shape)
        self.settings = settings
        self.handle = self.link = self.group = self.mover = None
        self.serial = serial
        self.node_pose = self.before = IDENTITY
        self.center = self.one_way_direction = self.drift = ZERO
        self.leaf = -1
        self.pairs = []
        self.changed_at = self.paired_at = self.routed_at = 0
        self.is_new = True
        self.is_waiting = self.is_displaced = self.has_moved = self.is_changed = False

    @cython.cfunc
    def place(self, node_pose: Pose, frame: Frame) -> None:
        settings = self.settings
        self.node_pose = node_pose
        self.center = settings.center_in(frame)
        self.put(moved_to(node_pose, map_point(node_pose, self.center)), frame)
        if settings.is_one_way or self.source is not None:
            direction = unit(
                along(settings.one_way_direction, frame.planar_up, settings.one_way_rise), frame.planar_up
            )
            if settings.one_way_is_local:
                direction = map_normal(node_pose, direction)
            self.one_way_direction = unit(frame.flat(direction), frame.planar_up)

    @cython.cfunc
    @cython.inline
    def notices(self, other: "Item") -> Flag:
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
        shift = sub(self.node_pose[3], self.before[3])
        if same_axes(self.node_pose, self.before):
            return shift
        local = map_vector(inverted(self.before), sub(point, self.before[3]))
        return add(shift, sub(map_vector(self.node_pose, local), map_vector(self.before, local)))

    @cython.cfunc
    @cython.exceptval(check=False)
    def center_displacement(self) -> Vec:
        if not self.is_displaced:
            return ZERO
        return sub(map_point(self.node_pose, self.center), map_point(self.before, self.center))

    @cython.cfunc
    @cython.exceptval(check=False)
    def former_box(self) -> Box:
        """Encloses it where it was before user code moved it."""
        if not self.is_displaced or self.is_half_space():
            return self.box
        back = compose(self.before, inverted(self.node_pose))
        return box_around(map_point(back, box_center(self.box)), map_extent(back, box_extent(self.box)))


@cython.final
@cython.cclass
class Filter:
    """Which items a query looks at."""

    mask: Layers
    with_triggers: Flag
    with_one_way: Flag
    mark: Int  # groups with this mark, and all beneath them, are ignored; 0 for none
    skipped_item: Optional[Item]
    skipped_mover: Optional["Mover"]

    def __init__(self) -> None:
        self.mask = EVERY_LAYER
        self.reset(EVERY_LAYER, False)

    @cython.cfunc
    def reset(self, mask: Layers, with_triggers: Flag) -> None:
        # Storing an object costs more than comparing it, and most queries repeat the last one's filter.
        if self.mask is not mask:
            self.mask = mask
        self.with_triggers = with_triggers
        self.with_one_way = True
        self.mark = 0
        self.skipped_item = self.skipped_mover = None

    @cython.cfunc
    def admits(self, item: Item) -> Flag:
        if (item.settings.is_trigger and not self.with_triggers) or not self.mask.meets(item.settings.layer):
            return False
        if item is self.skipped_item or (item.mover is not None and item.mover is self.skipped_mover):
            return False
        if item.settings.is_one_way and not self.with_one_way:
            return False
        if self.mark != 0:
            group = item.group
            while group is not None:
                if group.mark == self.mark:
                    return False
                group = group.above
        return True


def bare_item(shape: Shape) -> Item:
    """An item with default settings, for shapes that belong to no collider."""
    options = {"center": ZERO, "trigger": False, "continuous": False, "enabled": True, "one_way": None}
    return Item(Settings(shape, EVERY_LAYER, EVERY_LAYER, options), 0)


# Stands where there is no item, so that scratch objects need no None checks and keep nothing alive.
NO_ITEM = cython.declare(Item, bare_item(sphere_shape(0.0)))
