"""Every row, in the order of the table."""

from . import bodies, frames, rays
from .harness import Row, Sizer


def all_rows(size: Sizer = lambda count: count) -> list[Row]:
    return [row for family in (frames, rays, bodies) for row in family.rows(size)]
