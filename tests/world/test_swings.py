"""Continuous colliders that turn."""

from math import cos, radians, sin

import numpy as np
import pytest
from panda3d.core import NodePath
from scene_kit import DT, listen, stepped
from shape_zoo import set_pose

import p3dcollide as pc

BLADES = {
    "box": lambda **options: pc.BoxCollider((1, 0.02, 0.02), **options),
    "mesh": lambda **options: pc.MeshCollider(
        [(-0.5, 0, 0.1), (-0.5, 0, -0.1), (0.5, 0, 0)], [(0, 1, 2)], **options
    ),
}


def armed(parent, blade="box", **options):
    """The blade lies from 1 to 2 along the arm."""
    arm = parent.attach_new_node("arm")
    sword = BLADES[blade](parent=arm, name="sword", trigger=True, continuous=True, **options)
    sword.set_x(1.5)
    return arm, sword


def post(parent, name, angle, reach=1.9):
    center = reach * cos(radians(angle)), reach * sin(radians(angle)), 0
    return pc.SphereCollider(0.02, center=center, parent=parent, name=name)


@pytest.mark.parametrize("blade", BLADES)
@pytest.mark.parametrize("on_body", [False, True])
def test_a_sword_meets_all_on_its_arc_in_order_and_nothing_else(world, blade, on_body):
    knight = world.root.attach_new_node("knight")
    if on_body:
        pc.SphereCollider(0.3, parent=knight)
        world.gravity = 0
        pc.CharacterController(world, knight)
    arm, sword = armed(knight, blade)
    for name, *place in (
        ("c", 140),
        ("a", 20),
        ("b", 75),
        ("far", 75, 2.05),
        ("near", 75, 0.95),
        ("behind", -20),
    ):
        post(world.root, name, *place)
    log = listen([], sword)
    world.step(DT)
    arm.set_h(160)
    assert stepped(world, log) == ["enter sword a", "enter sword b", "enter sword c"]
    assert sorted(stepped(world, log)) == ["exit sword a", "exit sword b", "exit sword c"]
    arm.set_h(0)
    world.teleported(arm)
    assert stepped(world, log) == []


def test_a_thrust_from_a_body_is_swept(world):
    world.gravity = 0
    knight = pc.SphereCollider(0.3, parent=world.root)
    pc.CharacterController(world, knight)
    arm, sword = armed(knight)
    post(world.root, "a", 0, 3)
    log = listen([], sword)
    world.step(DT)
    arm.set_x(4)
    assert stepped(world, log) == ["enter sword a"]


def test_a_spinning_shot_flies_straight(world):
    star = pc.BoxCollider(parent=world.root.attach_new_node("shots"), name="star", continuous=True)
    star.set_pos(50, 0, 0)
    post(world.root, "chord", 45, 50 * cos(radians(45)))
    post(world.root, "arc", 45, 50)
    log = listen([], star)
    world.step(DT)
    star.set_pos_hpr(0, 50, 0, 90, 0, 0)
    assert stepped(world, log) == ["enter star chord"]


@pytest.mark.parametrize("speed", [None, 0, 120])
@pytest.mark.parametrize("how", ["stay", "disable", "stash", "remove", "remove arm"])
def test_a_swing_on_the_move_counts_even_if_it_is_the_last(world, how, speed):
    knight = pc.SphereCollider(1.1, parent=world.root, name="knight", mask=0)
    knight.set_y(7)
    arm, sword = armed(knight, mask=pc.ALL_LAYERS if speed is not None else 2)
    log = listen([], sword, kinds=["enter"])
    for name, reach in (("post", 1.95), ("far", 2.05)):
        target = post(world.root, name, 90, reach)
        target.layer = 2
        target.set_pos((speed or 0) * DT * 0.75, 7, 0)
    world.gravity = 0
    body = None if speed is None else pc.CharacterController(world, knight)
    world.step(DT)
    if speed:
        body.walk((speed, 0, 0))
    arm.set_h(120)
    ways = {"stash": sword.stash, "remove": sword.remove_node, "remove arm": arm.remove_node}
    sword.enabled = how != "disable"
    ways.get(how, list)()
    assert stepped(world, log) == ["enter sword post"]


