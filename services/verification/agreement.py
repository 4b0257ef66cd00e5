"""Compare the distributions of demeflow's loci with msprime's, and show that planted errors are caught.

Each comparison of two means raises a false alarm once in a million, by the normal approximation.
"""

import argparse
import copy
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import demes
import msprime
import numpy as np
from numpy.typing import NDArray

from models import Model, random_graph, sampled, specification_graph
from peer import Json, Locus, demeflow, demography, to_locus

LENGTH, Z_MAX = 1_000_000, 4.892


def every_feature() -> Model:
    """Years, linear and exponential epochs, a ghost, admixture, pulses at one time, and an ancient sample."""
    graph: Json = {
        "time_units": "years",
        "generation_time": 10,
        "defaults": {"epoch": {"start_size": 6000}},
        "demes": [
            {"name": "root", "epochs": [{"start_size": 10_000, "end_time": 200_000}]},
            {"name": "ghost", "ancestors": ["root"], "epochs": [{"end_size": 2000}]},
            {"name": "A", "ancestors": ["root"], "epochs": [{"end_time": 50_000}, {"end_size": 30_000}]},
            {"name": "B", "ancestors": ["A"], "start_time": 120_000, "epochs": [{"end_size": 1500}]},
            {"name": "C", "ancestors": ["A", "B", "ghost"], "proportions": [0.6, 0.1, 0.3], "start_time": 40_000},
        ],
        "migrations": [
            {"source": "A", "dest": "B", "rate": 4e-4, "start_time": 80_000, "end_time": 5000},
            {"source": "ghost", "dest": "A", "rate": 1e-5},
        ],
        "pulses": [
            {"sources": ["ghost"], "dest": "B", "proportions": [0.4], "time": 8000},
            {"sources": ["B", "A"], "dest": "C", "proportions": [0.3, 0.1], "time": 8000},
        ],
    }
    graph["demes"][3]["epochs"][0]["size_function"] = "linear"
    return Model("every feature", graph, [("A", 2, 30_000), ("B", 2, 0), ("C", 3, 0)])


def from_msprime(model: Model, theta: float, rho: float, loci: int) -> Iterator[Locus]:
    rng, per_base = np.random.default_rng(1), 1 / (4 * model.size() * LENGTH)
    years = model.graph.get("generation_time", 1)
    for trees in msprime.sim_ancestry(
        [msprime.SampleSet(n, population=deme, time=time / years) for deme, n, time in model.samples],
        demography=demography(stepped(model.graph)),
        sequence_length=LENGTH,
        recombination_rate=rho * per_base,
        num_replicates=loci,
        record_provenance=False,
        random_seed=2,
    ):
        yield to_locus(trees, theta * per_base, rng)


def stepped(graph: Json, steps: int = 24) -> Json:
    """msprime has no linear epochs, so it gets exponential pieces that meet the line at their ends."""
    resolved: Json = demes.Graph.fromdict(graph).asdict()
    for deme in resolved["demes"]:
        epochs, start = [], deme["start_time"]
        for epoch in deme["epochs"]:
            if epoch["size_function"] == "linear" and epoch["start_size"] != epoch["end_size"]:
                sizes = np.geomspace(epoch["start_size"], epoch["end_size"], steps + 1)
                ends = epoch["end_time"] + (start - epoch["end_time"]) * (sizes - sizes[-1]) / (sizes[0] - sizes[-1])
                pieces = zip(sizes[:-1].tolist(), sizes[1:].tolist(), ends[1:].tolist(), strict=True)
                epochs += [{"start_size": a, "end_size": b, "end_time": end} for a, b, end in pieces]
            else:
                epochs.append(epoch)
            start = epoch["end_time"]
        deme["epochs"] = epochs
    return resolved


def from_demeflow(model: Model, theta: float, rho: float, loci: int) -> Iterator[Locus]:
    with tempfile.TemporaryDirectory() as folder:
        text = demeflow(*model.arguments(Path(folder), theta, rho, LENGTH), f"--loci={loci}", "--threads=1").out
    for block in text.split("//")[1:]:
        lines = block.strip().split("\n")
        positions = np.array(lines[1].split()[1:] if len(lines) > 1 else [], dtype=float)
        calls = np.frombuffer("".join(lines[2:]).encode(), np.int8) - np.int8(ord("0"))
        yield Locus((positions * LENGTH).astype(np.int64), calls.reshape(sum(model.haplotypes()), len(positions)).T)


