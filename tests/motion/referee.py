"""Judges recorded motion with geometry of its own: turned boxes, and upright capsules (a sphere is one)."""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linprog

UP = np.array([0.0, 0.0, 1.0])


@dataclass(eq=False)
class Thing:
    kind: str  # "fixed", "one-way", "block", "crate" or "character"
    axes: np.ndarray | None = None  # a box's unit axes, as rows
    half: np.ndarray | None = None
    radius: float = 0
    stem: float = 0
    track: list = field(default_factory=list)  # its centre before the first step and after each
    body: object = None

    @property
    def is_pushable(self):
        return self.kind in ("crate", "character")

    def reach(self, directions):
        if self.axes is None:
            return self.radius + self.stem * np.abs(directions[..., 2])
        return np.abs(directions @ self.axes.T) @ self.half


def parting(a, b, offsets):
    """For each offset of a from b, a plane's normal and the gap along it.

    The gap is never more than the true one, and equals it where shapes overlap or nearly touch.
    """
    if a.axes is not None and b.axes is None:
        gaps, normals = parting(b, a, -offsets)
        return gaps, -normals
    if b.axes is None:
        candidates = offsets.copy()
        candidates[:, 2] -= offsets[:, 2].clip(-a.stem - b.stem, a.stem + b.stem)
        candidates = candidates[:, None] + 1e-12
    elif a.axes is None:
        low, high = np.full(len(offsets), -a.stem), np.full(len(offsets), a.stem)

        def outside(height):
            local = (offsets + height[:, None] * UP) @ b.axes.T
            return local - local.clip(-b.half, b.half)

        for _ in range(40):
            middle = (low + high) / 2
            is_rising = outside(middle) @ b.axes[:, 2] > 0
            low, high = np.where(is_rising, low, middle), np.where(is_rising, middle, high)
        candidates = (outside(low) @ b.axes)[:, None] + 1e-30
    else:
        axes = np.concatenate([a.axes, b.axes, np.cross(a.axes[:, None], b.axes).reshape(-1, 3)])
        axes = axes[np.linalg.norm(axes, axis=1) > 1e-6]
        candidates = axes * np.where(offsets @ axes.T < 0, -1, 1)[..., None]
    candidates = candidates / np.linalg.norm(candidates, axis=-1, keepdims=True)
    gaps = np.einsum("nkc,nc->nk", candidates, offsets) - a.reach(candidates) - b.reach(candidates)
    best = gaps.argmax(axis=1)
    return gaps[np.arange(len(best)), best], candidates[np.arange(len(best)), best]


def deepest_overlap(things):
    """The depth, the step and the pair."""
    worst = (0.0, None, None, None)
    for index, a in enumerate(things):
        for b in things[:index]:
            if "one-way" in (a.kind, b.kind) or a.body is b.body:
                continue
            offsets = np.asarray(a.track) - b.track
            (steps,) = np.nonzero((np.abs(offsets) < a.reach(np.eye(3)) + b.reach(np.eye(3))).all(axis=1))
            if len(steps):
                gaps, _ = parting(a, b, offsets[steps])
                if -gaps.min() > worst[0]:
                    worst = (-gaps.min(), steps[gaps.argmin()], a, b)
    return worst


def crossings(things):
    """How often a body's centre went through a fixed box."""
    count = 0
    for body in (thing for thing in things if thing.body is not None):
        for wall in (thing for thing in things if thing.kind == "fixed" and thing.axes is not None):
            local = (np.asarray(body.track) - wall.track[0]) @ wall.axes.T
            ends = (np.array([-wall.half, wall.half])[:, None] - local[:-1]) / (
                np.diff(local, axis=0) + 1e-30
            )
            count += (
                ends.min(axis=0).max(axis=1).clip(min=0) <= ends.max(axis=0).min(axis=1).clip(max=1)
            ).sum()
    return count


def had_room(things, block, step, travels, spare):
    """Whether the bodies could have made way for four steps of a block's travel, keeping `spare` clear.

    Other blocks are taken to close in, whichever way they were going.
    """
    ahead = 4 * travels[block]
    most = 1.2 * np.linalg.norm(ahead)
    closing = {thing: 4 * np.linalg.norm(travel) for thing, travel in travels.items()}
    centers = np.array([thing.track[min(step, len(thing.track) - 1)] for thing in things])
    extents = np.array(
        [thing.reach(np.eye(3)) + closing.get(thing, most * thing.is_pushable) for thing in things]
    )
    involved, rows, bounds = [block], [], []
    for done, a in enumerate(involved):
        at = things.index(a)
        for index in np.nonzero((np.abs(centers - centers[at]) <= extents + extents[at] + spare).all(axis=1))[
            0
        ]:
            b = things[index]
            if b in involved[: done + 1]:
                continue
            # Nothing dodges before it is touched, so the side on which the block arrives counts too.
            offset = centers[at] - centers[index]
            gaps, normals = parting(a, b, offset + np.outer([0, a is block], travels[block]))
            if b.kind == "one-way" and gaps[0] < -spare:
                continue
            if b.is_pushable and b not in involved:
                involved.append(b)
            for normal in normals:
                gap = normal @ offset - a.reach(normal) - b.reach(normal)
                row = np.zeros((len(things), 3))
                row[at], row[index] = -normal * a.is_pushable, normal * b.is_pushable
                rows.append(row.ravel())
                bounds.append(max(gap - spare, 0) - closing.get(b, 0) + (normal @ ahead if a is block else 0))
    return not rows or linprog(np.zeros(len(rows[0])), rows, bounds, bounds=(-most, most)).status == 0
