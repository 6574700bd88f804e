"""Fails if a folder of src includes one that is listed after it, or speaks of what is not its own.

Usage: check_layers.py SRC
"""
import re
import sys
from pathlib import Path

LAYERS: list[str] = [
    "base", "ledger", "arch", "dwarf", "platform", "heap", "runtime", "unwind", "guests", "sampling",
    "model", "symbols", "analysis", "formats", "views", "session", "push", "process", "outside", "record",
    "c_api", "gperftools", "cli",
]

# What code must not say, the folders that it is kept from, and why. Comments may say it.
FORBIDDEN: list[tuple[str, set[str], str]] = [
    (r"std::(cout|cerr)", set(LAYERS) - {"cli"}, "prints, which only cli may do"),
    (r"Clock::now|<(unistd|sys/\w+)\.h>", {"ledger"}, "reads a clock or calls the system"),
    (r"[Aa]gent[A-Z(_]|_agent|(?<!USER)AGENT", set(LAYERS[LAYERS.index("model"):]) - {"record"}, "asks about the agent"),
    (r"[Pp]ython|[Jj]ava|HotSpot|jvm|Lua|lua_|P[Hh][Pp]|[Rr]uby|Perl|kNode\b|\bGo[A-Z]|[a-z]Go[A-Z(]|\bkGo\b", set(LAYERS) - {"guests"}, "names a language"),
]


def faults_in(folder: str, text: str) -> list[str]:
    if folder not in LAYERS:
        return ["its folder is not a layer"]
    included: list[tuple[str, str]] = re.findall(r'#include "((\w+)/[^"]+)"', text)
    later = LAYERS[LAYERS.index(folder) + 1:]
    faults = [f"includes {path}" for path, top in included if top in later]
    code = re.sub(r"//.*", "", text)
    return faults + [why for pattern, folders, why in FORBIDDEN if folder in folders and re.search(pattern, code)]


def main(source: Path) -> int:
    assert faults_in("base", '#include "cli/terminal.h"'), "the check sees nothing"
    assert faults_in("model", "kPython") and not faults_in("model", "// Python"), "the check sees no words"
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
