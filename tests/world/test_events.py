import numpy as np
import pytest
from direct.showbase.DirectObject import DirectObject
from panda3d.core import BitMask32, NodePath
from scene_kit import DT, at, ball, listen, stepped

import p3dcollide as pc

ALL = ("enter", "stay", "exit")


def test_enter_stay_exit(render, world):
    a, b = ball(render, "a"), ball(render, "b", 3)
    log = listen([], a, b, kinds=ALL)
    assert stepped(world, log) == []
    b.set_x(1)
    assert not a.is_colliding
    assert stepped(world, log) == ["enter a b", "enter b a"]
    assert stepped(world, log) == ["stay a b", "stay b a"]
    assert a.is_colliding and world.pair_count == 1
    b.set_x(1.001)
    assert stepped(world, log) == ["exit a b", "exit b a"]
    assert stepped(world, log) == []
    assert (a.is_colliding, a.contacts, world.contacts(), world.pair_count) == (False, [], [], 0)


def test_each_side_gets_its_own_contact(render, world):
    a, b = ball(render, "a"), ball(render, "b", 0.75)
    world.step(DT)
    for one, other, normal, point in ((a, b, -1, 0.25), (b, a, 1, 0.5)):
        (contact,) = one.contacts
        assert contact.collider is one and contact.other is other
        assert (contact.normal, contact.point, contact.depth) == ((normal, 0, 0), (point, 0, 0), 0.25)


def test_exits_then_enters_then_stays_in_order_of_arrival(render, world):
    zone = pc.BoxCollider((10, 1, 1), parent=render, name="zone", trigger=True)
    a, b, c, d = (ball(render, name, x) for name, x in zip("abcd", (0, 20, 30, 2), strict=True))
    log = listen([], zone, kinds=ALL)
    assert stepped(world, log) == ["enter zone a", "enter zone d"]
    c.set_x(-4), b.set_x(4), d.set_x(40)
    assert stepped(world, log) == ["exit zone d", "enter zone b", "enter zone c", "stay zone a"]
    assert [contact.other for contact in zone.contacts] == [a, b, c]


def test_messenger(render, world):
    coin, hero = ball(render, "coin"), ball(render, "hero")
    log, listener = [], DirectObject()
    for event in ("coin-enter", "coin-exit", "hero-exit"):
        listener.accept(event, lambda contact, event=event: log.append((event, contact.other)))
    try:
        assert stepped(world, log) == [("coin-enter", hero)]
        coin.remove_node()
        assert stepped(world, log) == [("coin-exit", hero), ("hero-exit", coin)]
    finally:
        listener.ignore_all()


def test_events_come_after_all_motion(render, world):
    zone = at(pc.BoxCollider(parent=render, trigger=True), 2)
    node = ball(render)
    pc.CharacterController(world, node, gravity_scale=0).walk((2, 0, 0))
    seen = []
    zone.on_enter(lambda contact: seen.append(node.get_x()))
    world.step(1)
    assert seen == [2]


ENDINGS = {
    "remove": lambda one: one.remove_node(),
    "remove ancestor": lambda one: one.parent.remove_node(),
    "detach": lambda one: one.detach_node(),
    "stash": lambda one: one.stash(),
    "stash ancestor": lambda one: one.parent.stash(),
    "disable": lambda one: setattr(one, "enabled", False),
    "re-mask": lambda one: (setattr(one, "mask", 0), setattr(one, "layer", 0)),
    "move": lambda one: one.set_x(9),
}


@pytest.mark.parametrize("asks_between", [False, True])
@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("ending", ENDINGS)
def test_event_lost_exactly_one_exit_with_a_usable_handle(render, world, ending, side, asks_between):
    zone = pc.BoxCollider((4, 4, 4), parent=render.attach_new_node("a"), name="zone", trigger=True, owner=1)
    sphere = ball(render.attach_new_node("b"), owner=2)
    log = listen([], zone, sphere)
    seen = []
    zone.on_exit(lambda contact: seen.append((contact.collider.owner, contact.other.owner, contact.other)))
    assert stepped(world, log) == ["enter zone ball", "enter ball zone"]
    ENDINGS[ending]((zone, sphere)[side])
    if asks_between:
        world.raycast((0, 0, 9), (0, 0, -1))
    assert stepped(world, log) == ["exit zone ball", "exit ball zone"]
    assert seen == [(1, 2, sphere)] and sphere.layer in (0, 1)
    assert stepped(world, log) == []


