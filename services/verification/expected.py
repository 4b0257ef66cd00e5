"""Compare the exact expected spectrum with msprime's branch lengths, and time it beside moments and dadi."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import demes
import msprime
import numpy as np
from scipy import stats

from models import Model, random_graph, sampled
from peer import ROOT, Json, demeflow, demography

BATCHES = 40


def z_scores(model: Model, genealogies: int, seed: int) -> np.ndarray:
    """Return one for each cell that the genealogies give to within a tenth. Rarer cells are far from normal."""
    with tempfile.TemporaryDirectory() as folder:
        samples = {deme: {"individuals": n, "time": age} for deme, n, age in model.samples}
        genome = {"loci": 1, "length": 1000, "mutation_rate": 1e-3, "recombination_rate": 0}
        analysis = {"demography": model.graph, "samples": samples, "genome": genome, "data": {"ancestral": "ref"}}
        (path := Path(folder) / "analysis.yaml").write_text(json.dumps(analysis))
        ours = np.array(demeflow("simulate", path, "--format=expected").out.splitlines()[1].split(), dtype=float)[1:-1]
    sets = [msprime.SampleSet(n, deme, age) for deme, n, age in model.samples]
    nodes = np.split(np.arange(sum(model.haplotypes())), np.cumsum(model.haplotypes())[:-1])
    means = np.zeros((BATCHES, len(ours)))
    replicates = msprime.sim_ancestry(
        sets, demography=demography(model.graph), num_replicates=genealogies, random_seed=seed, record_provenance=False
    )
    for i, trees in enumerate(replicates):
        lengths = trees.allele_frequency_spectrum(nodes, mode="branch", polarised=True)
        means[i % BATCHES] += lengths.ravel()[1:-1] * BATCHES / genealogies
    common = (means > 0).all(axis=0) & (stats.sem(means) < 0.1 * ours)
    scores: np.ndarray = (means.mean(axis=0) - ours)[common] / stats.sem(means[:, common])
    return scores


def agreement(count: int, genealogies: int) -> None:
    """The limit on z is that of Student's t at one in 1,000 for all the cells."""
    rng, scores = np.random.default_rng(1), []
    for i in range(count):
        model = sampled(str(i), random_graph(rng), 6)
        if i % 3 == 0:  # Every deme that lives today is over 300 generations old.
            deme, individuals, _ = model.samples[0]
            model.samples[0] = (deme, individuals, 200)
        scores.append(z_scores(model, genealogies, i + 1))
    z = np.concatenate(scores)
    spread, largest = np.sqrt(np.mean(z * z)), abs(z).max()
    print(f"{count} models, {len(z)} cells: z has a root mean square of {spread:.2f}, and is at most {largest:.1f}")
    if spread > 1.3 or largest > stats.t.isf(0.0005 / len(z), BATCHES - 1):
        sys.exit("the exact spectrum disagrees with msprime")


def chain(populations: int) -> Json:
    """The model of BenchmarkSpectrum: each deme leaves the one before, and all exchange migrants."""
    listed: list[Json] = [{"name": "d0", "epochs": [{"start_size": 10_000}]}]
    for d in range(1, populations):
        epochs = [{"start_size": 8000}]
        listed.append({"name": f"d{d}", "ancestors": [f"d{d - 1}"], "start_time": 6000 // d, "epochs": epochs})
    migrations = [{"rate": 5e-5, "demes": [deme["name"] for deme in listed]}]
    return {"time_units": "generations", "demes": listed, "migrations": migrations}


def milliseconds(work: Callable[[], object]) -> float:
    """Return the least CPU time of a few calls, after one that fills the caches."""
    times: list[float] = []
    while len(times) < 2 or (sum(times) < 2 and len(times) < 10):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1000 * min(times[1:])


def speed(populations: int, haplotypes: int, grids: list[int]) -> None:
    import dadi
    import moments

    graph, sizes = demes.Graph.fromdict(chain(populations)), [haplotypes] * populations
    names = [deme.name for deme in graph.demes]
    peers = {
        "moments": milliseconds(lambda: moments.Spectrum.from_demes(graph, sampled_demes=names, sample_sizes=sizes)),
        "dadi": milliseconds(lambda: dadi.Spectrum.from_demes(graph, names, sizes, grids)),
    }
    command = ["go", "test", "./shared/engine/exact", "-run=^$", f"-bench=Spectrum/^{populations}x{haplotypes}$"]
    printed = subprocess.run([*command, "-count=3"], cwd=ROOT, check=True, capture_output=True, text=True).stdout
    ours = min(float(ns) for ns in re.findall(r"([\d.]+) ns/op", printed)) / 1e6
    listed = ", ".join(f"{name} {cost:.0f} ms" for name, cost in peers.items())
    ratio = min(peers.values()) / ours
    print(f"{populations} × {haplotypes}: {listed}; ours {ours:.2f} ms for one to four spectra, ", end="")
    print(f"{ratio:.0f} to {4 * ratio:.0f} times as fast", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["agreement", "speed"])
    parser.add_argument("--models", type=int, default=30)
    parser.add_argument("--genealogies", type=int, default=4000)
    args = parser.parse_args()
    if args.part == "agreement":
        agreement(args.models, args.genealogies)
    else:
        for case in [(2, 20, [30, 40, 50]), (3, 20, [30, 40, 50]), (4, 8, [16, 20, 24])]:
            speed(*case)


if __name__ == "__main__":
    main()
