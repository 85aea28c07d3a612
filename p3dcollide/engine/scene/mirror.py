"""Follows the scene graph under a root, and writes moved bodies back to it."""

import warnings
from weakref import ref

import cython
from panda3d.core import NodePath

if not cython.compiled:
    from typing import TYPE_CHECKING, Any, Optional

    from ..aliases import Flag, Int
    from ..geometry.pose import inverted, is_regular, is_usable, map_vector, moved_to, same_pose
    from ..geometry.tolerances import CACHE_NOISE
    from ..geometry.vec import magnitude, same, sub
    from ..motion.body import Body
    from ..motion.stepper import Stepper
    from .arguments import BRIDGE
    from .branch import HAS_EFFECTS, Branch, has_moving_effect, node_child_count, node_fancy_bits, path_matrix
    from .limits import MOST_LEVELS
    from .roster import Roster

if not cython.compiled and TYPE_CHECKING:
    from .body_cores import BodyCore


COLLIDER_TAG = "p3dcollide"
# Weak references to the mirrors of each root, by the key of its path.
MIRRORS: dict[Any, list[Any]] = {}
# How many colliders each step checks for an effect that was set above them with no other change.
PATROLLED = cython.declare(Int, 4)


@cython.final
@cython.cclass
class Mirror:
    root: Any
    top: Branch
    roster: Roster
    resolve: Any  # gives the Python object for a collider's path
    branches: dict[Any, Branch]
    polled: list[Branch]
    dropped: list[Branch]
    errors: list[Exception]
    frozen: Int
    absorbing: Int
    patrolled: Int
    has_grown: Flag
    __weakref__: object

    def __init__(self, root: Any, stepper: Stepper, resolve: Any) -> None:
        self.root = root
        self.top = Branch(None, root, root.node())
        self.roster = Roster(stepper, root)
        self.resolve = resolve
        self.branches = {self.top.key: self.top}
        self.polled = []
        self.dropped = []
        self.errors = []
        self.frozen = self.absorbing = self.patrolled = 0
        self.has_grown = False
        MIRRORS.setdefault(self.top.key, []).append(ref(self))

    @cython.cfunc
    def close(self) -> None:
        MIRRORS[self.top.key] = [other for other in MIRRORS.get(self.top.key, []) if other() is not self]
        self.drop(self.top)
        self.retire_dropped()
        roster = self.roster
        for kept in (roster.arrivals, roster.parked):
            roster.leavers.extend(kept.values())
            kept.clear()
        self.pass_on_leavers()
        roster.edits.clear()

    @cython.cfunc
    def pass_on_leavers(self) -> None:
        while self.roster.leavers:
            path, kept = self.roster.leavers.pop()
            if hasattr(kept, "_link"):
                keep_in_worlds(path, kept)

    @cython.cfunc
    @cython.inline
    def refresh(self) -> None:
        """Catches up with user code, unless frozen."""
        if self.frozen == 0:
            self.sync()

    @cython.cfunc
    def sync(self) -> None:
        top = self.top
        if self.polled:
            self.poll()
        if top.take_root_changes() or top.is_forced:
            if top.entry is None:
                self.identify(top)
            top.is_forced = False
            self.walk(top)
            self.finish_walk()
        elif self.roster.edits:
            self.finish_walk()

    @cython.cfunc
    def walk(self, branch: Branch) -> None:
        try:
            if branch is self.top:
                self.visit_children(branch, True, False)
            else:
                self.visit(branch, False)
        except BaseException:
            # As on Ctrl-C. Changes have been taken but not acted on, so the next walk trusts nothing.
            for branch in self.branches.values():
                branch.is_forced = branch.is_rearranged = branch.may_have_strays = True
            raise

    @cython.cfunc
    def finish_walk(self) -> None:
        roster = self.roster
        if self.top.entry is not None and self.top.entry.item.leaf < 0:
            roster.place(self.top, self.top.entry.item)
        self.retire_dropped()
        roster.apply_edits()
        if roster.arrivals:
            roster.settle_arrivals()
        self.pass_on_leavers()
        while roster.warnings:
            warnings.warn(roster.warnings.pop(0), RuntimeWarning, stacklevel=1 if cython.compiled else 5)
        if self.errors:
            first = self.errors[0]
            for error in self.errors[1:]:
                first.add_note(str(error))
            self.errors.clear()
            raise first

    @cython.cfunc
    def poll(self) -> None:
        for branch in self.polled:
            if branch.colliders > 0 and not same_pose(branch.world_now(self.root), branch.world):
                branch.force()

    @cython.cfunc
    def patrol(self) -> None:
        """Setting an effect leaves no trace in any counter, so the colliders take turns to be checked."""
        items = self.roster.space.items
        for _ in range(min(PATROLLED, len(items))):
            self.patrolled = (self.patrolled + 1) % len(items)
            branch: Optional[Branch] = items[self.patrolled].group  # type: ignore[assignment]
            while branch is not None and branch.parent is not None:
                fancy: Int = node_fancy_bits(branch.node)
                if fancy & HAS_EFFECTS and not branch.is_polled and has_moving_effect(branch.node):
                    branch.force()
                branch = branch.parent

    @cython.cfunc
    def visit(self, branch: Branch, parent_moved: Flag) -> None:
        is_changed = branch.is_restless or branch.take_changes() or branch.is_forced
        if not is_changed and not (parent_moved and branch.colliders > 0):
            return
        is_first: Flag = branch.child_nodes is None
        if is_first and branch.entry is None:
            self.identify(branch)
        branch.is_forced = False
        position = branch.stored_position
        moved = self.update_pose(branch, is_changed, is_first)
        self.visit_children(branch, is_changed, moved)
        branch.is_restless = not is_first and not same(position, branch.stored_position)

    @cython.cfunc
    def visit_children(self, branch: Branch, is_changed: Flag, moved: Flag) -> None:
        if is_changed and (branch.children or (node_child_count(branch.node) and self.may_enter(branch))):
            nodes = branch.children_now()
            if (nodes is not branch.child_nodes and nodes != branch.child_nodes) or branch.has_strays():
                self.match_children(branch, nodes)
        elif branch.child_nodes is None:
            branch.child_nodes = ()
        for child in branch.children:
            self.visit(child, moved)

    @cython.cfunc
    def may_enter(self, branch: Branch) -> Flag:
        """Tells once of a branch that is past a limit, unless it is only deep and has no collider."""
        error = branch.excess(len(self.branches))
        branch.is_cut_off = error is not None
        is_lost: Flag = branch.is_cut_off
        if branch.level == MOST_LEVELS:
            is_lost = not branch.path.find(f"**/={COLLIDER_TAG}").is_empty()
        if is_lost and not branch.is_reported:
            self.errors.append(error)
        branch.is_reported = is_lost
        return not branch.is_cut_off

    @cython.cfunc
    def update_pose(self, branch: Branch, is_changed: Flag, is_first: Flag) -> Flag:
        is_teleport: Flag = is_first
        if is_changed:
            local = BRIDGE.pose(path_matrix(branch.path))
            if (
                branch.body is not None
                and not is_first
                and magnitude(sub(local[3], branch.stored_position)) < CACHE_NOISE
            ):
                local = moved_to(local, branch.local[3])
            else:
                branch.stored_position = local[3]
                is_teleport = True
            branch.local = local
        fancy: Int = node_fancy_bits(branch.node) if is_changed or branch.children else 0
        if fancy & HAS_EFFECTS or branch.is_polled:
            self.set_polled(branch, has_moving_effect(branch.node))
        before = branch.world
        branch.world = branch.world_now(self.root)
        if same_pose(before, branch.world) and not is_first:
            return False
        if branch.is_warned and is_usable(branch.world):
            branch.is_warned = False
        if branch.body is not None:
            self.roster.note_body_pose(branch.body, before, branch.world, is_teleport)
        if branch.entry is not None:
            self.roster.follow(branch, branch.entry.item)
        return True

    @cython.cfunc
    def set_polled(self, branch: Branch, is_polled: Flag) -> None:
        if is_polled and not branch.is_polled:
            self.polled.append(branch)
        elif branch.is_polled and not is_polled:
            self.polled.remove(branch)
        branch.is_polled = is_polled

    @cython.cfunc
    def match_children(self, branch: Branch, nodes: Any) -> None:
        """Matches by path: flattening and instancing can put a new path to an old node in the same place."""
        kept: Int = len(branch.children)
        if kept > 0 and (nodes[:kept] != branch.child_nodes or branch.has_strays()):
            kept = 0
        children: list[Branch] = branch.children[:kept]
        known: dict[Any, Branch] = {}
        for index in range(kept, len(branch.children)):
            known[branch.children[index].key] = branch.children[index]
        for node in nodes[kept:]:
            path = NodePath(branch.path, node)
            child: Optional[Branch] = known.get(path.get_key())
            if child is not None and child.node == node:
                del known[child.key]
            else:
                child = Branch(branch, path, node)
                self.branches[child.key] = child
                child.body = self.roster.find_body(child.key)
                self.has_grown = True
            children.append(child)
        old: Branch
        for old in known.values():
            branch.count(-old.colliders)
            self.drop(old)
        branch.children = children
        branch.child_nodes = nodes

    @cython.cfunc
    def identify(self, branch: Branch) -> None:
        if branch.node.has_tags() and branch.node.has_tag(COLLIDER_TAG):
            try:
                handle = self.resolve(branch.path)
            except Exception as error:
                if not branch.is_warned:
                    self.errors.append(error)
                branch.is_warned = branch.parent is None
            else:
                self.roster.bind(branch, handle)

    @cython.cfunc
    def drop(self, branch: Branch) -> None:
        self.dropped.append(branch)
        for child in branch.children:
            self.drop(child)

    @cython.cfunc
    def retire_dropped(self) -> None:
        """Done after the walk, when it is known which of them only moved to another parent."""
        roster = self.roster
        for branch in self.dropped:
            self.set_polled(branch, False)
            if branch.entry is not None and branch.entry.item.group is branch:
                roster.retire(branch.entry)
            if self.branches.get(branch.key) is branch:
                del self.branches[branch.key]
                if branch.body is not None:
                    roster.set_running(branch.body, False)
                    del roster.bodies[branch.key]
                    roster.absent[branch.key] = branch.body.link
                    roster.park(branch.path, branch.body.link)
            branch.children = []
            branch.entry = branch.body = None
        self.dropped.clear()

    @cython.cfunc
    def locate(self, path: Any) -> Optional[Branch]:
        """Catches up with one node and what is beneath it, without a look at its siblings if possible."""
        branch: Optional[Branch] = self.branches.get(path.get_key())
        above: Optional[Branch] = None
        if branch is not None and branch.parent is not None and path.get_parent() == branch.parent.path:
            above = branch.parent
        while above is not None and above.is_unmoved():
            above = above.parent
        if branch is None or above is not self.top or path.is_stashed():
            self.sync()
            return self.branches.get(path.get_key())
        self.has_grown = False
        self.walk(branch)
        # Only a whole walk shows where in the world a node has gone to or come from.
        if self.dropped or self.has_grown:
            self.sync()
        self.finish_walk()
        return branch

    @cython.cfunc
    def reassign(self, branch: Branch) -> None:
        """Call when a body has begun or ended here."""
        if branch.entry is not None:
            self.roster.hand_over(branch.entry.item, branch.owner())
        for child in branch.children:
            self.reassign(child)

    @cython.cfunc
    def write_bodies(self, is_synced: Flag) -> None:
        """With `is_synced`, nothing else has changed since the last walk, so none is needed after this."""
        space = self.roster.space
        written: list[Branch] = []
        for mover in space.unwritten:
            body: Body = mover  # type: ignore[assignment]
            body.is_unwritten = False
            core: BodyCore = body.link
            branch: Optional[Branch] = self.branches.get(core._key)
            if branch is not None and branch.body is body:
                self.write(branch, written)
        space.unwritten.clear()
        self.absorbing += 1
        if written and is_synced:
            self.top.take_root_changes()  # first, since renewing the bounds counts as an edit of each node
        for index in range(len(written) if is_synced else 0):
            branch = written[index]
            while branch is not None and branch is not self.top and branch.absorbed_at != self.absorbing:
                branch.absorbed_at = self.absorbing
                branch.take_changes()
                branch = branch.parent

    @cython.cfunc
    def write(self, branch: Branch, written: list[Branch]) -> None:
        parent = branch.parent
        if (
            branch.body is not None
            and branch.body.is_running
            and parent is not None
            and is_regular(parent.world)
        ):
            position = map_vector(inverted(parent.world), sub(branch.body.position, parent.world[3]))
            branch.local = moved_to(branch.local, position)
            BRIDGE.hold(position)
            if not same(BRIDGE.held(), branch.stored_position):
                branch.path.set_pos(BRIDGE.vector)
                # Read only after that call: GCC 12 optimises away a rounding to float32 and straight back.
                branch.stored_position = BRIDGE.held()
                written.append(branch)
        branch.world = branch.world_now(self.root)
        for child in branch.children:
            if child.colliders > 0:
                self.write(child, written)


