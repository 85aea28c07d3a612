"""Small games, played frame by frame under both systems."""

import subprocess
import sys
from math import cos, sin
from pathlib import Path

import numpy as np
import pytest
from dropin_kit import (
    SYSTEMS,
    Finder,
    assert_same,
    card,
    close,
    delivered,
    into,
    load,
    mover,
    names,
    polygon,
    square,
    wall,
)
from panda3d import core
from panda3d.core import BitMask32, CollisionRay, CollisionSphere, LVector3f, NodePath, PandaNode

from p3dcollide import dropin


class Game:
    """A hero with one handler, which also sends events."""

    def __init__(self, system, handler, solid, **options):
        self.render = NodePath("render")
        self.hero = self.render.attach_new_node("hero")
        self.path = mover(self.hero, solid)
        self.traverser, self.handler = system.CollisionTraverser(), getattr(system, handler)()
        for name, value in options.items():
            getattr(self.handler, f"set_{name}")(value)
        if hasattr(self.handler, "add_collider"):
            self.handler.add_collider(self.path, self.hero)
        self.traverser.add_collider(self.path, self.handler)
        for kind in ("in", "again", "out"):
            getattr(self.handler, f"add_{kind}_pattern")(f"{kind}-%in")

    def frame(self, move=(0, 0, 0)):
        PandaNode.reset_all_prev_transform()
        self.hero.set_fluid_pos(self.hero.get_pos() + LVector3f(*move))
        self.traverser.traverse(self.render)
        self.heard = delivered()
        return sorted(name for name, _ in self.heard)


def play_both(make, moves, state=lambda game: [], tolerance=1e-3):
    """Gives our game, the hero's track and every event."""
    theirs, ours = map(make, SYSTEMS)
    track, events = [], set()
    for number, move in enumerate(moves):
        expected, heard = theirs.frame(move), ours.frame(move)
        assert heard == expected, number
        assert close(
            [*ours.hero.get_pos(), *state(ours)], [*theirs.hero.get_pos(), *state(theirs)], tolerance
        ), number
        track.append(tuple(ours.hero.get_pos()))
        events |= set(heard)
    return ours, np.array(track), events


def ghost(solid):
    solid.tangible = False
    return solid


def test_event_patterns_and_their_entries():
    patterns = [
        "%fn-into-%in", "%fs%is", "%(team)ft/%(team)it/%(none)it", "a%(team)fh", "b%(team)ih", "c%(team)fx",
        "d%(team)ix", "", "%(none)it",
    ]  # fmt: skip

    def make(system):
        game = Game(system, "CollisionHandlerEvent", CollisionSphere(0, 0, 0, 0.5))
        game.hero.set_tag("team", "red")
        into(game.render, CollisionSphere(2, 0, 0, 1), CollisionSphere(2.5, 0, 0, 1), name="a").set_tag(
            "team", "blue"
        )
        into(game.render, ghost(CollisionSphere(4, 0, 0, 1)), name="b")
        for pattern in patterns:
            game.handler.addInPattern(pattern)
        return game

    def state(game):
        return [
            n
            for _, entry in sorted(game.heard, key=lambda row: row[0])
            for n in entry.get_interior_point(game.render)
        ]

    ours, _, events = play_both(make, [(0.23, 0.01, 0)] * 30, state)
    assert events == {
        *(f"{kind}-{name}" for kind in ("in", "again", "out", "from-into") for name in "ab"),
        *("tt", "ti", "red/blue/", "red//", "a", "b", "d"),
    }
    ours.handler.set_in_pattern("%ig")
    ours.hero.set_pos(0, 0, 0.1)
    card(ours.render)
    assert ours.frame() == ["g"]


@pytest.mark.parametrize("system", SYSTEMS)
def test_clear_flush_and_removal(system):
    game = Game(system, "CollisionHandlerEvent", CollisionSphere(0, 0, 0, 0.5))
    coin = into(game.render, CollisionSphere(1, 0, 0, 1), name="coin")
    assert game.frame() == ["in-coin"]
    game.handler.clear()
    assert game.frame() == ["in-coin"]
    game.handler.flush()
    assert game.frame() == ["in-coin", "out-coin"]
    game.heard[-1][1].get_into_node_path().remove_node()
    assert not coin.has_parent()
    assert game.frame() == ["out-coin"]
    assert game.frame() == []


def room(game):
    corners = [(-4, -4), (-4, 4), (4, 4), (4, -4)]
    into(
        game.render,
        *(wall(a, b) for a, b in zip(corners, corners[1:] + corners[:1], strict=True)),
        name="walls",
    )
    into(game.render, CollisionSphere(2, 0.7, -0.4, 1), name="rock")
    into(game.render, core.CollisionCapsule(-2, -1, -3, -2, -1, 3, 0.7), name="post")
    into(game.render, ghost(CollisionSphere(0, 2, 0, 1.5)), name="mist")
    return game


