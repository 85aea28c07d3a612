"""Moves blocks, and the bodies that they push and carry, from contact to contact."""

import cython

if not cython.compiled:
    from typing import Optional

    from ...aliases import Flag, Int
    from ...collision.broad_phase_query import BroadPhaseQuery
    from ...math.aabb import aabb_center, aabb_expanded, aabb_overlap
    from ...math.tolerances import PUSH_ITERATIONS, ROUNDING, SINGLE_NOISE, WEDGE_RATIO
    from ...math.vec import ZERO, add, dot, is_zero, length, mul_add, neg, normalize_or, scaled, sub
    from ..body import Body, BodyEvent, body_of
    from ..character.depenetrator import Depenetrator
    from ..character.slide_solver import SlideSolver
    from .block import CRUSH, WAIT, Block
    from .push_island import PushIsland
    from .ray_fan import RayFan


@cython.final
@cython.cclass
class BlockSolver:
    slide_solver: SlideSolver
    depenetrator: Depenetrator
    fan: RayFan
    chain: PushIsland
    candidates: BroadPhaseQuery
    # The group in hand: everything that could meet within the tick.
    members: list[Body]
    blocks: list[Block]
    first_group: Int  # of this tick

    def __init__(self, slide_solver: SlideSolver, depenetrator: Depenetrator) -> None:
        self.slide_solver = slide_solver
        self.depenetrator = depenetrator
        self.fan = RayFan(slide_solver.broad_phase)
        self.chain = PushIsland()
        self.candidates = BroadPhaseQuery(slide_solver.broad_phase)
        self.members = []
        self.blocks = []
        self.first_group = 0

    @cython.cfunc
    def run(self, blocks: list[Block], dt: float) -> None:
        farthest = 0.0
        for block in blocks:
            block.is_holding = False
            block.last_velocity = ZERO
            block.chain_age += dt
            block.steer()
            if block.turns_by_rays:
                self.turn_by_rays(block, dt)
            farthest = max(farthest, length(block.velocity) * dt)
        self.first_group = self.chain.group + 1
        for block in blocks:
            if block.group < self.first_group and not is_zero(block.velocity):
                self.collect(block, dt, farthest)
                self.move_group(dt)
        self.members.clear()
        self.blocks.clear()
        self.chain.bodies = []
        self.chain.contacts.clear()
        self.fan.release()

    @cython.cfunc
    def turn_by_rays(self, block: Block, dt: float) -> None:
        fan = self.fan
        travel = length(block.velocity) * dt
        if fan.clearance(block) > travel or (block.when_blocked == CRUSH and fan.passed):
            return
        squeezed: list[Body] = []
        for proxy in fan.passed:
            body = body_of(proxy)
            if body is not None and body not in squeezed:
                squeezed.append(body)
        fan.obstacle.part = block.parts[0]
        report = BodyEvent(block, fan.obstacle, squeezed)
        if block.when_blocked != WAIT:
            # With no room either way it would only shiver; the contact rule settles that.
            block.reverse()
            is_boxed_in = fan.clearance(block) <= travel
            block.reverse()
            if is_boxed_in:
                return
        self.stop(block, report)

    @cython.cfunc
    def collect(self, first: Block, dt: float, farthest: float) -> None:
        self.chain.group += 1
        self.members.clear()
        self.blocks.clear()
        self.join(first)
        travel = length(first.velocity) * dt
        index: Int = 0
        while index < len(self.members):
            member = self.members[index]
            index += 1
            reach = WEDGE_RATIO * travel if member.is_pushable else length(member.velocity) * dt
            aabb = aabb_expanded(member.bounds(), reach + 2.0 * member.broad_phase.widest_skin)
            self.candidates.near(aabb)
            while member.parts and self.candidates.next(2.0 * farthest):
                proxy = self.candidates.proxy
                other = body_of(proxy)
                if other is None or other.group == self.chain.group:
                    continue
                if not other.is_pushable and other.group >= self.first_group:
                    continue
                own = 0.0 if other.is_pushable else length(other.velocity) * dt
                if (other.is_pushable or own > 0.0) and aabb_overlap(aabb, aabb_expanded(proxy.aabb, own)):
                    self.join(other)
                    if own > travel:
                        travel = own
                        index = 0

    @cython.cfunc
    def join(self, body: Body) -> None:
        body.group = self.chain.group
        self.members.append(body)
        if isinstance(body, Block):
            self.blocks.append(body)

    @cython.cfunc
    def move_group(self, dt: float) -> None:
        left = dt
        is_sensed = False
        # When the rounds run out everything stays where it is, which is always a valid state.
        for _ in range(PUSH_ITERATIONS * (len(self.members) + 4)):
            if not is_sensed:
                for body in self.members:
                    self.slide_solver.sense(body)
                is_sensed = True
            span = left
            for block in self.blocks:
                if not block.is_holding:
                    span = min(span, block.steer())
                block.pace = ZERO if block.is_holding else block.velocity
            if not self.set_paces():
                continue
            fraction = self.sweep_all(span)
            if fraction > 0.0:
                self.advance_all(span * fraction)
                left -= span * fraction
                is_sensed = False
                if left <= ROUNDING * dt:
                    break
        for body in self.members:
            if not body.is_pushable:
                body.last_velocity = body.pace
                body.forget_touches()
            body.motion = body.pace = ZERO
            body.carrier = body.leader = None
            body.ignored.clear()

    @cython.cfunc
    def set_paces(self) -> Flag:
        """False if a block had to give way, so that all must be worked out again."""
        chain = self.chain
        is_settled = True
        if len(self.blocks) < len(self.members):
            for bodies in self.touching_sets():
                chain.bodies = bodies
                if not chain.set_paces(True) and not chain.set_paces(False):
                    self.resolve_crush()
                    is_settled = False
            if not is_settled:
                return False
        for block in self.blocks:
            for index in range(block.contact_count):
                contact = block.contacts[index]
                noise = SINGLE_NOISE * length(block.pace)
                if (
                    block.holds(contact)
                    and dot(contact.normal, block.pace) < -noise
                    and chain.closing(contact) > noise
                ):
                    if not self.slide_solver.ease_corners(block, block.pace):
                        self.stop(block, BodyEvent(block, contact, []))
                    if block.is_holding:
                        return False  # another that it was in the way of may now get past
                    is_settled = False
                    break
        return is_settled

    @cython.cfunc
    def touching_sets(self) -> list[list[Body]]:
        """Splits the group's characters and crates into sets that touch, and finds who carries whom."""
        for body in self.members:
            body.leader = body.carrier = None
        for body in self.members:
            if not body.is_pushable:
                continue
            for index in range(body.contact_count):
                contact = body.contacts[index]
                other = self.chain.member(contact.proxy)
                if other is None:
                    continue
                if other is body.support.mover and not self.rides_on(other, body):
                    body.carrier = other
                if other.is_pushable and self.leader_of(other) is not self.leader_of(body):
                    self.leader_of(other).leader = self.leader_of(body)
        sets: dict[Body, list[Body]] = {}
        for body in self.members:
            if body.is_pushable:
                sets.setdefault(self.leader_of(body), []).append(body)
        return list(sets.values())

    @cython.cfunc
    def leader_of(self, body: Body) -> Body:
        while body.leader is not None:
            if body.leader.leader is not None:
                body.leader = body.leader.leader
            body = body.leader
        return body

    @cython.cfunc
    def rides_on(self, rider: Optional[Body], body: Body) -> Flag:
        while rider is not None and rider is not body:
            rider = rider.carrier
        return rider is body

    @cython.cfunc
    def resolve_crush(self) -> None:
        chain = self.chain
        contacts = chain.squeezed()
        for contact in contacts:
            if not is_zero(contact.corner):
                # The face's plane leaves no room, but the body may slip past the corner.
                contact.normal = contact.corner
                contact.corner = ZERO
                contact.level = contact.piece.support_distance(contact.normal)
                contact.value = -contact.part.piece.support_distance(neg(contact.normal)) - contact.level
                return
        culprits: list[Block] = chain.culprits() if contacts else []
        for body in chain.bodies:
            body.pace = culprits[0].pace if culprits else ZERO
        for block in culprits:
            for body in chain.bodies:
                if self.slide_solver.ease_corners(body, block.pace):
                    return
        if not culprits:
            # Rounding hid the cause; stopping every block is still safe.
            for block in self.blocks:
                block.is_holding = True
        victims: list[Body] = []
        for contact in contacts:
            for side in range(2):
                victim = chain.member(contact.proxy if side else contact.part)
                if victim is not None and victim.is_pushable and victim not in victims:
                    victims.append(victim)
        for block in culprits:
            pressing = contacts[0]
            obstacle = contacts[0]
            for contact in contacts:
                if contact.proxy.mover is block:
                    pressing = contact
                elif contact.proxy.mover is None or not contact.proxy.mover.is_pushable:
                    if (
                        obstacle.proxy.mover is not None
                        or dot(sub(contact.normal, obstacle.normal), block.pace) < 0.0
                    ):
                        obstacle = contact
            if block.when_blocked != CRUSH:
                self.stop(block, BodyEvent(block, obstacle, victims))
                continue
            for body in victims:
                body.ignored.extend(block.parts)
                self.depenetrator.culprit.copy(pressing)
                self.depenetrator.culprit.part = body.parts[0] if body.parts else body.proxies[0]
                self.depenetrator.crush(body, self.depenetrator.culprit)
            self.depenetrator.culprit.clear()

    @cython.cfunc
    def stop(self, block: Block, report: BodyEvent) -> None:
        heading = normalize_or(block.velocity, ZERO)
        if not block.give_way():
            return
        block.chain_age = 0.0
        block.chain.count = 0
        block.chain.append(aabb_center(block.bounds()))
        order = [(dot(aabb_center(body.bounds()), heading), body.serial, body) for body in report.squeezed]
        report.squeezed = [entry[2] for entry in sorted(order)]
        for body in report.squeezed:
            block.chain.append(aabb_center(body.bounds()))
        block.chain.append(report.point)
        self.depenetrator.reports.append(report)

    @cython.cfunc
    def sweep_all(self, span: float) -> float:
        """The fraction of the span until the first hit. One at the very start becomes a contact."""
        mover_query = self.slide_solver.mover_query
        spread = 0.0
        for body in self.members:
            body.motion = scaled(body.pace, span)
            spread = max(spread, length(body.motion))
        first = 1.0
        for body in self.members:
            fraction = mover_query.sweep(body, body.motion, spread if len(self.members) > 1 else 0.0)
            if fraction == 0.0:
                self.slide_solver.adopt_hit(body, mover_query.hit)
                if not body.is_pushable:
                    self.slide_solver.ease_corners(body, body.pace)
            first = min(first, fraction)
        return first

    @cython.cfunc
    def advance_all(self, time: float) -> None:
        for body in self.members:
            offset = scaled(body.pace, time)
            below = body.floor_body()
            if below is not None and below.group == body.group:
                body.anchor = mul_add(body.anchor, below.pace, time)
            if body.is_pushable:
                carried = ZERO if body.carrier is None else scaled(body.carrier.pace, time)
                body.shoved = add(body.shoved, sub(offset, carried))
            if not is_zero(offset):
                body.advance(offset)
                body.mark_trail()
        for block in self.blocks:
            block.note_progress(length(block.pace) * time)