def measures(locus: Locus, haplotypes: list[int]) -> NDArray[np.float64]:
    """SNPs and their square, the spectrum, differences within and between samples, r² by distance, haplotypes."""
    calls, sites = locus.calls.astype(float), len(locus.positions)
    n = calls.shape[1]
    spectrum = np.bincount(np.minimum(3, np.log2(calls.sum(axis=1)).astype(int)), minlength=4)
    frequencies = np.add.reduceat(calls, np.cumsum([0, *haplotypes[:-1]]), axis=1) / haplotypes
    differences = (frequencies.T @ (1 - frequencies)).ravel()
    centred = calls - calls.mean(axis=1, keepdims=True)
    scaled = centred / np.sqrt((centred**2).sum(axis=1, keepdims=True))
    i, j = np.triu_indices(sites, 1)
    distance = np.searchsorted([LENGTH / 16, LENGTH / 4, LENGTH / 2], locus.positions[j] - locus.positions[i])
    r2 = np.bincount(distance, (scaled @ scaled.T)[i, j] ** 2, 4) / np.maximum(1, np.bincount(distance, minlength=4))
    distinct = len({locus.calls[:, h].tobytes() for h in range(n)})
    return np.concatenate([[sites, sites**2, distinct], spectrum, differences, differences**2, r2])


def tabulate(loci: Iterable[Locus], model: Model) -> NDArray[np.float64]:
    return np.array([measures(locus, model.haplotypes()) for locus in loci])


def largest_z(a: NDArray[np.float64], b: NDArray[np.float64]) -> float:
    se = np.sqrt(a.var(axis=0) / len(a) + b.var(axis=0) / len(b))
    return float(np.max(np.abs(a.mean(axis=0) - b.mean(axis=0)) / np.maximum(se, 1e-12)))


def reversed_migration(model: Model) -> Model:
    wrong = copy.deepcopy(model)
    for migration in wrong.graph["migrations"]:
        migration["source"], migration["dest"] = migration["dest"], migration["source"]
    return wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    warnings.filterwarnings("ignore", "Multiple pulses")  # Their order is one of the things checked.
    quick = parser.parse_args().quick
    rng, features = np.random.default_rng(5), every_feature()
    lone = sampled("constant size", specification_graph("minimal"), 10)
    # The model, θ, ρ, loci, and a wrong model and ρ that must be told from it.
    cases: list[tuple[Model, float, float, int, tuple[Model, float] | None]] = [
        (features, 3, 0.3, 3000, (reversed_migration(features), 0.3)),
        (features, 6, 12, 1500, None),
    ]
    if not quick:
        cases += [(lone, 10, 8, 15_000, (lone, 8.8)), (lone, 20, 300, 800, None), (features, 10, 150, 800, None)]
        graphs = [(name, specification_graph(name)) for name in ("gutenkunst_ooa", "offshoots", "zigzag")]
        graphs += [(f"random {i + 1}", random_graph(rng, ("exponential", "linear"))) for i in range(5)]
        cases += [(sampled(*graph, 6), 4, (0.2, 8)[i % 2], 2500, None) for i, graph in enumerate(graphs)]
    results = []
    print("| model | ρ | loci | measures | largest z | |\n" + "|---" * 6 + "|")
    for model, theta, rho, loci, planted in cases:
        want = tabulate(from_msprime(model, theta, rho, loci), model)
        for i, (ours, our_rho) in enumerate([(model, rho), *([planted] if planted else [])]):
            z = largest_z(tabulate(from_demeflow(ours, theta, our_rho, 2 * loci), model), want)
            results.append(z > Z_MAX if i else z <= Z_MAX)
            verdict = ("planted error caught" if i else "agrees") if results[-1] else "FAILED"
            print(f"| {model.name} | {our_rho} | {loci} | {want.shape[1]} | {z:.1f} | {verdict} |", flush=True)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
