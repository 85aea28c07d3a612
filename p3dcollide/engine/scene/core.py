"""The compiled base of CollisionWorld: its state and its step."""

import cython
from panda3d.core import NodePath

if not cython.compiled:
    from typing import Any, Optional

    from ..aliases import Flag, Int
    from ..geometry.pose import is_usable
    from ..geometry.tolerances import INF, LONGEST_STEP
    from ..geometry.vec import ZERO
    from ..motion.body import body_of
    from ..motion.stepper import Stepper
    from ..spatial.item import Item
    from ..spatial.pair import Pair, order_of
    from ..spatial.pairs import PairFinder
    from ..spatial.search import Search
    from ..spatial.shapes import Frame
    from ..spatial.space import Space
    from .arguments import read_number, read_path
    from .branch import Branch, pose_within
    from .events import Herald
    from .links import Entry, Link, link_of
    from .mirror import COLLIDER_TAG, Mirror
    from .pairwise import default_frame
    from .results import Contact, pair_contact
    from .stopwatch import PHASES, Stopwatch
    from .turnstile import Turnstile


@cython.nonecheck(True)
@cython.cclass
class WorldCore:
    _space: Space
    _stepper: Stepper
    _mirror: Mirror
    _finder: PairFinder
    _herald: Herald
    _search: Search
    _turnstile: Turnstile
    _stopwatch: Stopwatch
    _is_open: Flag
    _is_stepping: Flag

    def __init__(self, root: Any, plane: Optional[str], resolve: Any) -> None:
        self._space = Space(Frame(default_frame().y_is_up, plane))
        self._stepper = Stepper(self._space, 0.0)
        self._mirror = Mirror(NodePath(root), self._stepper, resolve)
        self._finder = PairFinder(self._space)
        self._herald = Herald(self._mirror.roster, self._finder)
        self._search = Search(self._space)
        self._turnstile = Turnstile()
        self._stopwatch = Stopwatch()
        self._is_open = True
        self._is_stepping = False

    @property
    def gravity(self) -> float:
        """How fast bodies gain downward speed, in units a second squared."""
        return self._stepper.gravity if self._is_open else 0.0

    @gravity.setter
    def gravity(self, value: Any) -> None:
        self._check_open()
        self._stepper.gravity = read_number(value, "gravity")
        self._space.revision += 1
        self._space.unfelt_at = self._space.revision

    @property
    def pair_count(self) -> int:
        """How many pairs touched in the last step."""
        return len(self._finder.pairs) if self._is_open else 0

    def contacts(self) -> list[Contact]:
        """Each pair that touched in the last step, once."""
        with self._turnstile:
            pairs: list[Pair] = sorted(self._finder.pairs, key=order_of) if self._is_open else []
            return [pair_contact(pair, pair.a.notices(pair.b)) for pair in pairs]

    def teleported(self, node: Any) -> None:
        """Says that the last move of this node sweeps, pushes and carries nothing."""
        with self._turnstile:
            self._check_open()
            branch = self._mirror.locate(read_path(node, "node"))
            if branch is not None:
                self._forget_moves(branch)
                return
            for path in [node, *node.find_all_matches(f"**/={COLLIDER_TAG}")]:
                self._mirror.roster.starts[path.get_key()] = (
                    NodePath(path),
                    pose_within(path, self._mirror.root),
                )

    @cython.final
    @cython.cfunc
    def _forget_moves(self, branch: Branch) -> None:
        if branch.entry is not None:
            item = branch.entry.item
            item.is_displaced = item.is_new = False
            item.drift = ZERO
            self._finder.note_teleport(item)
            if item.leaf < 0:
                self._mirror.roster.starts[branch.key] = branch.path, branch.world
        if branch.body is not None:
            branch.body.note_teleport()
        for child in branch.children:
            if child.colliders > 0:
                self._forget_moves(child)

    @cython.final
    @cython.cfunc
    @cython.inline
    def _check_open(self) -> None:
        if not self._is_open:
            raise RuntimeError("this CollisionWorld has been destroyed, or its __init__ was never called")

    def _has_moves_to_pass_on(self) -> bool:
        """Whether user code has moved anything that might carry or push a body."""
        with self._turnstile:
            self._mirror.sync()
            return len(self._stepper.displaced) > 0 and len(self._stepper.bodies) > 0

    def _require_open(self) -> None:
        self._check_open()

    def _advance(self, dt: float, ticks: Int, span: float) -> None:
        if dt > LONGEST_STEP:
            raise ValueError(f"dt must be at most {LONGEST_STEP:g}, but is {dt:g}")
        self._turnstile.enter()
        try:
            self._check_open()
            if self._is_stepping:
                raise RuntimeError(
                    "step() cannot be called while a step is running, as from one of its callbacks"
                )
            self._run_step(dt, ticks, span)
        finally:
            self._turnstile.leave()

    @cython.final
    @cython.cfunc
    def _run_step(self, dt: float, ticks: Int, span: float) -> None:
        watch = self._stopwatch
        watch.start()
        self._is_stepping = True
        try:
            self._mirror.patrol()
            self._mirror.sync()
            self._mirror.roster.starts.clear()
            watch.lap()
            self._stepper.step(dt, ticks, span)
            watch.lap()
            self._finder.update()
            self._stepper.finish()
            self._search.release()
            watch.lap()
            self._mirror.write_bodies(True)
            watch.lap()
            self._herald.announce()
        finally:
            self._is_stepping = False
            watch.stop(self._collider_count(), self._body_count(), len(self._finder.pairs))
            if not self._is_open:
                self._close()

    @cython.final
    @cython.cfunc
    def _collider_count(self) -> Int:
        return len(self._space.items) - self._space.spare.count

    @cython.final
    @cython.cfunc
    def _body_count(self) -> Int:
        return len(self._stepper.bodies) + len(self._stepper.blocks)

    def _time_steps(self, is_wanted: Flag) -> None:
        self._stopwatch.is_wanted = is_wanted

    def _statistics(self) -> tuple[int, int, dict[str, float]]:
        """How many colliders and bodies there are, and the seconds of each phase of the last timed step."""
        seconds = dict(zip(PHASES, self._stopwatch.seconds, strict=True))
        return self._collider_count(), self._body_count(), seconds

    def _close(self) -> None:
        """Ends every pair with its exits. From within a callback, that waits for the step to end."""
        with self._turnstile:
            self._is_open = False
            if self._is_stepping:
                return
            self._is_stepping = True
            self._mirror.close()
            self._finder.update()
            self._stepper.finish()
            self._search.release()
            self._herald.announce()

    def _freeze(self, change: Int) -> None:
        with self._turnstile:
            if change > 0:
                self._check_open()
                self._mirror.refresh()
            self._mirror.frozen += change

    def _facts(self, collider: Any) -> Any:
        """What `explain` cannot see from outside: whether a collider is in use, and its body."""
        with self._turnstile:
            self._check_open()
            self._mirror.sync()
            link: Link = collider._link
            entry: Optional[Entry] = self._mirror.roster.entries.get(link.path.get_key())
            if entry is None:
                return None, False, None, False
            body = body_of(entry.item)
            branch: Branch = entry.item.group  # type: ignore[assignment]
            return (
                is_usable(branch.world),
                entry.item.leaf >= 0,
                None if body is None else body.link,
                entry.item.shape.is_terrain,
            )

    def _would_pair(self, a: Any, b: Any) -> bool:
        with self._turnstile:
            return self._finder.measure(self._item(a), self._item(b)) < INF

    def _gap(self, a: Any, b: Any) -> float:
        with self._turnstile:
            return self._search.gauge.between(self._item(a), self._item(b), INF)

    @cython.final
    @cython.cfunc
    def _item(self, collider: Any) -> Item:
        entry: Entry = self._mirror.roster.entries[link_of(collider, "collider").path.get_key()]
        return entry.item
