"""The colliders and bodies of one world: arriving, moving, changing hands and leaving."""

from weakref import WeakValueDictionary

import cython

if not cython.compiled:
    from typing import TYPE_CHECKING, Any, Optional

    from ..aliases import Flag, Int, Pose
    from ..geometry.pose import is_usable, map_point, same_axes, same_pose
    from ..geometry.tolerances import FARTHEST
    from ..geometry.vec import add, same, sub
    from ..motion.block import Block
    from ..motion.body import Body, body_of
    from ..motion.stepper import Stepper
    from ..spatial.item import NO_ITEM, Item
    from ..spatial.pair import Pair
    from ..spatial.space import Space
    from .branch import Branch
    from .links import STAY, Entry

if not cython.compiled and TYPE_CHECKING:
    from .body_cores import BodyCore


@cython.final
@cython.cclass
class Roster:
    space: Space
    stepper: Stepper
    root: Any
    entries: dict[Any, Entry]  # by the key of the path
    bodies: dict[Any, Body]
    absent: Any  # bodies whose nodes are out of the world, for as long as the user keeps them
    edits: list[Entry]
    staying: dict[Any, Entry]  # those with on_stay callbacks
    recheck: list[Pair]  # whose sides may have begun or ceased to notice each other
    # Python objects kept for the user, though they are not in the mirror: just made, or stashed.
    arrivals: dict[Any, Any]
    parked: dict[Any, Any]
    leavers: list[Any]  # those that have left, perhaps for a world that has yet to see them
    starts: dict[Any, Any]  # by key, the path and pose of what was teleported while left out, until a step
    serial: Int
    warnings: list[str]

    def __init__(self, stepper: Stepper, root: Any) -> None:
        self.space = stepper.space
        self.stepper = stepper
        self.root = root
        self.entries = {}
        self.bodies = {}
        self.absent = WeakValueDictionary()
        self.edits = []
        self.staying = {}
        self.recheck = []
        self.arrivals = {}
        self.parked = {}
        self.leavers = []
        self.starts = {}
        self.serial = 0
        self.warnings = []

    @cython.cfunc
    def bind(self, branch: Branch, handle: Any) -> None:
        """A collider that has only moved to another parent keeps its entry, and so its pairs."""
        entry: Optional[Entry] = self.entries.get(branch.key)
        if entry is None:
            self.serial += 1
            entry = Entry(handle, branch.key, self.serial, self.edits)
            self.entries[branch.key] = entry
            self.note_listeners(entry)
            self.parked.pop(id(handle), None)
        entry.item.group = branch
        branch.entry = entry
        branch.count(1)
        self.hand_over(entry.item, branch.owner())

    @cython.cfunc
    def retire(self, entry: Entry) -> None:
        item = entry.item
        if item.leaf >= 0:
            self.space.remove(item)
        self.hand_over(item, None)
        del self.entries[entry.key]
        self.staying.pop(entry.key, None)
        self.park(entry.link.path, entry.handle)
        entry.retire()

    @cython.cfunc
    def park(self, path: Any, kept: Any) -> None:
        if self.root.is_ancestor_of(path):
            self.parked[id(kept)] = path, kept
        else:
            self.leavers.append((path, kept))

    @cython.cfunc
    def settle_arrivals(self) -> None:
        while self.arrivals:
            key, (path, handle) = self.arrivals.popitem()
            if key not in self.entries:
                self.park(path, handle)

    @cython.cfunc
    def release_parked(self) -> None:
        for key, (path, _) in list(self.parked.items()):
            if not self.root.is_ancestor_of(path) and key in self.parked:
                self.leavers.append(self.parked.pop(key))

    @cython.cfunc
    def hand_over(self, item: Item, body: Optional[Body]) -> None:
        old = body_of(item)
        if old is body:
            return
        item.mover = body
        if old is not None:
            old.items.remove(item)
            old.list_parts()
        if body is not None:
            body.items.append(item)
            body.list_parts()
        if item.leaf >= 0:
            self.space.note_change(item)

    @cython.cfunc
    def place(self, branch: Branch, item: Item) -> None:
        """Puts an item where its branch is, and in or out of the space as that demands."""
        pose = branch.world
        is_live = is_usable(pose)
        if is_live:
            branch.is_warned = False
            if item.leaf >= 0 and not same_pose(pose, item.node_pose):
                self.note_move(item, pose)
            item.place(pose, self.space.frame)
            is_live = item.settings.is_enabled and not item.is_void()
        else:
            self.warn_about(branch)
        if is_live == (item.leaf >= 0):
            if is_live:
                self.space.update(item)
            return
        if is_live:
            self.space.add(item)
            if self.starts and item.settings.is_continuous:
                self.resume_from_start(branch, item)
        else:
            self.space.remove(item)
        body = body_of(item)
        if body is not None:
            body.list_parts()

    @cython.cfunc
    def resume_from_start(self, branch: Branch, item: Item) -> None:
        """A pooled bullet is swept from the muzzle, whether it was put there before or after waking."""
        start = self.starts.pop(branch.key, None)
        if start is not None and is_usable(start[1]) and item.mover is None:
            item.before = start[1]
            item.is_new = False
            item.is_displaced = True
            self.stepper.displaced.append(item)

    @cython.cfunc
    def follow(self, branch: Branch, item: Item) -> None:
        """Like `place`, when only the branch's pose has changed. Most moves turn nothing."""
        pose = branch.world
        if item.leaf < 0 or not (
            item.shape.is_convex and same_axes(pose, item.node_pose) and is_usable(pose)
        ):
            self.place(branch, item)
            return
        if not same(pose[3], item.node_pose[3]):
            self.note_move(item, pose)
        item.node_pose = pose
        item.put_convex(self.space.frame.flat(map_point(pose, item.center)))
        self.space.update(item)

    @cython.cfunc
    def note_move(self, item: Item, pose: Pose) -> None:
        item.drift = self.space.frame.flat(sub(pose[3], item.node_pose[3]))
        item.has_moved = item.has_moved or not item.is_new
        body = body_of(item)
        if isinstance(body, Block):
            body.list_parts()
        if body is not None and (body.is_pushable or body.has_jumped):
            item.is_displaced = False
        elif not item.is_displaced:
            item.is_displaced = True
            item.before = item.node_pose
            self.stepper.displaced.append(item)

    @cython.cfunc
    def warn_about(self, branch: Branch) -> None:
        while branch.parent is not None and not is_usable(branch.parent.world):
            branch = branch.parent
        if not branch.is_warned:
            branch.is_warned = True
            self.warnings.append(
                f"the transform of {branch.node.name!r} is not finite, or is beyond {FARTHEST:g}: "
                "the colliders at and beneath it are left out until it is mended"
            )

    @cython.cfunc
    def apply_edits(self) -> None:
        for entry in self.edits:
            entry.is_edited = False
            item = entry.item
            if item is NO_ITEM:
                continue
            self.note_listeners(entry)
            if item.settings is entry.link.record.settings:
                continue
            item.settings = entry.link.record.settings
            item.set_shape(item.settings.shape)
            branch: Branch = item.group  # type: ignore[assignment]
            body = body_of(item)
            if body is not None:
                # A body's items are ahead of its branch by rounding; that is no move.
                item.node_pose = branch.world
                body.list_parts()
            self.place(branch, item)
            self.recheck.extend(item.pairs)
        self.edits.clear()

    @cython.cfunc
    def note_listeners(self, entry: Entry) -> None:
        if entry.link.callbacks is not None and entry.link.callbacks[STAY]:
            self.staying[entry.key] = entry
        else:
            self.staying.pop(entry.key, None)

    @cython.cfunc
    def find_body(self, key: Any) -> Optional[Body]:
        body: Optional[Body] = self.bodies.get(key)
        if body is None and self.absent:
            core: Optional[BodyCore] = self.absent.pop(key, None)
            if core is not None:
                body = self.bodies[key] = core._body
                self.parked.pop(id(core), None)
        return body

    @cython.cfunc
    def set_running(self, body: Body, is_running: Flag) -> None:
        if body.is_running == is_running:
            return
        body.is_running = is_running
        members: list[Any] = self.stepper.bodies if body.is_pushable else self.stepper.blocks
        if is_running:
            members.append(body)
        else:
            members.remove(body)
            body.note_teleport()
            body.forget_touches()
            body.forget_hits()

    @cython.cfunc
    def note_body_pose(self, body: Body, before: Pose, after: Pose, is_teleport: Flag) -> None:
        """User code has moved or turned a body's node, or an ancestor of it."""
        self.set_running(body, is_usable(after))
        if not body.is_running:
            return
        body.wake()
        if is_teleport or not is_usable(before) or (body.is_new and not same(before[3], after[3])):
            body.note_teleport()
            body.position = after[3]
        else:
            shift = sub(after[3], before[3])
            body.position = add(body.position, shift)
            if body.is_pushable:
                body.ancestor_shift = add(body.ancestor_shift, self.space.frame.flat(shift))
