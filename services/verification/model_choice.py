"""Choose among four models of three populations, on data that msprime simulated.

One `demeflow run` is timed. Its tables then analyse many more data sets: from the four priors, to compare
stated probabilities with how often they are right and to see whether p-values are uniform; from isolation
with sizes that vary between loci, which must not be called migration; and from models outside the analysis.
"""

import argparse
import json
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

import msprime
import numpy as np
from numpy.typing import NDArray
from scipy import stats

import peer
from peer import Json
from truths import run

SAMPLES = {"A": 20, "B": 20, "C": 20}
LENGTH, MUTATION, GAPS = 100, 2e-8, 0.2
MODELS = ["sisters_ab", "sisters_bc", "admixture", "migration"]
OUTSIDE = ["sisters_ac", "ghost", "founder"]
SIZE: Json = {"loguniform": [5000, 50000]}
SHARED: Json = {
    **dict.fromkeys(["N_root", "N_A", "N_B", "N_C"], SIZE),
    "T1": {"loguniform": [2000, 30000]},
    "T2": {"loguniform": [10000, 100000]},
    "r": {"loguniform": [1e-9, 2e-7]},
    "size_cv": {"uniform": [0, 1]},
    "mutation_cv": {"uniform": [0, 0.6]},
}
OWN: Json = {"admixture": {"alpha": {"uniform": [0.1, 0.9]}}, "migration": {"m": {"loguniform": [5e-6, 2e-4]}}}


def graph(model: str, v: Mapping[str, float | str]) -> Json:
    """Give a model's Demes graph, at numbers or at the names of its parameters."""

    def deme(name: str, *ancestors: str, **more: object) -> Json:
        return {"name": name, "ancestors": list(ancestors), "epochs": [{"start_size": v[f"N_{name}"]}], **more}

    older, younger, sister = list({"sisters_bc": "ABC", "sisters_ac": "BCA"}.get(model, "CBA"))
    root = {"name": "root", "epochs": [{"start_size": v["N_root"], "end_time": v["T2"]}]}
    demes = [root, deme(older, "root"), deme(sister, "root"), deme(younger, sister, start_time=v["T1"])]
    whole: Json = {"time_units": "generations", "demes": demes}
    if model == "admixture":
        alpha = v["alpha"]
        demes[3] |= {
            "ancestors": ["A", "C"],
            "proportions": [alpha, f"1 - {alpha}" if isinstance(alpha, str) else 1 - alpha],
        }
    elif model == "migration":
        whole["migrations"] = [{"demes": ["A", "B"], "rate": v["m"]}]
    elif model == "ghost":  # An unsampled lineage, three times as old as the root, gives A a fifth of its ancestry.
        demes.insert(
            1,
            {"name": "ghost", "ancestors": ["root"], "start_time": 3 * float(v["T2"]), "epochs": [{"start_size": 1e4}]},
        )
        whole["pulses"] = [{"sources": ["ghost"], "dest": "A", "time": float(v["T1"]) / 2, "proportions": [0.2]}]
    elif model == "founder":  # B starts from a fiftieth of its size, and regains it halfway to the present.
        size = float(v["N_B"])
        demes[3]["epochs"] = [{"start_size": size / 50, "end_time": float(v["T1"]) / 2}, {"start_size": size}]
    return whole


def analysis(loci: int, data: Path) -> Json:
    """Write the analysis. Its `genome` section is as `demeflow init` writes it."""
    names = {name: name for name in [*SHARED, "alpha", "m"]}
    return {
        "parameters": SHARED,
        "constraints": ["T1 < T2"],
        "models": {name: {"parameters": OWN.get(name, {}), "demography": graph(name, names)} for name in MODELS},
        "genome": {
            "loci": loci,
            "length": LENGTH,
            "mutation_rate": {"mean": MUTATION, "cv": "mutation_cv"},
            "recombination_rate": "r",
            "size_cv": "size_cv",
        },
        "data": {"vcf": str(data / "data.vcf"), "popmap": str(data / "popmap.tsv"), "locus": "chrom", "min_mac": 1},
    }


