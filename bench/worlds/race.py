"""Times Pyrolith and the peers on the same cells."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence

import figures
import peers
import report
from entry_pyrolith import Rig
from poses import Array
from timing import Cell, Result


def run(
    args: Namespace, rig: Rig, name: str, cells: Sequence[Cell]
) -> Iterator[tuple[Result, Array]]:
    if name == "pyrolith":
        return (figures.measure(args, cell, rig.set_up(cell)) for cell in cells)
    peer = peers.PEERS[name]
    processes = args.processes or peer.processes
    runner = peers.Runner(name, args.found[name], rig.scenes, args.seconds, args.limit, processes)
    return runner.race(cells, args.variants or peer.variants)


def race(args: Namespace, rig: Rig) -> bool:
    cells, results = figures.cells(args, [64, 128, 256]), []
    earlier = report.read_results(args.against) if args.against else []
    for name in args.found:
        previews = {}
        for result, preview in run(args, rig, name, cells):
            print(name, *report.describe(result.cell), report.thousands(result), file=sys.stderr)
            report.append_result(args.output / "results.jsonl", result)
            results.append(result)
            previews[result.cell] = preview
        report.write_previews(args.output / f"{name}.png", previews)
    earlier = [result for result in earlier if result.renderer not in args.found]
    report.print_race(cells, earlier + results)
    return sum(result.valid for result in results) == len(cells) * len(args.found)
