"""Two ways to find which of many sphere nodes touch: p3dcollide's, and Panda3D's built-in one."""

from collections.abc import Iterator, Sequence
from time import perf_counter

from panda3d.core import CollisionHandlerQueue, CollisionNode, CollisionSphere, CollisionTraverser, NodePath

from p3dcollide import CollisionWorld, SphereCollider

from .looks import Array
from .sample import Node

TESTS_PER_FRAME = 400_000


class Finder:
    """After a search, `pairs` has the touching (i, j) with i < j, and `seconds` the time that it took."""

    nodes: Sequence[Node]
    pairs: list[tuple[int, int]]
    seconds: float

    def place(self, centers: Array) -> None:
        for node, center in zip(self.nodes, centers.tolist(), strict=True):
            node.set_pos(*center)


class WorldFinder(Finder):
    def __init__(self, world: CollisionWorld, parent: Node, radii: Array) -> None:
        self.world = world
        self.nodes = [SphereCollider(radius, parent=parent, owner=i) for i, radius in enumerate(radii)]

    def search(self, centers: Array) -> None:
        self.place(centers)
        start = perf_counter()
        self.world.step(0)
        found = [(contact.collider.owner, contact.other.owner) for contact in self.world.contacts()]
        self.seconds = perf_counter() - start
        self.pairs = sorted((min(pair), max(pair)) for pair in found)


class BuiltInFinder(Finder):
    """It tries every pair, so its work is shared among frames to keep the window usable."""

    def __init__(self, radii: Array) -> None:
        self.root: Node = NodePath("built-in")
        self.queue = CollisionHandlerQueue()
        self.nodes = [self.add_sphere(i, radius) for i, radius in enumerate(radii)]
        # A traverser takes 32 colliders to a pass, so shares of whole passes add no work.
        share = 32 * max(TESTS_PER_FRAME // len(radii) // 32, 1)
        self.traversers = []
        for first in range(0, len(radii), share):
            self.traversers.append(CollisionTraverser())
            for node in self.nodes[first : first + share]:
                self.traversers[-1].add_collider(node, self.queue)

    def add_sphere(self, index: int, radius: float) -> Node:
        node = CollisionNode(str(index))
        node.add_solid(CollisionSphere(0, 0, 0, radius))
        return self.root.attach_new_node(node)

    def search(self, centers: Array) -> Iterator[None]:
        """Yields after each frame's share of the work."""
        self.place(centers)
        found, seconds = [], 0.0
        for traverser in self.traversers:
            start = perf_counter()
            traverser.traverse(self.root)
            found += [(int(entry.from_node.name), int(entry.into_node.name)) for entry in self.queue.entries]
            seconds += perf_counter() - start
            yield
        self.seconds = seconds
        self.pairs = sorted({(min(pair), max(pair)) for pair in found})
