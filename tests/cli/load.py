"""Loads the example server, and checks its profiles against the CPU time that it measured.

Usage: load.py BUILD SECONDS MAX_ERROR_PERCENT
"""
import http.client
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).parent.parent / "push"))
from ingest_server import IngestServer


def memory_of(process: int) -> str:
    status = Path(f"/proc/{process}/status").read_text()
    return " ".join(status.split("RssAnon:")[1].split()[:2])


def send_requests(address: str, seconds: float, process: int) -> int:
    connection = http.client.HTTPConnection(address.removeprefix("http://"))
    choices = random.Random(1)
    count = 0
    for tenth in range(1, 11):
        end = time.monotonic() + seconds / 10
        while time.monotonic() < end:
            connection.request("GET", choices.choice(["/sort", "/words", "/words"]))
            assert connection.getresponse().read()
            count += 1
        print(f"after {tenth * seconds / 10:.0f} s: {memory_of(process)}", flush=True)
    connection.close()
    return count


def main(build: str, seconds: float, max_error: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        store = IngestServer()
        command = [f"{build}/examples/server", folder, str(max(1, int(seconds / 60))), store.url]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout
            try:
                address = server.stdout.readline().strip()
                fetch = ["go", "tool", "pprof", "-top", "-cum", "-tagfocus=route=/sort", f"{address}/debug/pprof/profile?seconds=2"]
                with tempfile.TemporaryDirectory() as cache, subprocess.Popen(
                    ["env", f"PPROF_TMPDIR={cache}", *fetch], stdout=subprocess.PIPE, text=True
                ) as pprof:
                    count = send_requests(address, seconds, server.pid)
                    top = pprof.communicate()[0]
                    heap = subprocess.check_output(
                        ["env", f"PPROF_TMPDIR={cache}", "go", "tool", "pprof", "-top", "-cum", "-sample_index=alloc_space",
                         f"{address}/debug/pprof/heap"], text=True)
                assert "SortNumbers" in heap, heap
                assert "SortNumbers" in top and "CountWords" not in top, top
            finally:
                server.terminate()
            measured = {line.split()[0]: int(line.split()[1]) / 1e9 for line in server.stdout}
        assert server.returncode == 0
        files = [str(path) for path in Path(folder).iterdir()]
        report = subprocess.check_output([f"{build}/tickwalk", "report", "--json", "--group-by", "label:route", *files])
    charged = {group["name"]: group["total"] for group in json.loads(report)["groups"]}
    assert len(measured) == 2 and len(files) > 2
    assert len(files) - 1 <= len(store.taken) <= len(files), "the last window may have had no sample"
    assert json.loads(report)["spans"][0]["count"] == count
    for route, used in measured.items():
        error = 100 * (charged[f"route={route}"] / used - 1)
        print(f"{route}: {used:.2f} s measured, and an error of {error:+.1f}%")
        assert abs(error) < max_error


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), float(sys.argv[3]))
