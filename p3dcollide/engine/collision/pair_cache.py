"""Keeps the list of touching pairs, looking only at proxies that changed."""

import cython

if not cython.compiled:
    from ..aliases import Aabb, Flag, Int, Vec
    from ..bvh.builder import BvhBuilder
    from ..bvh.tree import Bvh, rounded_out
    from ..math.aabb import (
        aabb_center,
        aabb_contains,
        aabb_expanded,
        aabb_extent,
        aabb_overlap,
        aabb_translated,
        aabb_union,
    )
    from ..math.buffers import VecArray
    from ..math.tolerances import INF, SKIN_NOISE
    from ..math.vec import ZERO, add, is_zero, length, mul_add, neg, splat, sub
    from ..narrowphase.convex_piece import ConvexPiece
    from ..narrowphase.shape_cast import shape_cast
    from .broad_phase import BroadPhase
    from .broad_phase_query import BroadPhaseQuery
    from .narrow_phase import NarrowPhase
    from .pair import ContactPair, find_pair, unlist
    from .proxy import Proxy


def arrival_of(proxy: Proxy) -> int:
    return proxy.serial


@cython.cfunc
@cython.inline
def may_pair(a: Proxy, b: Proxy) -> Flag:
    if a is b or (a.mover is not None and a.mover is b.mover) or (a.shape.is_terrain and b.shape.is_terrain):
        return False
    return a.mask_matches(b) or b.mask_matches(a)


@cython.cfunc
@cython.inline
def skin_against(part: Proxy, proxy: Proxy) -> float:
    """A body touches whatever blocks it from a skin away."""
    if (
        part.mover is None
        or part.settings.is_trigger
        or proxy.settings.is_trigger
        or not part.mask_matches(proxy)
    ):
        return 0.0
    return part.mover.skin * (1.0 + SKIN_NOISE)


@cython.cfunc
def passes(part: Proxy, proxy: Proxy, piece: ConvexPiece) -> Flag:
    """Whether a part's body is going through a one-way piece, perhaps with another of its parts."""
    return part.mover is not None and part.mover.is_passing(proxy, piece)


@cython.cfunc
@cython.inline
def is_swept(proxy: Proxy) -> Flag:
    return (proxy.mover is not None and proxy.mover.trail.count > 0) or (
        proxy.settings.is_continuous and proxy.is_displaced and not proxy.is_new
    )


