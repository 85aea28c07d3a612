"""Single moves of a body: the nearest motion that is allowed, going it, and taking it back."""

import cython

if not cython.compiled:
    from math import fabs
    from typing import Optional

    from ...aliases import Flag, Int, Vec
    from ...collision.contact import ContactPoint
    from ...collision.mover_query import MoverQuery
    from ...math.tolerances import ANGLE_SLACK, CLIMB_EASE, INF, SINGLE_NOISE, SKIN_NOISE, SLIDE_ITERATIONS
    from ...math.vec import ZERO, add, dot, length, mul_add, neg, normalize_or, reject, scaled, sub, vec_equal
    from ..body import Body
    from ..body_filter import USUAL_FILTER, BodyFilter, trial_filter
    from ..plane_solver import PlaneSolver
    from .ground_detector import FLOOR, LEDGE, GroundDetector, best_floor, floor_height


# How a slide treats slopes.
FREELY = cython.declare(Int, 0)  # as any other surface: the body is being carried or pushed
ON_FOOT = cython.declare(Int, 1)  # it keeps its pace on floors, and climbs nothing steeper
HORIZONTALLY = cython.declare(Int, 2)  # it neither rises nor falls


@cython.final
@cython.cclass
class BodySweeper:
    """Moves a body in straight lines. Each method needs its contacts to be up to date, and leaves them so."""

    ground: GroundDetector
    mover_query: MoverQuery
    planes: PlaneSolver

    def __init__(self, ground: GroundDetector) -> None:
        self.ground = ground
        self.mover_query = ground.mover_query
        self.planes = PlaneSolver()

    @cython.cfunc
    def advance(self, body: Body, motion: Vec, filter: BodyFilter) -> float:
        """Moves straight until something is in the way, and gives the fraction of the motion made."""
        fraction = self.mover_query.sweep(body, motion, filter)
        if not filter.is_trial:
            body.state.walked += min(fraction, 1.0) * length(motion)
            if fraction < INF:
                body.state.note_hit(self.mover_query.hit)
        if fraction == 0.0:
            self.ground.add_hit(body, self.mover_query.hit)
            return 0.0
        fraction = min(fraction, 1.0)
        body.translate(scaled(motion, fraction))
        self.ground.update(body, filter)
        if not filter.is_trial:
            body.trail.mark()
        return fraction

    @cython.cfunc
    def return_to(self, body: Body, position: Vec) -> None:
        body.trail.travel = add(body.trail.travel, sub(position, body.state.position))
        body.set_position(position)
        self.ground.update(body, USUAL_FILTER)

    @cython.cfunc
    def end_trial(self, body: Body, start: Vec, keep: Flag) -> None:
        if keep:
            body.trail.mark()
        elif not vec_equal(start, body.state.position):
            self.return_to(body, start)

    @cython.cfunc
    def allowed_motion(self, body: Body, desired: Vec, mode: Int) -> Vec:
        """The motion nearest the desired one that goes into nothing the body touches."""
        if body.cache.count == 0:
            return desired
        if mode != ON_FOOT:
            return self.solve_planes(body, desired, mode == FREELY, mode == HORIZONTALLY, 1.0)
        up = body.settings.up
        ahead = body.horizontal(desired)
        rise = dot(desired, up)
        floor = best_floor(body)
        if rise <= 0.0 and floor is not None:
            drop = dot(ahead, floor.normal) / dot(up, floor.normal)
            if floor.role == FLOOR and 0.0 < drop <= body.settings.snap and body.is_stopped_by(floor):
                ahead = mul_add(ahead, up, -drop)  # which spares a snap on the way down a slope
            return self.solve_planes(body, ahead, True, True, CLIMB_EASE)
        # In two goes, or pressing against a steep slope would hold the body up on it.
        ahead = self.solve_planes(body, ahead, False, True, 1.0, True)
        return self.slide_freely(body, mul_add(ahead, up, rise))

    @cython.cfunc
    @cython.inline
    def slide_freely(self, body: Body, desired: Vec) -> Vec:
        return self.solve_planes(body, desired, True, False, 1.0)

    @cython.cfunc
    def solve_planes(
        self, body: Body, desired: Vec, real: Flag, upright: Flag, ease: float, steep_only: Flag = False
    ) -> Vec:
        """Obeys the real planes of the contacts, upright planes through them, or both."""
        planes = self.planes
        up = body.settings.up
        planes.begin(3)
        for index in range(body.cache.count):
            contact = body.cache.contacts[index]
            if not body.is_stopped_by(contact):
                continue
            normal = contact.normal
            rise = dot(normal, up)
            if real:
                planes.add_to(
                    planes.add_row(-dot(normal, desired)), 0, mul_add(normal, up, rise * (ease - 1.0))
                )
            is_steep: Flag = contact.role != FLOOR and rise > 0.0
            if (
                upright
                and (is_steep or not (real or steep_only))
                and fabs(rise) < 1.0 - SINGLE_NOISE * SINGLE_NOISE
            ):
                normal = normalize_or(reject(normal, up), ZERO)
                planes.add_to(planes.add_row(-dot(normal, desired)), 0, normal)
        if not planes.solve(SINGLE_NOISE * length(desired)):
            return ZERO
        change = planes.vector(0)
        return add(desired, mul_add(change, up, dot(change, up) * (ease - 1.0)))

    @cython.cfunc
    def descend(self, body: Body, drop: float, filter: BodyFilter) -> None:
        """Goes down until a floor holds it, sliding off steep things."""
        up = body.settings.up
        for _ in range(SLIDE_ITERATIONS):
            if drop <= SKIN_NOISE * body.skin or is_borne(body):
                return
            way = self.slide_freely(body, neg(up))
            fall = -dot(way, up)
            if fall < ANGLE_SLACK:
                return
            drop *= 1.0 - self.advance(body, scaled(way, drop / fall), filter)

    @cython.cfunc
    def snap_to_floor(self, body: Body, distance: float) -> None:
        """Keeps a body on the floor that it has just walked out over, if that is near enough."""
        start = body.state.position
        up = body.settings.up
        trial = trial_filter(floor_height(body, USUAL_FILTER))
        self.advance(body, scaled(up, -distance), trial)
        floor = best_floor(body)
        if floor is None and dot(sub(start, body.state.position), up) <= body.skin:
            # A steep face beside the floor may be all that is in the way.
            self.descend(body, 2.0 * body.skin, trial)
            floor = best_floor(body)
        self.end_trial(
            body,
            start,
            floor is not None and (floor.role == FLOOR or self.ground.has_ground_below(body, floor)),
        )

    @cython.cfunc
    def lift_off_floor(self, body: Body) -> None:
        """Lifts a sharp foot that was put flush on its floor, or it would meet a ramp's tip as a wall."""
        floor = best_floor(body)
        if floor is not None and floor.part.piece.radius == 0.0 and floor.value < body.slack:
            lift = scaled(body.settings.up, body.rest - floor.value)
            if self.mover_query.sweep(body, lift, USUAL_FILTER) == INF:
                self.advance(body, lift, USUAL_FILTER)


@cython.cfunc
def is_borne(body: Body) -> Flag:
    for index in range(body.cache.count):
        contact = body.cache.contacts[index]
        if contact.role >= LEDGE and contact.value <= body.rest + SKIN_NOISE * body.skin:
            return True
    return False


@cython.cfunc
def steep_support(body: Body) -> Optional[ContactPoint]:
    """Any contact that stops it from falling straight down."""
    for index in range(body.cache.count):
        contact = body.cache.contacts[index]
        if body.is_stopped_by(contact) and dot(contact.normal, body.settings.up) > ANGLE_SLACK:
            return contact
    return None
