"""Every hit and contact names the material at its very place."""

import enum

import numpy as np
import pytest
from panda3d.core import NodePath

import p3dcollide as pc

NAMES = ["grass", "mud", None, "ice"]
SIDE = 6


def patchwork(rng, parent, **options):
    """A flat mesh of unit squares, and the name of each."""
    squares = rng.integers(len(NAMES), size=(SIDE, SIDE))
    corners = [
        (x + i, y + j, 0) for x, y in np.ndindex(SIDE, SIDE) for i, j in ((0, 0), (1, 0), (1, 1), (0, 1))
    ]
    triangles = [(k, k + 1 + half, k + 2 + half) for k in range(0, len(corners), 4) for half in (0, 1)]
    mesh = pc.MeshCollider(
        corners,
        triangles,
        materials=NAMES,
        triangle_materials=squares.repeat(2),
        material="rock",
        parent=parent,
        **options,
    )
    return mesh, np.array([name or "rock" for name in NAMES])[squares]


def strip(parent):
    """Mud for x under 0, and ice above."""
    vertices = [(x, y, 0) for x in (-9, 0, 9) for y in (-9, 9)]
    triangles = [(0, 2, 3), (0, 3, 1), (2, 4, 5), (2, 5, 3)]
    return pc.MeshCollider(
        vertices, triangles, materials=["mud", "ice"], triangle_materials=[0, 0, 1, 1], parent=parent
    )


@pytest.fixture
def scene():
    return pc.CollisionWorld(NodePath("root"))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_mesh_first", [False, True])
def test_each_query_and_event_on_a_mesh(scene, seed, is_mesh_first):
    rng = np.random.default_rng(seed)
    ball = None if is_mesh_first else pc.SphereCollider(0.3, parent=scene.root)
    mesh, names = patchwork(rng, scene.root)
    ball = ball or pc.SphereCollider(0.3, parent=scene.root)
    ball.material = "rubber"
    mesh.set_pos_hpr(tuple(rng.uniform(-9, 9, 3)), tuple(rng.uniform(0, 360, 3)))
    down = scene.root.get_relative_vector(mesh, (0, 0, -1))
    for x, y in rng.integers(SIDE, size=(15, 2)) + rng.uniform(0.01, 0.99, (15, 2)):
        ball.set_pos(mesh, x, y, 1)
        above = ball.get_pos()
        found = [
            scene.raycast(above, down, ignore=ball).material,
            scene.raycast_all(above, down, ignore=ball)[0].material,
            scene.nearest(above, ignore=ball).material,
            scene.sweep(ball, down).material,
            scene.raycast_many(above, down, ignore=ball).material(0),
            scene.sweep_spheres(above, 0.3, down, ignore=ball).material(-1),
        ]
        ball.set_pos(mesh, x, y, 0.25)
        scene.step(0.01)
        found += [ball.contact(mesh).material, scene.overlap(ball)[0].material, ball.contacts[0].material]
        assert found == [names[int(x), int(y)]] * 9
        assert mesh.contacts[0].material == mesh.contact(ball).material == "rubber"


@pytest.mark.heavy
def test_a_batch_that_is_shared_among_threads(scene):
    rng = np.random.default_rng(1)
    _, names = patchwork(rng, scene.root)
    pc.BoxCollider((1, 99, 1), center=(-0.5, 0, 0), parent=scene.root, material="wood")
    pc.BoxCollider((1, 99, 1), center=(-1.5, 0, 0), parent=scene.root)
    places = rng.uniform((-3, 0, 5), (SIDE, SIDE, 5), (8000, 3))
    hits = scene.raycast_many(places, (0, 0, -1))
    assert hits.materials == [
        names[int(x), int(y)] if x > 0 else "wood" if x > -1 else None for x, y, _ in places
    ]
    misses = scene.raycast_many(places[:2], (0, 0, 1))
    assert misses.materials == [None, None] and misses.material(1) is None
    with pytest.raises(ValueError, match="index"):
        misses.material(2)


