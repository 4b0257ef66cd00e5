"""Check the method sfs: its intervals and its test of fit on msprime's data, and its maxima on real data."""

import argparse
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import msprime
import numpy as np
import tskit

from peer import ROOT, Json, Locus, demeflow, demography, read_result, remove_calls, write_data
from truths import (
    MISSING,
    RATE,
    SNPS,
    Truth,
    branch_length,
    holds,
    pair,
    plain_split,
    run,
    steps,
    two_populations,
    write_linked,
)

OUT, DATA = ROOT / "out" / "sfs", ROOT.parent / "shared" / "data"
ALONE = {"inference": {"method": "sfs", "neighbours": False}}
DESIGNS = ["linked", "one-snp", "chromosomes"]


def first_snp(trees: tskit.TreeSequence, rng: np.random.Generator) -> Locus:
    """Drop mutations on a locus's edges, lose some individuals, and keep the first SNP that still varies."""
    left, right, child = trees.edges_left, trees.edges_right, trees.edges_child
    areas = (right - left) * (trees.nodes_time[trees.edges_parent] - trees.nodes_time[child])
    edges = np.repeat(np.arange(len(areas)), rng.poisson(RATE * areas))
    positions = rng.uniform(left[edges], right[edges])
    calls = np.zeros((len(edges), trees.num_samples), np.int8)
    for site, i in enumerate(np.argsort(positions)):
        calls[site, list(trees.at(positions[i]).samples(child[edges[i]]))] = 1
    locus = remove_calls(Locus(np.sort(positions).astype(np.int64), calls), MISSING, rng)
    return Locus(locus.positions[:1], locus.calls[:1])


def genealogies(truth: Truth, length: int, count: int, seed: int) -> Iterator[tskit.TreeSequence]:
    yield from msprime.sim_ancestry(
        truth.samples,
        demography=demography(truth.graph),
        sequence_length=length,
        recombination_rate=RATE / 2,
        num_replicates=count,
        record_provenance=False,
        random_seed=seed,
    )


def write_one_snp(folder: Path, truth: Truth, rng: np.random.Generator, loci: int) -> Json:
    """Write the first SNP of each of some short loci, which have about two."""
    length = round(2 / (RATE * branch_length(truth)))
    replicates = genealogies(truth, length, loci, int(rng.integers(1, 2**32)))
    write_data(folder, truth.samples, (first_snp(trees, rng) for trees in replicates))
    return {
        "genome": {"loci": loci, "length": length, "mutation_rate": RATE, "recombination_rate": RATE / 2},
        "data": {"vcf": "data.vcf", "popmap": "popmap.tsv", "locus": "chrom", "snps_per_locus": "first"},
    }


def write_chromosomes(folder: Path, truth: Truth, rng: np.random.Generator) -> Json:
    """Write the folded spectrum of two chromosomes."""
    length, cells = round(SNPS / (2 * RATE * branch_length(truth))), np.zeros((21, 21))
    for seed in rng.integers(1, 2**32, 2):
        trees = next(genealogies(truth, length, 1, seed))
        sets = [trees.samples(population=p) for p in (1, 2)]
        lengths = trees.allele_frequency_spectrum(sets, mode="branch", polarised=True, span_normalise=False)
        cells += rng.poisson(RATE * np.maximum(lengths, 0))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "data.fs").write_text(f"21 21 unfolded\n{' '.join(map(str, cells.ravel()))}\n")
    return {
        "samples": truth.samples,
        "genome": {"loci": 2, "length": length, "mutation_rate": RATE, "recombination_rate": RATE / 2},
        "data": {"spectrum": "data.fs"},
    }


