"""Time whole analyses beside the forecast of `check`, or on two cores beside one.

The data come from our own simulator, and are kept under out/analyses.
"""

import argparse
import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import model_choice
import peer
import timings
from peer import Json
from sequential_cases import li_jakobsson, long_loci, many_parameters, rad

LJ = "T=0.1 m12=2 m21=1"
LJ3 = "m12=2 m21=1 N1_past=8000 N2_past=5000 N1=100000 N2=50000"
SPLIT = "NA=20000 N1=30000 N2=10000 T=15000"
RAD = "NA=50000 N1=30000 N2=60000 T=40000"
TABLE_METHODS = ("rejection", "loclinear", "ridge", "glm")


@dataclass
class Timed:
    """A design, the values at which its data are simulated, and the flags of its run."""

    design: Json
    values: str = ""  # by default, the middle of each prior
    flags: str = ""
    model: str = ""
    analysis: Json | None = None  # of the data, in place of the design


def four_models() -> Timed:
    """Return the choice among four models of three populations."""
    design = model_choice.analysis(5000, Path()) | {"samples": model_choice.SAMPLES}
    design["data"] = {"locus": "chrom", "min_mac": 1, "missing": model_choice.GAPS}
    sizes = "N_root=20000 N_A=12000 N_B=25000 N_C=15000"
    return Timed(design, f"{sizes} T1=8000 T2=40000 r=1e-8 size_cv=0.3 mutation_cv=0.2 alpha=0.3", model="admixture")


def targets() -> dict[str, Timed]:
    """Return the analyses that have a target in CPU time, each run by default."""
    return {
        "lj1": Timed(li_jakobsson(1, 10000), LJ),
        **{f"lj3-{t}": Timed(li_jakobsson(3, 10000), f"T={t} {LJ3}") for t in (0.01, 0.1, 0.49)},
        "22-parameters": Timed(many_parameters()),
        "100kb": Timed(long_loci(100_000), SPLIT),
        "1Mb": Timed(long_loci(1_000_000), SPLIT),
        "four-models": four_models(),
    }


def methods() -> dict[str, Timed]:
    """Return an analysis of about ten CPU seconds for each method."""
    three = timings.ladder(3, 10, 5000)
    growth = li_jakobsson(3, 2000) | {"samples": {"pop1": 10, "pop2": 10}}
    growth["data"] = {"locus": "chrom", "phased": True}
    return {
        "sequential": Timed(li_jakobsson(1, 5000), LJ, "--method sequential"),
        **{name: Timed(rad(), RAD, f"--method {name} --simulations 6000") for name in TABLE_METHODS},
        "forest": Timed(rad(), RAD, "--method forest --simulations 3000"),
        "sfs": Timed(growth, f"T=0.1 {LJ3}", "--method sfs"),
        "search": Timed(three, analysis={"genome": three["genome"], "search": {}}),
    }


def prepare(name: str, case: Timed) -> list[str]:
    """Simulate the data, unless they are there, and return the arguments of `run` and `check`."""
    design, analysis = Path(f"{name}-design.yaml"), Path(f"{name}.yaml")
    design.write_text(json.dumps(case.design))
    if not analysis.exists():
        Path(f"{name}.tsv").unlink(missing_ok=True)
        values = [f"--set={value}" for value in case.values.split()] or timings.middle(case.design).split()
        values += ["--model", case.model] if case.model else []
        made = peer.demeflow("simulate", design, *values, "--seed=7", "--format=vcf", f"--popmap-out={name}.tsv")
        Path(f"{name}.vcf").write_text(made.out)
    data = {key: value for key, value in case.design["data"].items() if key != "missing"}
    data |= {"vcf": f"{name}.vcf", "popmap": f"{name}.tsv"}
    analysis.write_text(json.dumps((case.analysis or case.design) | {"data": data}))
    return [str(analysis), *case.flags.split()]


def run(name: str, arguments: list[str], cores: list[int]) -> peer.Finished:
    """Run an analysis afresh, with the whole process held to some cores."""
    shutil.rmtree(name, ignore_errors=True)
    held = ["taskset", "--cpu-list", ",".join(map(str, cores)), peer.DEMEFLOW]
    return peer.timed([*held, "run", *arguments, "--out", name, f"--threads={len(cores)}"])


def beside_forecast(name: str, arguments: list[str], cores: list[int]) -> bool:
    """Print a run's time and its forecast, and report whether that is within a factor of two."""
    check = peer.demeflow("check", *arguments, "--json", "--threads=1")
    forecast = json.loads(check.out)["forecast"]
    done = run(name, arguments, cores)
    result = peer.read_result(Path(name))
    # On a busy machine the pilot waits for its core, and that part of its time is taken out.
    waiting = forecast["seconds_simulating"] * max(0, 1 - check.cpu_seconds / check.wall_seconds)
    ratio = (forecast["seconds"] - waiting) / done.cpu_seconds
    widths = " ".join(f"{p['q975'] - p['q025']:.2g}" for p in list(result.get("parameters", {}).values())[:4])
    cells = [forecast["method"], f"{result['loci_simulated']:,}", f"{done.cpu_seconds:.1f}", f"{ratio:.2f}", widths]
    print("|", " | ".join([name, *cells]), "|", flush=True)
    return bool(0.5 < ratio < 2)


def on_two_cores(name: str, arguments: list[str], cores: list[int]) -> bool:
    """Print a run's wall time on one core and on two, and report whether two are 1.8 times as fast."""
    one, two = (run(name, arguments, cores[:count]).wall_seconds for count in (1, 2))
    print(f"| {name} | {one:.1f} | {two:.1f} | {one / two:.2f} |", flush=True)
    return one / two >= 1.8


def main() -> None:
    """Print the table. The status is 1 if a line misses its aim."""
    cases = targets() | methods()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["forecast", "cores"])
    parser.add_argument("names", nargs="*", choices=cases, help="default: all; for cores, each method")
    args = parser.parse_args()
    out = peer.ROOT / "out" / "analyses"
    out.mkdir(parents=True, exist_ok=True)
    os.chdir(out)
    if args.measure == "cores":
        measure, names = on_two_cores, args.names or list(methods())
        print("| Method | Seconds on one core | On two | Ratio |\n|---|---|---|---|")
    else:
        measure, names = beside_forecast, args.names or list(cases)
        print("| Analysis | Method | Loci simulated | CPU s | Forecast over that | First widths |\n" + "|---" * 6 + "|")
    cores = sorted(os.sched_getaffinity(0))[:2]
    met = [measure(name, prepare(name, cases[name]), cores) for name in names]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