def wander(count, speed):
    return [(speed * cos(n / 37), speed * sin(n / 23), 0) for n in range(count)]


@pytest.mark.heavy
@pytest.mark.parametrize("horizontal", [False, True])
@pytest.mark.parametrize("scale", [1, 1.7])
def test_pusher(horizontal, scale):
    def make(system):
        game = room(
            Game(system, "CollisionHandlerPusher", CollisionSphere(0, 0, 0, 0.4), horizontal=horizontal)
        )
        game.hero.set_hpr_scale((25, 0, 0), scale)
        return game

    _, track, events = play_both(make, wander(400, 0.11), lambda game: [game.handler.has_contact()], 5e-3)
    assert {"in-walls", "in-rock", "in-mist"} <= events
    assert np.isclose(abs(track[:, :2]), 4 - 0.4 * scale).sum() > 50
    assert track[:, 2].any() != horizontal


def test_pusher_at_an_outer_corner():
    def make(system):
        game = Game(system, "CollisionHandlerPusher", CollisionSphere(0, 0, 0, 0.5))
        into(game.render, wall((-4, 0), (0, 0)), wall((0, 0), (0, 4)))
        game.hero.set_pos(0.7, -0.6, 0)
        return game

    _, track, _ = play_both(make, [(-0.4, 0.4, 0)] + [(-0.06, 0.07, 0)] * 20)
    assert track[-1, 0] == pytest.approx(0.5, abs=1e-4)


@pytest.mark.parametrize("side", [1, -1])
def test_pusher_with_a_center_and_a_drive(side):
    def make(system):
        game = Game(system, "CollisionHandlerPusher", CollisionSphere(0, 0, 0, 0.5))
        into(game.render, square(3, -0.2))
        center = game.render.attach_new_node("center")
        center.set_z(3 * side)
        game.handler.center = center
        game.drive = core.DriveInterface()
        game.handler.add_collider(game.path, game.hero, game.drive)
        return game

    ours, _, _ = play_both(make, [(0.1, 0, 0)], lambda game: game.drive.get_pos())
    assert ours.drive.get_z() == ours.hero.get_z() == pytest.approx(0.3 * (side > 0))


def test_a_missing_target_is_named():
    game = room(Game(dropin, "CollisionHandlerPusher", CollisionSphere(0, 0, 0, 5)))
    game.handler.clear_colliders()
    with pytest.warns(RuntimeWarning, match="no target for render/hero/from"):
        assert "in-walls" in game.frame()


def fluid(system, solid=None, **options):
    game = Game(system, "CollisionHandlerFluidPusher", solid or CollisionSphere(0, 0, 0, 0.5), **options)
    game.traverser.setRespectPrevTransform(True)
    return game


@pytest.mark.parametrize("handler", ["CollisionHandlerPusher", "CollisionHandlerFluidPusher"])
def test_a_fast_sphere_slides_along_a_wall(handler):
    def make(system):
        game = Game(system, handler, CollisionSphere(0, 0, 0, 0.5))
        game.traverser.respect_prev_transform = True
        into(game.render, wall((3, 40), (3, -40)))
        return game

    _, track, _ = play_both(make, [(9, 2, 0)] * 5)
    assert close(track[-1], (2.5, 10, 0))


@pytest.mark.parametrize("half_width", [0.5, 2, 10])
def test_the_fluid_pusher_stops_in_a_sharp_corner(half_width):
    game = fluid(dropin, CollisionSphere(0, 0, 0, 0.2))
    into(game.render, wall((-10, 2 * half_width), (10, 0)), wall((10, 0), (-10, -2 * half_width)))
    for _ in range(3):
        game.frame((40, 0.3, 0))
        assert close(game.hero.get_pos(), (10 - 0.2 * np.hypot(10, half_width) / half_width, 0, 0), 2e-3)


@pytest.mark.heavy
@pytest.mark.parametrize(
    "solid",
    [
        CollisionSphere(0.1, 0, 0, 0.4),
        core.CollisionCapsule(0, 0, -0.3, 0, 0, 0.3, 0.4),
        core.CollisionBox((0, 0, 0), 0.4, 0.4, 0.4),
    ],
)
def test_the_fluid_pusher_keeps_any_solid_in_a_room(solid, thorough):
    game, random = room(fluid(dropin, solid, horizontal=True)), np.random.default_rng(1)
    find, travelled = Finder(dropin, game.path), 0
    for _ in range(3000 if thorough else 300):
        before = game.hero.get_pos()
        game.frame((*random.normal(0, 6, 2), 0))
        assert max(map(abs, game.hero.get_pos())) < 3.71
        assert game.hero.get_z() == 0
        for entry in find(game.render):
            overlap = entry.get_surface_point(game.render) - entry.get_interior_point(game.render)
            assert overlap.length() < 1e-3 or not entry.into_solid.tangible
        travelled += (game.hero.get_pos() - before).length()
    assert travelled > 600