@pytest.mark.parametrize("plane", ["xz", "xy"])
@pytest.mark.parametrize("seed", range(4))
def test_tiles_go_by_the_very_tile(plane, seed):
    rng = np.random.default_rng(seed)
    world = pc.CollisionWorld(NodePath("root"), plane=plane)
    names = {1: "brick", -7: "ice", 900: "mud"}
    rows = rng.choice([0, 0, 0, 0, 1, -7, 900, 5], (9, 13))
    tiles = pc.TileMapCollider(rows, (0.5, 2), materials=names, material="rock", parent=world.root)
    (tiles.set_r if plane == "xz" else tiles.set_h)(rng.uniform(0, 360))
    tiles.set_scale(rng.choice([-3, 0.01, 70]))
    second = 2 if plane == "xz" else 1
    for column, row in rng.integers(9, size=(20, 2)).tolist():
        rows[row, column] = rng.choice([0, 1, 5, 900])
        tiles.set_tile(column, row, rows[row, column])

    def in_world(cell):
        point = [cell[0] * 0.5, 0, 0]
        point[second] = cell[1] * 2
        return world.root.get_relative_point(tiles, tuple(point))

    seen = set()
    for column, row in np.ndindex(13, 9):
        spot = np.array([column, row]) + rng.uniform(0.02, 0.98, 2)
        for step in np.array([(1, 0), (-1, 0), (0, 1), (0, -1)]):
            cells = [(column, row) + step * count for count in range(14)]
            met = [rows[8 - y, x] for x, y in cells if 0 <= x < 13 and 0 <= y < 9 and rows[8 - y, x]]
            expected = names.get(met[0], "rock") if met else None
            start, way = in_world(spot), in_world(spot + 20 * step) - in_world(spot)
            hit = world.raycast(start, way)
            assert (hit and hit.material) == world.raycast_many(start, way).material(0) == expected
            if not rows[8 - row, column]:
                assert world.sweep_spheres(start, abs(tiles.get_sx()) * 1e-3, way).material(0) == expected
            seen.add(expected)
    assert seen == {None, "rock", *names.values()}


def test_a_result_keeps_the_material_of_a_tile_that_is_gone():
    world = pc.CollisionWorld(NodePath("root"), plane="xz")
    tiles = pc.TileMapCollider(["#?#"], solid="#?", materials={"?": "bonus", "#": "brick"}, parent=world.root)
    node = world.root.attach_new_node("hero")
    node.set_pos(1.5, 0, 1.5)
    foot = pc.CircleCollider(0.5, parent=node)
    hero = pc.CharacterController(world, node)
    log = []
    foot.on_enter(lambda contact: log.append(contact.material))
    foot.on_exit(lambda contact: log.append(contact.material))
    world.step(0.1)
    state = world.snapshot()
    for _ in range(2):
        hit = world.raycast((1.5, -1), (0, 1))
        tiles.set_tile(1, 0, ".")
        world.raycast((0, 0), (1, 0))
        assert hit.material == hero.hits[0].material == "bonus"
        hero.teleport((9, 9))
        world.step(0.1)
        world.restore(state)
        assert foot.contacts[0].material == "bonus"
    assert log == ["bonus"] * 3


@pytest.mark.parametrize("shape", [pc.CapsuleCollider, pc.BoxCollider])
def test_a_walker_feels_each_material(scene, shape):
    strip(scene.root)
    node = scene.root.attach_new_node("hero")
    node.set_pos(-4, 1, 1.1)
    part = shape(parent=node)
    hero = pc.CharacterController(scene, node)
    landings = []
    hero.on_land(lambda hit, speed: landings.append(hit.material))
    for _ in range(30):
        scene.step(1 / 30)
    hero.walk((4, 0, 0))
    for _ in range(60):
        scene.step(1 / 30)
        if abs(node.get_x()) > 0.7:
            names = {result.material for result in [*hero.hits, *part.contacts, hero.floor_hit]}
            assert names == {"mud" if node.get_x() < 0 else "ice"}
    assert node.get_x() > 3 and landings == ["mud"]


@pytest.mark.parametrize("is_spent", [False, True])
@pytest.mark.parametrize("x", [-2, 2])
def test_a_bullet_that_passes_through(scene, x, is_spent):
    mesh = strip(scene.root)
    bullet = pc.SphereCollider(0.1, parent=scene.root, continuous=True, material="lead")
    log = []
    for collider in (mesh, bullet):
        collider.on_enter(lambda contact: log.append(contact.material))
    bullet.set_pos(2 * x, 0, 2)
    scene.step(0.01)
    bullet.set_pos(-x, 0, -4)
    bullet.enabled = not is_spent
    scene.step(0.01)
    assert sorted(log) == sorted(["lead", "mud" if x < 0 else "ice"])


