"""Check the method sfs: against dadi's published fit, msprime's branch lengths, and the truth of linked data."""

import argparse
import shutil

import demes
import msprime
import numpy as np
from scipy import stats

from peer import ROOT, demeflow, read_result
from sequential import score, summarise
from sequential_cases import Case, elleouet_aitken, rad

OUT = ROOT / "out" / "sfs"
PUBLISHED = {"nu1F": 1.880, "nu2B": 0.0724, "nu2F": 1.764, "m": 0.930, "Tp": 0.363, "T": 0.112}


def tutorial() -> None:
    """Fit dadi's tutorial with five seeds, and compare the last expected spectrum with msprime's."""
    print("| seed | CPU s | log-likelihood | " + " | ".join(PUBLISHED) + " |")
    for seed in range(1, 6):
        shutil.rmtree(folder := OUT / f"tutorial-{seed}", ignore_errors=True)
        cost = demeflow("run", ROOT.parent / "shared/analyses/dadi-yri-ceu.yaml", "--out", folder, f"--seed={seed}")
        result = read_result(folder)
        ratios = " | ".join(f"{result['parameters'][k]['mode'] / x:.2f}" for k, x in PUBLISHED.items())
        likelihood = f"{result['likelihood']['log_multinomial']:.1f} ± {result['likelihood']['log_error']:.1f}"
        print(f"| {seed} | {cost.cpu_seconds:.0f} | {likelihood} | {ratios} |", flush=True)
    ours = np.array(result["likelihood"]["margins"][-1]["expected"])[1:-1]
    model, batches = msprime.Demography.from_demes(demes.load(folder / "fitted.yaml")), np.zeros((40, len(ours)))
    for i, trees in enumerate(
        msprime.sim_ancestry({"YRI": 10, "CEU": 10}, demography=model, num_replicates=40_000, random_seed=1)
    ):
        sets = [trees.samples(population=p) for p in (0, 1)]
        batches[i % 40] += trees.allele_frequency_spectrum(sets, mode="branch", polarised=True).ravel()[1:-1]
    batches *= 40400 * 100 * 2.35e-8 / 1000
    common = ours > 5  # Rarer cells are far from normal.
    z = (batches.mean(axis=0) - ours)[common] / stats.sem(batches)[common]
    print(f"msprime's branch lengths: total over ours {batches.mean(axis=0).sum() / ours.sum():.4f}; ", end="")
    print(f"over {len(z)} cells, z has a root mean square of {np.sqrt(np.mean(z * z)):.2f}, at most {abs(z).max():.1f}")


def cases() -> dict[str, Case]:
    """Return analyses whose loci each have many linked SNPs, and one whose parameters the data hardly informs."""
    linked = rad(200)
    linked["parameters"] = {name: {"loguniform": [5000, 50000]} for name in linked["parameters"]}
    linked["samples"] = {"pop1": 5, "pop2": 5}
    linked["genome"] |= {"length": 2000, "recombination_rate": 5e-9}
    method = {"inference": {"method": "sfs"}}
    return {"linked": Case(linked | method, 100, missing=0.2), "ea2": Case(elleouet_aitken(2, 2000) | method, 150)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["tutorial", *cases()])
    for name in parser.parse_args().parts:
        if name == "tutorial":
            tutorial()
        else:
            case = cases()[name]
            summarise(name, [score(OUT / name / str(i), "sfs-" + name, case, i) for i in range(case.count)])


if __name__ == "__main__":
    main()
