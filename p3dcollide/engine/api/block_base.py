"""The compiled base of MovingBlock."""

import cython

if not cython.compiled:
    from typing import Any

    from ..aliases import Flag, Int
    from ..math.buffers import VecArray
    from ..motion.blocks.block import Block, BlockSettings
    from ..motion.defaults import DEFAULT_SKIN, bulk_factor
    from .arguments import read_rows
    from .body_base import BodyBase, engine_of


@cython.nonecheck(True)
@cython.cclass
class BlockBase(BodyBase):
    """The compiled part of MovingBlock."""

    _block: Block

    def __init__(self, world: Any, node: Any) -> None:
        engine = engine_of(world)
        self._block = Block(engine.broad_phase)
        BodyBase.__init__(self, engine, node, self._block)

    def _suit_size(self) -> None:
        skin = DEFAULT_SKIN * bulk_factor(self._block)
        if skin != self._block.skin:
            with self._world.lock:
                self._block.resize_skin(skin)

    def _rules(self) -> tuple[bool, int, float, int]:
        rules = self._block.rules
        return rules.turns_by_rays, rules.rays, rules.ray_distance, rules.when_blocked

    def _set_rules(self, by_rays: Flag, rays: Int, ray_distance: float, when_blocked: Int) -> None:
        self._block.set_rules(BlockSettings(when_blocked, by_rays, rays, ray_distance))

    def _check_path(self, waypoints: Any) -> Any:
        rows = read_rows(waypoints, "path", self._world.axes.depth)
        if len(rows) == 0:
            raise ValueError("path must have at least one waypoint")
        return rows

    def _waypoints(self) -> Any:
        return self._block.progress.waypoints

    def _follow(self, rows: Any) -> None:
        progress = self._block.progress
        progress.waypoints = rows
        progress.path = None
        if rows is None:
            return
        position = self.position
        progress.home = position[0], position[1], position[2]
        progress.path = VecArray([progress.home, rows[0]] if len(rows) == 1 else rows)
        progress.target = 0
        progress.sense = 1
        self._block.steer_from(progress.home)

    @property
    def stuck(self) -> bool:
        """Whether it is jammed both ways, and so holds still."""
        return self._block.progress.is_stuck

    @property
    def clearance(self) -> float:
        """The least room that any ray of its fan finds ahead; inf if none finds an end."""
        with self._world.lock:
            self._look()
            fan = self._world.simulation.block_solver.fan
            room = fan.clearance(self._block)
            fan.release()
            return room
