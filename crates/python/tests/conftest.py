import os
import subprocess
import sys
from pathlib import Path

import pytest

import pyrolith

# These tests need an NVIDIA GPU, so they run only when their file is named.
collect_ignore = ["test_worlds_cuda.py"]

TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


@pytest.fixture(scope="session")
def renderer():
    return pyrolith.Renderer(validate=True)


@pytest.fixture
def model(tmp_path):
    path = tmp_path / "model.obj"
    path.write_text(TETRAHEDRON)
    return path


@pytest.fixture
def command(tmp_path):
    """Runs the wheel's entry point."""

    def run(words):
        program = Path(sys.executable).with_name("pyrolith")
        subprocess.run([program, *words.split(), "--validate"], cwd=tmp_path, check=True)

    return run


@pytest.fixture(scope="session")
def assets():
    """The folder of third-party test assets. A test that takes it is skipped where there is none."""
    beside = Path(__file__).parents[4] / "shared/assets"
    folder = Path(os.environ.get("PYROLITH_TEST_ASSETS", beside))
    if not folder.is_dir():
        pytest.skip("no test assets")
    return folder
