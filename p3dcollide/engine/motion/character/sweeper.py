"""Single moves of a body: the nearest motion that is allowed, going it, and taking it back."""

import cython

if not cython.compiled:
    from math import fabs
    from typing import Optional

    from ...aliases import Flag, Int, Vec
    from ...collision.broad_phase import BroadPhase
    from ...collision.contact import ContactPoint
    from ...collision.proxy import NO_PROXY
    from ...math.tolerances import ANGLE_SLACK, CLIMB_EASE, INF, SINGLE_NOISE, SKIN_NOISE, SLIDE_ITERATIONS
    from ...math.vec import ZERO, add, dot, length, mul_add, neg, normalize_or, reject, scaled, sub, vec_equal
    from ..body import FLOOR, LEDGE, Body
    from ..plane_solver import PlaneSolver
    from .ground_detector import GroundDetector


# How a slide treats slopes.
FREELY = cython.declare(Int, 0)  # as any other surface: the body is being carried or pushed
ON_FOOT = cython.declare(Int, 1)  # it keeps its pace on floors, and climbs nothing steeper
LEVEL = cython.declare(Int, 2)  # it neither rises nor falls


@cython.cclass
class BodySweeper(GroundDetector):
    """Each method needs the body's touches to be up to date, and leaves them so."""

    solver: PlaneSolver
    is_trying: Flag  # a move that may be taken back leaves no trail

    def __init__(self, broad_phase: BroadPhase) -> None:
        GroundDetector.__init__(self, broad_phase)
        self.solver = PlaneSolver()
        self.is_trying = False

    @cython.final
    @cython.cfunc
    def go(self, body: Body, motion: Vec) -> float:
        """Moves straight until something is in the way, and gives the fraction of the motion made."""
        fraction = self.mover_query.sweep(body, motion)
        if not self.is_trying:
            body.walked += min(fraction, 1.0) * length(motion)
            if fraction < INF:
                body.note_hit(self.mover_query.hit)
        if fraction == 0.0:
            self.adopt_hit(body, self.mover_query.hit)
            return 0.0
        fraction = min(fraction, 1.0)
        self.shift(body, scaled(motion, fraction))
        if not self.is_trying:
            body.mark_trail()
        return fraction

    @cython.final
    @cython.cfunc
    def shift(self, body: Body, offset: Vec) -> None:
        """Sensing tells its new neighbours of the move, so bodies elsewhere can keep their touches."""
        unfelt_at = self.broad_phase.unfelt_at
        body.advance(offset)
        self.sense(body)
        self.broad_phase.unfelt_at = unfelt_at

    @cython.final
    @cython.cfunc
    def finds_opening(self, body: Body, wish: Vec, move: Vec, gait: Int) -> Flag:
        if gait == ON_FOOT and body.support is not NO_PROXY:
            wish = self.broad_phase.axes.horizontal(wish)
        return dot(move, wish) < 0.5 * dot(wish, wish) and self.ease_corners(body, wish)

    @cython.final
    @cython.cfunc
    def note_obstacles(self, body: Body, wish: Vec) -> None:
        for index in range(0 if self.is_trying else body.contact_count):
            contact = body.contacts[index]
            if body.holds(contact) and dot(contact.normal, wish) < 0.0:
                body.note_hit(contact)

    @cython.final
    @cython.cfunc
    def allowed(self, body: Body, wish: Vec, gait: Int) -> Vec:
        """The motion nearest the wish that goes into nothing the body touches."""
        if body.contact_count == 0:
            return wish
        if gait != ON_FOOT:
            return self.nearest_motion(body, wish, gait == FREELY, gait == LEVEL, 1.0)
        level = self.broad_phase.axes.horizontal(wish)
        rise = dot(wish, self.up)
        floor = self.best_floor(body)
        if rise <= 0.0 and floor is not None:
            drop = dot(level, floor.normal) / dot(self.up, floor.normal)
            if floor.role == FLOOR and 0.0 < drop <= body.snap and body.holds(floor):
                level = mul_add(level, self.up, -drop)  # which spares a snap on the way down a slope
            return self.nearest_motion(body, level, True, True, CLIMB_EASE)
        # In two goes, or pressing against a steep slope would hold the body up on it.
        level = self.nearest_motion(body, level, False, True, 1.0, True)
        return self.nearest_motion(body, mul_add(level, self.up, rise), True, False, 1.0)

    @cython.final
    @cython.cfunc
    def nearest_motion(
        self, body: Body, wish: Vec, real: Flag, upright: Flag, ease: float, steep_only: Flag = False
    ) -> Vec:
        """Obeys the real planes of the touches, upright planes through them, or both."""
        solver = self.solver
        up = self.up
        solver.begin(3)
        for index in range(body.contact_count):
            contact = body.contacts[index]
            if not body.holds(contact):
                continue
            normal = contact.normal
            rise = dot(normal, up)
            if real:
                solver.add_to(solver.add_row(-dot(normal, wish)), 0, mul_add(normal, up, rise * (ease - 1.0)))
            is_steep: Flag = contact.role != FLOOR and rise > 0.0
            if (
                upright
                and (is_steep or not (real or steep_only))
                and fabs(rise) < 1.0 - SINGLE_NOISE * SINGLE_NOISE
            ):
                normal = normalize_or(reject(normal, up), ZERO)
                solver.add_to(solver.add_row(-dot(normal, wish)), 0, normal)
        if not solver.solve(SINGLE_NOISE * length(wish)):
            return ZERO
        change = solver.vector(0)
        return add(wish, mul_add(change, up, dot(change, up) * (ease - 1.0)))

    @cython.final
    @cython.cfunc
    def hangs(self, body: Body, floor: Optional[ContactPoint]) -> Flag:
        """Whether it has come to rest on steep things alone."""
        if floor is not None:
            return False
        for index in range(body.contact_count):
            if body.holds(body.contacts[index]) and dot(body.contacts[index].normal, self.up) > ANGLE_SLACK:
                return True
        return False

    @cython.final
    @cython.cfunc
    def descend(self, body: Body, drop: float, rounds: Int) -> None:
        """Goes down until a floor holds it, sliding off steep things for as many rounds as given."""
        for _ in range(rounds):
            floor = self.best_floor(body)
            if drop <= SKIN_NOISE * body.skin or (floor is not None and self.is_borne(body)):
                return
            way = self.nearest_motion(body, neg(self.up), True, False, 1.0)
            fall = -dot(way, self.up)
            if fall < ANGLE_SLACK:
                return
            drop *= 1.0 - self.go(body, scaled(way, drop / fall))

    @cython.final
    @cython.cfunc
    def is_borne(self, body: Body) -> Flag:
        for index in range(body.contact_count):
            contact = body.contacts[index]
            if contact.role >= LEDGE and contact.value <= body.rest + SKIN_NOISE * body.skin:
                return True
        return False

    @cython.final
    @cython.cfunc
    def begin_trial(self, body: Body) -> None:
        self.trial_level = self.stand_level(body)
        self.is_trying = body.keeps_passages = True

    @cython.final
    @cython.cfunc
    def end_trial(self, body: Body, start: Vec, keep: Flag) -> None:
        self.trial_level = -INF
        self.is_trying = body.keeps_passages = False
        if keep:
            body.mark_trail()
        elif not vec_equal(start, body.position):
            self.shift(body, sub(start, body.position))
            body.position = start

    @cython.final
    @cython.cfunc
    def snap(self, body: Body, distance: float) -> None:
        """Keeps a body on the floor that it has just walked out over, if that is near enough."""
        start = body.position
        self.begin_trial(body)
        self.go(body, scaled(self.up, -distance))
        floor = self.best_floor(body)
        if floor is None and dot(sub(start, body.position), self.up) <= body.skin:
            # A steep face beside the floor may be all that is in the way.
            self.descend(body, 2.0 * body.skin, SLIDE_ITERATIONS)
            floor = self.best_floor(body)
        self.end_trial(
            body, start, floor is not None and (floor.role == FLOOR or self.has_ground_below(body, floor))
        )

    @cython.final
    @cython.cfunc
    def has_ground_below(self, body: Body, edge: ContactPoint) -> Flag:
        """Tells a stair, which a round foot rolls down, from a cliff, which it should fall off."""
        search = self.search
        search.filter.reset(edge.part.settings.mask, False)
        search.filter.skipped_mover = body
        origin = mul_add(edge.point, normalize_or(reject(edge.normal, self.up), ZERO), 2.0 * body.skin)
        return search.ray(origin, neg(self.up), max(body.step_height, body.snap) + body.skin)

    @cython.final
    @cython.cfunc
    def clear_the_floor(self, body: Body) -> None:
        """Lifts a sharp foot that was put flush on its floor, or it would meet a ramp's tip as a wall."""
        floor = self.best_floor(body)
        if floor is not None and floor.part.piece.radius == 0.0 and floor.value < body.slack:
            lift = scaled(self.up, body.rest - floor.value)
            if self.mover_query.sweep(body, lift) == INF:
                self.go(body, lift)
