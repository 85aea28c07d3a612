import numpy as np
import pytest
from panda3d.core import (
    Filename,
    Geom,
    GeomLines,
    GeomNode,
    GeomTriangles,
    GeomTrifans,
    GeomTristrips,
    GeomVertexArrayFormat,
    GeomVertexData,
    GeomVertexFormat,
    GeomVertexReader,
    GeomVertexWriter,
    Loader,
    LVector3f,
    NodePath,
)

import p3dcollide as pc

FITTED = [
    *(pc.SphereCollider, pc.BoxCollider, pc.CapsuleCollider),
    *(pc.CylinderCollider, pc.ConvexCollider, pc.MeshCollider),
]


def geom_node(primitive_type, numeric_type, width, seed, is_indexed=True):
    """The vertices come second in the second array, and the last is not in use."""
    layout = GeomVertexFormat()
    layout.add_array(GeomVertexArrayFormat("normal", 3, Geom.NT_float32, Geom.C_normal))
    layout.add_array(
        GeomVertexArrayFormat(
            "color", 4, Geom.NT_uint8, Geom.C_color, "vertex", width, numeric_type, Geom.C_point
        )
    )
    table = GeomVertexData("table", GeomVertexFormat.register_format(layout), Geom.UH_static)
    writer = GeomVertexWriter(table, "vertex")
    for point in [*np.random.default_rng(seed).integers(-9, 10, (12, 3)), np.full(3, 999)]:
        writer.add_data4(*(point * 2.0), 2) if width == 4 else writer.add_data3(*(point * 1.0))
    primitive = primitive_type(Geom.UH_static)
    for start in (0, 6):
        for index in range(start, start + 6):
            primitive.add_vertex(index if not is_indexed else 11 - index)
        primitive.close_primitive()
    geom, node = Geom(table), GeomNode("part")
    geom.add_primitive(primitive)
    node.add_geom(geom)
    return node


@pytest.fixture(params=["z-up", "y-up"])
def model(request):
    if request.param == "y-up":
        request.getfixturevalue("y_up")
    top = path = NodePath("render").attach_new_node("model")
    top.set_pos_hpr_scale((5, 6, 7), (10, 20, 30), (1, 2, 0.5))
    for seed, part in enumerate(
        [
            (GeomTristrips, Geom.NT_float32, 3),
            (GeomTrifans, Geom.NT_float64, 3),
            (GeomTriangles, Geom.NT_float32, 4),
            (GeomTriangles, Geom.NT_int16, 3),
        ]
    ):
        path = path.attach_new_node(geom_node(*part, seed, seed != 2))
        path.set_pos_hpr_scale((1, seed, 0), (40, 0, 15), (-0.5, 1, 0.8))
    path.instance_to(top)
    return top


def triangles_of(model, space):
    """One vertex at a time, by Panda3D's own reader."""
    points = []
    for path in model.find_all_matches("**/+GeomNode"):
        matrix = path.get_mat(space)
        for geom in path.node().get_geoms():
            for primitive in geom.decompose().get_primitives():
                reader = GeomVertexReader(geom.get_vertex_data(), "vertex")
                for index in primitive.get_vertex_list():
                    reader.set_row(index)
                    points.append(tuple(matrix.xform_point(reader.get_data3())))
    return np.array(points).reshape(-1, 3, 3)


@pytest.mark.parametrize("elsewhere", [False, True])
@pytest.mark.parametrize("kind", FITTED)
def test_a_fit_holds_every_vertex_and_is_tight(model, kind, elsewhere):
    points = triangles_of(model, model.get_top()).reshape(-1, 3)
    local = triangles_of(model, model).reshape(-1, 3)
    collider = kind.from_model(model, layer=4, parent=model.get_top() if elsewhere else None)
    assert type(collider) is kind and collider.layer == 4
    assert collider.parent == (model.get_top() if elsewhere else model)
    assert max(np.linalg.norm(collider.closest_point(point) - point) for point in points) < 1e-4
    offsets, up = local - collider.center, np.array(LVector3f.up())
    if kind is pc.BoxCollider:
        assert tuple(collider.size) == pytest.approx(np.ptp(local, axis=0), rel=1e-5)
    elif kind is pc.SphereCollider:
        assert collider.radius == pytest.approx(np.linalg.norm(offsets, axis=1).max(), rel=1e-5)
    elif kind in (pc.CapsuleCollider, pc.CylinderCollider):
        assert collider.radius == pytest.approx(np.linalg.norm(offsets * (1 - up), axis=1).max(), rel=1e-5)
        assert collider.height <= np.ptp(local @ up) + 1e-4 + 2 * collider.radius * (
            kind is pc.CapsuleCollider
        )
    else:
        used = collider.points if kind is pc.ConvexCollider else collider.vertices
        assert np.linalg.norm(used[:, None] - local, axis=2).min(axis=1).max() < 1e-4


def test_a_mesh_has_the_triangles_drawn_and_ignores_earlier_colliders(model):
    wanted = triangles_of(model, model)
    pc.ConvexCollider([(99, 99, 99)], parent=model)
    mesh = pc.MeshCollider.from_model(model)
    found = mesh.vertices[mesh.triangles]
    assert len(found) == len(wanted) == 8 + 8 + 3 * 4
    assert np.abs(found[:, None] - wanted).max(axis=(2, 3)).min(axis=0).max() < 1e-4


def test_models_with_nothing_to_fit():
    for kind in FITTED:
        with pytest.raises(ValueError, match="'bare' has no geometry"):
            kind.from_model(NodePath("bare"))
    lines = NodePath(geom_node(GeomLines, Geom.NT_float32, 3, 0))
    with pytest.raises(ValueError, match="only lines"):
        pc.MeshCollider.from_model(lines)
    assert lines.get_num_children() == 0 and max(pc.BoxCollider.from_model(lines).size) <= 18


@pytest.mark.heavy
def test_a_real_level(data_folder):
    name = Filename.from_os_specific(str(data_folder / "panda3d/world.egg.pz"))
    level = NodePath(Loader.get_global_ptr().load_sync(name))
    wanted = triangles_of(level, level)
    world = pc.CollisionWorld(level)
    assert len(pc.MeshCollider.from_model(level).triangles) == len(wanted) > 5000
    assert max(world.nearest(point).distance for point in wanted.mean(axis=1)[::7]) < 1e-4
    box = pc.BoxCollider.from_model(level)
    assert tuple(box.size) == pytest.approx(np.ptp(wanted.reshape(-1, 3), axis=0), rel=1e-5)
