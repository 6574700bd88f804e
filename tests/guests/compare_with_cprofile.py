"""Fails unless cProfile's top functions are among tickwalk's.

Usage: compare_with_cprofile.py TICKWALK PROFILE STATS
cProfile adds its own cost to each call, so only the order is compared, and loosely.
"""
import collections
import os
import pstats
import re
import subprocess
import sys

tickwalk, profile, stats = sys.argv[1:]
subprocess.run([tickwalk, "report", profile, "-o", "compared.folded"], check=True)
sampled: collections.Counter[tuple[str, str]] = collections.Counter()
with open("compared.folded", encoding="utf-8") as folded:
    for line in folded:
        if frames := re.findall(r"([^.;]+) \((?:\w+/)?([^;()]+)\)[; ]", line):
            sampled[frames[-1]] += int(line.split()[-1])

# A built-in function's time goes to its callers, as it does in a sample.
traced: collections.Counter[tuple[str, str]] = collections.Counter()
for (file, _, name), (_, _, own, _, callers) in pstats.Stats(stats).stats.items():  # type: ignore[attr-defined]
    if file != "~":
        traced[name, os.path.basename(file)] += own
        continue
    for (caller_file, _, caller), (_, _, share, _) in callers.items():
        traced[caller, os.path.basename(caller_file)] += share

for title, times in ("tickwalk", sampled), ("cProfile", traced):
    print(title, *(f"{name} {100 * time / times.total():.0f}%" for (name, _), time in times.most_common(5)), sep="; ")
assert {*dict(traced.most_common(2))} <= {*dict(sampled.most_common(5))}
