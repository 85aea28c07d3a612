"""Keeps the list of touching pairs, looking only at items that changed."""

import cython

if not cython.compiled:
    from ..aliases import Box, Flag, Int, Vec
    from ..geometry.buffers import Points
    from ..geometry.convex import Convex
    from ..geometry.tolerances import INF, SKIN_NOISE
    from ..geometry.vec import (
        ZERO,
        add,
        along,
        box_center,
        box_extent,
        boxes_meet,
        encloses,
        grown,
        is_zero,
        length,
        merged,
        neg,
        shifted,
        splat,
        sub,
    )
    from .builder import Builder
    from .item import Item
    from .measure import Gauge
    from .pair import Pair, find_pair, unlist
    from .space import Nearby, Space
    from .tree import Tree, rounded_out


def arrival_of(item: Item) -> int:
    return item.serial


@cython.cfunc
@cython.inline
def may_pair(a: Item, b: Item) -> Flag:
    if a is b or (a.mover is not None and a.mover is b.mover) or (a.shape.is_terrain and b.shape.is_terrain):
        return False
    return a.notices(b) or b.notices(a)


@cython.cfunc
@cython.inline
def skin_against(part: Item, item: Item) -> float:
    """A body touches whatever blocks it from a skin away."""
    if part.mover is None or part.settings.is_trigger or item.settings.is_trigger or not part.notices(item):
        return 0.0
    return part.mover.skin * (1.0 + SKIN_NOISE)


@cython.cfunc
def passes(part: Item, item: Item, piece: Convex) -> Flag:
    """Whether a part's body is going through a one-way piece, perhaps with another of its parts."""
    return part.mover is not None and part.mover.is_passing(item, piece)


@cython.cfunc
@cython.inline
def is_swept(item: Item) -> Flag:
    return (item.mover is not None and item.mover.trail.count > 0) or (
        item.settings.is_continuous and item.is_displaced and not item.is_new
    )


