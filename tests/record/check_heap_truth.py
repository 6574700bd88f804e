"""Compares a folded heap profile of each value with what `allocations known` printed.

Usage: check_heap_truth.py TRUTH INTERVAL. The files are VALUE.folded.
"""
import math
import sys
from collections import Counter
from pathlib import Path

VALUES: list[str] = ["alloc_space", "alloc_objects", "inuse_space", "inuse_objects", "peak_space"]
# A run makes some hundred comparisons, so three standard errors would fail most runs by chance.
# Each must be within five, and nine in ten within three.
WORST = 5.0


def main(truth: Path, interval: int) -> int:
    errors: list[float] = []
    for column, value in enumerate(VALUES):
        sampled: Counter[str] = Counter()
        for line in Path(f"{value}.folded").read_text().splitlines():
            stack, amount = line.rsplit(" ", 1)
            sampled.update(dict.fromkeys(stack.split(";"), int(amount)))
        for name, *numbers in map(str.split, truth.read_text().splitlines()):
            true, size = int(numbers[column]), int(numbers[-1])
            unit = size if value.endswith("space") else 1
            variance = 0.0 if interval == 1 else true * unit * (-1 / math.expm1(-size / interval) - 1)
            difference = sampled[name] - true
            error = difference / math.sqrt(variance) if variance > 0 else math.inf if difference else 0.0
            errors.append(abs(error))
            if abs(error) > 3:
                print(f"{name}'s {value} is {sampled[name]} for {true}: {error:+.1f} standard errors")
    print(f"{len(errors)} values, the worst {max(errors):.1f} standard errors out")
    return 1 if max(errors) > WORST or sum(error > 3 for error in errors) > len(errors) / 10 else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), int(sys.argv[2])))