def hills(game):
    into(game.render, square(30, -4), name="pit")
    into(game.render, polygon((-2, -3, 0), (3, -3, 1), (3, 3, 1), (-2, 3, 0)), name="ramp")
    into(game.render, square(1, 0), name="ledge").set_pos(4, 0, 1.6)
    into(game.render, square(3, 6), name="roof")
    into(game.render, ghost(square(1.3, 0.9)), name="mist")
    return game


@pytest.mark.parametrize("options", [{}, {"offset": 0.7}, {"reach": 0.3}, {"max_velocity": 6}, {"reach": 9}])
def test_floor(options):
    def make(system):
        return hills(Game(system, "CollisionHandlerFloor", CollisionRay(0, 0, 10, 0, 0, -1), **options))

    _, track, events = play_both(make, [(0.07, 0.003, 0)] * 150)
    assert track[-1, 2] == pytest.approx(-4 + options.get("offset", 0), abs=2e-3)
    assert "in-pit" in events


@pytest.mark.parametrize("handler", ["CollisionHandlerFloor", "CollisionHandlerGravity"])
@pytest.mark.parametrize("scale", [0.2, 3])
def test_a_scaled_target_lands_on_the_floor(handler, scale):
    heights = []
    for system in SYSTEMS:
        game = Game(system, handler, CollisionRay(0, 0, 10, 0, 0, -1))
        into(game.render, square(1, 0.1))
        game.hero.set_scale(scale)
        game.frame()
        heights.append(game.hero.get_z())
    assert heights == pytest.approx([0.1 / scale, 0.1], abs=1e-5)


@pytest.mark.parametrize("solid", [square(9, 0.3), core.CollisionBox((0, 0, -0.7), 9, 9, 1)])
def test_a_ray_from_the_feet_keeps_the_floor_that_it_stands_on(solid):
    random = np.random.default_rng(0)
    for _ in range(20):
        game = Game(dropin, "CollisionHandlerFloor", CollisionRay(0, 0, 0, 0, 0, -1))
        ground = into(game.render, solid)
        ground.set_pos_hpr(tuple(random.uniform(-3, 3, 3)), tuple(random.uniform(-20, 20, 3)))
        game.hero.set_z(9)
        assert [game.frame() for _ in range(3)] == [["in-into"], ["again-into"], ["again-into"]]
        assert game.hero.get_z(ground) == pytest.approx(0.3, abs=1e-5)


def test_pusher_along_the_face_of_a_box():
    def make(system):
        game = Game(system, "CollisionHandlerPusher", CollisionSphere(0, 0, 0, 0.5))
        into(game.render, core.CollisionBox((3, 0, 0), 1, 9, 9)).set_h(10)
        return game

    assert "again-into" in play_both(make, [(0.1, 0.05, 0.02)] * 60)[2]


@pytest.mark.parametrize(
    "options", [{}, {"offset": 0.7}, {"reach": 0.3}, {"gravity": 12}, {"legacy_mode": True}]
)
def test_gravity(options):
    def make(system):
        game = hills(Game(system, "CollisionHandlerGravity", CollisionRay(0, 0, 10, 0, 0, -1), **options))
        game.hero.set_h(40)
        game.handler.addVelocity(5)
        return game

    def state(game):
        handler = game.handler
        flight = handler.velocity, handler.airborne_height, handler.impact_velocity, handler.isOnGround()
        return [*flight, *handler.contact_normal, handler.has_contact()]

    ours, track, _ = play_both(make, [(0.07, 0.003, 0)] * 170, state)
    assert track[-1, 2] == pytest.approx(-4 + options.get("offset", 0), abs=2e-3)
    assert ours.handler.on_ground and ours.handler.impact_velocity < -5


def test_gravity_keeps_to_its_max_velocity():
    drops = []
    for system in SYSTEMS:
        game = Game(system, "CollisionHandlerGravity", CollisionRay(0, 0, 0, 0, 0, -1), max_velocity=3)
        into(game.render, square(1, -100))
        for _ in range(30):
            before = game.hero.get_z()
            game.frame()
        drops.append((before - game.hero.get_z()) * 60)
    assert drops[0] > 10
    assert drops[1] == pytest.approx(3, abs=1e-3)


