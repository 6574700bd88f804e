"""Fails if a folder of src includes one that is listed after it. Usage: check_layers.py SRC"""
import re
import sys
from pathlib import Path

LAYERS: list[str] = [
    "base", "arch", "dwarf", "platform", "runtime", "unwind", "guests", "sampling",
    "model", "symbols", "analysis", "formats", "views", "session", "process", "outside", "record",
    "c_api", "gperftools", "cli",
]


def faults_in(folder: str, text: str) -> list[str]:
    if folder not in LAYERS:
        return ["its folder is not a layer"]
    included: list[tuple[str, str]] = re.findall(r'#include "((\w+)/[^"]+)"', text)
    later = LAYERS[LAYERS.index(folder) + 1:]
    faults = [f"includes {path}" for path, top in included if top in later]
    if folder != "cli" and re.search(r"std::(cout|cerr)", text):
        faults.append("prints, which only cli may do")
    return faults


def main(source: Path) -> int:
    assert faults_in("base", '#include "cli/terminal.h"'), "the check sees nothing"
    files = [path for path in source.rglob("*") if path.suffix in (".h", ".cc")]
    assert files, f"no source in {source}"
    faults = [
        f"{path}: {fault}"
        for path in files
        for fault in faults_in(path.relative_to(source).parts[0], path.read_text())
    ]
    print("\n".join(faults) or f"{len(files)} files keep to their layers")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
