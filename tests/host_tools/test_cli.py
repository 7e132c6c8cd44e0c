import subprocess
import sys

from tests.rig import CLI


def test_help_does_not_import_numpy():
    command = [sys.executable, "-X", "importtime", "-c", CLI, "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "stays" in done.stdout
    assert "click" in imported
    assert "numpy" not in imported
