"""Runs a suite that another project wrote in five ways, and fails if a test's result differs.

Usage: compare_suites.py BUILD python|stress-ng
Each run has a network namespace with only a loopback device, so nothing leaves the machine.
"""
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

PYTHON_TESTS: list[str] = """test_thread test_threading test_threading_local test_threadsignals test_signal
    test_subprocess test_os test_posix test_select test_selectors test_poll test_epoll test_socket test_resource
    test_faulthandler""".split()
# These reach the machine's hypervisor, or other kinds of network than a namespace's.
PYTHON_LEFT_OUT: list[str] = ["*VSOCK*", "*Bluetooth*", "*Qipcrtr*"]

STRESSORS: list[str] = """signal signest sigabrt sigchld sigfd sigfpe sigio sigpending sigpipe sigq sigrt sigsegv
    sigsuspend sigtrap kill alarm pthread mutex futex sem fork vfork exec spawn wait zombie daemon session
    timer timerfd itimer hrtimers nanosleep sleep clock poll malloc mmap mremap mprotect madvise mlock brk stack
    context longjmp rlimit seccomp""".split()

# Tests that only count the process's threads or mappings, each with the reason why it may differ.
EXCUSED: dict[str, str] = {}

# Attaches $0 to this shell, which then becomes the command. Through setsid, the profiler is no child of that, and
# gets none of its signals. It holds the output open, so the run lasts until the profile is saved.
ATTACH: str = '''setsid --fork "$0" record --paused -p $$ 3>&1 >/dev/null 2>attached
until grep -qs paused attached; do sleep 0.01; done
kill -USR1 "$(sed -n 's/.*kill -USR1 \\([0-9]*\\).*/\\1/p' attached)"
exec "$@"'''

Results = dict[str, str]


def run(prefix: list[str], command: list[str], folder: str) -> subprocess.CompletedProcess[str]:
    user = [] if os.geteuid() == 0 else ["--map-root-user"]
    alone = ["unshare", *user, "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    return subprocess.run(
        ["timeout", "-k", "5", "600", *alone, *prefix, *command], cwd=folder, stdin=subprocess.DEVNULL, text=True,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace", check=False,
        env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8", "HOME": folder, "TMPDIR": folder})


def run_python(prefix: list[str], name: str, folder: str) -> Results:
    left_out = [word for pattern in PYTHON_LEFT_OUT for word in ("--ignore", pattern)]
    done = run(prefix, ["/usr/bin/python3", "-m", "test", "--junit-xml", "results.xml", *left_out, name], folder)
    report = Path(folder, "results.xml")
    if not report.exists():
        return {name: f"ended with {done.returncode}: {done.stdout[-2000:]}"}
    return {
        case.attrib["name"]: " ".join(part.tag for part in case if part.tag in ("skipped", "failure", "error")) or "ok"
        for case in ElementTree.parse(report).iter("testcase")
    }


def run_stressor(prefix: list[str], name: str, folder: str) -> Results:
    bounds = ["--timeout", "2", f"--{name}-ops", "20000", "--oom-avoid"]
    not_root = ["unshare", "--map-user=1000"] if name in ("exec", "spawn") else []  # These two refuse to run as root.
    done = run(["prlimit", "--core=0", *not_root, *prefix], ["stress-ng", f"--{name}", "1", "--verify", *bounds], folder)
    complaints = sorted(set(re.findall(r"stress-ng: (fail|error|warn)", done.stdout)))
    return {name: " ".join(["ok" if done.returncode == 0 else f"ended with {done.returncode}", *complaints])}


def main(build: Path, suite: str) -> int:
    record = [str(build.resolve() / "tickwalk"), "record", "-q"]
    ways: dict[str, list[str]] = {
        "bare": [], "record": [*record, "--"], "wall": [*record, "--clock", "wall", "--"],
        "heap": [*record, "--heap", "--"], "attached": ["sh", "-c", ATTACH, record[0]]}
    run_one, names = (run_python, PYTHON_TESTS) if suite == "python" else (run_stressor, STRESSORS)

    def run_in(way: str, name: str) -> Results:
        with tempfile.TemporaryDirectory() as folder:
            os.chmod(folder, 0o777)  # Some tests change their user.
            results = run_one(ways[way], name, folder)
            if way != "bare" and not Path(folder, "tickwalk.pb.gz").exists():
                results[f"{name}'s profile"] = "missing"
            return results

    passed = differing = 0
    for name in os.environ.get("ONLY", "").split() or names:
        # Python's tests mostly sleep, so all the ways can run at once.
        with ThreadPoolExecutor(len(ways) if suite == "python" else 1) as pool:
            results = dict(zip(ways, pool.map(run_in, ways, [name] * len(ways))))
        for test in sorted(set().union(*results.values())):
            outcomes = {way: found.get(test, "not run") for way, found in results.items()}
            passed += set(outcomes.values()) == {"ok"}
            if len(set(outcomes.values())) > 1:
                print(f"{test}: {outcomes} {EXCUSED.get(test, '')}", flush=True)
                differing += test not in EXCUSED
            elif suite != "python" and outcomes["bare"] != "ok":
                print(f"{test}: {outcomes['bare']} in all five ways", flush=True)
    print(f"{suite}: {passed} tests pass in all five ways, and {differing} differ")
    return 1 if differing or not passed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2]))
