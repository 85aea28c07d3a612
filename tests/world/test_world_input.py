"""Bad input to a world, and to the options that all colliders share."""

import pickle
from math import inf, nan

import pytest
from panda3d.core import NodePath
from scene_kit import DT, ball

import p3dcollide as pc
from p3dcollide import CircleCollider, Collider, CollisionWorld, OneWay

BAD_OPTIONS = [
    ("center", (nan, 0, 0), ValueError),
    ("center", (0, inf, 0), ValueError),
    ("center", (1, 2), ValueError),
    ("center", "abc", TypeError),
    ("layer", 1.5, TypeError),
    ("layer", 1 << 32, ValueError),
    ("layer", "", ValueError),
    ("layer", "x" * 70_000, ValueError),
    ("mask", None, TypeError),
    ("mask", [["a"]], TypeError),
    ("trigger", "no", TypeError),
    ("continuous", None, TypeError),
    ("enabled", 2, TypeError),
    ("one_way", (0, 0, 1), TypeError),
    ("name", 5, TypeError),
]


@pytest.mark.parametrize(("name", "value", "error"), BAD_OPTIONS, ids=lambda value: str(value)[:12])
def test_a_bad_option_changes_nothing(render, name, value, error):
    with pytest.raises(error, match=name):
        pc.SphereCollider(parent=render, **{name: value})
    assert render.get_num_children() == 0
    collider = ball(render)
    before = getattr(collider, name), collider.get_tag("p3dcollide")
    with pytest.raises(error, match=name):
        setattr(collider, name, value)
    assert (getattr(collider, name), collider.get_tag("p3dcollide")) == before


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda world: CollisionWorld(None), TypeError, "root"),
        (lambda world: CollisionWorld(NodePath()), ValueError, "root"),
        (lambda world: CollisionWorld(world.root, plane="yz"), ValueError, "plane"),
        (lambda world: CollisionWorld(world.root, gravity=nan), ValueError, "gravity"),
        (lambda world: CollisionWorld(world.root, gravity=(0, 0, -9)), TypeError, "gravity"),
        (lambda world: setattr(world, "gravity", inf), ValueError, "gravity"),
        (lambda world: world.step(-1), ValueError, "dt"),
        (lambda world: world.step(nan), ValueError, "dt"),
        (lambda world: world.step(inf), ValueError, "dt"),
        (lambda world: world.step("1"), TypeError, "dt"),
        (lambda world: world.start(0), ValueError, "fixed_dt"),
        (lambda world: world.start(nan), ValueError, "fixed_dt"),
        (lambda world: world.teleported(None), TypeError, "node"),
        (lambda world: world.teleported(NodePath()), ValueError, "node"),
        (lambda world: world.explain(world.root, ball(None)), TypeError, "a must be a Collider"),
        (lambda world: pc.SphereCollider(parent="render"), TypeError, "parent"),
        (lambda world: pc.SphereCollider(parent=NodePath()), ValueError, "parent"),
        (lambda world: pc.SphereCollider(solid=True), TypeError, "solid"),
        (lambda world: Collider(), TypeError, "no shape"),
        (lambda world: Collider.of(world.root), ValueError, "not a collider"),
        (lambda world: Collider.of(world.root.find("missing")), ValueError, "node_path"),
        (lambda world: Collider.find_all(None), TypeError, "root"),
        (lambda world: ball(None).on_enter("f"), TypeError, "callback"),
        (lambda world: OneWay((0, 0, 0)), ValueError, "direction"),
        (lambda world: OneWay((nan, 0, 1)), ValueError, "direction"),
        (lambda world: OneWay(arc=361), ValueError, "arc"),
        (lambda world: OneWay(local="yes"), TypeError, "local"),
    ],
)
def test_a_bad_call_leaves_the_world_as_it_was(render, world, call, error, message):
    ball(render), ball(render)
    with pytest.raises(error, match=message):
        call(world)
    world.step(DT)
    assert (world.pair_count, world.gravity) == (1, 9.81)


@pytest.mark.parametrize(
    "call",
    [
        lambda world: world.step(DT),
        lambda world: world.start(),
        lambda world: world.show_debug(),
        lambda world: world.raycast((0, 0, 0), (1, 0, 0)),
        lambda world: world.teleported(world.root),
        lambda world: world.frozen().__enter__(),
        lambda world: world.explain(ball(None), ball(None)),
    ],
)
def test_a_destroyed_world_says_so(world, call):
    world.destroy()
    with pytest.raises(RuntimeError, match="destroyed"):
        call(world)
    assert (world.contacts(), world.pair_count) == ([], 0)


@pytest.mark.parametrize(("plane", "expected"), [("xz", (1, 0, 2)), ("xy", (1, 2, 0))])
def test_two_numbers_are_a_vector_in_the_worlds_plane(render, plane, expected):
    world = CollisionWorld(render, plane=plane)
    collider = ball(render, center=(1, 2), one_way=OneWay((1, 2)))
    assert collider.center == collider.one_way.direction == expected
    assert world.overlap_point((1, 2)) == [collider]


@pytest.mark.parametrize(("plane", "expected"), [("xz", (11, 0, 2)), ("xy", (11, 2, 0)), (None, (11, 0, 2))])
@pytest.mark.parametrize("is_stored", [False, True])
def test_two_numbers_given_before_joining_a_world_lie_in_its_plane(render, plane, expected, is_stored):
    disc = CircleCollider(0.5, center=(11, 2), one_way=OneWay((0, -1)))
    if is_stored:
        disc = pickle.loads(pickle.dumps(disc))
    disc.reparent_to(render)
    world = CollisionWorld(render, plane=plane)
    assert disc.center == disc.world_center == expected
    assert world.overlap_point(expected) == [disc]
    if plane is not None:
        assert world.raycast((11, 0), (0, 1)).distance == pytest.approx(1.5)
        assert world.raycast((11, 4), (0, -1)) is None
