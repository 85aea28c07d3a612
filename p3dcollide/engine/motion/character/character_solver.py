"""The parts that the steps of characters and crates are made of."""

import cython

if not cython.compiled:
    from typing import Optional

    from ...aliases import Flag, Vec
    from ...collision.broad_phase import BroadPhase
    from ...collision.contact import ContactPoint
    from ...collision.mover import PassThrough
    from ...collision.proxy import NO_PROXY, Proxy
    from ...math.tolerances import ANGLE_SLACK, SINGLE_NOISE
    from ...math.vec import (
        ZERO,
        add,
        clamp_to_range,
        dot,
        is_zero,
        length,
        mul_add,
        neg,
        normalize_or,
        reject,
        scaled,
        sub,
    )
    from ..body import Body, BodyEvent, body_of
    from ..body_filter import USUAL_FILTER
    from .depenetrator import Depenetrator
    from .ground_detector import CEILING, LEDGE, GroundDetector, best_floor, stand_on
    from .riding import RideSolver, carry_left, surface_velocity
    from .slide_solver import SlideSolver
    from .sweeper import BodySweeper, steep_support


@cython.final
@cython.cclass
class StepContext:
    """What one step was asked for."""

    dt: float  # of each tick
    span: float  # the time over which user code made its moves
    gravity: float

    def __init__(self) -> None:
        self.dt = self.span = self.gravity = 0.0


