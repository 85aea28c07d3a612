"""Every row, in the order of the table."""

from . import (
    bodies,
    drawing,
    dropin,
    frames,
    levels,
    pairs,
    projectiles,
    queries,
    rays,
    snapshots,
    startup,
    sweeps,
)
from .harness import Row, Sizer

FAMILIES = (
    frames,
    rays,
    sweeps,
    bodies,
    projectiles,
    snapshots,
    pairs,
    queries,
    dropin,
    startup,
    levels,
    drawing,
)


def all_rows(size: Sizer = lambda count: count) -> list[Row]:
    return [row for family in FAMILIES for row in family.rows(size)]
