#!/usr/bin/env python3
"""Run Pyrolith and Bevy on the same scenes, and print their figures and ratios.

The last timed frame of each, and a chart, are left beside the scenes.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import measure
from measure import Report

# The fastest for each scene, on an H100.
BEVY_FLAGS = {
    "product": [],
    "cubes": ["--gpu-culling", "--deferred"],
    "city": ["--occlusion"],
    "lights": ["--meshlets", "--fine-clusters"],
    "dense": ["--meshlets"],
}


@dataclass(frozen=True)
class Workload:
    label: str
    scale: float = 1
    has_shadows: bool = False
    left_out: str = ""


WORKLOADS = {
    "plain": Workload("Frame"),
    "shadows": Workload("With sun shadows", has_shadows=True, left_out="lights"),
    "large": Workload("At ten times the scale", scale=10, left_out="product"),
}


def run_both(args: argparse.Namespace, name: str, key: str) -> tuple[Report, Report]:
    workload = WORKLOADS[key]
    scene = measure.scene_file(args.folder, name, args.scale * workload.scale)
    ours, theirs = (args.folder / f"{name}-{key}-{who}.png" for who in ("pyrolith", "bevy"))
    options, flags = [f"--output={ours}", f"--frames={args.frames}"], BEVY_FLAGS[name]
    if workload.has_shadows:
        options, flags = [*options, "--shadows=on", "--shadow-distance=150"], [*flags, "--shadows"]
    # Only the plain workload reports its first image, and so needs warm caches.
    if key == "plain":
        measure.last_report([args.bevy, scene, theirs, *flags, "--once"], 1)
    return (
        measure.pyrolith(args.binary, scene, options, runs=2 if key == "plain" else 1),
        measure.last_report([args.bevy, scene, theirs, *flags], 1),
    )


def print_rows(label: str, key: str, pairs: list[tuple[Report, Report] | None]) -> None:
    measure.print_row(f"{label}: Pyrolith", (pair and pair[0][key] for pair in pairs))
    measure.print_row(f"{label}: Bevy", (pair and pair[1][key] for pair in pairs))
    measure.print_row(f"**{label}: ratio**", (p and p[1][key] / p[0][key] for p in pairs))


def chart(title: str, frames: dict[str, tuple[Report, Report]]) -> str:
    """Two bars for each scene, in SVG."""
    longest = max(report["frame_ms"] for pair in frames.values() for report in pair)
    parts = [f'<text x="10" y="22" font-weight="bold">{title}</text>']
    for row, (name, pair) in enumerate(frames.items()):
        parts.append(f'<text x="10" y="{64 + 48 * row}">{name}</text>')
        for line, (who, colour) in enumerate([("Pyrolith", "#d9480f"), ("Bevy", "#868e96")]):
            ms, y = pair[line]["frame_ms"], 40 + 48 * row + 20 * line
            width = 480 * ms / longest
            parts.append(f'<rect x="80" y="{y}" width="{width:.1f}" height="18" fill="{colour}"/>')
            parts.append(f'<text x="{86 + width:.1f}" y="{y + 14}">{who} {ms:.3g}</text>')
    size = f'width="680" height="{44 + 48 * len(frames)}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14">'
    )
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])


def main() -> None:
    parser = measure.parser(__doc__)
    parser.add_argument("--bevy", type=Path, default=measure.ROOT / "target/bevy/release/peer-bevy")
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--frames", type=int, default=300, help="that Pyrolith times")
    args = parser.parse_args()

    measure.print_head("", args.scenes)
    for key in args.workloads:
        names = [name for name in args.scenes if name != WORKLOADS[key].left_out]
        found = {name: run_both(args, name, key) for name in names}
        pairs = [found.get(name) for name in args.scenes]
        print_rows(f"{WORKLOADS[key].label}, ms", "frame_ms", pairs)
        if key == "plain":
            print_rows("First image, s", "first_image_s", pairs)
            measure.print_row(
                "Of that, Pyrolith's device", (p[0]["device_s"] for p in found.values())
            )
            if all(report["peak_rss_mib"] for pair in found.values() for report in pair):
                print_rows("Peak resident memory, MiB", "peak_rss_mib", pairs)
            title = f"Milliseconds a frame at 1920×1080, {found[names[0]][0]['adapter']}"
            (args.folder / "frames.svg").write_text(chart(title, found), encoding="utf-8")


if __name__ == "__main__":
    main()
