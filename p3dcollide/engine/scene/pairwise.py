"""Questions about one or two colliders, which need no world."""

import cython
from panda3d.core import LVector3f

if not cython.compiled:
    from math import fabs
    from typing import Any, Optional

    from ..aliases import Flag, Vec
    from ..geometry.pose import IDENTITY, axes_size, map_point, moved_to
    from ..geometry.tolerances import INF, SINGLE_NOISE
    from ..geometry.vec import Z_AXIS, ZERO, add, dot, longest_axis, times
    from ..spatial.item import NO_ITEM, Item
    from ..spatial.measure import Gauge
    from ..spatial.settings import Settings
    from ..spatial.shapes import PLANAR, Frame
    from ..spatial.swarm import touching_spheres
    from .arguments import as_point, read_array, read_flat, read_rows, read_sizes, repeated
    from .branch import pose_within
    from .links import Link, link_of
    from .mirror import Mirror, mirror_above
    from .results import Contact, make_contact


# Scratch space by depth axis, taken out while it is in use.
GAUGES: dict[Any, Gauge] = {}
Z_UP = cython.declare(Frame, Frame(False, None))
Y_UP = cython.declare(Frame, Frame(True, None))
POINT_SETTINGS = cython.declare(Settings, NO_ITEM.settings)


@cython.ccall
def default_frame() -> Frame:
    # Read each time: the coordinate system may be configured after import.
    return Y_UP if LVector3f.up()[1] != 0.0 else Z_UP


@cython.final
@cython.cclass
class Setting:
    """The space in which to answer: that of the nearest world, or else of the top of the graph."""

    root: Any
    frame: Frame
    # Of the last measurement.
    normal: Vec
    point: Vec

    @cython.cfunc
    def item(self, link: Link) -> Item:
        return link.placed(pose_within(link.path, self.root), self.frame)

    @cython.cfunc
    def measure(self, a: Item, b: Item, limit: float) -> float:
        key = longest_axis(self.frame.depth)
        gauge: Optional[Gauge] = GAUGES.pop(key, None)
        if gauge is None:
            gauge = Gauge(self.frame)
        gap = gauge.between(a, b, limit)
        self.normal = gauge.best.normal
        self.point = gauge.best.point
        gauge.release()
        GAUGES[key] = gauge
        return gap


@cython.cfunc
def setting_of(first: Link, second: Link) -> Setting:
    mirror = mirror_above(first.path)
    if mirror is None and second is not first:
        mirror = mirror_above(second.path)
    setting: Setting = Setting.__new__(Setting)
    setting.root = None if mirror is None else mirror.root
    setting.frame = default_frame() if mirror is None else mirror.roster.space.frame
    return setting


def gap_between(a: Link, b: Link, limit: float) -> float:
    setting = setting_of(a, b)
    return setting.measure(setting.item(a), setting.item(b), limit)


def contact_between(first: Any, second: Any) -> Optional[Contact]:
    own: Link = first._link
    other = link_of(second, "other")
    setting = setting_of(own, other)
    a = setting.item(own)
    b = setting.item(other)
    offset = ZERO
    if setting.root is None and a.shape.alignment == PLANAR and b.shape.alignment == PLANAR:
        # With no world, 2D shapes that share their plane part within it, not by a step out of it.
        frame: Frame = frame_around(None)
        level = dot(a.pose[3], frame.depth)
        if lies_at(a, frame.depth, level) and lies_at(b, frame.depth, level):
            setting.frame = frame
            offset = times(frame.depth, level)
            a = setting.item(own)
            b = setting.item(other)
    gap = setting.measure(a, b, 0.0)
    if gap > 0.0:
        return None
    return make_contact(first, second, gap, setting.normal, add(setting.point, offset))


@cython.cfunc
def lies_at(item: Item, depth: Vec, level: float) -> Flag:
    """Whether a 2D shape lies in the plane at one depth."""
    tilt = fabs(dot(item.pose[0], depth)) + fabs(dot(item.pose[2], depth))
    return tilt <= SINGLE_NOISE * axes_size(item.pose) and dot(item.pose[3], depth) == level


def nearest_point(link: Link, point: Any) -> Any:
    setting = setting_of(link, link)
    target = read_flat(point, "point", setting.frame.depth)
    ball: Item = Item(POINT_SETTINGS, 0)
    ball.place(moved_to(IDENTITY, target), setting.frame)
    gap = setting.measure(ball, setting.item(link), INF)
    if gap == INF:
        raise ValueError(f"collider {link.path.get_name()!r} is empty, so it has no closest point")
    return as_point(target if gap <= 0.0 else setting.point)


def center_of(link: Link) -> Any:
    setting = setting_of(link, link)
    center = link.record.settings.center_in(setting.frame)
    return as_point(map_point(pose_within(link.path, setting.root), center))


def frame_around(path: Any, planar: Flag = True) -> Frame:
    """The frame for a collider at this path. Two numbers are a vector in a 2D world, or if `planar`."""
    mirror: Optional[Mirror] = None if path is None else mirror_above(path)
    if mirror is not None and mirror.roster.space.frame.is_flat():
        return mirror.roster.space.frame
    if not planar:
        return default_frame()
    return Frame(True, "xy") if default_frame().y_is_up else Frame(False, "xz")


def sphere_pairs(centers: Any, radii: Any) -> Any:
    """The spheres that touch, as an (m, 2) array of indices with i < j, in order.

    `centers` has the shape (n, 3) or (n, 2). `radii` is one number, or one for each sphere.
    """
    rows = read_array(centers, "centers")
    rows = read_rows(rows, "centers", Z_AXIS if rows.ndim == 2 and rows.shape[1] == 2 else ZERO)
    sizes = read_sizes(radii, "radii", False)
    if len(sizes) not in (1, len(rows)):
        raise ValueError(f"radii must be one number or {len(rows)}, but has {len(sizes)}")
    return touching_spheres(repeated(rows, len(rows)), repeated(sizes, len(rows)))
