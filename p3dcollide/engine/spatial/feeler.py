"""Finds what a mover touches, and what it would hit. Bodies and the public sweep share this."""

import cython

if not cython.compiled:
    from ..aliases import Flag, Int, Vec
    from ..geometry.cast import Caster
    from ..geometry.convex import Convex
    from ..geometry.tolerances import INF, SINGLE_NOISE, SKIN_NOISE
    from ..geometry.vec import ZERO, boxes_meet, dot, grown, is_zero, length, merged, neg, shifted, sub, times
    from .item import NO_ITEM, Item
    from .mover import Mover, Passage
    from .placement import NOWHERE, Pieces
    from .space import Nearby, Space
    from .touch import Touch


@cython.final
@cython.cclass
class Feeler:
    nearby: Nearby
    pieces: Pieces
    others: Pieces
    caster: Caster
    is_in_crusher: Flag
    hit: Touch  # the answer of the last sweep

    def __init__(self, space: Space) -> None:
        self.nearby = Nearby(space)
        self.pieces = Pieces()
        self.others = Pieces()
        self.caster = Caster(space.frame.depth)
        self.hit = Touch()
        self.is_in_crusher = False

    @cython.cfunc
    def release(self) -> None:
        self.hit.clear()
        self.pieces.placement = self.others.placement = NOWHERE
        self.nearby.item = NO_ITEM

    @cython.cfunc
    def gather(self, mover: Mover) -> None:
        """Lists the pieces within the mover's skin that could block it, nearest first."""
        mover.forget_touches()
        if mover.passages and not mover.keeps_passages:
            mover.passages.clear()
        for passage in mover.dropping:
            # A convex platform may sink faster than the body at first, so that drop lasts until it lands.
            passage.is_fresh = passage.item.source is None
        crusher = mover.crusher
        self.is_in_crusher = False
        reach = mover.skin * (1.0 + SKIN_NOISE)
        widest = max(reach, self.nearby.space.widest_skin * (1.0 + SKIN_NOISE))
        for part in mover.parts:
            if not self.nearby.beside(part, grown(part.box, widest)):
                self.nearby.near(part.box)
            while self.nearby.next(widest):
                item = self.nearby.item
                if item.mover is not None and item.mover.sensed_at < part.changed_at:
                    if boxes_meet(grown(part.box, widest), item.box):
                        item.mover.sensed_at = -1  # it has yet to feel this mover arrive
                if mover.is_blocked_by(part, item):
                    self.gather_item(mover, part, item, reach)
        if crusher is not NO_ITEM and not self.is_in_crusher and mover.only is NO_ITEM and not mover.ignored:
            mover.crusher = NO_ITEM
        if mover.dropping and mover.only is NO_ITEM:
            mover.dropping = [passage for passage in mover.dropping if passage.is_fresh]
        if mover.passages:
            self.drop_passed(mover)
        if mover.touch_count > 1:
            self.hide_seams(mover)
        is_limited: Flag = (
            mover.only is not NO_ITEM
            or mover.is_being_carried
            or len(mover.ignored) + len(mover.passages) > 0
        )
        mover.sensed_at = -1 if is_limited else self.nearby.space.revision

    @cython.cfunc
    def gather_item(self, mover: Mover, part: Item, item: Item, reach: float) -> None:
        pieces = self.pieces
        caster = self.caster
        pieces.near(item, part.box, part.piece.radius)
        if mover.is_pushable:
            pieces.start_from(mover.shortlist, grown(part.box, mover.skin + reach))
        while pieces.next(reach):
            gap = caster.gap(part.piece, pieces.piece, ZERO, reach)
            if gap > reach:
                continue
            entered: Flag = gap < -2.0 * mover.slack
            if item is mover.crusher:
                self.is_in_crusher = True
                if mover.is_overrun(item, caster.normal):
                    continue
            if item.settings.is_one_way or pieces.facet.one_way:
                if entered and mover.stands_on(item, pieces.piece) and item.faces(caster.normal):
                    # It has turned or grown into its own floor, or that has tilted into it.
                    entered = -4.0 * gap > part.piece.height(caster.normal) + part.piece.height(
                        neg(caster.normal)
                    )
                level = pieces.piece.height(item.one_way_direction)
                if mover.is_dropping(item, level) or entered:
                    mover.passages.append(Passage(item, level))
                    continue
                if not item.faces(caster.normal):
                    continue
            if self.lets_through(part, item) and (entered or not part.faces(neg(caster.normal))):
                continue
            touch = mover.new_touch()
            touch.record(item, pieces, gap, caster.normal, caster.point)
            touch.part = part
            at = mover.touch_count - 1
            while at > 0 and mover.touches[at - 1].value > gap:
                mover.touches[at] = mover.touches[at - 1]
                at -= 1
            mover.touches[at] = touch

    @cython.cfunc
    @cython.inline
    def lets_through(self, part: Item, item: Item) -> Flag:
        """Whether the moving part is the one-way side of this pair."""
        return part.settings.is_one_way and item.mover is not None and item.mover.is_pushable

    @cython.cfunc
    def drop_passed(self, mover: Mover) -> None:
        kept: Int = 0
        for index in range(mover.touch_count):
            touch = mover.touches[index]
            if touch.is_one_way and mover.is_passing(touch.item, touch.piece):
                touch.clear()
            else:
                mover.touches[index] = mover.touches[kept]
                mover.touches[kept] = touch
                kept += 1
        mover.touch_count = kept

    @cython.cfunc
    def hide_seams(self, mover: Mover) -> None:
        for index in range(mover.touch_count - 1, -1, -1):
            touch = mover.touches[index]
            touch.is_hidden = self.is_covered(mover, touch)
        # What hid a touch may have been hidden since.
        for index in range(mover.touch_count):
            touch = mover.touches[index]
            touch.is_hidden = touch.is_hidden and self.is_covered(mover, touch)

    @cython.cfunc
    def is_covered(self, mover: Mover, touch: Touch) -> Flag:
        for index in range(mover.touch_count):
            other = mover.touches[index]
            if other is touch or other.is_hidden or other.part is not touch.part:
                continue
            # Faces that can part ways each count, even where they are flush now.
            if (
                other.item.mover is not touch.item.mover
                and dot(other.normal, touch.normal) > 1.0 - SINGLE_NOISE
            ):
                continue
            if other.covers(touch.piece, mover.slack):
                return True
        return False

    @cython.cfunc
    def sweep(self, mover: Mover, motion: Vec, spread: float = 0.0) -> float:
        """The share of a motion that is free, or INF. The mover's touches must be up to date.

        `spread` is the farthest that any other mover is about to move.
        """
        self.hit.value = INF
        # Closing by less than this is what the solver lets pass as rounding.
        graze = 2.0 * SINGLE_NOISE * max(length(motion), spread)
        for part in mover.parts:
            box = grown(part.box, mover.rest + spread)
            if not self.nearby.beside(part, merged(box, shifted(box, motion))):
                self.nearby.cast(box, motion)
            while self.nearby.next(min(self.hit.value + SINGLE_NOISE, 1.0)):
                item = self.nearby.item
                relative = motion if item.mover is None else sub(motion, item.mover.motion)
                if not is_zero(relative) and mover.is_blocked_by(part, item):
                    self.sweep_item(mover, part, item, relative, graze)
        return self.hit.value

    @cython.cfunc
    def sweep_item(self, mover: Mover, part: Item, item: Item, motion: Vec, graze: float) -> None:
        pieces = self.pieces
        caster = self.caster
        hit = self.hit
        tie = mover.slack / max(length(motion), mover.slack)
        pieces.cast(item, grown(part.box, mover.rest), motion, part.piece.radius + mover.rest)
        if mover.is_pushable and length(motion) < part.piece.size:
            pieces.start_from(mover.shortlist, grown(merged(part.box, shifted(part.box, motion)), mover.skin))
        while pieces.next(min(hit.value + tie, 1.0)):
            if self.is_out_of_reach(mover, part, pieces.piece, motion, graze):
                continue
            time = caster.sweep(part.piece, pieces.piece, ZERO, motion, mover.rest, min(hit.value + tie, 1.0))
            if time == INF:
                continue
            entered: Flag = caster.first_gap < -2.0 * mover.slack
            if mover.is_overrun(item, caster.normal):
                continue
            if mover.ignores_entered and caster.first_gap < -SKIN_NOISE * mover.skin:
                continue
            if item.settings.is_one_way or pieces.facet.one_way:
                if entered or not item.faces(caster.normal) or mover.is_passing(item, pieces.piece):
                    continue
            if self.lets_through(part, item) and (entered or not part.faces(neg(caster.normal))):
                continue
            normal = caster.normal
            point = caster.point
            if item.settings.is_one_way and self.is_within(mover, part, item, times(motion, time)):
                continue
            if hit.offer(item, pieces, time, normal, point, tie, mover.slack):
                hit.part = part
                hit.is_inside = entered

    @cython.cfunc
    def is_within(self, mover: Mover, part: Item, item: Item, shift: Vec) -> Flag:
        """Whether a part, on getting this far, has entered a concave platform by another of its pieces."""
        if item.source is None or item.source.is_tiled or item is mover.support:
            return False
        self.others.near(item, shifted(part.box, shift))
        while self.others.next(0.0):
            if self.caster.gap(part.piece, self.others.piece, shift, 0.0) < -2.0 * mover.slack:
                return True
        return False

    @cython.cfunc
    def is_out_of_reach(self, mover: Mover, part: Item, piece: Convex, motion: Vec, graze: float) -> Flag:
        """Whether the piece is behind a plane that the part touches and is not moving into."""
        for index in range(mover.touch_count):
            touch = mover.touches[index]
            if touch.is_hidden or touch.part is not part or dot(touch.normal, motion) < -graze:
                continue
            if touch.covers(piece, mover.slack + max(touch.value - mover.rest, 0.0)):
                return True
        return False
