"""Draws the samples' art. Run `python models/generate.py` to rewrite the .egg files beside it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from math import cos, pi, radians, sin
from pathlib import Path

Flat = tuple[float, float]
Point = tuple[float, float, float]

INK, WHITE, BLUSH = "2b2440", "ffffff", "ff9aa8"
GRASS, DARK_GRASS, EARTH, DARK_EARTH = "7ccb5e", "56a94e", "7a5540", "684636"
LAYER_GAP = 0.01


def numbers(values: Sequence[float]) -> str:
    return " ".join(f"{round(value, 3) + 0.0:g}" for value in values)


class Egg:
    """Coloured polygons, each with its corners anticlockwise. Colours are hex RGB or RGBA."""

    def __init__(self) -> None:
        self.vertices: dict[str, int] = {}
        self.polygons: list[list[int]] = []
        self.depth = 0.0

    def vertex(self, point: Point, colour: str | None, normal: Point | None = None) -> int:
        text = numbers(point)
        if normal:
            text += f" <Normal> {{ {numbers(normal)} }}"
        if colour:
            text += f" <RGBA> {{ {numbers([byte / 255 for byte in bytes.fromhex(colour.ljust(8, 'f'))])} }}"
        return self.vertices.setdefault(text, len(self.vertices))

    def polygon(self, points: Sequence[Point], colour: str, normal: Point | None = None) -> None:
        self.polygons.append([self.vertex(point, colour, normal) for point in points])

    def paint(self, outline: Sequence[Flat], colour: str) -> None:
        """Adds a flat shape in X and Z, in front of those before it."""
        self.depth -= LAYER_GAP
        self.polygon([(x, self.depth, z) for x, z in outline], colour)

    def fade(self, half_width: float, stops: Sequence[tuple[float, str]]) -> None:
        """Adds an upright gradient through (height, colour) stops."""
        for (low, below), (high, above) in pairwise(stops):
            corners = [(-1, low, below), (1, low, below), (1, high, above), (-1, high, above)]
            self.polygons.append([self.vertex((x * half_width, 0, z), colour) for x, z, colour in corners])

    def text(self) -> str:
        lines = ["<CoordinateSystem> { Z-up }", "<VertexPool> v {"]
        lines += [f"<Vertex> {index} {{ {text} }}" for text, index in self.vertices.items()]
        lines.append("}")
        lines += [f"<Polygon> {{ <VertexRef> {{ {numbers(row)} <Ref> {{ v }} }} }}" for row in self.polygons]
        return "\n".join(lines) + "\n"


def arc(x: float, z: float, wide: float, tall: float, start: float, end: float, steps: int) -> list[Flat]:
    angles = [radians(start + (end - start) * step / steps) for step in range(steps + 1)]
    return [(x + wide * cos(angle), z + tall * sin(angle)) for angle in angles]


def oval(x: float, z: float, wide: float, tall: float | None = None, sides: int = 14) -> list[Flat]:
    return arc(x, z, wide, tall or wide, 0, 360, sides)[:-1]


def box(left: float, bottom: float, right: float, top: float, radius: float = 0) -> list[Flat]:
    if not radius:
        return [(left, bottom), (right, bottom), (right, top), (left, top)]
    left, bottom, right, top = left + radius, bottom + radius, right - radius, top - radius
    corners = [(right, top), (left, top), (left, bottom), (right, bottom)]
    return [
        point
        for turn, (x, z) in enumerate(corners)
        for point in arc(x, z, radius, radius, 90 * turn, 90 * turn + 90, 5 if radius > 0.2 else 2)
    ]


def drawing(*shapes: tuple[Sequence[Flat], str]) -> Egg:
    egg = Egg()
    for outline, colour in shapes:
        egg.paint(outline, colour)
    return egg


def character(skin: str, shade: str, belly: str) -> Egg:
    """0.9 wide and 1.3 tall, standing on the origin and looking right."""
    egg = Egg()
    for x in (-0.22, 0.22):
        egg.paint(oval(x * 1.15, 1.15, 0.14, 0.15), shade)
        egg.paint(oval(x, 0.09, 0.19, 0.09), shade)
    egg.paint(box(-0.45, 0.08, 0.45, 1.24, 0.4), shade)
    egg.paint(box(-0.41, 0.12, 0.41, 1.2, 0.37), skin)
    egg.paint(oval(0.05, 0.33, 0.23, 0.17), belly)
    for x, cheek in ((-0.1, -0.23), (0.21, 0.32)):
        egg.paint(oval(cheek, 0.65, 0.075, 0.05), BLUSH)
        egg.paint(oval(x, 0.85, 0.125, 0.15), WHITE)
        egg.paint(oval(x + 0.035, 0.84, 0.07, 0.09), INK)
    egg.paint(arc(0.06, 0.66, 0.11, 0.11, 180, 360, 6), INK)
    return egg


def block(width: float, height: float) -> Egg:
    x, z = width / 2, height / 2
    egg = drawing(
        (box(-x, -z, x, z, 0.08), "4c3f86"),
        (box(0.07 - x, 0.07 - z, x - 0.07, z - 0.07, 0.08), "b3a4f0"),
        (box(0.07 - x, 0.07 - z, x - 0.07, z - 0.16, 0.08), "8f7ddb"),
    )
    for side in (-1, 1):
        for level in (-1, 1):
            egg.paint(oval(side * (x - 0.24), level * (z - 0.26) - 0.03, 0.06, sides=8), "4c3f86")
        egg.paint(arc(side * 0.36, 0.22, 0.23, 0.26, 180, 360, 8), WHITE)
        egg.paint(arc(side * 0.33, 0.22, 0.11, 0.16, 180, 360, 6), INK)
        egg.paint(box(side * 0.36 - 0.27, 0.2, side * 0.36 + 0.27, 0.27), INK)
    egg.paint(box(-0.22, -0.26, 0.22, -0.17, 0.04), INK)
    return egg


def crate() -> Egg:
    planks = [(box(x, -0.36, x + 0.22, 0.36), "c4863f") for x in (-0.36, -0.11, 0.14)]
    brace = [(-0.36, -0.36), (-0.24, -0.36), (0.36, 0.24), (0.36, 0.36), (0.24, 0.36), (-0.36, -0.24)]
    return drawing(
        (box(-0.5, -0.5, 0.5, 0.5), "7d4e25"),
        (box(-0.46, -0.46, 0.46, 0.46), "e8b263"),
        (box(-0.36, -0.36, 0.36, 0.36), "99622e"),
        *planks,
        (brace, "e8b263"),
    )


def star() -> Egg:
    def points(size: float) -> list[Flat]:
        reaches = [size * (0.52 if index % 2 else 1) for index in range(10)]
        return [(-reach * sin(i * pi / 5), reach * cos(i * pi / 5)) for i, reach in enumerate(reaches)]

    return drawing((points(0.47), "e09a1b"), (points(0.38), "ffe14d"), (points(0.18), "fff6b8"))


def tiles() -> Iterator[tuple[str, Egg]]:
    """Each is one unit wide, with its origin at the top left."""
    pebbles = [
        (oval(x, z, size, size * 0.7, 8), DARK_EARTH)
        for x, z, size in ((0.25, -0.6, 0.09), (0.75, -0.85, 0.06))
    ]
    yield "earth", drawing((box(0, -1, 1, 0), EARTH), *pebbles)
    fringe = [(arc(x, -0.2, 0.25, 0.17, 180, 360, 6), DARK_GRASS) for x in (0.25, 0.75)]
    yield "grass", drawing((box(0, -0.2, 1, 0), DARK_GRASS), *fringe, (box(0, -0.16, 1, 0), GRASS))
    yield (
        "stone",
        drawing(
            (box(0, -1, 1, 0), "6f7488"),
            (box(0.03, -0.47, 0.97, -0.03, 0.07), "a5abbd"),
            (box(0, -0.97, 0.47, -0.53), "959bb0"),
            (box(0.53, -0.97, 1, -0.53), "959bb0"),
        ),
    )
    yield (
        "plank",
        drawing(
            (box(0, -0.3, 1, 0, 0.06), "8a5a30"),
            (box(0.03, -0.23, 0.97, -0.03, 0.05), "dfa864"),
            *[(oval(x, -0.13, 0.035, sides=6), "8a5a30") for x in (0.16, 0.84)],
        ),
    )


def backdrop() -> Egg:
    """Sky, clouds and hills: 32 wide and 20 tall, centred."""
    egg = Egg()
    egg.fade(16, [(-10, "fff1d6"), (-2, "fff1d6"), (2.5, "bfe6f7"), (10, "78bdf0")])
    egg.paint(oval(3.6, 5.3, 1.35, sides=28), "dcf0ee")
    egg.paint(oval(3.6, 5.3, 1, sides=28), "fffbdc")
    for x, z, size in ((-6.5, 4.9, 0.8), (-2.5, 3.3, 1), (5, 5, 0.7), (12.5, 3.9, 0.8), (5.2, -0.1, 0.5)):
        for offset, radius in ((-1, 0.6), (0, 1), (1.1, 0.7)):
            egg.paint(arc(x + offset * size, z, radius * size, radius * size * 0.9, 0, 180, 10), WHITE)
    for x, top in ((-11, 0.6), (-4.5, 1.5), (1.5, 0.2), (6, -0.4), (11.5, 1.2)):
        egg.paint([(x - 9, top - 8), (x + 9, top - 8), (x, top)], "c3d5ea")
        snow = [(-1.125, -1), (-0.4, -0.8), (0, -1.2), (0.5, -0.8), (1.125, -1), (0, 0)]
        egg.paint([(x + across, top + up) for across, up in snow], "f4f8fd")
    for level, phase, colour in ((-2.4, 0.5, "b4dcc6"), (-3.9, 2.6, "9bd0a8")):
        ridge = [(x / 2, level + 0.7 * sin(x / 4.5 + phase)) for x in range(32, -33, -1)]
        for x, z in ridge[3::7]:
            egg.paint([(x - 0.4, z + 0.15), (x + 0.4, z + 0.15), (x, z + 1.4)], colour)
            egg.paint(box(x - 0.07, z - 0.1, x + 0.07, z + 0.2), colour)
        egg.paint([(-16, -10), (16, -10), *ridge], colour)
    return egg


def ball(around: int = 28, down: int = 14) -> Egg:
    """Radius 1 and no colour of its own."""
    egg = Egg()
    for ring, slice_ in product(range(down), range(around)):
        corners = []
        for lower, further in ((0, 0), (1, 0), (1, 1), (0, 1)):
            tilt, turn = pi * (ring + lower) / down, 2 * pi * (slice_ + further) / around
            point = (sin(tilt) * cos(turn), sin(tilt) * sin(turn), cos(tilt))
            corners.append(egg.vertex(point, None, point))
        egg.polygons.append(list(dict.fromkeys(corners)))
    return egg


def face(awake: bool) -> Egg:
    """Lies on the side of the ball that faces -Y."""
    shapes = []
    for x in (-0.3, 0.3):
        shapes.append((oval(x * 1.8, -0.12, 0.12, 0.08), BLUSH))
        if awake:
            shapes += [(oval(x, 0.2, 0.19, 0.23), WHITE), (oval(x * 0.93, 0.18, 0.11, 0.14), INK)]
        else:
            shapes.append(
                (arc(x, 0.18, 0.17, 0.16, 180, 360, 6) + arc(x, 0.18, 0.11, 0.08, 360, 180, 6), INK)
            )
    shapes.append((arc(0, -0.14, 0.2, 0.2, 180, 360, 8) if awake else oval(0, -0.2, 0.07), INK))
    egg = Egg()
    for outline, colour in shapes:
        radius = 1.05 if colour == INK else 1.03
        egg.polygon([(x, -((radius**2 - x * x - z * z) ** 0.5), z) for x, z in outline], colour)
    return egg


def lawn(half_width: int = 10, half_depth: int = 7) -> Egg:
    """A chequered slab with its top at Z = 0, and firs along three sides."""
    egg = Egg()
    for left, near in product(range(-half_width, half_width, 2), range(-half_depth, half_depth, 2)):
        colour = "8fd46e" if (left + near) // 2 % 2 else "7cc662"
        egg.polygon([(*corner, 0) for corner in box(left, near, left + 2, near + 2)], colour, (0, 0, 1))
    for low, high, colour in ((-0.3, 0, DARK_GRASS), (-10, -0.3, "a1745a")):
        front = box(-half_width, low, half_width, high)
        egg.polygon([(x, -half_depth, z) for x, z in front], colour, (0, -1, 0))
    firs = [
        (-9.4, 6.3, 1.1),
        (-7.6, 6.5, 0.8),
        (-9.5, 3.8, 0.7),
        (9.3, 6.3, 1.2),
        (7.2, 6.5, 0.7),
        (9.5, 3.4, 0.8),
    ]
    for x, y, size in firs:
        for base, radius, colour in ((0, 0.2, EARTH), (0.4, 0.8, "2f8f5b"), (1.1, 0.6, "3fa568")):
            tip = (x, y, (base + 1.4) * size)
            for a, b in pairwise(arc(0, 0, radius * size, radius * size, 0, 360, 7)):
                slant = 0.48 / (radius * size)
                normal = ((a[0] + b[0]) * slant, (a[1] + b[1]) * slant, 0.5)
                egg.polygon(
                    [(x + a[0], y + a[1], base * size), (x + b[0], y + b[1], base * size), tip],
                    colour,
                    normal,
                )
    return egg


def shadow() -> Egg:
    egg = Egg()
    egg.polygon([(x, y, 0) for x, y in oval(0, 0, 1, sides=24)], "10301840")
    return egg


def models() -> dict[str, Egg]:
    return dict(
        tiles(),
        hero=character("ffa53d", "b85c1c", "ffe3b3"),
        friend=character("4fd1c0", "1f8580", "d4f7ee"),
        pusher=block(2, 1.9),
        lift=block(3, 1),
        crate=crate(),
        star=star(),
        backdrop=backdrop(),
        ball=ball(),
        awake=face(awake=True),
        asleep=face(awake=False),
        lawn=lawn(),
        shadow=shadow(),
    )


if __name__ == "__main__":
    for name, model in models().items():
        Path(__file__).with_name(f"{name}.egg").write_text(model.text(), newline="\n")
