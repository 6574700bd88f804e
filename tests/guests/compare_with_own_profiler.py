"""Fails unless a runtime's own profiler and tickwalk agree on the top functions of one run.

Usage: compare_with_own_profiler.py FOLDED OTHER
OTHER is Node's .cpuprofile, or what `jfr print` wrote. Only the program's own functions count.
"""
import collections
import json
import re
import sys
from collections.abc import Iterable, Iterator

Stack = tuple[list[str], float]  # Outermost first, and its weight.


def read_cpu_profile(text: str) -> Iterator[Stack]:
    nodes = {node["id"]: node for node in json.loads(text)["nodes"]}
    pending: list[tuple[int, list[str]]] = [(1, [])]
    while pending:
        number, callers = pending.pop()
        frame = nodes[number]["callFrame"]
        stack = callers + [frame["functionName"]] if frame["functionName"] and frame["url"].endswith("_tsc.js") else callers
        yield stack, nodes[number]["hitCount"]
        pending += [(child, stack) for child in nodes[number].get("children", [])]


def read_flight_recording(text: str) -> Iterator[Stack]:
    for event in text.split("jdk.ExecutionSample"):
        yield re.findall(r"^ +(com\.sun\.tools\.[\w.$<>]+)\(", event, re.MULTILINE)[::-1], 1


def read_folded(text: str, pattern: str) -> Iterator[Stack]:
    for line in text.splitlines():
        # V8's profiler charges the collector's time to no function.
        if "CollectGarbage" not in line:
            yield [name for name in re.findall(pattern, line) if "$$Lambda" not in name], int(line.split()[-1])


def shares(stacks: Iterable[Stack]) -> dict[str, float]:
    """Each function's percentage, with what it calls."""
    totals: collections.defaultdict[str, float] = collections.defaultdict(float)
    everything = 0.0
    for stack, weight in stacks:
        everything += weight if stack else 0
        for name in set(stack):
            totals[name] += weight
    return {name: 100 * total / everything for name, total in totals.items()}


folded, other = (open(path, encoding="utf-8").read() for path in sys.argv[1:])
is_node = sys.argv[2].endswith(".cpuprofile")
own = shares(read_cpu_profile(other) if is_node else read_flight_recording(other))
ours = shares(read_folded(folded, r";([^;<]+) \(_tsc\.js\)" if is_node else r";(com\.sun\.tools\.[^; ]+)"))
top = sorted(own, key=own.__getitem__, reverse=True)[:30]
errors = sorted((abs(ours.get(name, 0) - own[name]), name) for name in top)
print(f"Of the top {len(top)} functions, the median differs by {errors[len(top) // 2][0]:.1f} points.")
print(f"The worst is {errors[-1][1]}: {ours.get(errors[-1][1], 0):.1f}% and {own[errors[-1][1]]:.1f}%.")
assert len(top) == 30 and set(top) <= set(ours) and errors[len(top) // 2][0] < 15
