#!/usr/bin/env python3
"""Check the listings in api/ against the code, or with --write, bring them up to date.

Rust's items come from rustdoc's pages, so `cargo doc` must have run.
"""

import argparse
import ast
import difflib
import html
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# `pyrolith`, all that it re-exports, and the editor.
CRATES = ["", "_app", "_assets", "_editor", "_gpu", "_graph", "_render", "_scene", "_shader"]
SIGNATURE = re.compile(
    r'<pre class="rust item-decl">(?P<item>.*?)</pre>'
    r'|<h3 class="code-header">(?P<impl>impl.*?)</h3>'
    r'|<h4 class="code-header">(?P<member>pub .*?)</h4>'
    r'|<dt id="reexport[^>]*><code>(?P<reexport>.*?)</code>',
    re.DOTALL,
)
# Callers rely on these, and a new private field can take them away.
AUTO_TRAITS = re.compile(r"impl\S* !?(Send|Sync) for")


def plain(markup: str) -> str:
    markup = re.sub(r"<summary.*?</summary>", "", markup).replace("<div", " <div")
    text = html.unescape(re.sub(r"<[^>]*>", "", markup.replace("</div>", " "))).replace("ⓘ", "")
    return re.sub(r"(?<=\() |,? (?=\))", "", " ".join(text.split()))


def page_lines(page: str) -> Iterator[str]:
    own, _, automatic = page.partition('<h2 id="blanket-implementations"')[0].partition(
        '<h2 id="synthetic-implementations"'
    )
    own = re.sub(r'<h2 id="deref-methods.*?(?=<h2 id="trait-impl|$)', "", own, flags=re.DOTALL)
    for found in SIGNATURE.finditer(own):
        text = plain(found[0])
        if found["item"] or found["reexport"]:
            yield text
        elif found["member"] or (" for " in text and "StructuralPartialEq" not in text):
            yield f"    {text}"
    lacks = [plain(found[0]) for found in SIGNATURE.finditer(automatic)]
    yield from (f"    {text}" for text in lacks if "!" in text and AUTO_TRAITS.match(text))


def rust(docs: Path) -> Iterator[str]:
    for crate in CRATES:
        folder = docs / f"pyrolith{crate}"
        # Pages of items that are gone may linger.
        items = re.findall(r'<li><a href="([^"#]+)">', (folder / "all.html").read_text("utf-8"))
        modules = sorted({Path(item).parent for item in items} | {Path()})
        for module in modules:
            yield f"\n# {'::'.join([folder.name, *module.parts])}\n"
            for page in [module / "index.html", *(i for i in items if Path(i).parent == module)]:
                lines = list(page_lines((folder / page).read_text("utf-8")))
                # The members of what is re-exported stand once, in their own crate.
                yield from lines if crate or Path(page).stem == "index" else lines[:1]


def command(binary: Path) -> Iterator[str]:
    def help_of(*words: str) -> str:
        return subprocess.check_output([binary, *words, "-h"], text=True)

    commands = help_of().partition("Commands:\n")[2].partition("\n\n")[0]
    names = re.findall(r"^  (?!help)(\S+)", commands, re.MULTILINE)
    for text in [help_of(), *map(help_of, names)]:
        yield f"\n{text.partition('Usage: ')[2].splitlines()[0]}"
        for spelling, rest in re.findall(
            r"^ {2,6}([-<[]\S+(?: \S+)*)(.*(?:\n {10}.*)*)", text, re.MULTILINE
        ):
            values = re.findall(r"\[(?:default|possible values): [^]]*]", rest)
            yield "    " + " ".join([spelling, *values])


def without_bodies(nodes: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in nodes:
        if re.fullmatch(r"_[^_].*", getattr(node, "name", "")):
            continue
        if isinstance(node, ast.FunctionDef):
            node.body = [ast.Expr(ast.Constant(...))]
        elif isinstance(node, ast.ClassDef):
            node.body = list(without_bodies(node.body)) or [ast.Pass()]
        elif not isinstance(node, ast.Assign | ast.AnnAssign):
            continue
        yield node


def python() -> Iterator[str]:
    package = ROOT / "crates/python/python/pyrolith"
    for module, sources in [
        ("__init__.py", "_*.py*"),
        ("mujoco/__init__.py", "mujoco/_*.py"),
        ("ray.py", "_stage.py"),
    ]:
        named = {
            getattr(node, "name", None) or re.split(r"\W", ast.unparse(node))[0]: node
            for path in [*sorted(package.glob(sources)), package / module]
            for node in without_bodies(ast.parse(path.read_text("utf-8")).body)
        }
        yield f"\n# pyrolith/{module}\n"
        for name in ast.literal_eval(ast.unparse(named["__all__"]).partition("= ")[2]):
            yield re.sub(r":\n +\.\.\.", "", ast.unparse(named[name])).replace("\n\n", "\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", type=Path, default=ROOT / "target")
    parser.add_argument("--write", action="store_true")
    args = parser.parse_args()
    listings = {
        "rust": rust(args.target / "doc"),
        "command": command(args.target / "debug/pyrolith"),
        "python": python(),
    }
    changes: list[str] = []
    for name, lines in listings.items():
        path, text = ROOT / f"api/{name}.txt", "\n".join(lines).lstrip() + "\n"
        if args.write:
            path.write_text(text, "utf-8")
        listed = path.read_text("utf-8").splitlines()
        changes += difflib.unified_diff(listed, text.splitlines(), path.name, n=1, lineterm="")
    if changes:
        advice = "The public interface has changed. Run ./dev api, and see to CHANGELOG.md"
        print(*changes, advice, sep="\n", file=sys.stderr)
    return 1 if changes else 0


if __name__ == "__main__":
    sys.exit(main())
