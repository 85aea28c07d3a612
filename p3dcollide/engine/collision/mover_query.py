"""Finds what a mover touches, and what it would hit. Bodies and the public sweep share this."""

import cython

if not cython.compiled:
    from ..aliases import Flag, Int, Vec
    from ..math.aabb import aabb_expanded, aabb_overlap, aabb_translated, aabb_union
    from ..math.tolerances import INF, SINGLE_NOISE, SKIN_NOISE
    from ..math.vec import ZERO, dot, is_zero, length, neg, scaled, sub
    from ..narrowphase.convex_piece import ConvexPiece
    from ..narrowphase.convex_query import ConvexQuery
    from ..narrowphase.shape_cast import shape_cast
    from ..shapes.iterators import PieceIterator
    from ..shapes.placed_shape import NO_SHAPE
    from .broad_phase import BroadPhase
    from .broad_phase_query import BroadPhaseQuery
    from .contact import ContactPoint
    from .mover import Mover, PassThrough
    from .proxy import NO_PROXY, Proxy


@cython.final
@cython.cclass
class MoverQuery:
    candidates: BroadPhaseQuery
    pieces: PieceIterator
    others: PieceIterator
    convex_query: ConvexQuery
    is_in_crusher: Flag
    hit: ContactPoint  # the answer of the last sweep

    def __init__(self, broad_phase: BroadPhase) -> None:
        self.candidates = BroadPhaseQuery(broad_phase)
        self.pieces = PieceIterator()
        self.others = PieceIterator()
        self.convex_query = ConvexQuery(broad_phase.axes.depth)
        self.hit = ContactPoint()
        self.is_in_crusher = False

    @cython.cfunc
    def release(self) -> None:
        self.hit.clear()
        self.pieces.placed = self.others.placed = NO_SHAPE
        self.candidates.proxy = NO_PROXY

    @cython.cfunc
    def gather(self, mover: Mover) -> None:
        """Lists the pieces within the mover's skin that could block it, nearest first."""
        mover.forget_touches()
        if mover.passages and not mover.keeps_passages:
            mover.passages.clear()
        for passage in mover.dropping:
            # A convex platform may sink faster than the body at first, so that drop lasts until it lands.
            passage.is_fresh = passage.proxy.concave is None
        crusher = mover.crusher
        self.is_in_crusher = False
        reach = mover.skin * (1.0 + SKIN_NOISE)
        widest = max(reach, self.candidates.broad_phase.widest_skin * (1.0 + SKIN_NOISE))
        for part in mover.parts:
            if not self.candidates.beside(part, aabb_expanded(part.aabb, widest)):
                self.candidates.near(part.aabb)
            while self.candidates.next(widest):
                proxy = self.candidates.proxy
                if proxy.mover is not None and proxy.mover.sensed_at < part.changed_at:
                    if aabb_overlap(aabb_expanded(part.aabb, widest), proxy.aabb):
                        proxy.mover.sensed_at = -1  # it has yet to feel this mover arrive
                if mover.is_blocked_by(part, proxy):
                    self.gather_proxy(mover, part, proxy, reach)
        if (
            crusher is not NO_PROXY
            and not self.is_in_crusher
            and mover.only is NO_PROXY
            and not mover.ignored
        ):
            mover.crusher = NO_PROXY
        if mover.dropping and mover.only is NO_PROXY:
            mover.dropping = [passage for passage in mover.dropping if passage.is_fresh]
        if mover.passages:
            self.drop_passed(mover)
        if mover.contact_count > 1:
            self.hide_seams(mover)
        is_limited: Flag = (
            mover.only is not NO_PROXY
            or mover.is_being_carried
            or len(mover.ignored) + len(mover.passages) > 0
        )
        mover.sensed_at = -1 if is_limited else self.candidates.broad_phase.revision

    @cython.cfunc
    def gather_proxy(self, mover: Mover, part: Proxy, proxy: Proxy, reach: float) -> None:
        pieces = self.pieces
        convex_query = self.convex_query
        pieces.near(proxy, part.aabb, part.piece.radius)
        while pieces.next(reach):
            gap = convex_query.gap(part.piece, pieces.piece, ZERO, reach)
            if gap > reach:
                continue
            entered: Flag = gap < -2.0 * mover.slack
            if proxy is mover.crusher:
                self.is_in_crusher = True
                if mover.is_overrun(proxy, convex_query.normal):
                    continue
            if proxy.settings.is_one_way or pieces.sub_shape.one_way:
                if entered and mover.stands_on(proxy, pieces.piece) and proxy.faces(convex_query.normal):
                    # It has turned or grown into its own floor, or that has tilted into it.
                    entered = -4.0 * gap > part.piece.support_distance(
                        convex_query.normal
                    ) + part.piece.support_distance(neg(convex_query.normal))
                level = pieces.piece.support_distance(proxy.one_way_direction)
                if mover.is_dropping(proxy, level) or entered:
                    mover.passages.append(PassThrough(proxy, level))
                    continue
                if not proxy.faces(convex_query.normal):
                    continue
            if self.lets_through(part, proxy) and (entered or not part.faces(neg(convex_query.normal))):
                continue
            contact = mover.new_touch()
            contact.record(proxy, pieces, gap, convex_query.normal, convex_query.point)
            contact.part = part
            at = mover.contact_count - 1
            while at > 0 and mover.contacts[at - 1].value > gap:
                mover.contacts[at] = mover.contacts[at - 1]
                at -= 1
            mover.contacts[at] = contact

    @cython.cfunc
    @cython.inline
    def lets_through(self, part: Proxy, proxy: Proxy) -> Flag:
        """Whether the moving part is the one-way side of this pair."""
        return part.settings.is_one_way and proxy.mover is not None and proxy.mover.is_pushable

    @cython.cfunc
    def drop_passed(self, mover: Mover) -> None:
        kept: Int = 0
        for index in range(mover.contact_count):
            contact = mover.contacts[index]
            if contact.is_one_way and mover.is_passing(contact.proxy, contact.piece):
                contact.clear()
            else:
                mover.contacts[index] = mover.contacts[kept]
                mover.contacts[kept] = contact
                kept += 1
        mover.contact_count = kept

    @cython.cfunc
    def hide_seams(self, mover: Mover) -> None:
        for index in range(mover.contact_count - 1, -1, -1):
            contact = mover.contacts[index]
            contact.is_hidden = self.is_covered(mover, contact)
        # What hid a touch may have been hidden since.
        for index in range(mover.contact_count):
            contact = mover.contacts[index]
            contact.is_hidden = contact.is_hidden and self.is_covered(mover, contact)

    @cython.cfunc
    def is_covered(self, mover: Mover, contact: ContactPoint) -> Flag:
        for index in range(mover.contact_count):
            other = mover.contacts[index]
            if other is contact or other.is_hidden or other.part is not contact.part:
                continue
            # Faces that can part ways each count, even where they are flush now.
            if (
                other.proxy.mover is not contact.proxy.mover
                and dot(other.normal, contact.normal) > 1.0 - SINGLE_NOISE
            ):
                continue
            if other.covers(contact.piece, mover.slack):
                return True
        return False

    @cython.cfunc
    def sweep(self, mover: Mover, motion: Vec, spread: float = 0.0) -> float:
        """The fraction of a motion that is free, or INF. The mover's touches must be up to date.

        `spread` is the farthest that any other mover is about to move.
        """
        self.hit.value = INF
        # Closing by less than this is what the solver lets pass as rounding.
        graze = 2.0 * SINGLE_NOISE * max(length(motion), spread)
        for part in mover.parts:
            aabb = aabb_expanded(part.aabb, mover.rest + spread)
            if not self.candidates.beside(part, aabb_union(aabb, aabb_translated(aabb, motion))):
                self.candidates.cast(aabb, motion)
            while self.candidates.next(min(self.hit.value + SINGLE_NOISE, 1.0)):
                proxy = self.candidates.proxy
                relative = motion if proxy.mover is None else sub(motion, proxy.mover.motion)
                if not is_zero(relative) and mover.is_blocked_by(part, proxy):
                    self.sweep_proxy(mover, part, proxy, relative, graze)
        return self.hit.value

    @cython.cfunc
    def sweep_proxy(self, mover: Mover, part: Proxy, proxy: Proxy, motion: Vec, graze: float) -> None:
        pieces = self.pieces
        convex_query = self.convex_query
        hit = self.hit
        tie = mover.slack / max(length(motion), mover.slack)
        pieces.cast(proxy, aabb_expanded(part.aabb, mover.rest), motion, part.piece.radius + mover.rest)
        while pieces.next(min(hit.value + tie, 1.0)):
            if self.is_out_of_reach(mover, part, pieces.piece, motion, graze):
                continue
            time = shape_cast(
                convex_query, part.piece, pieces.piece, ZERO, motion, mover.rest, min(hit.value + tie, 1.0)
            )
            if time == INF:
                continue
            entered: Flag = convex_query.first_gap < -2.0 * mover.slack
            if mover.is_overrun(proxy, convex_query.normal):
                continue
            if mover.ignores_entered and convex_query.first_gap < -SKIN_NOISE * mover.skin:
                continue
            if proxy.settings.is_one_way or pieces.sub_shape.one_way:
                if entered or not proxy.faces(convex_query.normal) or mover.is_passing(proxy, pieces.piece):
                    continue
            if self.lets_through(part, proxy) and (entered or not part.faces(neg(convex_query.normal))):
                continue
            normal = convex_query.normal
            point = convex_query.point
            if proxy.settings.is_one_way and self.is_within(mover, part, proxy, scaled(motion, time)):
                continue
            if hit.offer(proxy, pieces, time, normal, point, tie, mover.slack):
                hit.part = part
                hit.is_inside = entered

    @cython.cfunc
    def is_within(self, mover: Mover, part: Proxy, proxy: Proxy, shift: Vec) -> Flag:
        """Whether a part, on getting this far, has entered a concave platform by another of its pieces."""
        if proxy.concave is None or proxy.concave.is_tiled or proxy is mover.support:
            return False
        self.others.near(proxy, aabb_translated(part.aabb, shift))
        while self.others.next(0.0):
            if self.convex_query.gap(part.piece, self.others.piece, shift, 0.0) < -2.0 * mover.slack:
                return True
        return False

    @cython.cfunc
    def is_out_of_reach(
        self, mover: Mover, part: Proxy, piece: ConvexPiece, motion: Vec, graze: float
    ) -> Flag:
        """Whether the piece is behind a plane that the part touches and is not moving into."""
        for index in range(mover.contact_count):
            contact = mover.contacts[index]
            if contact.is_hidden or contact.part is not part or dot(contact.normal, motion) < -graze:
                continue
            if contact.covers(piece, mover.slack + max(contact.value - mover.rest, 0.0)):
                return True
        return False
