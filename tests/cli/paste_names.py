"""Selects each name that the report prints, and fails unless that gives the total which was printed.

Usage: paste_names.py PROFILE
"""
import json
import re
import subprocess
import sys


def report(*options: str) -> str:
    return subprocess.check_output(["tickwalk", "report", sys.argv[1], *options], text=True)


def main() -> None:
    whole: float = json.loads(report("--json"))["total"]
    totals: dict[str, float] = {}
    in_trees: dict[str, float] = {}
    for text in report(), report("--plumbing"):
        for total, name in re.findall(r"^ +[\d.]+% +([\d.]+)% +[\d.]+  (.*?)(?:  |$)", text, re.M):
            totals[name] = float(total)
        for total, name in re.findall(r"^ +([\d.]+)% +[\d.]+%  +(?:\+ )?(?![\d.]+  )(\S.*)", text, re.M):
            in_trees[name] = max(in_trees.get(name, 0), float(total))
    assert len(totals) >= 20 and len(in_trees) >= 20, (totals, in_trees)
    for name in totals | in_trees:
        share = 100 * json.loads(report("--json", "--focus", name))["total"] / whole
        assert name not in totals or abs(share - totals[name]) < 0.051, (name, share, totals[name])
        # A tree shows a function's time under one path of callers.
        assert share > in_trees.get(name, 0) - 0.051, (name, share, in_trees[name])
    print(f"{len(totals | in_trees)} names give their shares")


if __name__ == "__main__":
    main()