@cython.final
@cython.cclass
class PairCache:
    broad_phase: BroadPhase
    candidates: BroadPhaseQuery
    narrow_phase: NarrowPhase
    stamp: Int
    pairs: list[ContactPair]
    begun: list[ContactPair]
    ended: list[ContactPair]
    severed: list[ContactPair]  # parted between steps: if they touch in the next, that is a new touch
    revisit: list[Proxy]
    route: VecArray
    normal: Vec
    point: Vec

    def __init__(self, broad_phase: BroadPhase) -> None:
        self.broad_phase = broad_phase
        self.candidates = BroadPhaseQuery(broad_phase)
        self.narrow_phase = NarrowPhase(broad_phase.axes)
        self.stamp = 0
        self.pairs = []
        self.begun = []
        self.ended = []
        self.severed = []
        self.revisit = []
        self.route = VecArray()
        self.normal = self.point = ZERO

    @cython.cfunc
    def update(self) -> None:
        """Adds to `begun` and `ended`."""
        broad_phase = self.broad_phase
        self.stamp += 1
        for pair in self.severed:
            if not pair.is_over:
                self.end(pair)
        self.severed.clear()
        for proxy in self.revisit:
            broad_phase.note_change(proxy)
        self.revisit.clear()
        broad_phase.prepare()
        swept: list[Proxy] = []
        for proxy in broad_phase.changed:
            if proxy.leaf < 0:
                continue
            if is_swept(proxy) and not proxy.is_half_space():
                aabb = self.trace(proxy)
                # Most routes are short, and then the same search shows that there is nothing new on them.
                if not self.pair_in_place(proxy, aabb) or not aabb_contains(
                    broad_phase.tree.slot_aabb(broad_phase.tree.slots[proxy.leaf]), aabb
                ):
                    swept.append(proxy)
            else:
                self.pair_in_place(proxy, proxy.aabb)
        if swept:
            self.pair_on_the_way(swept)
        for proxy in broad_phase.changed:
            proxy.is_changed = proxy.is_new = False
            for index in range(len(proxy.pairs) - 1, -1, -1):
                if proxy.pairs[index].confirmed_at != self.stamp:
                    self.end(proxy.pairs[index])
        broad_phase.changed.clear()
        self.narrow_phase.release()

    @cython.cfunc
    def end(self, pair: ContactPair) -> None:
        unlist(pair.a, pair.slot_a)
        unlist(pair.b, pair.slot_b)
        pair.is_over = True
        last: ContactPair = self.pairs.pop()
        if last is not pair:
            last.slot = pair.slot
            self.pairs[pair.slot] = last
        self.ended.append(pair)

    @cython.cfunc
    def sever(self, pair: ContactPair, leaver: Proxy) -> None:
        self.severed.append(pair)
        self.revisit.append(leaver)

    @cython.cfunc
    def note_teleport(self, proxy: Proxy) -> None:
        for pair in proxy.pairs:
            if proxy.leaf < 0 or self.measure(pair.a, pair.b) == INF:
                self.sever(pair, proxy)
        self.narrow_phase.release()

    @cython.cfunc
    def confirm(self, a: Proxy, b: Proxy, gap: float, normal: Vec, point: Vec) -> ContactPair:
        if a.serial > b.serial:
            return self.confirm(b, a, gap, neg(normal), mul_add(point, normal, gap) if gap > -INF else point)
        pair = find_pair(a, b)
        if pair is None:
            pair = ContactPair(a, b, self.stamp, len(self.pairs))
            self.pairs.append(pair)
            self.begun.append(pair)
        pair.confirmed_at = self.stamp
        pair.is_fleeting = False
        pair.gap = gap
        pair.normal = normal
        pair.point = point
        return pair

    @cython.cfunc
    def pair_in_place(self, proxy: Proxy, around: Aabb) -> Flag:
        """For a swept proxy, True if all that it could pair with in a box around it touches it now."""
        proxy.paired_at = self.stamp
        reach = self.broad_phase.widest_skin * (1.0 + SKIN_NOISE)
        aabb = aabb_expanded(proxy.aabb, reach)
        around = aabb_union(around, aabb)
        is_all: Flag = True
        if not self.candidates.beside(proxy, around):
            self.candidates.near(around)
        while self.candidates.next(0.0):
            other = self.candidates.proxy
            if (
                other is proxy
                or not (aabb_overlap(around, other.aabb) or is_swept(other))
                or not may_pair(proxy, other)
            ):
                continue
            if not aabb_overlap(aabb, other.aabb):
                is_all = False
            elif other.paired_at != self.stamp:
                is_all = self.pair_up(proxy, other) and is_all
            elif is_all and is_swept(proxy):
                known = find_pair(proxy, other)
                is_all = known is not None and known.confirmed_at == self.stamp
        return is_all

    @cython.cfunc
    def pair_up(self, a: Proxy, b: Proxy) -> Flag:
        if not self.goes_first(a, b):
            a, b = b, a
        contact = self.narrow_phase.best
        mover = a.mover
        if (
            mover is not None
            and b.mover is None
            and a.shape.is_convex
            and skin_against(a, b) > 0.0
            and mover.is_fresh(self.broad_phase)
        ):
            # A body has just felt all that blocks it.
            for index in range(mover.contact_count):
                contact = mover.contacts[index]
                if contact.part is a and contact.proxy is b:
                    self.confirm(a, b, contact.value, contact.normal, contact.point)
                    return True
            return False
        gap = self.measure(a, b)
        if gap < INF:
            self.confirm(a, b, gap, contact.normal, contact.point)
        return gap < INF

    @cython.cfunc
    @cython.inline
    def goes_first(self, a: Proxy, b: Proxy) -> Flag:
        """A body goes before a one-way collider; otherwise the order is fixed, so answers repeat."""
        if (a.mover is None) != (b.mover is None):
            return a.mover is not None
        if a.settings.is_one_way != b.settings.is_one_way:
            return b.settings.is_one_way
        return a.serial < b.serial

    @cython.cfunc
    def measure(self, a: Proxy, b: Proxy) -> float:
        """Their gap if they count as touching, else INF. The contact is that of the one that goes first."""
        if not self.goes_first(a, b):
            a, b = b, a
        skin = skin_against(a, b)
        slack = 2.0 * a.mover.slack if a.mover is not None and skin > 0.0 else -1.0
        gap = self.narrow_phase.between(a, b, max(skin, skin_against(b, a)), slack)
        best = self.narrow_phase.best
        if slack >= 0.0 and gap < INF and best.is_one_way and passes(a, b, best.piece):
            # That tile may hide a wall of the same map, so it ends no touch that has begun.
            return gap if not b.settings.is_one_way and find_pair(a, b) is not None else INF
        return gap

    @cython.cfunc
    def pair_on_the_way(self, swept: list[Proxy]) -> None:
        """Finds what the swept proxies met between where they were and where they are."""
        # They can meet each other where neither ends up, so their routes get a tree of their own.
        for proxy in swept:
            proxy.routed_at = self.stamp
        routes = Bvh(len(swept) if len(swept) > 1 else 0)
        if len(swept) > 1:
            # Which of two is swept against the other must not depend on when each was seen to move.
            swept.sort(key=arrival_of)
            builder = BvhBuilder(routes, len(swept))
            for index in range(len(swept)):
                builder.stage(index, rounded_out(self.trace(swept[index])))
            builder.rebuild(0, 0)
        traversal = self.candidates.traversal
        for proxy in swept:
            aabb = self.trace(proxy)
            self.candidates.near(aabb)
            while self.candidates.next(0.0):
                if self.candidates.proxy.routed_at != self.stamp:
                    self.test_route(proxy, self.candidates.proxy)
            traversal.near(routes, aabb_center(aabb), aabb_extent(aabb), splat(1.0))
            index = traversal.next(routes, 0.0)
            while index >= 0:
                self.test_route(proxy, swept[index])
                index = traversal.next(routes, 0.0)

    @cython.cfunc
    @cython.exceptval(check=False)
    def whole_move(self, proxy: Proxy) -> Vec:
        move = ZERO if proxy.is_new else self.broad_phase.axes.project(proxy.center_displacement())
        return move if proxy.mover is None else add(move, proxy.mover.travel)

    @cython.cfunc
    def trace(self, proxy: Proxy) -> Aabb:
        """Puts a proxy's route in `route`, as offsets from where it is, and gives the box around it."""
        self.route.count = 0
        self.route.append(neg(self.whole_move(proxy)))
        if proxy.mover is not None:
            for index in range(proxy.mover.trail.count):
                self.route.append(sub(proxy.mover.trail.at(index), proxy.mover.travel))
        if not is_zero(self.route.at(self.route.count - 1)):
            self.route.append(ZERO)
        aabb = proxy.aabb
        for index in range(self.route.count):
            aabb = aabb_union(aabb, aabb_translated(proxy.aabb, self.route.at(index)))
        return aabb_expanded(aabb, self.broad_phase.widest_skin)

    @cython.cfunc
    def test_route(self, proxy: Proxy, other: Proxy) -> None:
        if not may_pair(proxy, other):
            return
        known = find_pair(proxy, other)
        is_touching: Flag = known is not None and known.confirmed_at == self.stamp
        # A pair that touched when the step began is leaving, not passing.
        if known is not None and not is_touching and not known.is_fleeting:
            return
        # For a touch that is known, only a bullet needs to know when it began.
        if (
            known is not None
            and is_touching
            and not (proxy.settings.is_continuous and known.begun_at == self.stamp and not known.is_fleeting)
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
            end = mul_add(self.route.at(index), other_move, 1.0 - done / whole if whole > 0.0 else 0.0)
            time = self.first_meeting(proxy, other, start, sub(end, start))
            if time < INF:
                if known is None or not is_touching:
                    known = self.confirm(proxy, other, 0.0, self.normal, self.point)
                    known.is_fleeting = True
                    self.revisit.append(proxy)
                known.met_at = (done - (1.0 - time) * leg) / whole if whole > 0.0 else time
                return
            start = end

    @cython.cfunc
    def first_meeting(self, proxy: Proxy, other: Proxy, start: Vec, motion: Vec) -> float:
        """The fraction of the motion, or INF. It sets `normal` and `point`."""
        first = INF
        if is_zero(motion):
            return first
        convex_query = self.narrow_phase.convex_query
        own = self.narrow_phase.outer
        pieces = self.narrow_phase.pieces
        skin = max(skin_against(proxy, other), skin_against(other, proxy))
        own.cast(proxy, aabb_expanded(aabb_translated(other.aabb, neg(start)), skin), neg(motion))
        while own.next(1.0):
            pieces.cast(other, aabb_expanded(aabb_translated(own.piece.bounds(), start), skin), motion)
            while pieces.next(min(first, 1.0)):
                time = shape_cast(convex_query, own.piece, pieces.piece, start, motion, skin, min(first, 1.0))
                if time >= first:
                    continue
                if skin > 0.0 and (other.settings.is_one_way or pieces.sub_shape.one_way):
                    if (
                        convex_query.first_gap < 0.0
                        or not other.faces(convex_query.normal)
                        or passes(proxy, other, pieces.piece)
                    ):
                        continue
                if (
                    skin > 0.0
                    and proxy.settings.is_one_way
                    and (convex_query.first_gap < 0.0 or not proxy.faces(neg(convex_query.normal)))
                ):
                    continue
                first = time
                self.normal = convex_query.normal
                self.point = convex_query.point
        return first