def test_one_floor_handler_sends_events_for_each_of_its_colliders():
    game = Game(dropin, "CollisionHandlerFloor", CollisionRay(0, 0, 1, 0, 0, -1))
    other = mover(game.render, CollisionRay(0.5, 0, 1, 0, 0, -1))
    game.handler.add_collider(other, other)
    game.traverser.add_collider(other, game.handler)
    into(game.render, square(1, -1))
    assert game.frame() == ["in-into"] * 2


@pytest.mark.parametrize("handler", ["CollisionHandlerFloor", "CollisionHandlerGravity"])
def test_up_is_the_configured_axis(y_up, handler):
    game = Game(dropin, handler, CollisionRay(0, 1, 0, 0, -1, 0))
    into(game.render, core.CollisionCapsule(0, -9, 0, 0, -3, 0, 1))
    for _ in range(40):
        game.frame()
    assert close(game.hero.get_pos(), (0, -2, 0))


def test_a_chessboard_is_picked_through_a_lens(render):
    board = render.attach_new_node("board")
    for number in range(64):
        tile = card(board)
        tile.set_pos_hpr_scale((number % 8 - 3.5, number // 8 - 3.5, 0), (0, 0, 0), 0.5)
        tile.node().set_into_collide_mask(BitMask32.bit(1))
        tile.set_tag("square", str(number))
    card(render, "piece").set_collide_mask(BitMask32.bit(1))
    camera = render.attach_new_node(core.Camera("camera", core.PerspectiveLens()))
    camera.set_pos_hpr(0, -12, 8, 0, -35, 0)
    ray = CollisionRay()
    path = mover(camera, ray, mask=BitMask32.bit(1))
    finders, squares = [Finder(system, path) for system in SYSTEMS], set()
    for x, y in np.random.default_rng(0).uniform(-0.8, 0.8, (150, 2)):
        ray.setFromLens(camera.node(), x, y)
        theirs, ours = (find(board) for find in finders)
        assert_same(theirs, ours, render)
        squares |= {entry.getIntoNode().getTag("square") for entry in ours}
    assert len(squares) > 40 and "" not in squares


@pytest.mark.heavy
def test_roaming_over_the_real_level(render, data_folder, thorough):
    load(data_folder / "panda3d/world.egg.pz").reparent_to(render)
    hero = render.attach_new_node("hero")
    rays = [mover(hero, CollisionRay(0, y, 9, 0, 0, -1), mask=1) for y in (0, 3)]
    finders, seen = [Finder(system, *rays) for system in SYSTEMS], set()
    for x, y in np.random.default_rng(0).uniform((-120, -65), (45, 25), (5000 if thorough else 400, 2)):
        hero.set_pos(x, y, 5)
        theirs, ours = (find(render) for find in finders)
        assert_same(theirs, ours, render, tolerance=5e-3)
        seen |= set(names(ours))
    assert "terrain" in seen and len(seen) > 8


@pytest.mark.heavy
def test_a_ball_in_the_real_maze(render, data_folder, thorough):
    maze = load(data_folder / "panda3d/maze.egg.pz")
    maze.reparent_to(render)
    maze.find("**/ground_collide").node().set_into_collide_mask(2)
    ball = render.attach_new_node("ball")
    paths = (
        mover(ball, CollisionSphere(0, 0, 0, 0.4), mask=1),
        mover(ball, CollisionRay(0, 0, 10, 0, 0, -1), mask=2),
    )
    finders, random = [Finder(system, *paths) for system in SYSTEMS], np.random.default_rng(0)
    seen = set()
    for _ in range(5000 if thorough else 500):
        maze.set_hpr(0, *random.uniform(-10, 10, 2))
        ball.set_pos(maze, *random.uniform(-4.5, 4.5, 2), 0.4)
        theirs, ours = (find(render) for find in finders)
        assert_same(theirs, ours, render)
        seen |= set(names(ours))
    assert {"wall_collide", "ground_collide"} < seen


def test_under_a_real_showbase():
    script = Path(__file__).with_name("showbase_game.py")
    theirs, ours = (
        subprocess.run(
            [sys.executable, "-c", f"import runpy; runpy.run_path({str(script)!r})", system],
            capture_output=True, text=True, timeout=120, check=True, cwd=script.parents[2],
        ).stdout
        for system in ("panda3d.core", "p3dcollide.dropin")
    )  # fmt: skip
    assert ours == theirs
    assert "hero-into-coin" in ours and "hero-out-coin" in ours and "hero-into-wall" in ours
