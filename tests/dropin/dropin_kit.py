"""Scenes for both systems, and ways to compare what they find."""

import numpy as np
from direct.showbase.EventManager import EventManager
from direct.showbase.MessengerGlobal import messenger
from panda3d import core
from panda3d.core import BitMask32, CardMaker, CollisionNode, CollisionPolygon, Filename, Loader, LPoint3f

from p3dcollide import dropin

SYSTEMS = core, dropin


def into(parent, *solids, name="into", mask=None):
    node = CollisionNode(name)
    for solid in solids:
        node.add_solid(solid)
    if mask is not None:
        node.set_into_collide_mask(mask)
    return parent.attach_new_node(node)


def mover(parent, *solids, name="from", mask=None):
    path = into(parent, *solids, name=name, mask=0)
    path.node().set_from_collide_mask(BitMask32.all_on() if mask is None else mask)
    return path


def polygon(*corners):
    return CollisionPolygon(*(LPoint3f(*corner) for corner in corners))


def square(half=1.0, z=0.0):
    return polygon((-half, -half, z), (half, -half, z), (half, half, z), (-half, half, z))


def wall(a, b):
    """Upright, and facing to the right of the way from a to b."""
    return polygon((*a, -5), (*b, -5), (*b, 5), (*a, 5))


def card(parent, name="card"):
    """A visible square that faces up."""
    maker = CardMaker(name)
    maker.set_frame(*(LPoint3f(x, y, 0) for x, y in [(-1, -1), (1, -1), (1, 1), (-1, 1)]))
    return parent.attach_new_node(maker.generate())


def load(file):
    options = core.LoaderOptions(core.LoaderOptions.LF_no_cache)
    page = core.load_prc_file_data("", "notify-level-gobj fatal")
    node = Loader.get_global_ptr().load_sync(Filename.from_os_specific(str(file)), options)
    core.unload_prc_file(page)
    return core.NodePath(node)


class Finder:
    """A traverser and its queue."""

    def __init__(self, system, *movers, fluid=False):
        self.traverser, self.queue = system.CollisionTraverser(), system.CollisionHandlerQueue()
        self.traverser.respect_prev_transform = fluid
        for path in movers:
            self.traverser.add_collider(path, self.queue)

    def __call__(self, root):
        self.traverser.traverse(root)
        return list(self.queue.entries)


def found(root, *movers, fluid=False, system=dropin):
    return Finder(system, *movers, fluid=fluid)(root)


def names(entries):
    return [entry.into_node.name for entry in entries]


def close(a, b, tolerance=1e-4):
    return np.allclose(tuple(a), tuple(b), rtol=0, atol=tolerance)


def depth(entry, space):
    return (entry.get_surface_point(space) - entry.get_interior_point(space)).length()


def figures(entry, space, interior=True):
    rows = [entry.get_surface_point(space), entry.get_surface_normal(space).normalized()]
    return np.array([*rows, entry.get_interior_point(space)] if interior else rows)


def assert_same(theirs, ours, space, interior=True, tolerance=2e-3):
    """The same pairs in the same order, with the same points and normals."""

    def pairs(entries):
        return [(entry.from_node_path, entry.from_solid, entry.into_node_path) for entry in entries]

    assert pairs(ours) == pairs(theirs)
    for a, b in zip(theirs, ours, strict=True):
        assert a.into_node.is_geom_node() or a.into_solid == b.into_solid
        mine, other = figures(b, space, interior), figures(a, space, interior)
        if not np.allclose(mine, other, rtol=0, atol=tolerance):
            # At a graze the built-in float32 arithmetic is the less exact, so a closed form decides.
            assert is_exact_hit(b) and close(mine[0], other[0], 10 * tolerance), (mine, other)


def is_exact_hit(entry):
    """Whether a line's entry lies on that line, and on its sphere or plane with the right normal."""
    line, solid, path = entry.from_solid, entry.into_solid, entry.into_node_path
    if not isinstance(line, core.CollisionRay | core.CollisionSegment):
        return False
    way = line.direction if isinstance(line, core.CollisionRay) else line.point_b - line.point_a
    offset = entry.get_surface_point(entry.from_node_path) - line.collision_origin
    point, normal = entry.get_surface_point(path), entry.get_surface_normal(path)
    if isinstance(solid, core.CollisionSphere):
        error = (solid.center + normal * solid.radius - point).length()
    elif isinstance(solid, core.CollisionPlane):
        error = abs(solid.dist_to_plane(point)) + (normal - solid.get_normal()).length()
    else:
        return False
    return max(error, offset.cross(way.normalized()).length()) < 2e-6 * (offset.length() + 10)


def delivered():
    """Empties Panda3D's event queue as a frame does, and gives each (name, entry) that it sent."""
    heard = []
    send = messenger.send

    def listen(name, arguments=(), *others):
        if not name.startswith("p3dcollide"):
            heard.append((name, *arguments))
        send(name, list(arguments), *others)

    messenger.send = listen
    try:
        EventManager(core.EventQueue.get_global_event_queue()).doEvents()
    finally:
        del messenger.send
    return heard
