"""The velocities of a group of touching bodies, and the blocks to blame where there are none."""

import cython

if not cython.compiled:
    from typing import Optional

    from ..aliases import Flag, Int, Vec
    from ..geometry.tolerances import ANGLE_SLACK, RIDER_EASE, SINGLE_NOISE, WEDGE_RATIO
    from ..geometry.vec import ZERO, along, dot, length, neg, times
    from ..spatial.item import Item
    from ..spatial.touch import Touch
    from .block import Block
    from .body import Body, body_of
    from .solver import Solver


@cython.final
@cython.cclass
class Chain:
    """Bodies that touch one another, solved together. Blocks and fixed colliders keep their velocities."""

    solver: Solver
    group: Int
    bodies: list[Body]
    touches: list[Touch]  # one for each row of the solver
    is_wedged: Flag  # there were velocities, but far too fast

    def __init__(self) -> None:
        self.solver = Solver()
        self.group = 0
        self.bodies = []
        self.touches = []
        self.is_wedged = False

    @cython.cfunc
    def member(self, item: Item) -> Optional[Body]:
        body = body_of(item)
        return body if body is not None and body.group == self.group else None

    @cython.cfunc
    def set_paces(self, carrying: Flag) -> Flag:
        """The smallest velocities, relative to what each body stands on, under which no contact closes."""
        solver = self.solver
        for index in range(len(self.bodies)):
            self.bodies[index].column = 3 * index
        for body in self.bodies:
            self.start_pace(body, carrying)
        self.touches.clear()
        fastest = 0.0
        is_closing: Flag = False
        for body in self.bodies:
            fastest = max(fastest, length(body.pace))
            for index in range(body.touch_count):
                touch = body.touches[index]
                if body.holds(touch) and touch.item not in body.ignored:
                    other = self.member(touch.item)
                    self.touches.append(touch)
                    if other is not None:
                        fastest = max(fastest, length(other.pace))
                    is_closing = is_closing or self.closing(touch) > SINGLE_NOISE * fastest
        if not is_closing:
            return True
        solver.begin(3 * len(self.bodies))
        for touch in self.touches:
            row = solver.add_row(self.closing(touch))
            self.add_terms(row, body_of(touch.part), touch.normal, carrying)
            self.add_terms(row, self.member(touch.item), neg(touch.normal), carrying)
        self.is_wedged = False
        if not solver.solve(SINGLE_NOISE * fastest):
            return False
        for body in self.bodies:
            below: Optional[Body] = body
            while below is not None and below.is_pushable:
                body.pace = along(body.pace, solver.vector(below.column), below.ease)
                below = below.carrier if carrying else None
            if length(body.pace) > WEDGE_RATIO * fastest:
                self.is_wedged = True
                return False
        return True

    @cython.cfunc
    def start_pace(self, body: Body, carrying: Flag) -> None:
        """Sets the velocity that carrying alone would give it."""
        body.pace = ZERO
        body.ease = 1.0
        below: Optional[Body] = body.carrier if carrying else None
        while below is not None and below.is_pushable:
            body.ease = min(body.ease * RIDER_EASE, RIDER_EASE * RIDER_EASE * RIDER_EASE)
            below = below.carrier
        if below is not None:
            body.pace = below.pace

    @cython.cfunc
    def closing(self, touch: Touch) -> float:
        body = body_of(touch.part)
        other = self.member(touch.item)
        speed = 0.0 if body is None else -dot(touch.normal, body.pace)
        return speed if other is None else speed + dot(touch.normal, other.pace)

    @cython.cfunc
    def add_terms(self, row: Int, body: Optional[Body], normal: Vec, carrying: Flag) -> None:
        while body is not None and body.is_pushable:
            self.solver.add_to(row, body.column, times(normal, body.ease))
            body = body.carrier if carrying else None

    @cython.cfunc
    def squeezed(self) -> list[Touch]:
        """After a failure, the contacts that bear the squeeze."""
        most = 0.0
        for row in range(self.solver.count):
            most = max(most, self.solver.multipliers[row])
        found: list[Touch] = []
        for row in range(self.solver.count):
            if self.solver.multipliers[row] > ANGLE_SLACK * most:
                found.append(self.touches[row])
        return found

    @cython.cfunc
    def culprits(self) -> list[Block]:
        """After a failure, the blocks that tighten the squeeze."""
        suspects: list[Block] = []
        most = 0.0
        for row in range(self.solver.count):
            touch = self.touches[row]
            other = self.member(touch.item)
            if isinstance(other, Block):
                block: Block = other
                if block not in suspects:
                    suspects.append(block)
                    block.blame = 0.0
                block.blame += self.solver.multipliers[row] * dot(touch.normal, block.pace)
        for block in suspects:
            most = max(most, block.blame)
        # A wedge has a solution, whose multipliers also touch blocks that merely push.
        least = most * (0.5 if self.is_wedged else SINGLE_NOISE)
        return [block for block in suspects if block.blame > least]
