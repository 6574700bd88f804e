"""Compares tickwalk's names with llvm-symbolizer's and eu-addr2line's.

Usage: compare_names.py NAME_ADDRESSES gcc|clang|rustc

Each program is named in every form that its debug data can take. The other
tools always read the plain form, so their own limits do not matter.
"""

import os
import pathlib
import re
import shlex
import subprocess
import sys
import tempfile

Frame = tuple[str, str, int]  # A function, the last part of its file's path, and a line.
Stack = list[Frame]

TOOL, COMPILER = sys.argv[1:]
SOURCES = pathlib.Path(__file__).resolve().parent / "programs"
ADDRESSES = 2000


def run(command: str, given: str = "") -> subprocess.CompletedProcess[str]:
    result = subprocess.run(command, shell=True, input=given, capture_output=True, text=True, timeout=120)
    if result.returncode != 0:
        sys.exit(f"failed: {command}\n{result.stderr}")
    return result


def parse(text: str) -> list[Stack]:
    stacks: list[Stack] = []
    for block in text.strip("\n").split("\n\n"):
        lines = block.split("\n")
        stack: Stack = []
        for function, place in zip(lines[::2], lines[1::2]):
            path, line = place.split(" (discriminator")[0].split(":")[:2]
            function = function.split(" inlined at ")[0]
            stack.append((function, os.path.basename(path) if int(line) else "", int(line)))
        stacks.append(stack)
    return stacks


