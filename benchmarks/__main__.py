"""Run the benchmarks whose names hold one of the given words, or all, and print the ratios worst first."""

import importlib
import pkgutil
import sys
from pathlib import Path

from benchmarks.harness import BENCHMARKS, Unavailable


def duration(seconds):
    return (
        f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s" if seconds < 999 else f"{seconds:,.0f} s"
    )


def times(ratio):
    return f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.3g}x"


def line(result):
    floor = times(result.seconds / result.floor) if result.floor else ""
    cells = [result.work, duration(result.seconds), result.peer, duration(result.peer_seconds), times(result.ratio)]
    return "| " + " | ".join([*cells, times(result.target), floor, result.note]) + " |"


def main(words):
    for module in pkgutil.iter_modules([Path(__file__).parent]):
        if module.name.startswith("bench_"):
            importlib.import_module(f"benchmarks.{module.name}")
    results = []
    for function in BENCHMARKS:
        name = f"{function.__module__.removeprefix('benchmarks.bench_')}.{function.__name__}"
        if words and not any(word in name for word in words):
            continue
        try:
            for result in function():
                print(line(result), file=sys.stderr, flush=True)
                results.append(result)
        except Unavailable as reason:
            print(f"{name} skipped: {reason}", file=sys.stderr)
    print("| Work | Ours | Peer | Peer's time | Speed-up | Target | Over the floor | Note |\n" + "|---" * 8 + "|")
    for result in sorted(results, key=lambda result: result.ratio / result.target):
        print(line(result))


if __name__ == "__main__":
    main(sys.argv[1:])
