#!/usr/bin/env python3
"""Time the benchmark scenes with `pyrolith bench`, and print a Markdown table.

Options that are not listed here go to `pyrolith bench`, and replace the standard ones.
"""

import measure

MEASURES = {
    "frame_ms": "Frame, ms",
    "p95_ms": "95th percentile, ms",
    "cpu_ms": "CPU, ms",
    "device_s": "Device ready, s",
    "first_image_s": "First image, s",
    "peak_rss_mib": "Peak resident memory, MiB",
    "gpu_memory_mib": "GPU memory, MiB",
}


def main() -> None:
    args, extra = measure.parser(__doc__).parse_known_args()
    files = [measure.scene_file(args.folder, name, args.scale) for name in args.scenes]
    reports = [measure.pyrolith(args.binary, file, extra) for file in files]
    measure.print_head(reports[0]["adapter"], args.scenes)
    for key, label in MEASURES.items():
        measure.print_row(label, (report[key] for report in reports))
    for name in dict.fromkeys(name for report in reports for name in report["passes"]):
        measure.print_row(f"Pass: {name}, ms", (report["passes"].get(name) for report in reports))


if __name__ == "__main__":
    main()