def test_event_lost_coin_removed_in_its_own_callback(render, world):
    hero, coin = ball(render, "hero"), pc.SphereCollider(0.2, parent=render, name="coin", trigger=True)
    log = listen([], hero, coin, kinds=ALL)
    coin.on_enter(lambda contact: contact.collider.remove_node())
    assert stepped(world, log) == ["enter hero coin", "enter coin hero"]
    assert stepped(world, log) == ["exit hero coin", "exit coin hero"]
    assert world.contacts() == hero.contacts == coin.contacts == []


@pytest.mark.parametrize("ending", sorted(set(ENDINGS) - {"move", "re-mask"}))
def test_a_coin_is_taken_only_once(render, world, ending):
    coin = ball(render.attach_new_node("holder"), "coin")
    first, second = ball(render, "first", -0.9), ball(render, "second", 0.9)
    log = listen([], coin, first, second)
    coin.on_enter(lambda contact: ENDINGS[ending](coin))
    assert stepped(world, log) == ["enter coin first", "enter first coin"]
    assert stepped(world, log) == ["exit coin first", "exit first coin"]


def test_an_enter_held_back_comes_if_the_collider_returns(render, world):
    a, b = ball(render, "a"), ball(render, "b")
    log = listen([], a, b)
    detach = a.on_enter(lambda contact: b.detach_node())
    assert stepped(world, log) == ["enter a b"]
    a.remove_callback(detach)
    b.reparent_to(render)
    assert stepped(world, log) == ["exit a b", "enter a b", "enter b a"]


def test_mutation_in_callback(render, world):
    hand = at(render.attach_new_node("hand"), 5, 5, 5)
    a, item = ball(render, "a"), ball(render, "item", 0.5)
    log, hits = listen([], a), []

    @a.on_enter
    def grab(contact):
        contact.other.wrt_reparent_to(hand)
        ball(render, "new", 10)
        hits.append(world.raycast((20, 0, 0), (-1, 0, 0)).collider.name)

    assert stepped(world, log) == ["enter a item"]
    assert stepped(world, log) == []
    assert hits == ["new"] and item.parent == hand


def test_another_instance_in_the_same_place_is_another_collider(render, world):
    a, first = ball(render, "a"), ball(render, "b")
    log = listen([], a)
    world.step(DT)
    first.detach_node()
    second = first.instance_to(render)
    assert stepped(world, log) == ["exit a b", "enter a b"]
    assert a.contacts[0].other is second


def test_a_callback_that_raises_costs_no_other_its_event(render, world):
    a, b = ball(render, "a"), ball(render, "b")
    a.on_enter(lambda contact: 1 / 0)
    b.on_enter(lambda contact: [][0])
    log = listen([], a, b)
    with pytest.raises(ZeroDivisionError) as caught:
        world.step(DT)
    assert "IndexError" in caught.value.__notes__[0]
    assert log == ["enter a b", "enter b a"]
    assert stepped(world, log) == []


def test_quitting_outranks_an_error(render, world):
    def leave(contact):
        raise SystemExit

    ball(render).on_enter(lambda contact: 1 / 0)
    ball(render).on_enter(leave)
    with pytest.raises(SystemExit):
        world.step(DT)


def test_step_within_a_callback_is_refused(render, world):
    ball(render).on_enter(lambda contact: world.step(DT))
    log = listen([], ball(render, "b"))
    with pytest.raises(RuntimeError, match="while a step is running"):
        world.step(DT)
    assert log == ["enter b ball"]
    assert stepped(world, log) == []


@pytest.mark.parametrize("from_callback", [False, True])
def test_destroy_gives_every_enter_its_exit(render, world, from_callback):
    a, b = ball(render, "a"), ball(render, "b")
    log = listen([], a, b)
    if from_callback:
        a.on_enter(lambda contact: world.destroy())
    a.on_exit(lambda contact: world.destroy())
    world.show_debug()
    world.step(DT)
    world.destroy()
    assert log == ["enter a b", "enter b a", "exit a b", "exit b a"]
    assert list(render.children) == [a, b] and not a.is_colliding


def test_remove_callback(render, world):
    a, _, log = ball(render), ball(render), []
    a.on_stay(log.append)
    world.step(DT)
    assert len(stepped(world, log)) == 1
    a.remove_callback(log.append)
    assert stepped(world, log) == []
    with pytest.raises(ValueError, match="not registered"):
        a.remove_callback(log.append)


