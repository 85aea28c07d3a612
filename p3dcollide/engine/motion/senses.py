"""Tells a body's floors, steps, walls and ceilings apart."""

import cython

if not cython.compiled:
    from math import fabs
    from typing import Optional

    from ..aliases import Flag, Int, Vec
    from ..geometry.tolerances import ANGLE_SLACK, INF, SINGLE_NOISE, SKIN_NOISE, SLIDE_ROUNDS
    from ..geometry.vec import ZERO, add, along, box_center, dot, is_zero, neg, sub, times, unit, without
    from ..spatial.feeler import Feeler
    from ..spatial.item import NO_ITEM, Item
    from ..spatial.mover import own_level
    from ..spatial.search import Search
    from ..spatial.space import Space
    from ..spatial.touch import Touch
    from .body import CEILING, FLOOR, LEDGE, WALL, Body, body_of


@cython.cclass
class Senses:
    space: Space
    up: Vec
    feeler: Feeler
    search: Search
    span: float  # the time over which user code made its moves
    # While a step is being tried, the height of the floor that it started from; otherwise -INF.
    trial_level: float

    def __init__(self, space: Space) -> None:
        self.space = space
        self.up = space.frame.up
        self.feeler = Feeler(space)
        self.search = Search(space)
        self.span = 0.0
        self.trial_level = -INF

    @cython.final
    @cython.cfunc
    def sense(self, body: Body) -> None:
        self.feeler.gather(body)
        floors: Int = 0
        for index in range(body.touch_count):
            touch = body.touches[index]
            touch.role = WALL
            touch.corner = ZERO
            if not touch.is_hidden:
                self.classify(body, touch)
                floors += touch.role == FLOOR
        if floors > 1 and body.is_pushable and not body.is_crate:
            self.refuse_high_edges(body)

    @cython.final
    @cython.cfunc
    def adopt_hit(self, body: Body, hit: Touch) -> None:
        """Makes a contact of a piece that stopped a sweep before it began."""
        body.sensed_at = -1
        touch = body.new_touch()
        touch.copy(hit)
        touch.value = body.rest
        touch.corner = ZERO
        rise = dot(touch.normal, self.up)
        touch.role = FLOOR if rise >= body.floor_cosine and not is_zero(self.up) else WALL

    @cython.final
    @cython.cfunc
    def classify(self, body: Body, touch: Touch) -> None:
        up = self.up
        is_level: Flag = fabs(dot(touch.normal, up)) > 1.0 - SINGLE_NOISE
        if fabs(touch.value) < body.slack and touch.part.piece.radius == 0.0 and not is_level:
            # Sharp corners that meet with no gap have many normals, and any of them may have come up.
            self.find_surface(body, touch, up if dot(touch.normal, up) >= body.floor_cosine else touch.normal)
            if not self.prefer_face(body, touch):
                touch.surface = touch.normal
        rise = dot(touch.normal, up)
        if is_zero(up):
            return
        if fabs(rise) >= body.floor_cosine:
            touch.role = FLOOR if rise > 0.0 else CEILING
            return
        height = dot(touch.point, up)
        if rise < -ANGLE_SLACK or height + touch.part.piece.height(neg(up)) > body.step_height + body.skin:
            return
        self.find_surface(body, touch, up)
        bears: Flag = dot(touch.surface, up) >= body.floor_cosine
        if dot(touch.surface, up) > rise + ANGLE_SLACK and self.prefer_face(body, touch):
            touch.role = FLOOR if bears else WALL
        elif (
            bears and rise > ANGLE_SLACK and height - self.stand_level(body) <= body.step_height + body.slack
        ):
            touch.role = LEDGE

    @cython.final
    @cython.cfunc
    def prefer_face(self, body: Body, touch: Touch) -> Flag:
        """Takes the plane of `surface` for the touch's own, if that also parts the two."""
        level = touch.piece.height(touch.surface)
        gap = -touch.part.piece.height(neg(touch.surface)) - level
        if gap < -body.slack:
            return False
        if dot(touch.normal, touch.surface) < 1.0 - SINGLE_NOISE:
            touch.corner = touch.normal
            touch.normal = touch.surface
            touch.level = level
            touch.value = gap
        return True

    @cython.final
    @cython.cfunc
    def ease_corners(self, body: Body, motion: Vec) -> Flag:
        """Lets a blocked body past corners that only its skin meets, as in an opening of its own width."""
        is_eased: Flag = False
        for index in range(body.touch_count):
            touch = body.touches[index]
            if not body.holds(touch) or (body.is_pushable and touch.role >= LEDGE):
                continue
            other = body_of(touch.item)
            way = unit(motion if other is None else sub(motion, other.pace), ZERO)
            if dot(touch.normal, way) < -2.0 * SINGLE_NOISE and self.ease_corner(body, touch, way):
                is_eased = True
        return is_eased

    @cython.final
    @cython.cfunc
    def ease_corner(self, body: Body, touch: Touch, way: Vec) -> Flag:
        """Looks ahead for a plane along the way that parts the two, and makes that the touch's."""
        caster = self.feeler.caster
        piece = touch.part.piece
        # One that rests on a floor stands higher than it was made to.
        allowed = body.slack + (body.rest if body.support is not NO_ITEM else 0.0)
        gap = touch.value
        normal = touch.normal
        distance = 0.0
        for _ in range(SLIDE_ROUNDS):
            distance += (max(gap, 0.0) + 2.0 * allowed) / -dot(normal, way)
            gap = caster.gap(piece, touch.piece, times(way, distance), INF)
            normal = caster.normal
            if gap < -allowed:
                return False
            if dot(normal, way) >= -2.0 * SINGLE_NOISE:
                break
        normal = unit(without(normal, way), ZERO)
        level = touch.piece.height(normal)
        gap = -piece.height(neg(normal)) - level
        # A body as thin as the allowance would slip through anything.
        if gap < -allowed or piece.height(normal) + piece.height(neg(normal)) < 20.0 * allowed:
            return False
        touch.normal = normal
        touch.level = level
        touch.value = gap
        return True

    @cython.final
    @cython.cfunc
    def stand_level(self, body: Body) -> float:
        if self.trial_level > -INF or body.support is NO_ITEM:
            return self.trial_level
        return dot(body.position, self.up) + body.floor_offset

    @cython.final
    @cython.cfunc
    def find_surface(self, body: Body, touch: Touch, side: Vec) -> None:
        """The way out from just beside a contact: over an edge it turns, and on a face it does not."""
        search = self.search
        reach = 2.0 * body.skin
        point = along(along(touch.point, side, reach), touch.normal, SKIN_NOISE * body.skin)
        search.filter.reset(touch.part.settings.mask, False)
        search.filter.skipped_mover = body
        search.filter.with_one_way = touch.is_one_way
        if search.nearest(point, 1.5 * reach) and search.gauge.best.value > 0.0:
            touch.surface = search.gauge.best.normal

    @cython.final
    @cython.cfunc
    def refuse_high_edges(self, body: Body) -> None:
        """A wide round foot would roll over a rise that is more than a step."""
        lowest_floor = INF
        for index in range(body.touch_count):
            if body.touches[index].role == FLOOR:
                lowest_floor = min(lowest_floor, dot(body.touches[index].point, self.up))
        for index in range(body.touch_count):
            touch = body.touches[index]
            if (
                touch.role == FLOOR
                and dot(touch.point, self.up) - lowest_floor > body.step_height + body.skin
            ):
                self.find_surface(body, touch, self.up)
                if dot(touch.surface, touch.normal) < 1.0 - 10.0 * ANGLE_SLACK:
                    touch.role = WALL

    @cython.final
    @cython.cfunc
    def best_floor(self, body: Body) -> Optional[Touch]:
        """The flattest touch that bears the body; between equals, the floor that it had."""
        best: Optional[Touch] = None
        most = -INF
        for index in range(body.touch_count):
            touch = body.touches[index]
            if touch.role >= LEDGE:
                rise = dot(touch.normal, self.up) + (SINGLE_NOISE if touch.item is body.support else 0.0)
                if rise > most:
                    most = rise
                    best = touch
        return best

    @cython.final
    @cython.cfunc
    def stand_on(self, body: Body, touch: Touch) -> None:
        body.support = touch.item
        body.floor_normal = touch.surface
        if touch.is_one_way:
            body.support_level = own_level(touch.item, touch.piece)
        body.floor_offset = dot(sub(touch.point, body.position), self.up)
        below = body.floor_body()
        if below is not None:
            body.anchor = below.position

    @cython.final
    @cython.cfunc
    def foot(self, body: Body) -> Vec:
        """The point by which a turning floor carries the body."""
        level = self.space.frame.level(box_center(body.bounds()))
        return along(level, self.up, dot(body.position, self.up) + body.floor_offset)

    @cython.final
    @cython.cfunc
    def surface_velocity(self, item: Item, point: Vec) -> Vec:
        velocity = ZERO
        if item.is_displaced and self.span > 0.0:
            velocity = times(self.space.frame.flat(item.displacement(point)), 1.0 / self.span)
        body = body_of(item)
        return velocity if body is None else add(velocity, body.last_velocity)
