"""A moving block: where it is heading, and what it does when it can go no further."""

import cython

if not cython.compiled:
    from typing import Any, Optional

    from ...aliases import Flag, Int, Vec
    from ...collision.broad_phase import BroadPhase
    from ...collision.mover import NO_POINTS
    from ...math.buffers import VecArray
    from ...math.tolerances import INF, TOUCH
    from ...math.vec import ZERO, length, norm_l1, scaled, sub
    from ..body import Body
    from ..defaults import DEFAULT_SKIN


REVERSE = cython.declare(Int, 0)
WAIT = cython.declare(Int, 1)
CRUSH = cython.declare(Int, 2)


@cython.final
@cython.cclass
class BlockSettings:
    """What the game chose for a block. An edit makes a new one."""

    when_blocked: Int
    turns_by_rays: Flag
    rays: Int
    ray_distance: float

    def __init__(self, when_blocked: Int, turns_by_rays: Flag, rays: Int, ray_distance: float) -> None:
        self.when_blocked = when_blocked
        self.turns_by_rays = turns_by_rays
        self.rays = rays
        self.ray_distance = ray_distance


@cython.final
@cython.cclass
class BlockState:
    """Where a block is on its path, and how it has fared since it was last blocked."""

    waypoints: Any  # as given; these two are replaced, never edited
    path: Optional[VecArray]
    home: Vec  # stands for waypoint -1, until it reaches the first
    target: Int
    sense: Int  # 1 going out, -1 coming back

    is_stuck: Flag
    since_turn: float  # how far it has gone since it was last blocked
    turns_here: Int
    squeeze: VecArray  # for the debug view: from the block through what it last squeezed to the obstacle
    squeeze_age: float

    def __init__(self) -> None:
        self.waypoints = self.path = None
        self.home = ZERO
        self.target = self.turns_here = 0
        self.sense = 1
        self.is_stuck = False
        self.since_turn = self.squeeze_age = INF
        self.squeeze = NO_POINTS

    @cython.cfunc
    def copy_from(self, other: "BlockState") -> None:
        self.waypoints = other.waypoints
        self.path = other.path
        self.home = other.home
        self.target = other.target
        self.sense = other.sense
        self.is_stuck = other.is_stuck
        self.since_turn = other.since_turn
        self.turns_here = other.turns_here
        self.squeeze = other.squeeze
        self.squeeze_age = other.squeeze_age


@cython.final
@cython.cclass
class Block(Body):
    """A body that keeps its velocity until there is no room. `BlockSolver` steps all of them together."""

    rules: BlockSettings
    progress: BlockState
    # A cache.
    ray_starts: VecArray  # from its origin
    ray_direction: Vec  # what those were laid out for

    def __init__(self, broad_phase: BroadPhase) -> None:
        Body.__init__(self, broad_phase, DEFAULT_SKIN)
        self.rules = BlockSettings(REVERSE, False, 1, 0.0)
        self.progress = BlockState()
        self.ray_starts = VecArray()
        self.ray_direction = ZERO

    @cython.cfunc
    def save(self) -> Any:
        progress = BlockState()
        progress.copy_from(self.progress)
        return Body.save(self), self.rules, progress

    @cython.cfunc
    def load(self, saved: Any) -> None:
        Body.load(self, saved[0])
        self.set_rules(saved[1])
        self.progress.copy_from(saved[2])

    @cython.cfunc
    def drop_cache(self) -> None:
        Body.drop_cache(self)
        self.ray_direction = ZERO

    @cython.cfunc
    def list_parts(self) -> None:
        Body.list_parts(self)
        self.ray_direction = ZERO

    @cython.cfunc
    def set_rules(self, rules: BlockSettings) -> None:
        if rules.rays != self.rules.rays:
            self.ray_direction = ZERO
        self.rules = rules

    @cython.cfunc
    @cython.inline
    def steer(self) -> float:
        return self.steer_from(self.state.position)

    @cython.cfunc
    def steer_from(self, position: Vec) -> float:
        """Points the velocity at the next waypoint, and gives the time to reach it."""
        state = self.state
        progress = self.progress
        speed = length(state.velocity)
        path = progress.path
        if path is None or speed == 0.0:
            return INF
        for _ in range(2 * path.count + 2):
            target = progress.home if progress.target < 0 else path.at(progress.target)
            way = self.broad_phase.axes.project(sub(target, position))
            distance = length(way)
            if distance > TOUCH * (norm_l1(position) + 1.0):
                state.velocity = scaled(way, speed / distance)
                return distance / speed
            if progress.target <= 0 or progress.target == path.count - 1:
                progress.sense = 1 if progress.target <= 0 else -1
            progress.target += progress.sense
        return INF

    @cython.cfunc
    def reverse(self) -> None:
        progress = self.progress
        self.state.velocity = sub(ZERO, self.state.velocity)
        if progress.path is not None:
            progress.sense = -progress.sense
            progress.target += progress.sense
            self.steer()

    @cython.cfunc
    def give_way(self) -> Flag:
        """Waits or turns. True if that is news: it has gone somewhere since it was last blocked."""
        progress = self.progress
        is_news = progress.since_turn > self.skin
        progress.since_turn = 0.0
        if self.rules.when_blocked == WAIT:
            self.scratch.is_holding = True
            return is_news
        progress.turns_here = 1 if is_news else progress.turns_here + 1
        self.reverse()
        if progress.turns_here >= 2:
            self.scratch.is_holding = progress.is_stuck = True
            progress.turns_here = 0
        return is_news

    @cython.cfunc
    def note_progress(self, distance: float) -> None:
        self.progress.since_turn += distance
        if self.progress.since_turn > self.skin:
            self.progress.is_stuck = False
