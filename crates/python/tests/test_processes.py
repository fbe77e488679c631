import subprocess
import sys
import threading

import pyrolith

FORKING = """
import os, sys, warnings, pyrolith
warnings.simplefilter("ignore")

def in_child(work):
    if os.fork() == 0:
        try:
            print(work(), flush=True)
        except pyrolith.ForkError as error:
            print(error, flush=True)
        sys.exit()
    assert os.wait()[1] == 0

picture = lambda: pyrolith.render("model.obj", size=(8, 8), samples=1).shape
in_child(picture)
picture()
in_child(picture)
print(picture())
"""


def test_a_fork_works_before_any_use_and_is_an_error_after(model):
    program = [sys.executable, "-c", FORKING]
    output = subprocess.check_output(program, cwd=model.parent, text=True, timeout=300)
    before, after, parent = output.splitlines()
    assert before == parent == "(8, 8, 4)"
    assert "forked" in after and "spawn" in after


def test_other_threads_run_during_a_render(renderer, model):
    scene, size = pyrolith.Scene(model), (32, 32)
    # A batch has at most 1,024 views. The first is copied out while the later ones are drawn,
    # whereas a lone batch would fill the array too quickly for another thread to notice.
    cameras = pyrolith.orbit(scene, 4 * 1024)
    out = renderer.render(scene, cameras, size, samples=1)
    out.color[:] = 0
    work = threading.Thread(
        target=lambda: renderer.render(scene, cameras, size, samples=1, out=out)
    )
    work.start()
    # Only without the interpreter's lock can the array be seen half filled.
    states = set()
    while work.is_alive():
        states.add((out.color[0, 0, 0, 3], out.color[-1, 0, 0, 3]))
    assert (255, 0) in states
