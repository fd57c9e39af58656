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


def process(*arguments):
    """Run Python with these arguments. Returns seconds, peak MB (NaN on Windows) and its output."""
    # A child's peak memory starts at its parent's, so a small process stands between.
    ran = subprocess.run([sys.executable, __file__, *map(str, arguments)], capture_output=True)
    if ran.returncode:
        raise SystemExit(f"Failed: {arguments}\n{ran.stderr.decode()}")
    seconds, peak = map(float, ran.stderr.split()[-2:])
    return seconds, peak, ran.stdout


def specbase(*arguments):
    return process("-m", "specbase", *arguments)


def machine():
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    )


class Ratios:
    """Prints each comparison as it is made."""

    def __init__(self, peer):
        print(machine())
        print(f"{'job':58}{'specbase':>10}{peer:>12}{'ratio':>8}{'target':>8}")

    def add(self, job, ours, theirs, target=None):
        verdict = "" if target is None else f"{target:>8.3g}" + ("" if theirs / ours >= target else "  MISSED")
        print(f"{job:58}{ours:>9.3f}s{theirs:>11.3f}s{theirs / ours:>8.2f}{verdict}", flush=True)


def _measure(arguments):
    start = time.perf_counter()
    code = subprocess.call([sys.executable, *arguments])
    seconds, peak = time.perf_counter() - start, float("nan")
    if os.name == "posix":
        import resource

        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (
            1 if sys.platform == "darwin" else 1024
        )
    print(seconds, peak / 1e6, file=sys.stderr)
    return 0 if code in (0, 1) and arguments[0] == "-m" else code  # monitor's 1 is a verdict


if __name__ == "__main__":
    sys.exit(_measure(sys.argv[1:]))
