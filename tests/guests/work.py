"""Work whose stacks are known. Usage: work.py CASE [SECONDS]"""
import asyncio
import ctypes
import gc
import os
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

SECONDS = float(sys.argv[2]) if len(sys.argv) > 2 else 0.15


def spin(seconds: float = SECONDS) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(5000):
            pass


def ten() -> None:
    spin(SECONDS * 0.1 / 9)


def thirty() -> None:
    spin(SECONDS * 0.3 / 9)


def sixty() -> None:
    spin(SECONDS * 0.6 / 9)


def split() -> None:
    times = dict.fromkeys((ten, thirty, sixty), 0.0)
    for function in [*times] * 9:
        start = time.thread_time()
        function()
        times[function] += time.thread_time() - start
    for function, spent in times.items():
        print(function.__name__, 100 * spent / sum(times.values()))


def running() -> None:
    Path("ready").touch()
    while not Path("go").exists():
        time.sleep(0.01)
    split()


def steady() -> None:
    spin(0.018)


def napping() -> None:
    for _ in range(20):
        time.sleep(0.0005)
        for _ in range(4000):
            pass


def naps() -> None:
    """Prints each one's milliseconds of CPU time."""
    times = dict.fromkeys((steady, napping), 0.0)
    while sum(times.values()) < SECONDS / 2:
        for function in times:
            start = time.thread_time()
            function()
            times[function] += time.thread_time() - start
    for function, spent in times.items():
        print(function.__name__, 1000 * spent)


def migrates() -> None:
    cpus = sorted(os.sched_getaffinity(0))
    for turn in range(100):
        os.sched_setaffinity(0, {cpus[turn % len(cpus)]})
        spin(SECONDS / 100)


def writes() -> None:
    """Each write blocks on a full pipe, where a stop would cut it short."""
    for _ in range(1000):
        sum(range(20_000))
        os.write(1, b"x" * 100_000)


def compress() -> None:
    data = os.urandom(100_000)
    end = time.thread_time() + SECONDS
    while time.thread_time() < end:
        zlib.compress(data)


def compare(_left: int, _right: int) -> int:
    spin()
    return 0


def sort_in_c() -> None:
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), ctypes.c_size_t(2), ctypes.c_size_t(4), callback)


def produce() -> Iterator[None]:
    yield spin()


def consume() -> None:
    list(produce())


async def inner_task() -> None:
    await asyncio.sleep(0)
    spin()


async def outer_task() -> None:
    await inner_task()


class Größe:
    def __init__(self) -> None:
        self.𠮷()

    def 𠮷(self) -> None:
        self.測る()

    def 測る(self) -> None:
        spin()


def in_thread() -> None:
    spin()


def in_child() -> None:
    spin()


def recurse(depth: int) -> None:
    recurse(depth - 1) if depth else spin()


def too_deep() -> None:
    sys.setrecursionlimit(10_000)
    recurse(8000)


def mixed() -> None:
    if os.fork() == 0:
        in_child()
        os._exit(0)
    os.wait()
    thread = threading.Thread(target=in_thread)
    thread.start()
    thread.join()
    for function in compress, sort_in_c, consume, Größe, too_deep:
        function()
    recurse(200)
    asyncio.run(outer_task())


def lines() -> None:
    """Sleeps at many lines of one function, and prints each as Python itself has it."""
    def probe() -> None:
        print(sys._getframe(1).f_lineno)
        time.sleep(0.05)

    source = "def jumpy(probe):\n"
    for gap in 0, 1, 2, 3, 40, 100, 5000:
        source += "\n" * gap + "    for _ in [1]:\n" + "        x = [_, _]\n" * (gap % 99) + "        probe(\n\n*[])\n"
    scope: dict[str, Callable[..., None]] = {}
    exec(compile(source, "jumpy.py", "exec"), scope)
    scope["jumpy"](probe)


def wants_the_gil() -> None:
    time.sleep(0.1)


def holds_the_gil() -> None:
    ctypes.PyDLL(None).usleep(700_000)


def waits() -> None:
    thread = threading.Thread(target=wants_the_gil)
    thread.start()
    time.sleep(0.02)
    holds_the_gil()
    thread.join()


def keeps_the_gil() -> None:
    ctypes.PyDLL(None).usleep(400_000)


def takes_turns() -> None:
    spin(0.2)


def contends() -> None:
    threads = [threading.Thread(target=takes_turns) for _ in range(2)]
    for thread in threads:
        thread.start()
    keeps_the_gil()
    for thread in threads:
        thread.join()


def deadlocks() -> None:
    """One thread has the GIL and wants a mutex, and the other has the mutex."""
    mutex = ctypes.create_string_buffer(64)

    def has_the_gil() -> None:
        time.sleep(0.05)
        open("ready", "w").close()
        ctypes.PyDLL(None).pthread_mutex_lock(mutex)

    ctypes.CDLL(None).alarm(20)
    ctypes.CDLL(None).pthread_mutex_lock(mutex)
    threading.Thread(target=has_the_gil).start()
    time.sleep(0.1)


def keeps_lists() -> list[list[int]]:
    return [[0] * 10_000 for _ in range(500)]


def drops_lists() -> None:
    for _ in range(500):
        [0] * 10_000


def allocates() -> None:
    kept = keeps_lists()
    drops_lists()
    os._exit(len(kept) - 500)


def churn_once(serial: int) -> None:
    """Makes code at the addresses of the last, whose names must agree with each other."""
    name = f"{serial % 50:02}"
    source = f"""
def callee_{name}():
    for _ in range(300):
        yield [_]
    raise ValueError
def caller_{name}():
    try:
        for _ in callee_{name}():
            pass
    except ValueError:
        pass
caller_{name}()"""
    scope: dict[str, object] = {}
    exec(compile(source, f"made_{name}.py", "exec"), scope)
    scope.clear()


def churn_for(seconds: float) -> None:
    end = time.monotonic() + seconds
    serial = 0
    while time.monotonic() < end:
        churn_once(serial := serial + 1)
        if serial % 500 == 0:
            gc.collect()


def churn() -> None:
    # This one is still running when Python exits.
    threading.Thread(target=churn_for, args=(1e9,), daemon=True).start()
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        thread = threading.Thread(target=churn_for, args=(0.02,))
        thread.start()
        churn_for(0.02)
        thread.join()
    print("done")


globals()[sys.argv[1]]()
