import pytest
from direct.showbase.MessengerGlobal import messenger
from panda3d.core import ClockObject, EventQueue, NodePath


@pytest.fixture
def render():
    return NodePath("render")


@pytest.fixture(autouse=True)
def steady_frames():
    """A fixed frame time, and no events left over from other tests or for them."""
    clock = ClockObject.get_global_clock()
    mode, dt = clock.mode, clock.dt
    clock.mode = ClockObject.M_non_real_time
    clock.dt = 1 / 60
    clock.tick()
    EventQueue.get_global_event_queue().clear()
    yield
    clock.mode = mode
    if dt > 0:
        clock.dt = dt
    EventQueue.get_global_event_queue().clear()
    for listener in list(messenger.whoAccepts("p3dcollide-dropin-event") or ()):
        messenger.ignoreAll(messenger._getObject(listener))
