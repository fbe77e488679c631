"""mujoco-warp-pbr's real-time tier, with software traversal. A variant is a render order.

Its release 0.2 needs an environment of its own, with MuJoCo Warp 3.17.
"""

from pathlib import Path

from entry_mjwarp import Simulation
from timing import Cell, Entry


def set_up(folder: Path, cell: Cell, variant: str) -> Entry:
    # This import has to follow that of `entry_mjwarp`, which turns MuJoCo's OpenGL off.
    import mujoco_warp_pbr as pbr

    sim = Simulation(folder, cell)
    context = pbr.create_render_context(
        sim.host_model,
        **sim.context_options,
        enable_reflections=False,
        specular_aa=False,
        max_layers=1,
        render_order=pbr.RenderOrder[variant],
    )
    return sim.entry(context.base, lambda: pbr.render(sim.model, sim.data, context))