@cython.final
@cython.cclass
class CharacterSolver:
    """Turns velocity and gravity into a move, and the contacts afterwards into a floor and a new velocity."""

    broad_phase: BroadPhase
    context: StepContext
    ground: GroundDetector
    sweeper: BodySweeper
    slide_solver: SlideSolver
    depenetrator: Depenetrator
    ride_solver: RideSolver

    def __init__(self, broad_phase: BroadPhase, context: StepContext, events: list[BodyEvent]) -> None:
        self.broad_phase = broad_phase
        self.context = context
        self.ground = GroundDetector(broad_phase)
        self.sweeper = BodySweeper(self.ground)
        self.slide_solver = SlideSolver(self.sweeper)
        self.depenetrator = Depenetrator(self.slide_solver, events)
        self.ride_solver = RideSolver(self.depenetrator)

    @cython.cfunc
    def find_floor(self, body: Body) -> None:
        """For a body that has just been put somewhere. It is not moved."""
        state = body.state
        self.ground.update(body, USUAL_FILTER)
        floor = best_floor(body)
        if floor is not None and floor.value > -body.skin and dot(state.velocity, body.settings.up) <= 0.0:
            stand_on(body, floor)
        state.is_floor_known = True

    @cython.cfunc
    def find_floor_early(self, body: Body) -> None:
        """The same between steps. What its floor did before it was put there does not carry it."""
        self.find_floor(body)
        if body.state.floor.is_displaced:
            body.state.early_carry = carry_left(body)

    @cython.cfunc
    def catch_up(self, body: Body) -> None:
        """Makes a body ready to act between steps."""
        if body.state.is_floor_known:
            self.ride_solver.carry_early(body)
        else:
            self.find_floor_early(body)
        self.ground.update(body, USUAL_FILTER)

    @cython.cfunc
    def integrate(self, body: Body) -> None:
        """Moves it for one tick by its velocity and gravity."""
        state = body.state
        settings = body.settings
        up = settings.up
        dt = self.context.dt
        self.slide_solver.follow_floor_body(body)
        state.clear_hits()
        self.ground.update(body, USUAL_FILTER)
        self.depenetrator.recover(body)
        # One that leaves its floor now has been carried by it already.
        carried = state.carried_velocity if is_zero(state.early_carry) else ZERO
        if body.has_floor():
            state.floor_velocity = self.velocity_of(state.floor, body.foot())
            if self.context.span > 0.0:
                state.floor_velocity = mul_add(
                    state.floor_velocity, state.ancestor_shift, -1.0 / self.context.span
                )
            if dot(state.velocity, up) <= 0.0 and settings.snap > 0.0 and best_floor(body) is None:
                self.sweeper.snap_to_floor(body, settings.snap)
        self.update_floor(body, False)
        motion = scaled(add(state.velocity, ZERO if body.has_floor() else carried), dt)
        fall = self.context.gravity * settings.gravity_scale * dt
        if not body.has_floor() or fall < 0.0:
            motion = clamp_to_range(mul_add(motion, up, -0.5 * fall * dt))
            state.velocity = clamp_to_range(mul_add(state.velocity, up, -fall))
        # What has pushed it along its way has done that much of its moving.
        way = normalize_or(body.scratch.pushed, ZERO)
        motion = mul_add(motion, way, -max(min(dot(motion, way), length(body.scratch.pushed)), 0.0))
        if not is_zero(motion):
            self.slide_solver.walk(body, motion)
            self.update_floor(body, False)
        self.meet_walls(body)
        if body.has_floor():
            state.one_way.dropping = None
        body.scratch.pushed = state.early_carry = ZERO
        if dt > 0.0:
            state.last_velocity = scaled(sub(state.position, body.scratch.start), 1.0 / dt)

    @cython.cfunc
    def move(self, body: Body, displacement: Vec) -> None:
        """Slides a body at once, with no gravity."""
        up = body.settings.up
        body.state.clear_hits()
        self.catch_up(body)
        body.scratch.start = body.state.position
        self.depenetrator.recover(body)
        self.slide_solver.walk(body, displacement)
        self.update_floor(body, dot(displacement, up) < 0.0 and dot(body.state.velocity, up) <= 0.0)
        self.meet_walls(body)
        body.cache.is_at_rest = False

    @cython.cfunc
    def drop_through(self, body: Body) -> Flag:
        self.catch_up(body)
        dropping: list[PassThrough] = [] if body.one_way.dropping is None else body.one_way.dropping[:]
        for index in range(body.cache.count):
            contact = body.cache.contacts[index]
            if contact.is_one_way and dot(contact.normal, body.settings.up) > 0.0:
                dropping.append(PassThrough(contact.proxy, contact.piece))
        if not dropping:
            return False
        body.one_way.dropping = dropping
        body.cache.invalidate()
        self.ground.update(body, USUAL_FILTER)
        self.update_floor(body, False)
        if body.has_floor():
            body.one_way.dropping = None
        return not body.has_floor()

    @cython.cfunc
    @cython.inline
    def velocity_of(self, proxy: Proxy, point: Vec) -> Vec:
        return surface_velocity(proxy, point, self.broad_phase.axes, self.context.span)

    @cython.cfunc
    def update_floor(self, body: Body, comes_down: Flag) -> None:
        state = body.state
        up = body.settings.up
        floor = best_floor(body)
        rise = dot(add(state.velocity, state.carried_velocity), up)
        if floor is None and rise <= 0.0:
            floor = self.wedge(body)
        if floor is not None and not body.has_floor():
            # A rising lift catches a body that rises more slowly.
            rise -= dot(self.velocity_of(floor.proxy, floor.point), up)
        if floor is not None and (rise <= 0.0 or comes_down):
            stand_on(body, floor)
            state.velocity = reject(state.velocity, up)
            state.carried_velocity = ZERO
        elif body.has_floor():
            state.set_floor(NO_PROXY)
            state.carried_velocity = state.floor_velocity
            state.floor_velocity = ZERO

    @cython.cfunc
    def wedge(self, body: Body) -> Optional[ContactPoint]:
        """Steep slopes that hold a body up between them are its floor, or it could never jump out."""
        up = body.settings.up
        if (
            body.cache.count < 2
            or is_zero(up)
            or length(self.sweeper.slide_freely(body, neg(up))) > ANGLE_SLACK
        ):
            return None
        contact = steep_support(body)
        if contact is not None:
            contact.surface = up
        return contact

    @cython.cfunc
    def meet_walls(self, body: Body) -> None:
        state = body.state
        up = body.settings.up
        state.is_on_wall = state.is_on_ceiling = False
        is_sliding: Flag = False
        for index in range(body.cache.count):
            contact = body.cache.contacts[index]
            if contact.is_hidden:
                continue
            state.note_hit(contact)
            if contact.role >= LEDGE:
                continue
            own = self.velocity_of(contact.proxy, contact.point)
            if contact.role == CEILING:
                self.meet_ceiling(body, contact, own)
                continue
            state.is_on_wall = True
            across = normalize_or(reject(contact.normal, up), ZERO)
            if dot(sub(state.carried_velocity, own), across) < -SINGLE_NOISE * length(state.carried_velocity):
                state.velocity = mul_add(state.velocity, up, dot(state.carried_velocity, up))
                state.carried_velocity = ZERO if body.has_floor() else reject(own, up)
            is_sliding = is_sliding or (dot(contact.normal, up) > ANGLE_SLACK and is_zero(own))
        if is_sliding and not body.has_floor() and dot(state.velocity, up) < 0.0:
            # A steep slope turns some of the fall sideways, and that goes on past the end of it.
            fall = mul_add(state.carried_velocity, up, dot(state.velocity, up))
            change = sub(self.sweeper.slide_freely(body, fall), fall)
            state.velocity = mul_add(state.velocity, up, dot(change, up))
            state.carried_velocity = add(state.carried_velocity, reject(change, up))

    @cython.cfunc
    def meet_ceiling(self, body: Body, contact: ContactPoint, ceiling_velocity: Vec) -> None:
        state = body.state
        up = body.settings.up
        state.is_on_ceiling = True
        rider = body_of(contact.proxy)
        if rider is not None and rider.state.floor.mover is body:
            if dot(sub(state.position, body.scratch.start), up) > 0.0:
                return  # it is lifting that one
        excess = dot(sub(add(state.velocity, state.carried_velocity), ceiling_velocity), up)
        if excess > 0.0 and body.is_stopped_by(contact):
            state.velocity = mul_add(state.velocity, up, -excess)