def draw(model: str, rng: np.random.Generator) -> dict[str, float]:
    """Draw from a model's prior."""
    while True:
        values = {}
        for name, prior in (SHARED | OWN.get(model, {})).items():
            ((kind, bounds),) = prior.items()
            values[name] = float(rng.uniform(*bounds) if kind == "uniform" else np.exp(rng.uniform(*np.log(bounds))))
        if values["T1"] < values["T2"]:
            return values


def simulate(model: str, v: Mapping[str, float], loci: int, rng: np.random.Generator) -> Iterator[peer.Locus]:
    """Give each locus gamma factors on its sizes and mutation rate. Sizes within 5% share a call to msprime."""

    def factors(cv: float) -> NDArray[np.float64]:
        return rng.gamma(cv**-2, cv**2, loci)

    base, mutation = peer.demography(graph(model, v)), iter(MUTATION * factors(v["mutation_cv"]))
    steps, counts = np.unique(np.round(np.log(factors(v["size_cv"])) / 0.1), return_counts=True)
    for step, count in zip(steps, counts, strict=True):
        demography = base.copy()
        for sized in [*demography.populations, *demography.events]:
            if getattr(sized, "initial_size", None):
                sized.initial_size *= np.exp(0.1 * step)
        for trees in msprime.sim_ancestry(
            SAMPLES,
            demography=demography,
            sequence_length=LENGTH,
            recombination_rate=v["r"],
            num_replicates=int(count),
            record_provenance=False,
            random_seed=int(rng.integers(1, 2**32)),
        ):
            yield peer.remove_calls(peer.to_locus(trees, next(mutation), rng), GAPS, rng)


def make(out: Path, kind: str, number: int, loci: int) -> Path:
    """Simulate one data set of a kind, unless an earlier attempt left it."""
    folder = out / "data" / f"{kind}-{number}"
    if not (folder / "truth.json").exists():
        rng = np.random.default_rng([number, *kind.encode()])
        model = "sisters_ab" if kind.startswith("uneven") else kind
        values = draw(model, rng) | ({"size_cv": 0.8} if kind.startswith("uneven") else {})
        if kind == "uneven-steady":  # Otherwise the ancestor of A and B changes size at T2.
            values["N_root"] = values["N_A"]
        found = list(simulate(model, values, loci, rng))
        peer.write_data(folder, SAMPLES, (found[i] for i in rng.permutation(loci)))
        (folder / "truth.json").write_text(json.dumps(values))
    return folder


def report(kinds: NDArray[np.str_], probabilities: NDArray[np.float64], p: NDArray[np.float64]) -> None:
    """Print the comparisons."""
    inside, chosen, stated = np.isin(kinds, MODELS), np.array(MODELS)[probabilities.argmax(1)], probabilities.max(1)
    right = chosen == kinds
    print("stated\tdata sets\tmean stated\tright\tz")
    for low, high in [(0, 0.7), (0.7, 0.9), (0.9, 0.99), (0.99, 1), (0, 1)]:
        if (group := inside & (low < stated) & (stated <= high)).any():
            z = (right - stated)[group].sum() / np.sqrt((stated * (1 - stated))[group].sum())
            print(f"{low} to {high}\t{group.sum()}\t{stated[group].mean():.3f}\t{right[group].mean():.3f}\t{z:.1f}")
    print(f"p-values inside the analysis: Kolmogorov-Smirnov p = {stats.kstest(p[inside], 'uniform').pvalue:.2f}")
    print("truth\tdata sets\t" + "\t".join(MODELS) + "\tmean P(migration)\tp <= 0.05\tmedian p")
    for kind in dict.fromkeys(kinds):
        own = kinds == kind
        tally = "\t".join(str((chosen[own] == model).sum()) for model in MODELS)
        fit = f"{(p[own] <= 0.05).sum()}\t{np.median(p[own]):.3f}"
        print(f"{kind}\t{own.sum()}\t{tally}\t{probabilities[own, 3].mean():.3f}\t{fit}")