@cython.ccall
def mirror_above(path: Any) -> Optional[Mirror]:
    """The mirror of the nearest world that a path is in."""
    while MIRRORS and not path.is_empty():
        for reference in reversed(MIRRORS.get(path.get_key(), ())):
            mirror: Optional[Mirror] = reference()
            if mirror is not None:
                return mirror
        path = path.get_parent()
    return None


@cython.ccall
def keep_in_worlds(path: Any, handle: Any) -> Flag:
    """Has each world that a collider is in hold its Python object. False if it is in none."""
    is_kept: Flag = False
    above = path
    while MIRRORS and not above.is_empty():
        for reference in MIRRORS.get(above.get_key(), ()):
            mirror: Optional[Mirror] = reference()
            if mirror is not None:
                is_kept = True
                mirror.roster.arrivals[path.get_key()] = path, handle
        above = above.get_parent()
    return is_kept


def tidy_mirrors() -> None:
    """Forgets dead worlds, and lets go of what was stashed under live ones and has since left."""
    for key in list(MIRRORS):
        MIRRORS[key] = [reference for reference in MIRRORS[key] if reference() is not None]
        for reference in MIRRORS[key]:
            mirror: Optional[Mirror] = reference()
            if mirror is not None:
                mirror.roster.release_parked()
                mirror.pass_on_leavers()
        if not MIRRORS[key]:
            del MIRRORS[key]
