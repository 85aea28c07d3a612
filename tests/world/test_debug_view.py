import gc
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from panda3d.core import (
    AmbientLight,
    ColorAttrib,
    LightAttrib,
    NodePath,
    SceneGraphReducer,
    Texture,
    TextureAttrib,
    UpdateSeq,
)
from scene_kit import DT, SIZES, art, at, ball

import p3dcollide as pc


def drawn(render, *names):
    """The vertices that the named batches draw."""
    clouds = []
    for name in names:
        geom = render.find(f"p3dcollide-debug/{name}").node().get_geom(0)
        rows = np.frombuffer(bytes(memoryview(geom.get_vertex_data().get_array(0))), np.float32)
        clouds.append(rows.reshape(-1, 3)[list(geom.get_primitive(0).get_vertex_list())])
    return np.concatenate(clouds).astype(float)


def wires(render):
    return drawn(render, "still", "moving")


def colour(render, name):
    return tuple(render.find(f"p3dcollide-debug/{name}").get_net_state().get_attrib(ColorAttrib).color)


def run(world, steps=1):
    world.show_debug()
    for _ in range(steps):
        world.step(DT)


def floor(render):
    return at(pc.BoxCollider((40, 4, 1), parent=render), z=-0.5)


@pytest.mark.parametrize("plane", [None, "xz"])
@pytest.mark.parametrize("kind", SIZES)
def test_the_wireframe_lies_on_the_shape_and_spans_it(render, kind, plane):
    world = pc.CollisionWorld(render, plane=plane)
    collider = kind(**SIZES[kind], parent=render, center=(0.2, 0, 0.1))
    collider.set_pos_hpr_scale((3, 1, 2), (20, 10, 30), (1, 1.5, -0.8))
    world.show_debug()
    points = wires(render)
    if kind is pc.PlaneCollider:
        points = points[:-1]  # the tip of its normal
    assert len(points) >= 6
    assert max(world.nearest(point).distance for point in points) < 1e-5
    for way in () if kind is pc.PlaneCollider else np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)]):
        farthest = np.dot(collider.closest_point(1e4 * way), way)
        assert (points @ way).max() == pytest.approx(farthest, abs=0.15)


def test_y_up_capsule_stands_along_y(y_up, render, world):
    pc.CapsuleCollider(0.5, 4, parent=render)
    world.show_debug()
    assert np.ptp(wires(render), axis=0) == pytest.approx((1, 4, 1))


def test_a_box_is_twelve_blue_edges_that_follow_it(render, world):
    box = pc.BoxCollider((2, 4, 6), parent=render)
    run(world)
    assert np.abs(wires(render)).tolist() == [[1, 2, 3]] * 24
    box.set_x(5)
    for _ in range(100):  # long enough to join the still batch again
        run(world)
        assert np.abs(wires(render) - (5, 0, 0)).tolist() == [[1, 2, 3]] * 24
    box.size = (2, 2, 2)
    run(world)
    assert np.abs(wires(render) - (5, 0, 0)).tolist() == [[1, 1, 1]] * 24
    box.enabled = False
    run(world)
    assert len(wires(render)) == 0
    for name in ("still", "moving"):
        red, green, blue, alpha = colour(render, name)
        assert blue == alpha == 1 and max(red, green) < 0.5


def test_a_tile_edit_is_drawn(render, world):
    tiles = pc.TileMapCollider(["#."], parent=render)
    run(world)
    tiles.set_tile(1, 0, "#")
    run(world)
    assert wires(render)[:, 0].max() == 2


def test_red_exactly_while_touching(render, world):
    ball(render)
    mover = ball(render)
    for x in (3, 1.01, 1, 0.5, 1.01):
        mover.set_x(x)
        run(world)
        fill = drawn(render, "touching")
        assert (len(fill) > 0) == (x <= 1)
        if x <= 1:
            assert (fill[:, 0].min(), fill[:, 0].max()) == pytest.approx((-0.5, x + 0.5))
    red, green, blue, alpha = colour(render, "touching")
    assert red == 1 and max(green, blue) < 0.1 and 0 < alpha < 0.5