def analyse(file: Path, folder: Path, folders: list[Path], simulations: int | None) -> Json:
    """Run an analysis on its own data, then put other data sets to its tables."""
    flags = ["--method=loclinear", *(["--simulations", str(simulations)] if simulations else [])]
    done = peer.demeflow("run", file, "--out", folder, *flags)
    print(
        f"{done.out}\n{done.wall_seconds:.0f} s, {done.cpu_seconds:.0f} CPU s, {done.peak_megabytes:.0f} MB", flush=True
    )
    answers: Json = json.loads(
        peer.timed(["go", "run", peer.ROOT / "services/verification/choice", file, folder, *folders]).out
    )
    folder.with_suffix(".json").write_text(json.dumps(answers))
    return answers


def as_init_writes(out: Path, args: argparse.Namespace) -> None:
    """Choose between isolation and migration for A and B, in the file that `demeflow init` writes."""
    kinds = np.repeat(["uneven-steady", "uneven", "sisters_ab", "migration"], args.outside)
    folders = [make(out, str(kind), i % args.outside, args.loci) for i, kind in enumerate(kinds)]
    file, popmap = out / "init.yaml", out / "pair.tsv"
    popmap.write_text("".join(line for line in (folders[0] / "popmap.tsv").open() if not line.startswith("C")))
    flags = f"--template split,migration --mutation-rate {MUTATION} --loci {args.loci} --length {LENGTH}".split()
    file.write_text(peer.demeflow("init", "--vcf", folders[0] / "data.vcf", "--popmap", popmap, *flags).out)
    migration = np.array(analyse(file, out / "runs" / "init", folders, args.simulations)["probabilities"])[:, 1]
    for kind in dict.fromkeys(kinds):
        print(f"{kind}: P(migration) = {migration[kinds == kind].round(2)}")


def four_models(out: Path, args: argparse.Namespace) -> None:
    """Choose among the four models."""
    sets = [(k, i) for k in MODELS for i in range(args.inside)] + [
        (k, i) for k in ["uneven", *OUTSIDE] for i in range(args.outside)
    ]
    folders = [make(out, kind, i, args.loci) for kind, i in sets]
    kinds, file = np.array([kind for kind, _ in sets]), out / "analysis.yaml"
    file.write_text(json.dumps(analysis(args.loci, make(out, "admixture", 0, args.loci)), indent=1))
    answers = analyse(file, out / "runs" / "four", folders, args.simulations)
    probabilities = np.array(answers["probabilities"])
    report(kinds, probabilities, np.array(answers["p_values"]))
    print(f"uneven isolation: P(migration) = {np.sort(probabilities[kinds == 'uneven', 3]).round(2)}")


def by_default(out: Path, args: argparse.Namespace) -> None:
    """Choose among the four models by the default method, with a run for each data set."""
    sets, results = [(kind, i) for i in range(args.inside) for kind in MODELS], []
    for kind, i in sets:
        folder = make(out, kind, i, args.loci)
        results.append(run(folder, "default", analysis(args.loci, folder) | {"inference": {"neighbours": False}}))
    probabilities = np.array([[result["models"][model]["probability"] for model in MODELS] for result in results])
    kinds = np.array([kind for kind, _ in sets])
    p = np.array([result["models"][kind]["fit"]["p_value"] for kind, result in zip(kinds, results, strict=True)])
    report(kinds, probabilities, p)
    print(f"{np.median([result['seconds'] for result in results]):.0f} CPU-s a run")


def main() -> None:
    """Run the study."""
    studies = {"default": by_default, "four": four_models, "init": as_init_writes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "study", choices=studies, help="the four models by sfs or by tables, or the analysis that init writes"
    )
    parser.add_argument("--loci", type=int, default=5000)
    parser.add_argument("--inside", type=int, default=50, help="data sets for each of the four models")
    parser.add_argument("--outside", type=int, default=10, help="data sets for each other kind")
    parser.add_argument("--simulations", type=int, help="in place of the default")
    parser.add_argument(
        "--keep-tables", action="store_true", help="reuse the last run's tables, and so time only the rest"
    )
    args = parser.parse_args()
    out = peer.ROOT / "out" / f"model-choice-{args.loci}"
    if not args.keep_tables:
        shutil.rmtree(out / "runs" / args.study, ignore_errors=True)
    studies[args.study](out, args)


if __name__ == "__main__":
    main()
