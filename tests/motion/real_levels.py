"""Real levels as vertices and triangles, with Z up."""

import numpy as np
from panda3d.core import Filename, Loader, NodePath


def recast_level(path):
    lines = [line.split() for line in path.read_text().splitlines() if line.strip()]
    vertices = np.array([line[1:4] for line in lines if line[0] == "v"], float)[:, [0, 2, 1]]
    faces = [[int(word.split("/")[0]) - 1 for word in line[1:]] for line in lines if line[0] == "f"]
    return vertices, np.array(
        [(face[0], *face[i : i + 2]) for face in faces for i in range(1, len(face) - 1)]
    )


def ralph_level(folder):
    model = NodePath(
        Loader.get_global_ptr().load_sync(Filename.from_os_specific(str(folder / "panda3d/world.egg.pz")))
    )
    corners = []
    for path in model.find_all_matches("**/+CollisionNode"):
        matrix = path.get_mat(model)
        for solid in path.node().solids:
            points = [tuple(matrix.xform_point(point)) for point in solid.points]
            corners += [(points[0], *points[i : i + 2]) for i in range(1, len(points) - 1)]
    return np.array(corners).reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3)


LEVELS = {
    "nav_test": lambda folder: recast_level(folder / "recast/nav_test.obj"),
    "dungeon": lambda folder: recast_level(folder / "recast/dungeon.obj"),
    "ralph": ralph_level,
}
