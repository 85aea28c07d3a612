"""Coloured polygons, outlines to make them from, and their text as an .egg file."""

from collections.abc import Sequence
from itertools import pairwise
from math import cos, radians, sin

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
