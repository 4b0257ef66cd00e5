"""The simulator's speed beside ms and scrm: CPU time a locus, on one thread."""

import shutil
import statistics
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from peer import DEMEFLOW, ROOT, timed

type Timer = Callable[[int], float]
"""The CPU seconds that so many loci take."""

SPLIT = "-t 5 -r 40 100000 -I 2 100 100 -m 2 1 2 -m 1 2 1"
FOUNDER = "-I 2 20 20 -g 2 7824.05 -ej 0.001 2 1"
LJ = "T=0.1 m12=2 m21=1"
EA = "N1=50000 N2=50000 N02=20 Texp=200"
# Name: the example, its values, the locus's length, and the same for ms.
WORKLOADS = {
    "lj1": ("li-jakobsson-1", LJ, 100_000, f"200 {SPLIT} -n 2 0.5 -ej 0.1 2 1 -eM 0.1 0 -en 0.1 1 1.5"),
    "lj3": (
        "li-jakobsson-3",
        f"{LJ} N1_past=5000 N2_past=2500 N1=100000 N2=50000",
        100_000,
        f"200 {SPLIT} -n 1 10 -n 2 5 -g 1 29.957 -g 2 29.957 -ej 0.1 2 1 -eM 0.1 0 -en 0.1 1 0.75",
    ),
    "rad": ("elleouet-aitken-2", EA, 100, f"40 -t 0.2 -r 0.2 100 {FOUNDER}"),
    "capture": ("elleouet-aitken-2", EA, 10_000, f"40 -t 20 -r 20 10000 {FOUNDER}"),
}


def ours(arguments: Sequence[str | Path]) -> Timer:
    return lambda loci: timed([DEMEFLOW, *arguments, f"--loci={loci}", "--format=stats", "--threads=1"]).cpu_seconds


def ms_like(program: str, arguments: str) -> Timer:
    haplotypes, *rest = arguments.split()
    exact = ["-l", "-1"] if program == "scrm" else ["-seeds", "1", "2", "3"]
    return lambda loci: timed([program, haplotypes, str(loci), *rest, *exact], keep_output=False).cpu_seconds


def ms_timers(arguments: str) -> dict[str, Timer]:
    return {program: ms_like(program, arguments) for program in ("ms", "scrm") if shutil.which(program)}


def microseconds(timers: dict[str, Timer], seconds: float, repeats: int) -> dict[str, float]:
    """Give each program enough loci for about so many seconds, take turns, and keep the medians."""
    counts: dict[str, int] = {}
    taken: dict[str, list[float]] = {}
    for name, timer in timers.items():
        loci = 1
        try:
            while (spent := timer(loci)) < seconds * 0.6:
                loci = max(loci + 1, int(loci * min(50, seconds / max(spent, 1e-3))))
        except RuntimeError as error:
            if name == "demeflow":
                raise
            print(f"left out: {error}", file=sys.stderr)  # ms crashes at some large ρ.
            continue
        counts[name], taken[name] = loci, [spent]
    for _ in range(repeats - 1):
        for name, loci in counts.items():
            taken[name].append(timers[name](loci))
    return {name: 1e6 * statistics.median(taken[name]) / counts[name] for name in counts}


def row(cells: Sequence[object], times: dict[str, float], peers: Sequence[str]) -> None:
    ratios = [f"{times[peer] / times['demeflow']:.1f}" if peer in times else "" for peer in peers]
    print("|", " | ".join(map(str, [*cells, f"{times['demeflow']:.4g}", *ratios])), "|", flush=True)


def workloads() -> None:
    print("| workload | µs a locus | times ms | times scrm |\n|---|---|---|---|")
    for name, (example, values, length, ms) in WORKLOADS.items():
        arguments = ["simulate", str(ROOT / "examples" / f"{example}.yaml"), f"--length={length}"]
        arguments += [f"--set={value}" for value in values.split()]
        row([name], microseconds({"demeflow": ours(arguments), **ms_timers(ms)}, 1.5, 3), ["ms", "scrm"])


if __name__ == "__main__":
    workloads()
