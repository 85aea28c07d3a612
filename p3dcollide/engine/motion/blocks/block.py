"""A moving block: where it is heading, and what it does when it can go no further."""

import cython

if not cython.compiled:
    from typing import Optional

    from ...aliases import Flag, Int, Vec
    from ...collision.broad_phase import BroadPhase
    from ...math.buffers import VecArray
    from ...math.tolerances import DEFAULT_SKIN, INF, TOUCH
    from ...math.vec import ZERO, length, norm_l1, scaled, sub
    from ..body import Body


REVERSE = cython.declare(Int, 0)
WAIT = cython.declare(Int, 1)
CRUSH = cython.declare(Int, 2)


@cython.final
@cython.cclass
class Block(Body):
    when_blocked: Int
    turns_by_rays: Flag
    rays: Int
    ray_distance: float
    fan: VecArray  # where each ray starts, from `position`
    fan_direction: Vec  # what `fan` was laid out for

    path: Optional[VecArray]
    home: Vec  # stands for waypoint -1, until it reaches the first
    target: Int
    sense: Int  # 1 going out, -1 coming back

    is_stuck: Flag
    is_holding: Flag  # still for the rest of this tick
    since_turn: float  # how far it has gone since it was last blocked
    turns_here: Int
    blame: float
    chain: VecArray  # from the block through what it squeezed to the obstacle, at the last turn
    chain_age: float

    def __init__(self, broad_phase: BroadPhase) -> None:
        Body.__init__(self, broad_phase, DEFAULT_SKIN)
        self.is_pushable = self.turns_by_rays = self.is_stuck = self.is_holding = False
        self.when_blocked = REVERSE
        self.rays = self.sense = 1
        self.ray_distance = self.blame = 0.0
        self.fan = VecArray()
        self.chain = VecArray()
        self.fan_direction = self.home = ZERO
        self.path = None
        self.target = self.turns_here = 0
        self.since_turn = self.chain_age = INF

    @cython.cfunc
    def list_parts(self) -> None:
        Body.list_parts(self)
        self.fan_direction = ZERO

    @cython.cfunc
    def to_target(self, path: VecArray) -> Vec:
        return self.broad_phase.axes.project(
            sub(self.home if self.target < 0 else path.at(self.target), self.position)
        )

    @cython.cfunc
    def steer(self) -> float:
        """Points the velocity at the next waypoint, and gives the time to reach it."""
        speed = length(self.velocity)
        path = self.path
        if path is None or speed == 0.0:
            return INF
        for _ in range(2 * path.count + 2):
            way = self.to_target(path)
            distance = length(way)
            if distance > TOUCH * (norm_l1(self.position) + 1.0):
                self.velocity = scaled(way, speed / distance)
                return distance / speed
            if self.target <= 0 or self.target == path.count - 1:
                self.sense = 1 if self.target <= 0 else -1
            self.target += self.sense
        return INF

    @cython.cfunc
    def reverse(self) -> None:
        self.velocity = sub(ZERO, self.velocity)
        if self.path is not None:
            self.sense = -self.sense
            self.target += self.sense
            self.steer()

    @cython.cfunc
    def give_way(self) -> Flag:
        """Waits or turns. True if that is news: it has gone somewhere since it was last blocked."""
        is_news = self.since_turn > self.skin
        self.since_turn = 0.0
        if self.when_blocked == WAIT:
            self.is_holding = True
            return is_news
        self.turns_here = 1 if is_news else self.turns_here + 1
        self.reverse()
        if self.turns_here >= 2:
            self.is_holding = self.is_stuck = True
            self.turns_here = 0
        return is_news

    @cython.cfunc
    def note_progress(self, distance: float) -> None:
        self.since_turn += distance
        if self.since_turn > self.skin:
            self.is_stuck = False
