"""Any number of layer names give right answers, and cost no more than their text."""

import gc
import random
import sys
import tracemalloc

import pytest
from panda3d.core import NodePath

import p3dcollide as pc
from p3dcollide import engine


@pytest.fixture
def world():
    world = pc.CollisionWorld(NodePath("render"))
    yield world
    world.destroy()


def random_layers(rng, names):
    bits = rng.choice([0, 0, 0, 0, 1 << rng.randrange(32), ~rng.getrandbits(32), -(2**32)])
    count = min(rng.choice([0, 1, 1, 2, 5, 63, 64, 150]), len(names))
    return [bits, *rng.sample(names, count)]


@pytest.mark.parametrize("count", [3, 40, 63, 64, 500])
def test_masks_agree_with_sets_as_names_come_and_go(world, count):
    rng = random.Random(count)
    names = [f"name {number}" for number in range(count)]

    def members(layers):
        bits = {bit for bit in range(32) if layers[0] >> bit & 1}
        return bits | {*([*names, "any other"] if layers[0] < 0 else layers[1:])}

    balls = {}
    for turn in range(150):
        layers = random_layers(rng, names)
        balls[pc.SphereCollider(parent=world.root, layer=layers)] = members(layers)
        if len(balls) > 15:
            gone = rng.choice(list(balls))
            del balls[gone]
            gone.remove_node()
        if turn % 40 == 0:
            gc.collect()
        mask = random_layers(rng, names)
        wanted = members(mask)
        assert set(world.overlap_point((0, 0, 0), mask=mask)) == {b for b in balls if balls[b] & wanted}


@pytest.mark.parametrize("count", [3, 63, 200])
def test_sets_that_leave_names_out_agree_with_sets(count):
    rng = random.Random(count)
    names = [f"{count} {number}" for number in range(count)]
    sets = []
    for _ in range(80):
        listed, is_inverted = frozenset(random_layers(rng, names)[1:]), rng.random() < 0.5
        layers = engine.make_layers(-(2**32) if is_inverted else 0, listed)
        sets.append((layers, {*names, "any other"} - listed if is_inverted else listed))
    for first, first_members in sets:
        for second, second_members in sets:
            assert engine.layers_meet(first, second) == bool(first_members & second_members)


def test_a_snapshot_keeps_its_names_while_thousands_pass(world):
    ball = pc.SphereCollider(parent=world.root, layer="first")
    state = world.snapshot()
    for number in range(2000):
        ball.layer = f"passing {number}"
    gc.collect()
    world.restore(state)
    assert world.overlap_point((0, 0, 0), mask="first") == [ball]
    assert not any(world.overlap_point((0, 0, 0), mask=f"passing {number}") for number in range(2000))


def test_names_in_use_cost_their_text_and_others_nothing(world):
    def held():
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    def use(numbers):
        for number in numbers:
            ball = pc.SphereCollider(parent=world.root, layer=f"shooter {number}")
            assert world.overlap_point((0, 0, 0), mask=[f"shooter {number}", f"ally {number}"]) == [ball]
            world.step(0.01)
            ball.remove_node()

    tracemalloc.start()
    try:
        use(range(500))
        early = held()
        use(range(500, 3000))
        late = held()
        masks = [engine.read_layers(f"live {number}", "mask") for number in range(20_000)]
        assert held() - late < 500 * len(masks)
    finally:
        tracemalloc.stop()
    assert late - early < 50_000


def test_a_name_is_let_go(world):
    name = "".join(["long"] * 1000)
    unused = sys.getrefcount(name)
    pc.SphereCollider(parent=world.root, layer=name).remove_node()
    world.raycast((0, 0, 0), (1, 0, 0), mask=name)
    for number in range(300):
        pc.SphereCollider(layer=f"later {number}", mask=f"later {number}")
        world.raycast((0, 0, 0), (1, 0, 0))
    gc.collect()
    assert sys.getrefcount(name) == unused
