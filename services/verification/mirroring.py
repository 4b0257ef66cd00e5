"""Does mirroring remove the bias of flawed data? The data is msprime's.

`statistics` compares one large flawed data set's statistics with the product's simulations at the truth.
`intervals` runs whole analyses at truths from the prior: undeclared, declared, and with the flaw denied.
"""

import argparse
import json
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy import stats

import peer
from flaws import FLAWS, LENGTH, SAMPLES, Flaw, Random, write
from peer import Json, Locus

OUT = peer.ROOT / "out" / "mirroring"
PRIORS = {"N_root": (10_000, 90_000), "N_A": (10_000, 90_000), "N_B": (5_000, 45_000), "T": (5_000, 45_000)}
RATE = 1e-8

type Estimates = dict[str, list[list[list[float]]]]  # by flaw, data set and parameter


def graph(values: Mapping[str, float | str]) -> Json:
    root = {"name": "root", "epochs": [{"start_size": values["N_root"], "end_time": values["T"]}]}
    demes = [{"name": d, "ancestors": ["root"], "epochs": [{"start_size": values[f"N_{d}"]}]} for d in SAMPLES]
    return {"time_units": "generations", "demes": [root, *demes]}


def simulate(truth: Mapping[str, float], loci: int, rng: Random) -> list[Locus]:
    return list(peer.simulate(graph(truth), SAMPLES, loci, LENGTH, RATE, RATE, rng))


def analysis(folder: Path, loci: int, settings: Json, lengths: str | None = None) -> Path:
    genome: Json = {"mutation_rate": RATE, "recombination_rate": RATE, "length": LENGTH}
    if lengths:
        genome["length"] = lengths
    elif "invariant_loci" not in settings:
        genome["loci"] = loci
    text = {
        "parameters": {name: {"loguniform": list(bounds)} for name, bounds in PRIORS.items()},
        "demography": graph({name: name for name in PRIORS}),
        "genome": genome,
        "data": {"vcf": "data.vcf", "popmap": "popmap.tsv", "locus": "chrom", **settings},
    }
    (folder / "analysis.yaml").write_text(json.dumps(text, indent=1))
    return folder / "analysis.yaml"


def prepare(flaw: Flaw, loci: list[Locus], rng: Random) -> Path:
    folder = OUT / str(FLAWS.index(flaw))
    shutil.rmtree(folder, ignore_errors=True)
    write(folder, flaw.make(loci, rng), rng)
    return folder


def means(*args: str | Path) -> dict[str, float]:
    rows = [line.split("\t") for line in peer.demeflow(*args, "--threads", "1").out.splitlines()[1:]]
    return {row[0]: float(row[1]) for row in rows}


def compare_statistics(args: argparse.Namespace) -> bool:
    """Correct mirroring fails about one time in a thousand, over all flaws and statistics."""
    replicates, rng, passed = 30, np.random.default_rng(1), True
    truth = {name: float(np.sqrt(low * high)) for name, (low, high) in PRIORS.items()}
    loci = simulate(truth, args.loci, rng)
    print("flaw\tSNPs a locus: observed over simulated\tstandard error\tstatistics\tlargest |z|\tlimit\tat")
    for flaw in (flaw for flaw in FLAWS if args.only in flaw.name):
        path = analysis(prepare(flaw, loci, rng), args.loci, flaw.declared, flaw.lengths)
        observed = means("stats", path)
        command = ["simulate", str(path), "--format", "stats", *(f"--set={k}={v}" for k, v in truth.items())]
        draws = np.array([list(means(*command, f"--seed={seed + 1}").values()) for seed in range(replicates)])
        mean, error = draws.mean(axis=0), draws.std(axis=0, ddof=1) * np.sqrt(1 + 1 / replicates)
        usable = (draws != 0).all(axis=0) & (error > 0)  # A rarer cell is far from normal.
        z = np.abs(np.array(list(observed.values())) - mean) / np.where(usable, error, np.inf)
        limit = stats.t.isf(0.0005 / len(FLAWS) / usable.sum(), replicates - 1)
        segs = list(observed).index("segs")
        print(
            f"{flaw.name}\t{observed['segs'] / mean[segs]:.3f}\t{error[segs] / mean[segs]:.3f}\t{usable.sum()}"
            f"\t{z.max():.1f}\t{limit:.1f}\t{list(observed)[z.argmax()]}",
            flush=True,
        )
        passed &= bool(z.max() < limit)
    return passed