class Program:
    """A program in its plain form, with what the other tools say of it."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.aliases: dict[int, set[str]] = {}
        spans: list[tuple[int, int]] = []
        for line in run(f"nm -S --defined-only {path} | c++filt -i").stdout.splitlines():
            if found := re.fullmatch(r"(\w+) (\w+) [tTwW] (.*)", line):
                spans.append((int(found[1], 16), int(found[2], 16)))
                self.aliases.setdefault(spans[-1][0], set()).add(found[3])
        self.starts = {start + i: start for start, size in spans for i in range(size)}
        every = sorted(self.starts)
        self.addresses = every[:: max(1, len(every) // ADDRESSES)]
        self.listed = "".join(f"{address:#x}\n" for address in self.addresses)
        self.expected = parse(run(f"llvm-symbolizer --no-demangle -e {path} | c++filt -i", self.listed).stdout)

    def agrees(self, address: int, ours: Stack, theirs: Stack, has_lines: bool) -> bool:
        def plain(name: str) -> str:
            name = re.sub(r" \[clone .*|@.*|\.(cold|isra|part|constprop|llvm|lto_priv)\b.*", "", name)
            return name.replace("> >", ">>").replace("> >", ">>")

        # Of the names that one function has, each tool may prefer another.
        if plain(ours[-1][0]) not in map(plain, self.aliases[self.starts[address]]):
            return False
        # Where the compiler gives no mangled name, only tickwalk adds the scopes.
        return not has_lines or (
            [frame[1:] for frame in ours] == [frame[1:] for frame in theirs]
            and all(plain(our[0]).endswith(plain(their[0])) for our, their in zip(ours[:-1], theirs[:-1])))

    def check(self, form: str, arguments: str = "", has_lines: bool = True) -> None:
        result = run(f"{TOOL} {self.path} {arguments or self.path}", self.listed)
        named = parse(result.stdout)
        assert len(named) == len(self.expected) >= 1000 and not result.stderr, (form, len(named), result.stderr)
        for address, ours, theirs in zip(self.addresses, named, self.expected):
            if self.agrees(address, ours, theirs, has_lines):
                continue
            second = parse(run(f"eu-addr2line -fi -e {self.path} {address:#x} | c++filt -i").stdout)[0]
            assert self.agrees(address, ours, second, has_lines), (form, hex(address), ours, theirs, second)
        inlined = sum(len(stack) > 1 for stack in named)
        assert inlined > 100 or not has_lines, form
        assert not any(re.search(r"^_[RZ]|\$LT\$|::h[0-9a-f]{16}", f[0]) for stack in named for f in stack), form
        print(f"{self.path}, {form}: {len(named)} addresses agree, {inlined} of them inlined")

    def expect_warning(self, pattern: str, arguments: str) -> None:
        warnings = run(f"{TOOL} {self.path} {arguments}", self.listed).stderr.splitlines()
        assert len(warnings) == 1 and re.search(pattern, warnings[0]), warnings

    def check_stored_forms(self) -> None:
        path = self.path
        self.check("plain")
        for method in ("zlib", "zlib-gnu", "zstd"):
            run(f"objcopy --compress-debug-sections={method} {path} packed")
            self.check(method, "packed")
        run(f"objcopy --only-keep-debug {path} any.debug && objcopy -S --add-gnu-debuglink=any.debug {path} bare")
        self.check("debug link", "bare")
        self.check("debug file alone", "gone any.debug")
        run(f"rm any.debug && objcopy --only-keep-debug {path} mini && objcopy -g mini && xz -f mini")
        self.expect_warning("no symbol.*--symbols", "bare")
        self.expect_warning("no file has the build id.*--symbols", "gone")
        run("objcopy --add-section .gnu_debugdata=mini.xz bare")
        self.check("MiniDebugInfo", "bare", has_lines=False)

    def check_dwz(self, flags: str) -> None:
        run(f"rm -rf dwz && mkdir -p dwz/bin && cd dwz && cp ../{self.path} bin/a && cp bin/a bin/b "
            f"&& dwz {flags} -m shared -M ../shared bin/a bin/b")
        self.check(f"dwz {flags}", "dwz/bin/a")
        run("rm dwz/shared")
        self.expect_warning("dwz.*--symbols", "dwz/bin/a")
        # Distributions' stripped files keep the link. Having no symbols costs them far more.
        run("objcopy -S --keep-section=.gnu_debugaltlink dwz/bin/a")
        self.expect_warning("no symbol", "dwz/bin/a")


def check_cxx(compiler: str, version: int) -> None:
    def build(name: str, flags: str, linkers: tuple[str, ...]) -> None:
        common = f"{compiler} -O2 -g -gdwarf-{version} -ffunction-sections -fdebug-prefix-map=$PWD=. {flags}"
        run(f"mkdir {name} && cd {name} && {common} -c {shlex.quote(str(SOURCES))}/*.cc")
        for linker in linkers:
            run(f"cd {name} && {common} -fuse-ld={linker} -Wl,--gc-sections,--build-id=0x1234 *.o -o {linker}")

    plain, split, lto = (f"{kind}{version}" for kind in ("plain", "split", "lto"))
    build(plain, "", ("bfd", "lld"))
    build(split, "-gsplit-dwarf", ("bfd", "lld"))
    for linker in ("bfd", "lld"):
        program = Program(f"{plain}/{linker}")
        program.check_stored_forms()
        program.check("split", f"{split}/{linker}")
    # dwz does not know the forms of Clang's DWARF 5.
    if compiler == "g++" or version == 4:
        Program(f"{plain}/bfd").check_dwz("--dwarf-5" if version == 5 else "")
    # Neither of Debian's packers can read GCC's DWARF 5.
    if compiler == "clang++" or version == 4:
        run(f"cd {split} && {'dwp' if version == 4 else 'llvm-dwp'} *.dwo -o lld.dwp && rm *.dwo")
        program.check("packed", f"{split}/lld")
    run(f"rm -f {split}/*.dwo")
    program.expect_warning(r"\.dwo or \.dwp.*--symbols", f"{split}/bfd")
    lto_linker = "bfd" if compiler == "g++" else "lld"
    build(lto, "-flto", (lto_linker,))
    Program(f"{lto}/{lto_linker}").check("LTO")


def check_rust() -> None:
    for name, flags in (("legacy", "-C link-arg=-fuse-ld=bfd"),
                        ("v0", "-C symbol-mangling-version=v0 -C lto -C link-arg=-fuse-ld=lld")):
        run(f"rustc -g -O {flags} -C link-arg=-Wl,--build-id {shlex.quote(str(SOURCES))}/words.rs -o {name}")
        Program(name).check_stored_forms()
        assert re.search(r"<\w+::Tally<.*> as core::iter::traits::collect::Extend<.*>>::extend",
                         run(f"nm {name} | grep Tally | grep extend | cut -c1-16 | {TOOL} {name} {name}").stdout)


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    os.environ.pop("DEBUGINFOD_URLS", None)
    if COMPILER == "rustc":
        check_rust()
    else:
        for dwarf_version in (4, 5):
            check_cxx({"gcc": "g++", "clang": "clang++"}[COMPILER], dwarf_version)
