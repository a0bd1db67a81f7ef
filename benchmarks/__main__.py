"""This program runs the sections, and prints their results as Markdown tables."""

import argparse
import statistics
import sys
from importlib.metadata import version

import torch
from threadpoolctl import threadpool_info, threadpool_limits

from mnistreg.kernels import threads
from report.runs.jobs import machine

from . import commands, dense, limits, races, reading, solvers, updates

SECTIONS = {
    "article": races.article,
    "main": races.main,
    "loop": races.loop,
    "dense": dense.dense,
    "updates": updates.updates,
    "saga": solvers.saga,
    "lbfgs": solvers.lbfgs,
    "optimum": solvers.optimum,
    "fashion": races.fashion,
    "limits": limits.limits,
    "command": commands.command,
    "growth": commands.growth,
    "reading": reading.reading,
    "tables": reading.tables,
    "vectors": reading.vectors,
}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--only", default="")
    parser.add_argument("--repeats", type=int, default=1, choices=range(1, 100), metavar="N")
    options = parser.parse_args()
    names = options.only.split(",") if options.only else list(SECTIONS)
    if unknown := set(names) - set(SECTIONS):
        sys.exit(f"There is no section {unknown.pop()!r}. Choose from {', '.join(SECTIONS)}.")
    threadpool_limits(threads.count())
    torch.set_num_threads(threads.count())
    torch.set_grad_enabled(False)
    libraries = ", ".join(
        f"{name} {version(name)}"
        for name in ("numpy", "numba", "torch", "jax", "scikit-learn", "scipy")
    )
    blas = {one["architecture"] for one in threadpool_info() if "architecture" in one}
    print(f"{machine()}, {limits.vector_unit()}, OpenBLAS for {', '.join(blas)}; {libraries}")
    print(
        f"Each figure is the median of {options.repeats}, and each ratio the median of the ratios."
    )
    for name in names:
        print(f"\n## {name}\n\n{SECTIONS[name].__doc__}\n", flush=True)
        repeats = [SECTIONS[name]() for _ in range(options.repeats)]
        print("| measure | median | range |\n| --- | --: | --: |")
        for key in repeats[0]:
            values = [repeat[key] for repeat in repeats]
            middle, low, high = (
                f"{float(f'{pick(values):.3g}'):g}" for pick in (statistics.median, min, max)
            )
            print(f"| {key} | {middle} | {low} to {high} |", flush=True)


if __name__ == "__main__":
    main()
