from itertools import groupby
from math import atan2, degrees, dist

import pytest
from recording import record

pytestmark = pytest.mark.heavy
SKIN = 0.005


def play(frames, script, *visits, **options):
    """Also checks, in every frame, that nothing is crushed and that the camera is clear of the level."""
    states = record("playground", frames, script, visits=visits, **options)
    assert states[-1]["crushed"] == []
    assert [(n, s["camera inside"]) for n, s in enumerate(states) if s["camera inside"]] == []
    assert all(state["in sight"] for state in states)
    return states


def floors(states):
    return [name for name, _ in groupby(state["floor"] for state in states)]


def heights(states):
    return [state["at"][2] for state in states]


def test_up_the_stairs_and_the_lift_to_the_tower():
    states = play(550, [("w", 165, 355), ("w", 490, 525)])
    assert [name for name in floors(states) if name] == ["terrain", "stairs", "terrace", "lift", "tower"]
    assert states[-1]["at"][2] == pytest.approx(6, abs=SKIN)
    assert [states[n]["status"] for n in (0, 360, -1)] == [f"Coins: {n} of 7" for n in range(3)]


def test_it_climbs_the_ramp_and_a_hill_but_not_the_steep_slope_and_the_sea_sends_it_home():
    script = [("a", 1, 85), ("d", 100, 160), ("d", 170, 400)]
    states = play(410, script, (0, (11, 5, 0)), (90, (-5.9, 3.2, 0)), (165, (12, 8, 0)))
    assert floors(states[2:90]) == ["terrain", "ramp", "terrace"]
    assert max(heights(states[92:165])) < 0.3 and states[160]["at"][0] < -5
    assert floors(states[170:280]) == ["terrain"] and max(heights(states[170:280])) > 3.3
    assert states[280]["status"] == "Coins: 1 of 7"
    home = next(n for n in range(280, 410) if dist(states[n]["at"], (0, -8, 0)) < 0.2)
    assert states[home - 1]["at"][2] < -1.3


def test_it_jumps_up_through_the_glass_floors_and_drops_back():
    script = [*(("space", n, n + 1) for n in (5, 55, 105)), *(("x", n, n + 1) for n in (155, 195, 235))]
    states = play(275, script, (0, (-8.8, -4.5, 0)))
    stops = [states[n]["at"][2] for n in (50, 100, 150, 190, 230, 270)]
    assert stops == pytest.approx([1.5, 3, 4.5, 3, 1.5, 0], abs=SKIN)
    assert states[-1]["status"] == "Coins: 1 of 7"


def test_the_turntable_carries_it_round_and_the_crusher_backs_off():
    states = play(330, [], (0, (7, -7.5, 0.25)), (160, (-8.5, 6, 0)))
    assert floors(states[2:160]) == ["turntable"]
    for frame in range(1, 160):
        x, y, _ = states[frame]["at"]
        assert dist((x, y), (7, -6)) == pytest.approx(1.5, abs=1e-5)
        # It is set down in frame 1, and rides at 45 degrees a second from then on.
        assert degrees(atan2(y + 6, x - 7)) == pytest.approx(-90 + 45 * (frame - 1) / 60, abs=1e-3)
    assert states[-1]["squeezed"] == ["hero"]
    lowest = min(state["crusher"] for state in states[161:])
    # It turns at most one frame's travel above the head, and never below it.
    assert 1.4 <= lowest - 0.5 <= 1.4 + 3 / 60 + SKIN
    assert states[-1]["crusher"] > lowest + 1


def test_a_pushed_crate_is_a_step_to_the_pillar_and_restart_puts_it_back():
    script = [
        ("d", 1, 55),
        ("space", 60, 61),
        ("d", 72, 82),
        ("space", 110, 111),
        ("w", 122, 137),
        ("d", 122, 142),
    ]
    states = play(182, [*script, ("r", 180, 181)], (0, (4, -1, 0)))
    assert states[58]["crate"][0] > 10
    assert [name for name in floors(states[2:180]) if name] == ["terrain", "crate", "pillar"]
    assert (states[179]["status"], states[-1]["status"]) == ("Coins: 1 of 7", "Coins: 0 of 7")
    assert states[-1]["crate"] == pytest.approx([5.5, -1, 0.5], abs=SKIN)


def test_the_camera_circles_in_tight_places_without_entering_anything():
    """In a very wide window, where the near plane's corners reach furthest."""
    corners = [(2, 2.5, 0), (-7.4, 6, 0), (1.9, 11.5, 2), (-15.3, 10, 3.5)]
    visits = [(180 * index, place) for index, place in enumerate(corners)]
    script = [("q", 10, 720), ("mouse1", 0, 720)]
    states = play(720, script, *visits, mouse=[(0, 0, 0), (9, 0, 0.5)], aspect=6)
    for start, _ in visits:
        distances = [state["camera distance"] for state in states[start + 1 : start + 180]]
        assert min(distances) < 4 < max(distances), start
    assert min(state["camera distance"] for state in states) < 0.3


def test_dragging_turns_the_camera_and_walking_follows_it():
    mouse = [(0, 0.5, 0), (5, 0, 0), (6, 0, 0), (16, 0.6, 0), (20, 0.6, 0), (25, 0, 0)]
    states = play(60, [("mouse1", 6, 19), ("w", 25, 55)], mouse=mouse)
    assert states[-1]["camera heading"] == pytest.approx(-90, abs=0.01)
    assert states[-1]["at"] == pytest.approx([3, -8, 0], abs=SKIN)
