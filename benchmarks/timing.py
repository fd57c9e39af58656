"""What the benchmarks share: timing, and a table of ratios against their targets."""

import os
import platform
import subprocess
import sys
import time

SETTLE_SECONDS = 0.15  # BLAS threads spin for a while after a product, which would slow the next contestant


def best_of(function, repeats=3):
    """The least time of several runs, and the last result."""
    times = []
    for _ in range(repeats):
        time.sleep(SETTLE_SECONDS)
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


def process(*arguments, folder=None):
    """Run Python with these arguments. Returns seconds, peak MB (NaN on Windows) and its output."""
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        output, peak = child.stdout.read(), float("nan")
        if hasattr(os, "wait4"):
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    if child.returncode:
        raise SystemExit(f"Failed with exit code {child.returncode}: {' '.join(command)}")
    return time.perf_counter() - start, peak, output


def specbase(*arguments, folder=None):
    return process("-m", "specbase", *arguments, folder=folder)


class Ratios:
    """Prints each comparison as it is made."""

    def __init__(self, peer):
        print(f"{platform.system()}, {os.cpu_count()} cores, Python {platform.python_version()}")
        print(f"{'job':58}{'specbase':>10}{peer:>12}{'ratio':>8}{'target':>8}")

    def add(self, job, ours, theirs, target=None):
        verdict = "" if target is None else f"{target:>8.3g}" + ("" if theirs / ours >= target else "  MISSED")
        print(f"{job:58}{ours:>9.3f}s{theirs:>11.3f}s{theirs / ours:>8.2f}{verdict}", flush=True)
