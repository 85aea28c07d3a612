"""One step of motion: what user code moved, then the blocks, then each body by its own velocity."""

import cython

if not cython.compiled:
    from typing import Optional

    from ..aliases import Aabb, Flag, Int, Vec
    from ..collision.broad_phase import BroadPhase
    from ..collision.broad_phase_query import BroadPhaseQuery
    from ..collision.contact import ContactPoint
    from ..collision.mover import PassThrough
    from ..collision.proxy import NO_PROXY, Proxy
    from ..math.aabb import aabb_expanded, aabb_union
    from ..math.tolerances import ANGLE_SLACK, SHORTEST_STEP, SINGLE_NOISE
    from ..math.vec import (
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
        vec_equal,
    )
    from .blocks.block import Block
    from .blocks.block_solver import BlockSolver
    from .body import CEILING, LEDGE, Body, body_of
    from .character.depenetrator import Depenetrator
    from .character.slide_solver import CRATES, SlideSolver


@cython.final
@cython.cclass
class Simulation:
    broad_phase: BroadPhase
    up: Vec
    gravity: float
    slide_solver: SlideSolver
    depenetrator: Depenetrator
    pusher: BlockSolver
    candidates: BroadPhaseQuery
    bodies: list[Body]  # characters and crates
    blocks: list[Block]
    displaced: list[Proxy]
    order: list[Body]
    ordering: Int

    def __init__(self, broad_phase: BroadPhase, gravity: float) -> None:
        self.broad_phase = broad_phase
        self.up = broad_phase.axes.up
        self.gravity = gravity
        self.slide_solver = SlideSolver(broad_phase)
        self.depenetrator = Depenetrator(self.slide_solver)
        self.pusher = BlockSolver(self.slide_solver, self.depenetrator)
        self.candidates = BroadPhaseQuery(broad_phase)
        self.bodies = []
        self.blocks = []
        self.displaced = []
        self.order = []
        self.ordering = 0

    @cython.cfunc
    def step(self, dt: float, ticks: Int, span: float) -> None:
        """Advances `ticks` times by `dt`. User code made its moves over `span` seconds."""
        dt = dt if dt >= SHORTEST_STEP else 0.0
        self.slide_solver.span = span if span >= SHORTEST_STEP else 0.0
        for body in self.bodies:
            self.prepare(body)
        for tick in range(ticks):
            self.depenetrator.tick += 1
            self.put_in_order()
            if tick == 0:
                self.follow_user_moves()
            if dt > 0.0:
                self.pusher.run(self.blocks, dt)
            for body in self.order:
                self.take_turn(body, dt)
            for body in self.order:
                self.slide_solver.follow(body)

    @cython.cfunc
    def finish(self) -> None:
        """Forgets how things got where they are, once pairs have been found."""
        for body in self.bodies:
            self.finish_body(body)
        for block in self.blocks:
            self.finish_body(block)
        for proxy in self.displaced:
            proxy.is_displaced = False
        self.displaced.clear()
        self.order.clear()
        self.slide_solver.mover_query.release()
        self.slide_solver.search.release()

    @cython.cfunc
    def finish_body(self, body: Body) -> None:
        body.forget_trail()
        body.ancestor_shift = body.early_carry = ZERO
        body.has_jumped = body.is_new = False

    @cython.cfunc
    def prepare(self, body: Body) -> None:
        floor = body_of(body.support)
        if body.support.leaf < 0 or (
            floor is not None and floor.has_jumped and not body.has_jumped and not body.is_new
        ):
            body.support = NO_PROXY
        if body.is_new and body.support is NO_PROXY:
            body.is_settled = False  # its floor may have been made after it
        # The move is made again below, this time against what is in the way.
        body.relocate(neg(body.ancestor_shift))

    @cython.cfunc
    def settle(self, body: Body) -> None:
        """Finds the floor of a body that has just been put somewhere, without moving it."""
        self.slide_solver.sense(body)
        floor = self.slide_solver.best_floor(body)
        if floor is not None and floor.value > -body.skin and dot(body.velocity, self.up) <= 0.0:
            self.slide_solver.stand_on(body, floor)
        body.is_settled = True

    @cython.cfunc
    def put_in_order(self) -> None:
        """Each body comes after the one that it stands on."""
        self.ordering += 1
        self.order.clear()
        for body in self.bodies:
            first = len(self.order)
            below: Optional[Body] = body
            while below is not None and below.turn != self.ordering:
                below.turn = self.ordering
                below.start = below.position
                self.order.insert(first, below)
                below = below.floor_body()

    @cython.cfunc
    def follow_user_moves(self) -> None:
        slide_solver = self.slide_solver
        for body in self.order:
            body.shoved = ZERO
            body.start = sub(body.start, body.early_carry)
            body.carry = body.ancestor_shift
            below = body.floor_body()
            if body.support.is_displaced:
                body.carry = self.carry_left(body)
            elif below is not None:
                body.anchor = add(body.anchor, below.carry)
                body.carry = below.carry
        if self.displaced and self.bodies:
            self.find_pushers()
        for body in self.order:
            if not is_zero(body.carry):
                slide_solver.apply_carry(body)
        # Each pusher is where it ends up, which may be past a body, so it blocks only once it has pushed.
        for body in self.order:
            body.carried = ZERO
            body.ignored.extend(body.pushers)
        for body in self.order:
            for proxy in body.pushers:
                self.depenetrator.give_way_to(body, proxy)
                body.ignored.remove(proxy)
            body.pushers.clear()
        for body in self.order:
            if not body.is_settled:
                self.settle(body)

    @cython.cfunc
    def carry_left(self, body: Body) -> Vec:
        foot = sub(self.slide_solver.foot(body), body.early_carry)
        return sub(self.broad_phase.axes.project(body.support.displacement(foot)), body.early_carry)

    @cython.cfunc
    def catch_up(self, body: Body) -> None:
        """Before acting between steps, a body must be where its floor has taken it."""
        if not body.is_settled:
            self.settle(body)
        elif body.support.is_displaced and is_zero(body.ancestor_shift):
            body.carry = self.carry_left(body)
            body.early_carry = add(body.early_carry, body.carry)
            self.slide_solver.apply_carry(body)
            body.carried = ZERO
        self.slide_solver.sense(body)

    @cython.cfunc
    def find_pushers(self) -> None:
        candidates = self.candidates
        for proxy in self.displaced:
            if proxy.is_displaced and not proxy.is_new and not proxy.settings.is_trigger:
                candidates.near(
                    aabb_union(proxy.aabb, flattened_box(proxy.former_aabb(), self.broad_phase.axes.depth))
                )
                while candidates.next(self.broad_phase.widest_skin):
                    body = body_of(candidates.proxy)
                    if body is not None:
                        self.note_pusher(body, proxy)
        for body in self.order:
            if not is_zero(body.carry):
                candidates.cast(aabb_expanded(body.bounds(), body.skin), body.carry)
                while body.parts and candidates.next(1.0):
                    if candidates.proxy.is_displaced and not candidates.proxy.settings.is_trigger:
                        self.note_pusher(body, candidates.proxy)

    @cython.cfunc
    def note_pusher(self, body: Body, proxy: Proxy) -> None:
        if body.is_pushable and body.is_settled and body.parts and proxy not in body.pushers:
            body.pushers.append(proxy)

    @cython.cfunc
    def take_turn(self, body: Body, dt: float) -> None:
        slide_solver = self.slide_solver
        up = self.up
        is_fresh = body.is_fresh(self.broad_phase)
        if is_fresh and body.is_idle and is_zero(body.velocity) and vec_equal(body.position, body.start):
            return
        slide_solver.follow(body)
        body.forget_hits()
        if not is_fresh:
            slide_solver.sense(body)
        self.depenetrator.recover(body)
        # One that leaves its floor now has been carried by it already.
        carried = body.carried_velocity if is_zero(body.early_carry) else ZERO
        if body.support is not NO_PROXY:
            body.floor_velocity = slide_solver.surface_velocity(body.support, slide_solver.foot(body))
            if slide_solver.span > 0.0:
                body.floor_velocity = mul_add(
                    body.floor_velocity, body.ancestor_shift, -1.0 / slide_solver.span
                )
            if dot(body.velocity, up) <= 0.0 and body.snap > 0.0 and slide_solver.best_floor(body) is None:
                slide_solver.snap(body, body.snap)
        self.update_footing(body)
        motion = scaled(add(body.velocity, carried if body.support is NO_PROXY else ZERO), dt)
        if body.support is NO_PROXY or self.gravity * body.gravity_scale < 0.0:
            fall = self.gravity * body.gravity_scale * dt
            motion = clamp_to_range(mul_add(motion, up, -0.5 * fall * dt))
            body.velocity = clamp_to_range(mul_add(body.velocity, up, -fall))
        # What has shoved it along its way has done that much of its moving.
        way = normalize_or(body.shoved, ZERO)
        motion = mul_add(motion, way, -max(min(dot(motion, way), length(body.shoved)), 0.0))
        if not is_zero(motion):
            slide_solver.walk(body, motion, CRATES)
            self.update_footing(body)
        self.meet_walls(body)
        if body.support is not NO_PROXY:
            body.dropping.clear()
        body.shoved = body.early_carry = ZERO
        if dt > 0.0:
            body.last_velocity = scaled(sub(body.position, body.start), 1.0 / dt)
        body.is_idle = (
            dt > 0.0
            and is_zero(motion)
            and vec_equal(body.position, body.start)
            and body.crushed_at < self.depenetrator.tick
        )

    @cython.cfunc
    def move(self, body: Body, displacement: Vec) -> None:
        """Slides a body at once, with no gravity."""
        body.forget_hits()
        self.catch_up(body)
        self.depenetrator.recover(body)
        self.slide_solver.walk(body, displacement, CRATES)
        self.update_footing(body, dot(displacement, self.up) < 0.0 and dot(body.velocity, self.up) <= 0.0)
        self.meet_walls(body)
        body.wake()

    @cython.cfunc
    def update_footing(self, body: Body, comes_down: Flag = False) -> None:
        slide_solver = self.slide_solver
        up = self.up
        floor = slide_solver.best_floor(body)
        rise = dot(add(body.velocity, body.carried_velocity), up)
        if floor is None and rise <= 0.0:
            floor = self.wedge(body)
        if floor is not None and body.support is NO_PROXY:
            # A rising lift catches a body that rises more slowly.
            rise -= dot(slide_solver.surface_velocity(floor.proxy, floor.point), up)
        if floor is not None and (rise <= 0.0 or comes_down):
            slide_solver.stand_on(body, floor)
            body.velocity = reject(body.velocity, up)
            body.carried_velocity = ZERO
        elif body.support is not NO_PROXY:
            self.leave_floor(body)

    @cython.cfunc
    def leave_floor(self, body: Body) -> None:
        body.support = NO_PROXY
        body.carried_velocity = body.floor_velocity
        body.floor_velocity = ZERO

    @cython.cfunc
    def wedge(self, body: Body) -> Optional[ContactPoint]:
        """Steep slopes that hold a body up between them are its floor, or it could never jump out."""
        if body.contact_count < 2 or is_zero(self.up):
            return None
        if length(self.slide_solver.nearest_motion(body, neg(self.up), True, False, 1.0)) > ANGLE_SLACK:
            return None
        for index in range(body.contact_count):
            contact = body.contacts[index]
            if body.holds(contact) and dot(contact.normal, self.up) > ANGLE_SLACK:
                contact.surface = self.up
                return contact
        return None

    @cython.cfunc
    def meet_walls(self, body: Body) -> None:
        up = self.up
        body.is_on_wall = body.is_on_ceiling = False
        is_sliding: Flag = False
        for index in range(body.contact_count):
            contact = body.contacts[index]
            if contact.is_hidden:
                continue
            body.note_hit(contact)
            if contact.role >= LEDGE:
                continue
            own = self.slide_solver.surface_velocity(contact.proxy, contact.point)
            if contact.role == CEILING:
                body.is_on_ceiling = True
                excess = dot(sub(add(body.velocity, body.carried_velocity), own), up)
                is_lifted = contact.proxy.mover is not None and contact.proxy.mover.support.mover is body
                if (
                    excess > 0.0
                    and body.holds(contact)
                    and not (is_lifted and dot(sub(body.position, body.start), up) > 0.0)
                ):
                    body.velocity = mul_add(body.velocity, up, -excess)
                continue
            body.is_on_wall = True
            across = normalize_or(reject(contact.normal, up), ZERO)
            if dot(sub(body.carried_velocity, own), across) < -SINGLE_NOISE * length(body.carried_velocity):
                body.velocity = mul_add(body.velocity, up, dot(body.carried_velocity, up))
                body.carried_velocity = reject(own, up) if body.support is NO_PROXY else ZERO
            if body.is_crate and body.holds(contact):
                body.velocity = mul_add(body.velocity, across, -min(dot(body.velocity, across), 0.0))
            is_sliding = is_sliding or (dot(contact.normal, up) > ANGLE_SLACK and is_zero(own))
        if is_sliding and body.support is NO_PROXY and dot(body.velocity, up) < 0.0:
            # A steep slope turns some of the fall sideways, and that goes on past the end of it.
            fall = mul_add(body.carried_velocity, up, dot(body.velocity, up))
            change = sub(self.slide_solver.nearest_motion(body, fall, True, False, 1.0), fall)
            body.velocity = mul_add(body.velocity, up, dot(change, up))
            body.carried_velocity = add(body.carried_velocity, reject(change, up))

    @cython.cfunc
    def drop_through(self, body: Body) -> Flag:
        self.catch_up(body)
        for index in range(body.contact_count):
            contact = body.contacts[index]
            if contact.is_one_way and dot(contact.normal, self.up) > 0.0:
                body.dropping.append(
                    PassThrough(
                        contact.proxy, contact.piece.support_distance(contact.proxy.one_way_direction)
                    )
                )
        if not body.dropping:
            return False
        self.slide_solver.sense(body)
        self.update_footing(body)
        body.wake()
        if body.support is not NO_PROXY:
            body.dropping.clear()
        return body.support is NO_PROXY


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def flattened_box(aabb: Aabb, depth: Vec) -> Aabb:
    return reject(aabb[0], depth), reject(aabb[1], depth)
