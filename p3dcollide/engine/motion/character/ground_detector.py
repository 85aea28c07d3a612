"""Tells a body's floors, steps, walls and ceilings apart."""

import cython

if not cython.compiled:
    from math import fabs
    from typing import Optional

    from ...aliases import Flag, Int, Vec
    from ...collision.broad_phase import BroadPhase
    from ...collision.contact import ContactPoint
    from ...collision.mover import own_level
    from ...collision.mover_query import MoverQuery
    from ...collision.proxy import NO_PROXY, Proxy
    from ...collision.queries import SceneQuery
    from ...math.aabb import aabb_center
    from ...math.tolerances import ANGLE_SLACK, INF, SINGLE_NOISE, SKIN_NOISE, SLIDE_ITERATIONS
    from ...math.vec import ZERO, add, dot, is_zero, mul_add, neg, normalize_or, reject, scaled, sub
    from ..body import CEILING, FLOOR, LEDGE, WALL, Body, body_of


@cython.cclass
class GroundDetector:
    broad_phase: BroadPhase
    up: Vec
    mover_query: MoverQuery
    search: SceneQuery
    span: float  # the time over which user code made its moves
    # While a step is being tried, the height of the floor that it started from; otherwise -INF.
    trial_level: float

    def __init__(self, broad_phase: BroadPhase) -> None:
        self.broad_phase = broad_phase
        self.up = broad_phase.axes.up
        self.mover_query = MoverQuery(broad_phase)
        self.search = SceneQuery(broad_phase)
        self.span = 0.0
        self.trial_level = -INF

    @cython.final
    @cython.cfunc
    def sense(self, body: Body) -> None:
        self.mover_query.gather(body)
        floors: Int = 0
        for index in range(body.contact_count):
            contact = body.contacts[index]
            contact.role = WALL
            contact.corner = ZERO
            if not contact.is_hidden:
                self.classify(body, contact)
                floors += contact.role == FLOOR
        if floors > 1 and body.is_pushable and not body.is_crate:
            self.refuse_high_edges(body)

    @cython.final
    @cython.cfunc
    def adopt_hit(self, body: Body, hit: ContactPoint) -> None:
        """Makes a contact of a piece that stopped a sweep before it began."""
        body.sensed_at = -1
        contact = body.new_touch()
        contact.copy(hit)
        contact.value = body.rest
        contact.corner = ZERO
        rise = dot(contact.normal, self.up)
        contact.role = FLOOR if rise >= body.floor_cosine and not is_zero(self.up) else WALL

    @cython.final
    @cython.cfunc
    def classify(self, body: Body, contact: ContactPoint) -> None:
        up = self.up
        is_level: Flag = fabs(dot(contact.normal, up)) > 1.0 - SINGLE_NOISE
        if fabs(contact.value) < body.slack and contact.part.piece.radius == 0.0 and not is_level:
            # Sharp corners that meet with no gap have many normals, and any of them may have come up.
            self.find_surface(
                body, contact, up if dot(contact.normal, up) >= body.floor_cosine else contact.normal
            )
            if not self.prefer_face(body, contact):
                contact.surface = contact.normal
        rise = dot(contact.normal, up)
        if is_zero(up):
            return
        if fabs(rise) >= body.floor_cosine:
            contact.role = FLOOR if rise > 0.0 else CEILING
            return
        height = dot(contact.point, up)
        if (
            rise < -ANGLE_SLACK
            or height + contact.part.piece.support_distance(neg(up)) > body.step_height + body.skin
        ):
            return
        self.find_surface(body, contact, up)
        bears: Flag = dot(contact.surface, up) >= body.floor_cosine
        if dot(contact.surface, up) > rise + ANGLE_SLACK and self.prefer_face(body, contact):
            contact.role = FLOOR if bears else WALL
        elif (
            bears and rise > ANGLE_SLACK and height - self.stand_level(body) <= body.step_height + body.slack
        ):
            contact.role = LEDGE

    @cython.final
    @cython.cfunc
    def prefer_face(self, body: Body, contact: ContactPoint) -> Flag:
        """Takes the plane of `surface` for the touch's own, if that also parts the two."""
        level = contact.piece.support_distance(contact.surface)
        gap = -contact.part.piece.support_distance(neg(contact.surface)) - level
        if gap < -body.slack:
            return False
        if dot(contact.normal, contact.surface) < 1.0 - SINGLE_NOISE:
            contact.corner = contact.normal
            contact.normal = contact.surface
            contact.level = level
            contact.value = gap
        return True

    @cython.final
    @cython.cfunc
    def ease_corners(self, body: Body, motion: Vec) -> Flag:
        """Lets a blocked body past corners that only its skin meets, as in an opening of its own width."""
        is_eased: Flag = False
        for index in range(body.contact_count):
            contact = body.contacts[index]
            if not body.holds(contact) or (body.is_pushable and contact.role >= LEDGE):
                continue
            other = body_of(contact.proxy)
            way = normalize_or(motion if other is None else sub(motion, other.pace), ZERO)
            if dot(contact.normal, way) < -2.0 * SINGLE_NOISE and self.ease_corner(body, contact, way):
                is_eased = True
        return is_eased

    @cython.final
    @cython.cfunc
    def ease_corner(self, body: Body, contact: ContactPoint, way: Vec) -> Flag:
        """Looks ahead for a plane along the way that parts the two, and makes that the touch's."""
        convex_query = self.mover_query.convex_query
        piece = contact.part.piece
        # One that rests on a floor stands higher than it was made to.
        allowed = body.slack + (body.rest if body.support is not NO_PROXY else 0.0)
        gap = contact.value
        normal = contact.normal
        distance = 0.0
        for _ in range(SLIDE_ITERATIONS):
            distance += (max(gap, 0.0) + 2.0 * allowed) / -dot(normal, way)
            gap = convex_query.gap(piece, contact.piece, scaled(way, distance), INF)
            normal = convex_query.normal
            if gap < -allowed:
                return False
            if dot(normal, way) >= -2.0 * SINGLE_NOISE:
                break
        normal = normalize_or(reject(normal, way), ZERO)
        level = contact.piece.support_distance(normal)
        gap = -piece.support_distance(neg(normal)) - level
        # A body as thin as the allowance would slip through anything.
        if (
            gap < -allowed
            or piece.support_distance(normal) + piece.support_distance(neg(normal)) < 20.0 * allowed
        ):
            return False
        contact.normal = normal
        contact.level = level
        contact.value = gap
        return True

    @cython.final
    @cython.cfunc
    def stand_level(self, body: Body) -> float:
        if self.trial_level > -INF or body.support is NO_PROXY:
            return self.trial_level
        return dot(body.position, self.up) + body.floor_offset

    @cython.final
    @cython.cfunc
    def find_surface(self, body: Body, contact: ContactPoint, side: Vec) -> None:
        """The way out from just beside a contact: over an edge it turns, and on a face it does not."""
        search = self.search
        reach = 2.0 * body.skin
        point = mul_add(mul_add(contact.point, side, reach), contact.normal, SKIN_NOISE * body.skin)
        search.filter.reset(contact.part.settings.mask, False)
        search.filter.skipped_mover = body
        search.filter.with_one_way = contact.is_one_way
        if search.nearest(point, 1.5 * reach) and search.narrow_phase.best.value > 0.0:
            contact.surface = search.narrow_phase.best.normal

    @cython.final
    @cython.cfunc
    def refuse_high_edges(self, body: Body) -> None:
        """A wide round foot would roll over a rise that is more than a step."""
        lowest_floor = INF
        for index in range(body.contact_count):
            if body.contacts[index].role == FLOOR:
                lowest_floor = min(lowest_floor, dot(body.contacts[index].point, self.up))
        for index in range(body.contact_count):
            contact = body.contacts[index]
            if (
                contact.role == FLOOR
                and dot(contact.point, self.up) - lowest_floor > body.step_height + body.skin
            ):
                self.find_surface(body, contact, self.up)
                if dot(contact.surface, contact.normal) < 1.0 - 10.0 * ANGLE_SLACK:
                    contact.role = WALL

    @cython.final
    @cython.cfunc
    def best_floor(self, body: Body) -> Optional[ContactPoint]:
        """The flattest touch that bears the body; between equals, the floor that it had."""
        best: Optional[ContactPoint] = None
        most = -INF
        for index in range(body.contact_count):
            contact = body.contacts[index]
            if contact.role >= LEDGE:
                rise = dot(contact.normal, self.up) + (SINGLE_NOISE if contact.proxy is body.support else 0.0)
                if rise > most:
                    most = rise
                    best = contact
        return best

    @cython.final
    @cython.cfunc
    def stand_on(self, body: Body, contact: ContactPoint) -> None:
        body.support = contact.proxy
        body.floor_normal = contact.surface
        if contact.is_one_way:
            body.support_level = own_level(contact.proxy, contact.piece)
        body.floor_offset = dot(sub(contact.point, body.position), self.up)
        below = body.floor_body()
        if below is not None:
            body.anchor = below.position

    @cython.final
    @cython.cfunc
    def foot(self, body: Body) -> Vec:
        """The point by which a turning floor carries the body."""
        level = self.broad_phase.axes.horizontal(aabb_center(body.bounds()))
        return mul_add(level, self.up, dot(body.position, self.up) + body.floor_offset)

    @cython.final
    @cython.cfunc
    def surface_velocity(self, proxy: Proxy, point: Vec) -> Vec:
        velocity = ZERO
        if proxy.is_displaced and self.span > 0.0:
            velocity = scaled(self.broad_phase.axes.project(proxy.displacement(point)), 1.0 / self.span)
        body = body_of(proxy)
        return velocity if body is None else add(velocity, body.last_velocity)