def test_resting_and_lying_flush_are_not_red(render, world):
    floor(render)
    at(pc.BoxCollider(parent=render), 5, 0, 0.5)
    at(pc.BoxCollider(parent=render, trigger=True), -5, 0, 0.5)
    hero = pc.CharacterController(world, at(ball(render), z=0.6))
    hero.walk((1, 0, 0))
    run(world, 60)
    assert world.pair_count == 3
    assert len(drawn(render, "touching")) == 0
    hero.walk((10, 0, 0))
    run(world, 60)
    fill = drawn(render, "touching")
    assert (fill[:, 0].min(), fill[:, 0].max()) == pytest.approx((3.5, 5.5), abs=0.01)


def test_concave_shapes_are_not_filled(render, world):
    pc.MeshCollider(**SIZES[pc.MeshCollider], parent=render)
    at(ball(render), z=1)
    run(world)
    assert np.linalg.norm(drawn(render, "touching") - (0, 0, 1), axis=1) == pytest.approx(0.5)


def test_block_rays_are_red_up_to_the_obstacle(render):
    world = pc.CollisionWorld(render, plane="xz")
    pc.MovingBlock(world, pc.RectCollider((2, 2), parent=render), (1, 0), rays=3, ray_distance=10)
    at(pc.RectCollider((1, 1), parent=render), 5.5, 0, -1)
    world.show_debug()
    stopped, free = (drawn(render, name).reshape(-1, 2, 3) for name in ("stopped rays", "free rays"))
    assert stopped[:, :, 0] == pytest.approx(np.array([[1, 5]]), abs=0.02)
    assert stopped[0, 0, 2] < -0.9
    assert sorted(free[:, 0, 0]) == pytest.approx([1, 1, 5], abs=0.02)
    assert free[:, 1, 0] == pytest.approx(11, abs=0.02)
    assert np.argmax(colour(render, "stopped rays")[:3]) == 0
    assert np.argmax(colour(render, "free rays")[:3]) == 1


def test_velocity_and_floor_normal(render, world):
    pc.PlaneCollider((-1, 0, 3), parent=render)
    hero = pc.CharacterController(world, at(ball(render), z=0.6))
    run(world, 30)
    hero.walk((0, 4, 0))
    run(world)
    velocity, normal = drawn(render, "motion").reshape(2, 6, 3)
    assert velocity[0] == pytest.approx(tuple(hero.position), abs=1e-5)
    assert velocity[1] - velocity[0] == pytest.approx((0, 1, 0), abs=1e-5)
    way = normal[1] - normal[0]
    assert way / np.linalg.norm(way) == pytest.approx(np.array((-1, 0, 3)) / 10**0.5, abs=1e-5)


def test_one_way_arc(render):
    world = pc.CollisionWorld(render, plane="xz")
    pc.RectCollider((4, 1), parent=render, one_way=pc.OneWay(arc=100))
    world.show_debug()
    points = drawn(render, "one-way") - (0, 0, 0.5)
    assert points[0] == pytest.approx(0) and points[1, 2] > 0
    angles = np.degrees(np.arctan2(points[6:, 0], points[6:, 2]))
    assert (angles.min(), angles.max()) == pytest.approx((-50, 50), abs=0.1)


def test_the_chain_that_turned_a_block_shows_for_a_moment(render, world):
    floor(render)
    at(pc.BoxCollider(parent=render), 3, 0, 0.5)
    pc.PushableBody(world, at(pc.BoxCollider(parent=render), 1.5, 0, 0.503))
    block = pc.MovingBlock(world, at(pc.BoxCollider(parent=render), 0, 0, 0.55), (3, 0, 0))
    for _ in range(60):
        run(world)
        if block.velocity.x < 0:
            break
        assert len(drawn(render, "chains")) == 0
    shafts = drawn(render, "chains").reshape(-1, 6, 3)[:, :2, 0]
    assert shafts == pytest.approx(np.array([[1, 2], [2, 2.5]]), abs=0.06)
    run(world, 60)
    assert len(drawn(render, "chains")) == 0


