"""Checks that includes run only downward. Run it from the top of the tree; docs/architecture.md has the map."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each may include those before it, but not the others of its own floor.
FLOORS = [
    ["accessors"],
    ["protocols", "targets"],
    ["gateway/io"],
    ["gateway/hosts", "gateway/http", "gateway/journal", "gateway/redis", "gateway/transports"],
    ["gateway/links", "gateway/settings"],
    ["gateway/telemetry"],
    ["gateway/archive", "gateway/commanding"],
    ["gateway/interfaces"],
    ["gateway/cosmos", "gateway/sinks"],
    ["gateway/api"],
    ["gateway/service"],
    ["tools"],
    ["test"],
]
FLOOR_OF = {library: floor for floor, libraries in enumerate(FLOORS) for library in libraries}
# Redis is one view of the journal and one source of requests. What lies below that view must work without it.
FIRST_WITH_REDIS = FLOOR_OF["gateway/cosmos"]


def library_of(path: Path) -> str:
    return "/".join(path.parts[: 2 if path.parts[0] == "gateway" else 1])


def includes(root: Path) -> Iterator[tuple[Path, int, Path]]:
    for top in sorted({library.split("/")[0] for library in FLOOR_OF}):
        for file in sorted((root / top).rglob("*.[ch]pp")):
            if "node_modules" not in file.parts:
                for number, line in enumerate(file.read_text().splitlines(), 1):
                    if found := re.match(r'#include (?:"(.*)"|<(hiredis/.*)>)', line):
                        yield file.relative_to(root), number, Path(found[1] or f"gateway/redis/{found[2]}")


def faults(root: Path) -> Iterator[str]:
    folders: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for file, number, header in includes(root):
        own, other = library_of(file), library_of(header)
        if own not in FLOOR_OF or other not in FLOOR_OF:
            yield f"{file}:{number}: {other if own in FLOOR_OF else own} has no floor in {Path(__file__).name}"
        elif own != other and FLOOR_OF[other] >= FLOOR_OF[own]:
            yield f"{file}:{number}: {own} may not include {other}, which is not below it"
        elif own != other and other == "gateway/redis" and FLOOR_OF[own] < FIRST_WITH_REDIS:
            yield f"{file}:{number}: {own} may not include Redis"
        elif file.parent != header.parent:
            folders.add(str(file.parent), str(header.parent))
    try:
        folders.prepare()
    except graphlib.CycleError as error:
        yield "these folders include each other: " + ", ".join(sorted(set(error.args[1])))


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path())) or None)