@pytest.mark.parametrize("is_mesh_first", [False, True])
@pytest.mark.parametrize("x", [-2, 2])
def test_two_concave_shapes(scene, x, is_mesh_first):
    makers = [strip, lambda parent: pc.ChainCollider([(x, -1), (x, 1), (-x, 2)], parent=parent)]
    made = [make(scene.root) for make in (makers if is_mesh_first else makers[::-1])]
    mesh, chain = made if is_mesh_first else made[::-1]
    scene.step(0.01)
    assert chain.contacts[0].material == chain.contact(mesh).material == ("mud" if x < 0 else "ice")
    assert mesh.contacts[0].material is None


@pytest.mark.parametrize("has_crate", [False, True])
def test_a_blocked_block_names_its_obstacle(scene, has_crate):
    strip(scene.root)
    press = pc.BoxCollider(parent=scene.root)
    press.set_pos(3, 0, 2)
    if has_crate:
        crate = pc.BoxCollider(parent=scene.root)
        crate.set_pos(3, 0, 0.5)
        pc.PushableBody(scene, crate)
    log = []
    pc.MovingBlock(scene, press, (0, 0, -2)).on_blocked(lambda blocked: log.append(blocked.material))
    for _ in range(30):
        scene.step(1 / 30)
    assert log == ["ice"]


def test_edits_of_a_mesh_and_their_rollback(scene):
    mesh = strip(scene.root)
    twin = mesh.copy_to(NodePath("other"))

    def names():
        return scene.raycast_many([(-1, 0, 1), (1, 0, 1)], (0, 0, -1)).materials

    scene.step(0.01)
    state = scene.snapshot()
    mesh.materials = ["sand", "snow"]
    mesh.vertices = mesh.vertices * 2
    assert names() == ["sand", "snow"] and twin.materials == ["mud", "ice"]
    with scene.rewound(state):
        assert names() == ["mud", "ice"]
    mesh.triangle_materials = [1, 1, 0, 0]
    mesh.triangles = mesh.triangles[:, ::-1]
    assert names() == ["snow", "sand"]
    mesh.triangles = mesh.triangles[:2]
    assert names() == [None, None] and (mesh.materials, mesh.triangle_materials) == ([], None)
    scene.restore(state)
    assert names() == ["mud", "ice"]
    mesh.set_mesh(mesh.vertices, mesh.triangles[:2], triangle_materials=[1, 1])
    assert names() == ["ice", None]
    mesh.set_mesh(mesh.vertices, mesh.triangles)
    assert mesh.materials == []


def test_a_member_of_an_enum_is_its_text():
    sound = enum.Enum("Sound", {"WOOD": "wood"}, type=str)
    material = pc.BoxCollider(material=sound.WOOD).material
    assert type(material) is str and material == sound.WOOD


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        *[("mesh", "material", value) for value in (3, "", b"ice", ["ice"])],
        *[("mesh", "friction", value) for value in (-1, np.nan, np.inf, "1", None)],
        *[("mesh", "surface_velocity", value) for value in (1, (1, 2), (np.nan, 0, 0), None)],
        *[("mesh", "materials", value) for value in ("ab", ["a"], ["a", 1], {"a", "b"}, 5, [], range(10**9))],
        *[
            ("mesh", "triangle_materials", value)
            for value in ([0], [0, 0, 0, 2], [0, 0, 0, -1], [0, 0, 0, 0.5], [0, 0, 0, np.nan], "abcd", 0)
        ],
        *[("text", "materials", value) for value in (["a"], {1: "a"}, {"##": "a"}, {"#": 1})],
        *[("numbers", "materials", value) for value in ({"#": "a"}, {1.5: "a"}, {2**40: "a"})],
    ],
)
def test_bad_values_are_named_and_change_nothing(scene, kind, name, value):
    rows = ["#"] if kind == "text" else [[1]]
    collider = strip(scene.root) if kind == "mesh" else pc.TileMapCollider(rows)
    tag = collider.get_tag("p3dcollide")
    with pytest.raises((TypeError, ValueError), match=name):
        setattr(collider, name, value)
    assert collider.get_tag("p3dcollide") == tag


def test_names_and_indices_come_together():
    for given in ({"materials": ["a"]}, {"triangle_materials": [0]}):
        with pytest.raises(ValueError, match="triangle_materials"):
            pc.MeshCollider(np.eye(3), [(0, 1, 2)], **given)