@cython.final
@cython.cclass
class PairFinder:
    space: Space
    nearby: Nearby
    gauge: Gauge
    stamp: Int
    pairs: list[Pair]
    begun: list[Pair]
    ended: list[Pair]
    severed: list[Pair]  # parted between steps: if they touch in the next, that is a new touch
    revisit: list[Item]
    route: Points
    normal: Vec
    point: Vec

    def __init__(self, space: Space) -> None:
        self.space = space
        self.nearby = Nearby(space)
        self.gauge = Gauge(space.frame)
        self.stamp = 0
        self.pairs = []
        self.begun = []
        self.ended = []
        self.severed = []
        self.revisit = []
        self.route = Points()
        self.normal = self.point = ZERO

    @cython.cfunc
    def update(self) -> None:
        """Adds to `begun` and `ended`."""
        space = self.space
        self.stamp += 1
        for pair in self.severed:
            if not pair.is_over:
                self.end(pair)
        self.severed.clear()
        for item in self.revisit:
            space.note_change(item)
        self.revisit.clear()
        space.prepare()
        swept: list[Item] = []
        for item in space.changed:
            if item.leaf < 0:
                continue
            if is_swept(item) and not item.is_half_space():
                box = self.trace(item)
                # Most routes are short, and then the same search shows that there is nothing new on them.
                if not self.pair_in_place(item, box) or not encloses(
                    space.tree.slot_box(space.tree.slots[item.leaf]), box
                ):
                    swept.append(item)
            else:
                self.pair_in_place(item, item.box)
        if swept:
            self.pair_on_the_way(swept)
        for item in space.changed:
            item.is_changed = item.is_new = False
            for index in range(len(item.pairs) - 1, -1, -1):
                if item.pairs[index].confirmed_at != self.stamp:
                    self.end(item.pairs[index])
        space.changed.clear()
        self.gauge.release()

    @cython.cfunc
    def end(self, pair: Pair) -> None:
        unlist(pair.a, pair.slot_a)
        unlist(pair.b, pair.slot_b)
        pair.is_over = True
        last: Pair = self.pairs.pop()
        if last is not pair:
            last.slot = pair.slot
            self.pairs[pair.slot] = last
        self.ended.append(pair)

    @cython.cfunc
    def sever(self, pair: Pair, leaver: Item) -> None:
        self.severed.append(pair)
        self.revisit.append(leaver)

    @cython.cfunc
    def note_teleport(self, item: Item) -> None:
        for pair in item.pairs:
            if item.leaf < 0 or self.measure(pair.a, pair.b) == INF:
                self.sever(pair, item)
        self.gauge.release()

    @cython.cfunc
    def confirm(self, a: Item, b: Item, gap: float, normal: Vec, point: Vec) -> Pair:
        if a.serial > b.serial:
            return self.confirm(b, a, gap, neg(normal), along(point, normal, gap) if gap > -INF else point)
        pair = find_pair(a, b)
        if pair is None:
            pair = Pair(a, b, self.stamp, len(self.pairs))
            self.pairs.append(pair)
            self.begun.append(pair)
        pair.confirmed_at = self.stamp
        pair.is_fleeting = False
        pair.gap = gap
        pair.normal = normal
        pair.point = point
        return pair

    @cython.cfunc
    def pair_in_place(self, item: Item, around: Box) -> Flag:
        """For a swept item, True if all that it could pair with in a box around it touches it now."""
        item.paired_at = self.stamp
        reach = self.space.widest_skin * (1.0 + SKIN_NOISE)
        box = grown(item.box, reach)
        around = merged(around, box)
        is_all: Flag = True
        if not self.nearby.beside(item, around):
            self.nearby.near(around)
        while self.nearby.next(0.0):
            other = self.nearby.item
            if (
                other is item
                or not (boxes_meet(around, other.box) or is_swept(other))
                or not may_pair(item, other)
            ):
                continue
            if not boxes_meet(box, other.box):
                is_all = False
            elif other.paired_at != self.stamp:
                is_all = self.pair_up(item, other) and is_all
            elif is_all and is_swept(item):
                known = find_pair(item, other)
                is_all = known is not None and known.confirmed_at == self.stamp
        return is_all

    @cython.cfunc
    def pair_up(self, a: Item, b: Item) -> Flag:
        if not self.goes_first(a, b):
            a, b = b, a
        touch = self.gauge.best
        mover = a.mover
        if (
            mover is not None
            and b.mover is None
            and a.shape.is_convex
            and skin_against(a, b) > 0.0
            and mover.is_fresh(self.space)
        ):
            # A body has just felt all that blocks it.
            for index in range(mover.touch_count):
                touch = mover.touches[index]
                if touch.part is a and touch.item is b:
                    self.confirm(a, b, touch.value, touch.normal, touch.point)
                    return True
            return False
        gap = self.measure(a, b)
        if gap < INF:
            self.confirm(a, b, gap, touch.normal, touch.point)
        return gap < INF

    @cython.cfunc
    @cython.inline
    def goes_first(self, a: Item, b: Item) -> Flag:
        """A body goes before a one-way collider; otherwise the order is fixed, so answers repeat."""
        if (a.mover is None) != (b.mover is None):
            return a.mover is not None
        if a.settings.is_one_way != b.settings.is_one_way:
            return b.settings.is_one_way
        return a.serial < b.serial

    @cython.cfunc
    def measure(self, a: Item, b: Item) -> float:
        """Their gap if they count as touching, else INF. The contact is that of the one that goes first."""
        if not self.goes_first(a, b):
            a, b = b, a
        skin = skin_against(a, b)
        slack = 2.0 * a.mover.slack if a.mover is not None and skin > 0.0 else -1.0
        gap = self.gauge.between(a, b, max(skin, skin_against(b, a)), slack)
        best = self.gauge.best
        if slack >= 0.0 and gap < INF and best.is_one_way and passes(a, b, best.piece):
            # That tile may hide a wall of the same map, so it ends no touch that has begun.
            return gap if not b.settings.is_one_way and find_pair(a, b) is not None else INF
        return gap

    @cython.cfunc
    def pair_on_the_way(self, swept: list[Item]) -> None:
        """Finds what the swept items met between where they were and where they are."""
        # They can meet each other where neither ends up, so their routes get a tree of their own.
        for item in swept:
            item.routed_at = self.stamp
        routes = Tree(len(swept) if len(swept) > 1 else 0)
        if len(swept) > 1:
            # Which of two is swept against the other must not depend on when each was seen to move.
            swept.sort(key=arrival_of)
            builder = Builder(routes, len(swept))
            for index in range(len(swept)):
                builder.stage(index, rounded_out(self.trace(swept[index])))
            builder.rebuild(0, 0)
        cursor = self.nearby.cursor
        for item in swept:
            box = self.trace(item)
            self.nearby.near(box)
            while self.nearby.next(0.0):
                if self.nearby.item.routed_at != self.stamp:
                    self.test_route(item, self.nearby.item)
            cursor.near(routes, box_center(box), box_extent(box), splat(1.0))
            index = cursor.next(routes, 0.0)
            while index >= 0:
                self.test_route(item, swept[index])
                index = cursor.next(routes, 0.0)

    @cython.cfunc
    @cython.exceptval(check=False)
    def whole_move(self, item: Item) -> Vec:
        move = ZERO if item.is_new else self.space.frame.flat(item.center_displacement())
        return move if item.mover is None else add(move, item.mover.travel)

    @cython.cfunc
    def trace(self, item: Item) -> Box:
        """Puts an item's route in `route`, as offsets from where it is, and gives the box around it."""
        self.route.count = 0
        self.route.append(neg(self.whole_move(item)))
        if item.mover is not None:
            for index in range(item.mover.trail.count):
                self.route.append(sub(item.mover.trail.at(index), item.mover.travel))
        if not is_zero(self.route.at(self.route.count - 1)):
            self.route.append(ZERO)
        box = item.box
        for index in range(self.route.count):
            box = merged(box, shifted(item.box, self.route.at(index)))
        return grown(box, self.space.widest_skin)

    @cython.cfunc
    def test_route(self, item: Item, other: Item) -> None:
        if not may_pair(item, other):
            return
        known = find_pair(item, other)
        is_touching: Flag = known is not None and known.confirmed_at == self.stamp
        # A pair that touched when the step began is leaving, not passing.
        if known is not None and not is_touching and not known.is_fleeting:
            return
        # For a touch that is known, only a bullet needs to know when it began.
        if (
            known is not None
            and is_touching
            and not (item.settings.is_continuous and known.begun_at == self.stamp and not known.is_fleeting)
        ):
            return
        whole = 0.0
        for index in range(1, self.route.count):
            whole += length(sub(self.route.at(index), self.route.at(index - 1)))
        other_move = self.whole_move(other)
        start = add(self.route.at(0), other_move)
        done = 0.0
        for index in range(1, self.route.count):
            leg = length(sub(self.route.at(index), self.route.at(index - 1)))
            done += leg
            end = along(self.route.at(index), other_move, 1.0 - done / whole if whole > 0.0 else 0.0)
            time = self.first_meeting(item, other, start, sub(end, start))
            if time < INF:
                if known is None or not is_touching:
                    known = self.confirm(item, other, 0.0, self.normal, self.point)
                    known.is_fleeting = True
                    self.revisit.append(item)
                known.met_at = (done - (1.0 - time) * leg) / whole if whole > 0.0 else time
                return
            start = end

    @cython.cfunc
    def first_meeting(self, item: Item, other: Item, start: Vec, motion: Vec) -> float:
        """The share of the motion, or INF. It sets `normal` and `point`."""
        first = INF
        if is_zero(motion):
            return first
        caster = self.gauge.caster
        own = self.gauge.outer
        pieces = self.gauge.pieces
        skin = max(skin_against(item, other), skin_against(other, item))
        own.cast(item, grown(shifted(other.box, neg(start)), skin), neg(motion))
        while own.next(1.0):
            pieces.cast(other, grown(shifted(own.piece.bounds(), start), skin), motion)
            while pieces.next(min(first, 1.0)):
                time = caster.sweep(own.piece, pieces.piece, start, motion, skin, min(first, 1.0))
                if time >= first:
                    continue
                if skin > 0.0 and (other.settings.is_one_way or pieces.facet.one_way):
                    if (
                        caster.first_gap < 0.0
                        or not other.faces(caster.normal)
                        or passes(item, other, pieces.piece)
                    ):
                        continue
                if (
                    skin > 0.0
                    and item.settings.is_one_way
                    and (caster.first_gap < 0.0 or not item.faces(neg(caster.normal)))
                ):
                    continue
                first = time
                self.normal = caster.normal
                self.point = caster.point
        return first
