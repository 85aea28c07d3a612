import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

PHASES = {"Scene", "Bodies", "Pairs", "Nodes", "Events", "Drawing"}


def test_the_collectors_reach_a_pstats_server():
    program = shutil.which("text-stats", path=Path(sys.executable).parent)
    if not program or sys.platform == "win32":
        pytest.skip("needs text-stats and process groups")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    game = [sys.executable, "-m", "tests.debug.profiled_game", port]
    with (
        subprocess.Popen(
            [program, "-p", port], stderr=subprocess.PIPE, text=True, start_new_session=True
        ) as server,
        subprocess.Popen(game, cwd=Path(__file__).parents[2]) as client,
    ):
        # The program is a launcher, and the server is its child.
        watchdog = threading.Timer(60, os.killpg, (server.pid, signal.SIGKILL))
        watchdog.start()
        report = ""
        try:
            for line in server.stderr:
                report += line
                if report.count("p3dcollide counts") == 3:
                    break
        finally:
            watchdog.cancel()
            client.kill()
            os.killpg(server.pid, signal.SIGKILL)
    timed = re.findall(r"p3dcollide = .* ms\n((?: +\w+ = .* ms\n){6})", report)
    assert timed and set(re.findall(r"(\w+) =", timed[-1])) == PHASES, report
    assert {("Colliders", "5"), ("Bodies", "1"), ("Pairs", "6")} <= set(
        re.findall(r"(\w+) = (\d+) *\n", report)
    )
