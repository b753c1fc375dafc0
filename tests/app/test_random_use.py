"""A short run of `benchmarks.random_use`, which needs a process and a home folder of its own."""

import subprocess
import sys
from pathlib import Path


def test_random_use_raises_nothing_and_loses_nothing():
    command = [sys.executable, "-m", "benchmarks.random_use", "1", "60"]
    result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "60 acts, 0 faults" in result.stdout
