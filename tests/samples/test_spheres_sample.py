from itertools import pairwise
from math import dist

import pytest
from recording import record

# From the start: through a still sphere and back, then to where a runner passes, and under the bouncer.
TOUR = [
    ("arrow_left", 0, 45),
    ("arrow_right", 60, 120),
    ("w", 120, 145),
    ("d", 400, 460),
    ("arrow_up", 460, 500),
]


def touched(frame):
    player = frame["player"]
    return [
        other["name"]
        for other in frame["others"]
        if dist(player["center"], other["center"]) <= player["radius"] + other["radius"]
    ]


def is_red(frame):
    red, green, blue = frame["colour"]
    return red > 0.9 and green < 0.2 and blue < 0.2


@pytest.mark.parametrize("script", [None, TOUR], ids=["own script", "tour"])
def test_it_is_red_exactly_while_it_touches(script):
    frames = record("spheres", 640, script)
    touching = [bool(touched(frame)) for frame in frames]
    assert [is_red(frame) for frame in frames] == touching
    assert [frame["status"] == "Touching!" for frame in frames] == touching
    assert sum(before != after for before, after in pairwise(touching)) >= 6
    if script is TOUR:
        assert {name for frame in frames for name in touched(frame)} == {"sleeper", "runner", "bouncer"}


def test_it_stays_red_on_leaving_one_of_two_spheres():
    frames = record("spheres", 120, [("arrow_up", 0, 40), ("arrow_right", 0, 22)])
    leaving = [now for before, now in pairwise(frames) if (len(touched(before)), len(touched(now))) == (2, 1)]
    assert leaving
    assert all(map(is_red, leaving))


def test_keys_steer_it_and_it_stays_on_the_lawn():
    script = [("arrow_right", 0, 10), ("w", 20, 30), ("a", 40, 300), ("arrow_down", 40, 300)]
    centers = [frame["player"]["center"] for frame in record("spheres", 300, script)]
    assert centers[19] == pytest.approx([-0.5, -4, 0.8], abs=1e-4)
    assert centers[39] == pytest.approx([-0.5, -3, 0.8], abs=1e-4)
    assert dist(centers[39], centers[49]) == pytest.approx(1, abs=1e-4)
    assert centers[-1] == pytest.approx([-8.5, -6, 0.8])


def test_f1_toggles_the_debug_view_while_the_software_renderer_draws():
    frames = record("spheres", 90, [("f1", 5, 6), ("f1", 85, 86), ("a", 0, 45), ("d", 45, 90)], draw=True)
    assert "F1" in frames[0]["legend"]
    assert [frame["regions"] - frames[0]["regions"] for frame in frames] == [0] * 5 + [1] * 80 + [0] * 5
    assert is_red(frames[44]) and not is_red(frames[80])