@pytest.mark.heavy
def test_batched_unlit_and_no_change_to_the_scene(render, world):
    render.set_light(render.attach_new_node(AmbientLight("dim")))
    render.set_texture(Texture("bricks"))
    for index in range(200):
        ball(render, x=0.9 * index)
    before, after = UpdateSeq(), UpdateSeq()
    run(world)
    batches = render.find_all_matches("**/+GeomNode")
    assert sum(batch.node().get_num_geoms() for batch in batches) == 8
    for batch in batches:
        assert batch.get_net_state().get_attrib(LightAttrib).get_num_on_lights() == 0
        assert batch.get_net_state().get_attrib(TextureAttrib).get_num_on_stages() == 0
    render.get_child(1).set_z(9)
    render.node().get_bounds(before)
    run(world, 3)
    render.node().get_bounds(after)
    assert wires(render)[:, 2].max() == 9.5
    assert before == after


@pytest.mark.parametrize("ending", ["hide_debug", "toggle_debug", "destroy", "drop"])
def test_no_node_is_left(render, ending):
    world = pc.CollisionWorld(render)
    world.toggle_debug()
    world.show_debug()
    assert render.get_num_children() == 1
    if ending == "drop":
        del world
        gc.collect()
    else:
        getattr(world, ending)()
    assert render.get_num_children() == 0


@pytest.mark.parametrize(
    "harm",
    [
        NodePath.flatten_strong,
        NodePath.premunge_scene,
        lambda render: (render.clear_model_nodes(), render.flatten_strong()),
        lambda render: SceneGraphReducer().make_nonindexed(render.node()),
        lambda render: render.find("p3dcollide-debug").remove_node(),
        lambda render: render.node().remove_all_children(),
    ],
)
def test_the_drawing_outlives_what_is_done_to_the_root(render, world, harm):
    art(render)
    box = pc.BoxCollider((2, 2, 2), parent=render)
    run(world)
    harm(render)
    box.reparent_to(render)
    box.set_x(5)
    run(world)
    assert np.abs(wires(render) - (5, 0, 0)).tolist() == [[1, 1, 1]] * 24
    world.hide_debug()
    assert render.find_all_matches("**/+GeomNode").get_num_paths() <= 1


@pytest.mark.parametrize("display", ["p3tinydisplay", "p3headlessgl"])
def test_the_screen_changes_from_frame_to_frame(display):
    script = Path(__file__).with_name("debug_on_screen.py")
    result = subprocess.run(
        [sys.executable, "-c", script.read_text(), display],
        capture_output=True,
        text=True,
        timeout=120,
        cwd=Path(pc.__file__).parents[1],
    )
    if result.stdout.strip().endswith("no display"):
        pytest.skip(f"{display} cannot open a buffer here")
    assert result.returncode == 0, result.stderr


def test_a_mask_keeps_the_drawing_to_its_layers_and_toggling_remembers_it(render, world):
    water = pc.BoxCollider(parent=render, center=(5, 0, 0), layer="water")
    pc.BoxCollider(parent=render, center=(9, 0, 0), layer=0)
    pc.MovingBlock(world, pc.BoxCollider(parent=render, one_way=True), (0, 1, 0))
    pc.PushableBody(world, pc.BoxCollider(parent=render, center=(-5, 0, 0)))
    extras = ("free rays", "one-way", "motion")
    world.show_debug(mask=["water", 4])
    world.toggle_debug()
    world.toggle_debug()
    world.step(DT)
    assert set(wires(render)[:, 0]) == {4.5, 5.5}
    assert len(drawn(render, *extras)) == 0
    water.layer = "air"
    world.step(DT)
    assert len(wires(render)) == 0
    world.show_debug()
    assert len(wires(render)) == 4 * 24
    assert all(len(drawn(render, name)) for name in extras)
    assert len(render.find_all_matches("p3dcollide-debug")) == 1


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"mask": 1.5}, TypeError, "mask"),
        ({"overlay": "yes"}, TypeError, "overlay"),
        ({"overlay": True, "mask": 1}, RuntimeError, "needs a ShowBase"),
    ],
)
def test_refused_options_change_nothing(render, world, options, error, words):
    pc.BoxCollider(parent=render, layer=2)
    pc.BoxCollider(parent=render, layer=4)
    world.show_debug(mask=2)
    children = list(render.children)
    with pytest.raises(error, match=words):
        world.show_debug(**options)
    assert list(render.children) == children
    world.toggle_debug()
    world.toggle_debug()
    assert len(wires(render)) == 24
