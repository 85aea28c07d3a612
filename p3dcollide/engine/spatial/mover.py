"""A set of convex parts that moves as one, and what it is touching."""

import cython

if not cython.compiled:
    from math import fabs
    from typing import Optional

    from ..aliases import Flag, Int, Vec
    from ..geometry.buffers import Points
    from ..geometry.convex import Convex
    from ..geometry.tolerances import SKIN_NOISE, SKIN_REST, SKIN_SLACK
    from ..geometry.vec import ZERO, dot, magnitude, sub
    from .item import NO_ITEM, Filter, Item
    from .shortlist import Shortlist
    from .space import Space
    from .touch import Touch


@cython.final
@cython.cclass
class Passage:
    """A one-way piece that a mover is going through."""

    item: Item
    level: float  # how far the piece reaches in its blocking direction
    is_fresh: Flag

    def __init__(self, item: Item, level: float) -> None:
        self.item = item
        self.level = level
        self.is_fresh = True


@cython.cfunc
@cython.exceptval(check=False)
def own_level(item: Item, piece: Convex) -> float:
    """How far a one-way piece reaches in its blocking direction, from its collider's origin."""
    return piece.height(item.one_way_direction) - dot(item.pose[3], item.one_way_direction)


@cython.cclass
class Mover:
    items: list[Item]  # everything that goes along, triggers too
    parts: list[Item]  # those that things block
    skin: float  # it touches what is this near
    rest: float  # it stops this far from things
    slack: float  # surfaces this near one plane are flush
    filter: Optional[Filter]  # a query's; otherwise each part goes by its mask
    is_pushable: Flag

    shortlist: Shortlist
    touches: list[Touch]  # only the first `touch_count` are in use
    touch_count: Int
    sensed_at: Int  # the revision of the space when they were gathered, or -1 if they are out of date
    support: Item  # what it stands on
    support_level: float  # which row of it, if that is a tile map
    crusher: Item  # what is crushing it, and from which side
    crush_normal: Vec
    passages: list[Passage]
    dropping: list[Passage]
    keeps_passages: Flag

    motion: Vec  # what it is about to move by, while several move at once
    carried: Vec  # how far a floor that user code moved has taken it
    trail: Points  # where it has been in this step, as offsets from the start
    travel: Vec
    # These limit what blocks it, for a moment.
    only: Item
    ignored: list[Item]
    is_being_carried: Flag  # so is all that user code moved, and whatever was `carried` alike
    ignores_entered: Flag

    def __init__(self, skin: float) -> None:
        self.items = []
        self.parts = []
        self.skin = skin
        self.rest = SKIN_REST * skin
        self.slack = SKIN_SLACK * skin
        self.filter = None
        self.shortlist = Shortlist()
        self.touches = []
        self.touch_count = 0
        self.sensed_at = -1
        self.support = self.crusher = self.only = NO_ITEM
        self.support_level = 0.0
        self.crush_normal = ZERO
        self.passages = []
        self.dropping = []
        self.ignored = []
        self.is_pushable = self.keeps_passages = self.is_being_carried = self.ignores_entered = False
        self.motion = self.carried = self.travel = ZERO
        self.trail = Points()

    @cython.final
    @cython.cfunc
    def is_blocked_by(self, part: Item, item: Item) -> Flag:
        if self.filter is not None:
            return self.filter.admits(item)
        if item.mover is self or item.settings.is_trigger or not part.notices(item):
            return False
        if self.only is not NO_ITEM:
            return item is self.only
        if self.ignored and item in self.ignored:
            return False
        if item.mover is not None and item.mover.is_pushable:
            if (
                self.is_being_carried
                and magnitude(sub(item.mover.carried, self.carried)) <= SKIN_NOISE * self.skin
            ):
                return False
            # A block is not stopped by a body that it pushes; that body sees to their contact.
            return self.is_pushable or not item.notices(part)
        return not (self.is_being_carried and item.is_displaced)

    @cython.final
    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def holds(self, touch: Touch) -> Flag:
        """Whether a touch is near enough to forbid any approach."""
        return not touch.is_hidden and touch.value <= self.rest + 2.0 * self.slack

    @cython.final
    @cython.cfunc
    def new_touch(self) -> Touch:
        if self.touch_count == len(self.touches):
            self.touches.append(Touch())
        self.touch_count += 1
        return self.touches[self.touch_count - 1]

    @cython.final
    @cython.cfunc
    def forget_touches(self) -> None:
        for index in range(self.touch_count):
            self.touches[index].clear()
        self.touch_count = 0
        self.sensed_at = -1

    @cython.final
    @cython.cfunc
    def is_fresh(self, space: Space) -> Flag:
        """Whether its touches are still true."""
        if self.sensed_at < space.unfelt_at:
            return False
        for index in range(self.touch_count):
            if self.touches[index].item.changed_at > self.sensed_at:
                return False
        return True

    @cython.final
    @cython.cfunc
    def is_passing(self, item: Item, piece: Convex) -> Flag:
        """Whether a one-way piece is one that it has entered, or lies flush with such a one."""
        for passage in self.dropping:
            if passage.item is item and item.source is None:
                return True
        if self.stands_on(item, piece) and item.source is None:
            return False
        for passage in self.passages:
            if (
                passage.item is item
                and item is not self.support
                and (item.source is None or not item.source.is_tiled)
            ):
                return True
            direction = passage.item.one_way_direction
            if item.faces(direction) and fabs(piece.height(direction) - passage.level) <= self.slack:
                return True
        return False

    @cython.final
    @cython.cfunc
    def stands_on(self, item: Item, piece: Convex) -> Flag:
        if item is not self.support or item.source is None or not item.source.is_tiled:
            return item is self.support
        return fabs(own_level(item, piece) - self.support_level) <= self.skin

    @cython.final
    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def is_overrun(self, item: Item, normal: Vec) -> Flag:
        """Whether its crusher has gone past its middle. It stays put then, rather than pop out behind."""
        return item is self.crusher and dot(normal, self.crush_normal) < -0.5

    @cython.final
    @cython.cfunc
    def is_dropping(self, item: Item, level: float) -> Flag:
        for passage in self.dropping:
            is_tiled = item.source is not None and item.source.is_tiled
            if passage.item is item and (not is_tiled or fabs(level - passage.level) <= self.skin):
                passage.is_fresh = True
                return True
        return False