def estimate(path: Path, truth: Mapping[str, float], args: argparse.Namespace, seed: int) -> list[list[float]]:
    """Return each parameter's median and 95% interval, over its truth."""
    out = path.parent / "run"
    shutil.rmtree(out, ignore_errors=True)
    options = f"--method loclinear --simulations {args.simulations} --tolerance 0.2 --threads 1 --seed {seed}"
    peer.demeflow("run", path, "--out", out, *options.split())
    found = peer.read_result(out)["parameters"]
    return [[found[name][q] / value for q in ("median", "q025", "q975")] for name, value in truth.items()]


def compare_intervals(args: argparse.Namespace) -> bool:
    rng, flaws = np.random.default_rng(2), [flaw for flaw in FLAWS if flaw.denied is not None]
    declared: Estimates = {flaw.name: [] for flaw in flaws}
    denied: Estimates = {flaw.name: [] for flaw in flaws}
    refused = dict.fromkeys(declared, 0)
    for pod in range(args.pods):
        truth = {name: float(np.exp(rng.uniform(*np.log(bounds)))) for name, bounds in PRIORS.items()}
        loci = simulate(truth, args.loci, rng)
        for flaw in flaws:
            folder = prepare(flaw, loci, rng)
            refused[flaw.name] += peer.demeflow("stats", analysis(folder, args.loci, {}), check=False).status == 2
            declared[flaw.name].append(
                estimate(analysis(folder, args.loci, flaw.declared, flaw.lengths), truth, args, pod + 1)
            )
            if pod < args.denied:
                path = analysis(folder, args.loci, flaw.denied or {}, flaw.lengths and "equal.tsv")
                denied[flaw.name].append(estimate(path, truth, args, pod + 1))
        (OUT / "intervals.json").write_text(json.dumps({"declared": declared, "denied": denied, "refused": refused}))
        print(f"data set {pod + 1} of {args.pods}", file=sys.stderr, flush=True)
    return report(declared, denied, refused)


def report(declared: Estimates, denied: Estimates, refused: Mapping[str, int]) -> bool:
    print("flaw\trefused undeclared\tanalysis\t95% intervals that hold the truth\t" + "\t".join(PRIORS))
    passed = True
    for flaw in declared:
        for name, runs in (("declared", declared), ("denied", denied)):
            ratios = np.array(runs[flaw])
            held = (ratios[:, :, 1] <= 1) & (ratios[:, :, 2] >= 1)
            # A denied flaw is measured against the declared analysis of the same data, which removes most noise.
            reference = np.array(declared[flaw])[: len(ratios), :, 0] if name == "denied" else 1
            logs = np.log(ratios[:, :, 0] / reference)
            biases = zip(np.expm1(logs.mean(axis=0)), stats.sem(logs), strict=True)
            text = "\t".join(f"{bias:+.1%} ± {error:.1%}" for bias, error in biases)
            print(f"{flaw}\t{refused[flaw]}/{len(declared[flaw])}\t{name}\t{held.sum()}/{held.size}\t{text}")
            # Calibrated intervals fail this at most once in a thousand, over all flaws and parameters.
            fewest = stats.binom.ppf(0.001 / len(declared) / len(PRIORS), len(held), 0.95)
            passed &= name == "denied" or bool(held.sum(axis=0).min() >= fewest)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    sharp = commands.add_parser("statistics")
    sharp.add_argument("--loci", type=int, default=30_000)
    sharp.add_argument("--only", default="", help="a part of the names of the flaws to try")
    sharp.set_defaults(run=compare_statistics)
    whole = commands.add_parser("intervals")
    whole.add_argument("--loci", type=int, default=1500)
    whole.add_argument("--simulations", type=int, default=1500)
    whole.add_argument("--pods", type=int, default=25)
    whole.add_argument("--denied", type=int, default=10, help="how many of the data sets are also analysed unmirrored")
    whole.set_defaults(run=compare_intervals)
    args = parser.parse_args()
    sys.exit(0 if args.run(args) else 1)


if __name__ == "__main__":
    main()
