"""Fit the spectra of the 2024 Genomic History Inference Strategies Tournament, and the zigzag history.

The spectra have no licence, so give a checkout of avaughn271/GHIST2024, at commit fc15628, as --spectra.
"""

import argparse
from pathlib import Path

import msprime
import numpy as np
from numpy.typing import NDArray

from peer import ROOT, Json, demography
from truths import holds, plain_split, run, steps

OUT = ROOT / "out" / "tournament"
# The file, the diploids, and the rates of mutation and recombination.
CHALLENGES: dict[str, tuple[str, dict[str, int], float, float]] = {
    "bottleneck": ("Challenge1_Bottleneck/sfs.csv", {"A": 20}, 1.26e-8, 1.007e-8),
    "split": ("Challenge2_Split/challenge2_joint.csv", {"A": 22, "B": 18}, 5.7e-9, 5.386e-9),
    "contact": ("Challenge3_Contact/joint.csv", {"A": 22, "B": 8}, 5.4e-9, 5.386e-9),
}
SCORED: dict[str, dict[str, float]] = {
    "bottleneck": {"fall": 0.08, "T_change_A": 283.6},
    "split": {"N_ancestor_A_B": 100_000, "N_A": 130_000, "N_B": 20_000, "T_A_B": 13_333},
    "contact": {"N_A": 240_000, "N_B": 36_000, "T_A_B": 23_000, "T_contact_A_B": 1277, "m": 5e-5},
}


def bare(folder: Path, cells: NDArray[np.float64], samples: dict[str, int], mutation: float, crossing: float) -> Json:
    """Write a polarised spectrum of one chromosome of 100 Mb, and return its analysis without a model."""
    folder.mkdir(parents=True, exist_ok=True)
    cells.flat[0] = cells.flat[-1] = 0
    head = " ".join(map(str, cells.shape))
    (folder / "data.fs").write_text(f"{head} unfolded\n{' '.join(map(str, cells.ravel()))}\n")
    return {
        "samples": samples,
        "genome": {"loci": 1, "length": 100_000_000, "mutation_rate": mutation, "recombination_rate": crossing},
        "data": {"spectrum": "data.fs", "ancestral": "ref"},
    }


def challenge(spectra: Path, name: str) -> Json:
    file, samples, mutation, crossing = CHALLENGES[name]
    cells = np.loadtxt(spectra / file)
    if len(samples) == 1:
        cells = np.concatenate([[0], cells[:, 1], [0]])
    return bare(OUT / name, cells, samples, mutation, crossing)


def searched(spectra: Path, name: str) -> None:
    result = run(OUT / name, "search", challenge(spectra, name) | {"search": {}})
    found = {key: p["median"] for key, p in result["parameters"].items()}
    found["fall"] = found["N_A"] / found.get("N_before_A", np.nan)
    found["m"] = (found.get("m_A_to_B", 0) + found.get("m_B_to_A", 0)) / 2
    errors = {key: found.get(key, np.nan) / truth - 1 for key, truth in SCORED[name].items()}
    listed = ", ".join(f"{key} {error:+.1%}" for key, error in errors.items())
    score = np.sqrt(sum(error**2 for error in errors.values()))
    print(f"{name}: score {score:.3f} ({listed}), p = {result['fit']['p_value']:.2g}, {result['seconds']:.0f} CPU-s")


def true_model(spectra: Path, name: str) -> None:
    model, truths = plain_split(), {"N_X": 100_000, "N_A": 130_000, "N_B": 20_000, "T": 13_333.0}
    if name == "bottleneck":
        truths = {"N_before": 14_182, "N": 0.08 * 14_182, "T": 283.6}
        epochs = [{"start_size": "N_before", "end_time": "T"}, {"start_size": "N"}]
        model = {
            "parameters": {key: {"loguniform": [10, 1e6]} for key in truths},
            "demography": {"time_units": "generations", "demes": [{"name": "A", "epochs": epochs}]},
        }
    result = run(OUT / name, "true", challenge(spectra, name) | model | {"inference": {"neighbours": False}})
    missed = [key for key, truth in truths.items() if not holds(result["parameters"][key], truth)]
    print(f"{name}, true model: p = {result['fit']['p_value']:.2f}, intervals that miss {missed}, ", end="")
    print(f"{result['seconds']:.1f} CPU-s")


def zigzag(seed: int) -> None:
    """The history of Schiffels & Durbin (2014), with 40 haplotypes and 100 Mb."""
    times, sizes = [34133.31, 8533.33, 2133.33, 533.33, 133.33, 33.33], [7156, 71560, 7156, 71560, 7156, 71560]
    epochs = steps(sizes[:1], times[:1])
    epochs += [{"end_size": size, "end_time": time} for size, time in zip(sizes[1:], times[1:], strict=True)]
    graph = {"time_units": "generations", "demes": [{"name": "A", "epochs": [*epochs, {"end_time": 0}]}]}
    model, cells = demography(graph), np.zeros(41)
    pieces = msprime.sim_ancestry(
        {"A": 20}, demography=model, sequence_length=1e6, recombination_rate=1e-8, num_replicates=100, random_seed=seed
    )
    for i, trees in enumerate(pieces):
        mutated = msprime.sim_mutations(trees, rate=1.25e-8, discrete_genome=False, random_seed=1000 * seed + i)
        cells += mutated.allele_frequency_spectrum(polarised=True, span_normalise=False)
    analysis = bare(OUT / "zigzag", cells, {"A": 20}, 1.25e-8, 1e-8)
    analysis["genome"] |= {"loci": 100, "length": 1_000_000}
    result = run(OUT / "zigzag", "search", analysis | {"search": {}})
    band = np.genfromtxt(OUT / "zigzag" / "search" / "sizes.tsv", names=True, delimiter="\t")
    band = band[(band["generations"] >= 100) & (band["generations"] <= 30_000)]
    truth = model.debug().population_size_trajectory(band["generations"])[:, 0]
    error = np.sqrt(np.mean(np.log(band["median"] / truth) ** 2))
    held = np.mean((band["q025"] <= truth) & (truth <= band["q975"]))
    print(f"zigzag {seed}: error in log size {error:.2f}, bands hold {held:.0%}, {result['seconds']:.1f} CPU-s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["true", *CHALLENGES, "zigzag"])
    parser.add_argument("--spectra", type=Path)
    parser.add_argument("--seeds", type=int, default=3, help="of the zigzag")
    args = parser.parse_args()
    for part in args.parts:
        if part == "zigzag":
            for seed in range(1, args.seeds + 1):
                zigzag(seed)
        elif part == "true":
            true_model(args.spectra, "bottleneck")
            true_model(args.spectra, "split")
        else:
            searched(args.spectra, part)


if __name__ == "__main__":
    main()