def fit(design: str, doubled: bool, i: int) -> tuple[Truth, Json]:
    rng = np.random.default_rng([DESIGNS.index(design), doubled, i])
    truth, folder = two_populations(rng, "plain"), OUT / f"{design}{'-doubled' * doubled}" / str(i)
    if doubled:  # Half a coalescent unit before the split.
        size, split = truth.values["N_X"], truth.values["T"]
        ancestor = steps([size / 2, size], [split + size, split])
        truth.graph = pair(ancestor, *(deme["epochs"] for deme in truth.graph["demes"][1:]))
    if not (saved := folder / "base.json").exists():
        if design == "one-snp":  # Four loci in five have a SNP.
            base = write_one_snp(folder, truth, rng, SNPS * 5 // 4 if doubled else 3000)
        else:
            base = (write_linked if design == "linked" else write_chromosomes)(folder, truth, rng)
        saved.write_text(json.dumps(base))
    return truth, run(folder, "plain", json.loads(saved.read_text()) | plain_split() | ALONE)


def calibrate(design: str, first: int, count: int) -> None:
    fits = []
    for i in range(first, first + count):
        try:
            fits.append(fit(design, False, i))
        except RuntimeError as refusal:  # The audit's false alarms can stop a run.
            print(f"{design} {i}: {refusal}")
    count = len(fits)
    held = {name: sum(holds(r["parameters"][name], t.values[name]) for t, r in fits) for name in fits[0][0].values}
    p = np.array([result["fit"]["p_value"] for _, result in fits])
    print(f"{design}: of {count}, intervals hold {held}, or {sum(held.values()) / (4 * count):.1%}; ", end="")
    print(
        f"p is at most 0.01, 0.05, 0.2 and 0.5 in {[int((p <= level).sum()) for level in (0.01, 0.05, 0.2, 0.5)]}; ",
        end="",
    )
    print(f"{np.median([result['seconds'] for _, result in fits]):.2f} CPU-s", flush=True)


def power(design: str, count: int) -> None:
    rejected = sum(fit(design, True, i)[1]["fit"]["p_value"] <= 0.05 for i in range(count))
    print(f"{design}: a doubled ancestor is rejected in {rejected} of {count}", flush=True)


def from_priors(count: int) -> None:
    """Validate each design on truths from its own priors, where right intervals always cover 95%."""
    for design in sorted(Path(__file__).with_name("designs").glob("*.yaml")):
        shutil.rmtree(folder := OUT / design.stem, ignore_errors=True)
        done = demeflow("validate", design, f"--pods={count}", "--out", folder, "--threads=1")
        scores = json.loads((folder / "validation.json").read_text())
        held = [parameter["coverage95"] for parameter in scores["parameters"].values()]
        print(f"{design.stem}: intervals hold {np.mean(held):.1%} ({min(held):.0%} to {max(held):.0%}); ", end="")
        print(f"{scores['fit_rejected05']:.0%} rejected; {done.cpu_seconds / count:.2f} CPU-s", flush=True)


def real_analyses() -> dict[str, Path]:
    """Return dadi's tutorial, and what init writes for two RAD data sets."""
    files = {"tutorial": ROOT.parent / "shared/analyses/dadi-yri-ceu.yaml"}
    for name, data, templates in [
        ("kingfishers", "kingfisher_stacks_denovo", "split,migration"),
        ("anolis", "anolis_ipyrad07", "tree,tree-migration"),
    ]:
        files[name] = OUT / f"{name}.yaml"
        OUT.mkdir(parents=True, exist_ok=True)
        files[name].unlink(missing_ok=True)
        inputs = ["--vcf", str(next((DATA / data).glob("*.vcf.gz"))), "--popmap", str(DATA / data / "popmap.tsv")]
        demeflow("init", *inputs, "--template", templates, "--mutation-rate=4.6e-9", "--out", files[name])
    return files


def maxima(name: str, seeds: int) -> None:
    """Fit with each seed, and give each model's range of maxima."""
    analysis, found, seconds = real_analyses()[name], dict[str, list[float]](), []
    for seed in range(1, seeds + 1):
        shutil.rmtree(folder := OUT / name, ignore_errors=True)
        flags = [f"--seed={seed}", "--method=sfs", "--set=inference.neighbours=false", "--threads=1"]
        seconds.append(demeflow("run", analysis, "--out", folder, *flags).cpu_seconds)
        result = read_result(folder)
        for model, own in result.get("models", {name: result}).items():
            found.setdefault(model, []).append(own["likelihood"]["log"])
    for model, logs in found.items():
        print(f"{name}, {model}: {min(logs):.2f} to {max(logs):.2f} over {seeds} seeds")
    print(f"{name}: {np.median(seconds):.1f} CPU-s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*DESIGNS, "priors", "tutorial", "kingfishers", "anolis"])
    parser.add_argument("--truths", type=int, default=100)
    parser.add_argument("--first", type=int, default=0, help="the first of the truths")
    parser.add_argument("--doubled", type=int, default=30)
    parser.add_argument("--seeds", type=int, default=20)
    args = parser.parse_args()
    for part in args.parts:
        if part in DESIGNS:
            if args.truths:
                calibrate(part, args.first, args.truths)
            power(part, args.doubled)
        elif part == "priors":
            from_priors(args.truths)
        else:
            maxima(part, args.seeds)


if __name__ == "__main__":
    main()