MANY = [f"layer {index}" for index in range(80)]


@pytest.mark.parametrize(
    ("mask", "layer", "notices"),
    [
        (6, 4, True),
        (6, 9, False),
        (BitMask32.bit(31), 1 << 31, True),
        (BitMask32.all_on(), "enemy", False),
        ("enemy", ["boss", "enemy"], True),
        ("enemy", "coin", False),
        (["enemy", 2], 2, True),
        (pc.ALL_LAYERS, "enemy", True),
        (pc.ALL_LAYERS & ~2, 2, False),
        (MANY, MANY[-1], True),
        (MANY[:-1], MANY[-1], False),
        ([], 1, False),
    ],
)
def test_layers_are_one_sided(render, world, mask, layer, notices):
    a, b = ball(render, "a", mask=mask), ball(render, "b", layer=layer, mask=0)
    assert stepped(world, listen([], a, b)) == ["enter a b"] * notices
    assert (a.is_colliding, b.is_colliding, world.pair_count) == (notices, False, notices)
    assert [contact.collider for contact in world.contacts()] == [a] * notices


def test_re_masking_one_side_leaves_the_other_alone(render, world):
    a, b = ball(render, "a"), ball(render, "b")
    log = listen([], a, b, kinds=ALL)
    world.step(DT)
    b.mask = 2
    assert stepped(world, log) == ["exit b a", "stay a b"]
    a.layer = 2
    assert stepped(world, log) == ["enter b a", "stay a b"]


def test_a_resting_body_touches_its_floor_but_not_itself(render, world):
    log = listen([], at(pc.BoxCollider((9, 9, 1), parent=render, name="floor"), z=-0.5))
    node = at(render.attach_new_node("hero"), z=1)
    listen(log, ball(node, "feet"))
    at(ball(node, "head"), z=0.5)
    pc.CharacterController(world, node)
    for _ in range(120):
        world.step(DT)
    assert log == ["enter floor feet", "enter feet floor"]


def test_terrain_is_not_paired_with_terrain(render, world):
    pc.PlaneCollider(parent=render)
    pc.TileMapCollider(["#"], parent=render)
    pc.HeightfieldCollider(np.zeros((2, 2)), parent=render)
    pc.MeshCollider([(0, 0, -1), (1, 0, 1), (0, 1, 1)], [(0, 1, 2)], parent=render)
    world.step(DT)
    assert world.pair_count == 0
    ball(render)
    world.step(DT)
    assert world.pair_count == 4


def test_worlds_are_independent(render, world):
    other = pc.CollisionWorld(NodePath("other"))
    log = listen([], ball(render, "a"), ball(other.root, "b"), ball(other.root, "c"))
    assert stepped(world, log) == []
    assert stepped(other, log) == ["enter b c", "enter c b"]


def test_nested_worlds_answer_in_their_own_spaces(render, world):
    ship = at(render.attach_new_node("ship"), 100)
    inner = pc.CollisionWorld(ship)
    a, _, _ = ball(ship, "a"), ball(ship, "b", 0.9), ball(render, "rock", 99.1)
    log = listen([], a)
    assert stepped(inner, log) == ["enter a b"]
    assert stepped(world, log) == ["enter a b", "enter a rock"]
    assert inner.raycast((0, 0, 5), (0, 0, -1)).collider is a
    assert world.raycast((100, 0, 5), (0, 0, -1)).collider is a
    log.clear()
    inner.destroy()
    assert log == ["exit a b"] and len(a.contacts) == 2


def test_the_same_calls_give_the_same_results():
    def play(asks):
        render, random = NodePath("render"), np.random.default_rng(3)
        world = pc.CollisionWorld(render)
        balls = [ball(render, str(index), continuous=index % 3 == 0) for index in range(30)]
        log = listen([], *balls, kinds=ALL)
        for _ in range(15):
            for index in random.integers(30, size=10):
                balls[index].set_pos(*random.uniform(-3, 3, 3))
                if asks:
                    world.overlap_point((0, 0, 0))
            world.step(DT)
            log += [(*contact.point, *contact.normal, contact.depth) for contact in world.contacts()]
        return log

    assert len(play(False)) > 500
    assert play(False) == play(False) == play(True)
