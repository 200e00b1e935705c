import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import missing

# Loopback is the new network's only interface, and every process in the namespace ends with the first.
ISOLATED = [
    *("unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"),
    *("sh", "-c", 'ip link set lo up && exec "$@"', "sh"),
]


@pytest.mark.slow
def test_ray_serves_and_scores_with_two_workers():
    if not importlib.util.find_spec("ray"):
        missing("needs the ray extra")
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        missing("needs unshare, ip and the right to make namespaces")
    result = subprocess.run(
        [*ISOLATED, sys.executable, "-m", "tests.serve.ray_script"],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"RAY_USAGE_STATS_ENABLED": "0"},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert result.returncode == 0, result.stdout[-4000:] + result.stderr[-8000:]