@pytest.mark.parametrize("plane", ["xz", "xy"])
def test_in_2d_a_flip_is_no_turn(render, plane):
    world = pc.CollisionWorld(render, plane=plane)
    arm, sword = armed(render)
    pc.CircleCollider(0.05, center=(0, 1.9), parent=render, name="above")
    pc.CircleCollider(0.05, center=(0, -1.9), parent=render, name="below")
    log = listen([], sword, kinds=["enter"])
    world.step(DT)
    arm.set_hpr(*((180, 0, 0) if plane == "xz" else (0, 0, 180)))
    assert stepped(world, log) == []
    arm.set_hpr(0, 0, 0)
    world.step(DT)
    arm.set_hpr(*((0, 0, -150) if plane == "xz" else (150, 0, 0)))
    assert stepped(world, log) == ["enter sword above"]


@pytest.mark.parametrize("plane", [None, "xz"])
@pytest.mark.parametrize("is_y_up", [False, True])
def test_two_jointed_arms_against_fine_substeps(request, plane, is_y_up, thorough):
    if is_y_up:
        request.getfixturevalue("y_up")
    rng, outcomes = np.random.default_rng(5), []
    for _ in range(400 if thorough else 50):
        world = pc.CollisionWorld(NodePath("render"), plane=plane)
        swords, moves = [], []
        for x in (-1, 1):
            node = world.root
            for offset in (x, 0.7, 0.5):
                node = node.attach_new_node("joint")
                axis = np.eye(3)[(0 if is_y_up else 2) if plane else rng.integers(3)]
                start = np.array([offset, 0, 0, *axis * rng.uniform(-180, 180)])
                moves.append((node, start, np.array([0, 0, 0, *axis * rng.uniform(-170, 170)])))
            moves[-3][2][:3] = rng.normal(size=3) * 0.5
            swords.append(pc.CapsuleCollider(0.45, 2.5, center=(0.3, 0, 0), parent=node, continuous=True))

        def gap(time, moves=moves, swords=swords):
            for node, start, change in moves:
                set_pose(node, *np.split(start + change * time, 2))
            return swords[0].distance_to(swords[1])

        least = min(map(gap, np.linspace(0, 1, 300)))
        if gap(0) > 0 and not 0 < least < 0.03:
            world.step(DT)
            gap(1)
            world.step(DT)
            assert swords[0].is_colliding == (least <= 0)
            outcomes.append(least <= 0)
        world.destroy()
    assert 3 <= sum(outcomes) <= len(outcomes) - 3


def test_swings_roll_back(world):
    arm, sword = armed(world.root.attach_new_node("knight"))
    for angle in range(10, 360, 25):
        post(world.root, str(angle), angle)
    log = []
    sword.on_enter(lambda contact: log.append((contact.other.name, *contact.point, *contact.normal)))
    world.step(DT)
    arm.set_h(50)
    state = world.snapshot()

    def play():
        log.clear()
        for _ in range(3):
            world.step(DT)
            arm.set_h(arm.get_h() + 100)
            world.raycast((0, 0, 0), (1, 0, 0))
        return list(log)

    first = play()
    assert [entry[0] for entry in first] == [str(angle) for angle in range(10, 250, 25)]
    world.restore(state)
    assert play() == first


def test_a_swing_and_an_exit_name_their_materials(render):
    world = pc.CollisionWorld(render, plane="xz")
    tiles = pc.TileMapCollider(
        ["ab"], solid="ab", materials={"a": "hilt", "b": "tip"}, parent=render, continuous=True
    )
    hits = world.raycast_all((-1, 0.5), (1, 0), every_surface=True)
    assert [hit.material for hit in hits] == ["hilt", "tip"]
    target = pc.CircleCollider(0.05, center=(0, 1.9), material="wood", parent=render)
    met = []
    for collider in (tiles, target):
        collider.on_enter(lambda contact: met.append(contact.material))
    world.step(DT)
    tiles.set_r(-170)
    world.step(DT)
    assert met == ["wood", "tip"]
