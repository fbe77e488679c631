"""Tables, the file of results, and the sheets of previews."""

import json
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
from bodies import encode_png
from peers import PEERS
from poses import Array
from timing import Cell, Result

PREVIEW_HEIGHT = 256
CELL_HEADS = ["Scene", "Shadows", "Size", "Worlds"]


def print_head(title: str, heads: Sequence[str]) -> None:
    print(f"\n{title}\n")
    print_row(heads)
    print_row(["---"] * len(heads))


def print_row(values: Iterable[str | float | None]) -> None:
    print("| " + " | ".join(map(text, values)) + " |", flush=True)


def text(value: str | float | None) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def describe(cell: Cell) -> list[str]:
    shadows = "on" if cell.shadows else "off"
    return [f"`{cell.scene}`", shadows, f"{cell.size}²", f"{cell.worlds:,}"]


def thousands(result: Result | None) -> str:
    if result is None:
        return ""
    return text(result.views_per_second / 1000) if result.valid else "wrong picture"


def print_race(cells: Sequence[Cell], results: Sequence[Result]) -> None:
    """The ratio is Pyrolith's rate over the best peer's. Only valid results count."""
    titles = {"pyrolith": "Pyrolith"} | {name: peer.title for name, peer in PEERS.items()}
    names = [name for name in titles if any(result.renderer == name for result in results)]
    print_head(
        "Thousands of views a second", [*CELL_HEADS, *map(titles.__getitem__, names), "Ratio"]
    )
    ratios = []
    for cell in cells:
        row = {result.renderer: result for result in results if result.cell == cell}
        rates = {name: result.views_per_second for name, result in row.items() if result.valid}
        own = rates.pop("pyrolith", None)
        ratio = own / max(rates.values()) if own and rates else None
        ratios += [ratio] if ratio else []
        print_row([*describe(cell), *(thousands(row.get(name)) for name in names), ratio])
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"\nThe geometric mean of {len(ratios)} ratios is {mean:.3g}.")


def append_result(path: Path, result: Result) -> None:
    with path.open("a") as file:
        print(json.dumps(asdict(result) | {"cell": result.cell._asdict()}), file=file)


def read_results(path: Path) -> list[Result]:
    lines = map(json.loads, path.read_text().splitlines())
    return [Result(**line | {"cell": Cell(**line["cell"])}) for line in lines]


def write_previews(path: Path, previews: dict[Cell, Array]) -> None:
    """A row for each scene without shadows and then with them, at the largest size."""
    largest = {(cell.scene, cell.shadows): previews[cell] for cell in sorted(previews)}
    rows = []
    for preview in largest.values():
        height, width, _ = preview.shape
        y, x = (
            np.arange(side * PREVIEW_HEIGHT // height) * height // PREVIEW_HEIGHT
            for side in (height, width)
        )
        rows.append(preview[np.ix_(y, x)])
    if rows:
        path.write_bytes(encode_png(np.concatenate(rows)))
