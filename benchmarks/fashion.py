"""The commands of jobs/fashion-mnist.sh at two sizes, beside the machine's rates: python -m benchmarks.fashion

It needs 21 GB of temporary disk, and Debian's package dataset-fashion-mnist.
"""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import dissim_dask as dissim
from benchmarks.bench_matrix import plain_write
from benchmarks.harness import best, run, scratch, vectors
from dissim_dask.criteria.estimated import CROWDED

DATA = "/usr/share/datasets/fashion-mnist"
COMMANDS = {
    "compute": "images.npy D.zarr --measure modified_hausdorff --param threshold=25",
    "assess": "D.zarr",
    "embed": "D.zarr E.zarr --dims 20",
}


def read_seconds(folder):
    """One plain read of the chunks on and above the diagonal, on all cores."""
    upper = [
        path for path in Path(folder).glob("D.zarr/dissimilarity/c/*/*") if int(path.parent.name) <= int(path.name)
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return best(lambda: sum(pool.map(lambda path: len(path.read_bytes()), upper)), 1, 30)


def main(sizes):
    images, A = dissim.read_objects(f"{DATA}/*-images-idx3-ubyte.gz").objects, vectors(4096, 4096)
    rate = 4096**3 / best(lambda: A @ A.copy())
    print(f"{2 * rate / 1e9:.0f} GFLOP/s in float32 matrix products")
    print("| n | Step | Time | Passes | Peak memory | Floor | Over the floor |\n" + "|---" * 7 + "|")
    for n in sizes:
        with scratch() as folder:
            np.save(f"{folder}/images.npy", np.asarray(images[:n]))
            with scratch() as spare:
                write = best(lambda: plain_write(4 * n * n)(f"{spare}/plain"), 0)
            for step, arguments in COMMANDS.items():
                seconds, peak, log = run(
                    "-m", "dissim_dask", step, *arguments.split(), "--on", "local", cwd=folder, log=True
                )
                print(log, file=sys.stderr)
                counts = dict.fromkeys(re.findall(r"^([a-z ]+): 100% in", log, re.M), 1)
                counts |= {name: int(k) for name, k in re.findall(r"^([a-z ]+): (\d+) passes", log, re.M)}
                passes = sum(k for name, k in counts.items() if name != "sketch rows")
                # Multiply-adds for each entry: a pass takes one block of vectors, and assess 1024 whole rows besides.
                work = {
                    "compute": 784,
                    "assess": (32 if n <= CROWDED else 64) * (passes - 2) + 1024,
                    "embed": 24 * passes,
                }[step]
                floor = work * n * n / rate + (write if step == "compute" else passes * read_seconds(folder))
                cells = [f"{n:,}", step, f"{seconds:.0f} s", passes, f"{peak / 1e9:.1f} GB", f"{floor:.1f} s"]
                print("| " + " | ".join(map(str, cells)) + f" | {seconds / floor:.1f}x |", flush=True)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [7000, 70_000])
