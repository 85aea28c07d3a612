"""Puts the drop-in traverser's questions to the engine, and reports as the built-in system does."""

import cython

if not cython.compiled:
    from typing import Any, Optional

    from ..aliases import Bits, Flag, Int, Pose, Vec
    from ..geometry.cast import Caster, TriangleRay
    from ..geometry.convex import Convex
    from ..geometry.pose import IDENTITY, inverted, moved_to, pull_back
    from ..geometry.vec import ZERO, add, cross, facing, sub, unit
    from ..spatial.item import NO_ITEM, Item
    from ..spatial.placement import NOWHERE, Pieces
    from ..spatial.space import Nearby
    from .arguments import read_vector
    from .branch import composed_pose, pose_within
    from .findings import Finding, Findings
    from .shadow import ROLE_FLOOR, Part, Shadow, Twin, is_invertible, sweep_of


@cython.cclass
class ProberBase:
    """Use: `begin`; for each from node `aim`, then one call for each of its solids; `finish`."""

    shadow: Shadow
    nearby: Nearby
    caster: Caster
    pieces: Pieces
    ray: TriangleRay
    tip: Convex
    findings: Findings
    is_fluid: Flag
    serial: Int
    # The from node.
    mover: Any
    node: Any
    mask: Bits
    pose: Pose
    back: Pose  # to where it was a frame ago
    with_motion: Flag  # whether the motion of into nodes counts

    def __init__(self, root: Any, read: Any, make: Any) -> None:
        self.shadow = Shadow(root, read)
        self.nearby = Nearby(self.shadow.space)
        self.caster = Caster(ZERO)
        self.pieces = Pieces()
        self.ray = TriangleRay()
        self.tip = Convex()
        self.findings = Findings(make)
        self.mover = self.node = None
        self.is_fluid = self.with_motion = False
        self.serial = 0
        self.mask = 0
        self.pose = self.back = IDENTITY

    def begin(self, is_fluid: Flag) -> None:
        self.is_fluid = is_fluid
        self.findings.current.clear()
        self.findings.rows.clear()
        self.shadow.follow(False)
        if is_fluid:
            self.shadow.find_motion()

    def aim(self, mover: Any, path: Any, node: Any) -> bool:
        """False if the node can meet nothing. `mover` is handed to its entries."""
        root = self.shadow.root
        self.mask = node.get_from_collide_mask().get_word()
        twin: Optional[Twin] = self.shadow.solid_twins.get(path.get_key())
        is_beneath: Flag = twin is not None or root.is_ancestor_of(path)
        if self.mask == 0 or not (is_beneath or root.is_same_graph(path)):
            return False
        self.shadow.want(self.mask)
        self.mover = mover
        self.node = node
        if twin is not None:
            self.pose = twin.branch.world
        else:
            self.pose = composed_pose(path, root) if is_beneath else pose_within(path, root)
        self.with_motion = self.is_fluid
        self.back = inverted(sweep_of(path, root)) if self.is_fluid else IDENTITY
        return is_invertible(self.pose)

    def reroute(self, start: Any, end: Any) -> None:
        """Has the from node sweep between two offsets from where it is, among things that stand still."""
        last = read_vector(end, "end", ZERO)
        self.pose = moved_to(self.pose, add(self.pose[3], last))
        self.back = moved_to(IDENTITY, sub(read_vector(start, "start", ZERO), last))
        self.with_motion = False

    def finish(self) -> list[Any]:
        self.mover = self.node = None
        self.pieces.placement = NOWHERE
        self.nearby.item = NO_ITEM
        return self.findings.take()

    @cython.cfunc
    def admits(self, item: Item) -> Flag:
        twin: Twin = item.group  # type: ignore[assignment]
        return (
            twin.mask & self.mask != 0 and twin.branch.node != self.node and is_invertible(twin.branch.world)
        )

    @cython.cfunc
    def close(self, solid: Any, origin: Vec) -> None:
        self.serial += 1
        self.findings.close(self.mover, solid, self.pose, origin, self.serial)

    @cython.cfunc
    def front(self, item: Item) -> Vec:
        """The normal of the present triangle's front; zero if it has no area."""
        facet = self.pieces.facet
        part: Part = item.link
        normal = cross(sub(facet.b, facet.a), sub(facet.c, facet.a))
        if part.role == ROLE_FLOOR:
            normal = facing(normal, self.shadow.space.frame.up)
        return unit(pull_back(item.inverse, normal), ZERO)

    @cython.cfunc
    def whole(self, item: Item) -> Finding:
        self.pieces.begin(item)
        return self.findings.at(item, self.pieces.facet)
