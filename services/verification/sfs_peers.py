"""Fit the same spectra with demeflow, moments and dadi, for two, three and four populations.

Each peer's own likelihood at our maximum is its target, and it is timed until one search from the middle of the
ranges comes within 0.5 of that.
"""

import argparse
import contextlib
import json
import shutil
import time
from collections.abc import Callable, Sequence

import dadi
import moments
import msprime
import numpy as np
from numpy.typing import NDArray

from peer import ROOT, Json, demeflow, demography, read_result
from sequential_cases import evaluate

OUT = ROOT / "out" / "sfs-peers"
ANCESTOR, RATE, SNPS = 10_000, 1e-8, 20_000
# By populations: the haplotypes of each, and dadi's three grids, which must be finer than the samples.
SIZES = {2: (20, [30, 40, 50]), 3: (20, [30, 40, 50]), 4: (8, [16, 20, 24])}
# In dadi's units. Population i + 2 leaves the one before it a time Ti before the next split, or the present.
TRUTH = {"nu1": 1.8, "nu2": 0.5, "nu3": 1.2, "nu4": 0.7, "T1": 0.25, "T2": 0.15, "T3": 0.08, "m": 1.0}
BOUNDS = {"n": (0.1, 10), "T": (0.01, 1), "m": (0.05, 10)}


def names(populations: int) -> list[str]:
    return [f"nu{i + 1}" for i in range(populations)] + [f"T{i + 1}" for i in range(populations - 1)] + ["m"]


def graph(populations: int) -> Json:
    """Return the model with expressions. The first two populations exchange migrants."""

    def start(i: int) -> str:
        return "2 * NA * (" + " + ".join(f"T{j}" for j in range(i, populations)) + ")"

    demes: list[Json] = [
        {"name": "p1", "epochs": [{"start_size": "NA", "end_time": start(1)}, {"start_size": "nu1 * NA"}]}
    ]
    for i in range(2, populations + 1):
        epochs = [{"start_size": f"nu{i} * NA"}]
        demes.append({"name": f"p{i}", "ancestors": [f"p{i - 1}"], "start_time": start(i - 1), "epochs": epochs})
    migrations = [{"demes": ["p1", "p2"], "rate": "m / (2 * NA)"}]
    return {"time_units": "generations", "demes": demes, "migrations": migrations}


def diffusion(values: Sequence[float], sizes: Sequence[int], points: int) -> dadi.Spectrum:
    """Solve the same model in dadi."""
    k = len(sizes)
    nu, times, m = values[:k], values[k:-1], values[-1]
    xx = dadi.Numerics.default_grid(points)
    phi = dadi.PhiManip.phi_1D_to_2D(xx, dadi.PhiManip.phi_1D(xx))
    phi = dadi.Integration.two_pops(phi, xx, times[0], *nu[:2], m12=m, m21=m)
    if k > 2:
        phi = dadi.Integration.three_pops(
            dadi.PhiManip.phi_2D_to_3D_split_2(xx, phi), xx, times[1], *nu[:3], m12=m, m21=m
        )
    if k > 3:
        phi = dadi.Integration.four_pops(
            dadi.PhiManip.phi_3D_to_4D(phi, 0, 0, xx, xx, xx, xx), xx, times[2], *nu, m12=m, m21=m
        )
    return dadi.Spectrum.from_phi(phi, sizes, (xx,) * k)


def moment_equations(values: Sequence[float], sizes: Sequence[int]) -> moments.Spectrum:
    """Solve the same model in moments."""
    k = len(sizes)
    nu, times, m = values[:k], values[k:-1], values[-1]
    spectrum = moments.Demographics1D.snm([sum(sizes)])
    for i in range(1, k):
        spectrum = spectrum.split(i - 1, sizes[i - 1], sum(sizes[i:]))
        rates = np.zeros((i + 1, i + 1))
        rates[0, 1] = rates[1, 0] = m
        spectrum.integrate(list(nu[: i + 1]), times[i - 1], m=rates)
    return spectrum


def observed(populations: int) -> tuple[dadi.Spectrum, int]:
    """Return a spectrum of almost unlinked SNPs from msprime, and the bases behind it."""
    samples, rng = (
        {f"p{i + 1}": SIZES[populations][0] // 2 for i in range(populations)},
        np.random.default_rng(populations),
    )
    model = demography(evaluate(graph(populations), TRUTH | {"NA": ANCESTOR}))
    loci, total = 2 * SNPS, np.zeros([2 * n + 1 for n in samples.values()])
    for trees in msprime.sim_ancestry(
        samples, demography=model, num_replicates=loci, random_seed=populations, record_provenance=False
    ):
        sets = [trees.samples(population=i) for i in range(populations)]
        total += trees.allele_frequency_spectrum(sets, mode="branch", polarised=True)
    length = round(SNPS / (total.sum() * RATE))
    return dadi.Spectrum(rng.poisson(total * RATE * length), pop_ids=list(samples)), loci * length


def compare(populations: int, patience: float) -> None:
    folder, keys, (haplotypes, grids) = OUT / str(populations), names(populations), SIZES[populations]
    if not (folder / "analysis.yaml").exists():
        folder.mkdir(parents=True, exist_ok=True)
        spectrum, bases = observed(populations)
        spectrum.to_file(str(folder / "data.fs"))
        analysis = {
            "parameters": {"NA": {"loguniform": [2000, 50000]}} | {k: {"loguniform": BOUNDS[k[0]]} for k in keys},
            "demography": graph(populations),
            "samples": {f"p{i + 1}": haplotypes // 2 for i in range(populations)},
            "genome": {"loci": 2 * SNPS, "length": bases // (2 * SNPS), "mutation_rate": RATE, "recombination_rate": 0},
            "data": {"spectrum": "data.fs", "ancestral": "ref"},
            "inference": {"neighbours": False},
        }
        (folder / "analysis.yaml").write_text(json.dumps(analysis))
    shutil.rmtree(folder / "run", ignore_errors=True)
    cost = demeflow("run", folder / "analysis.yaml", "--out", folder / "run", "--threads=1").cpu_seconds
    ours = [read_result(folder / "run")["parameters"][k]["mode"] for k in keys]

    data, extrapolated = dadi.Spectrum.from_file(str(folder / "data.fs")), dadi.Numerics.make_extrap_func(diffusion)
    print(f"{populations} populations: demeflow {cost:.2f} s, with its intervals", flush=True)
    low, high = np.array([BOUNDS[k[0]] for k in keys]).T
    race("dadi", lambda x: extrapolated(x, data.sample_sizes, grids), data, ours, low, high, patience * cost)
    race("moments", lambda x: moment_equations(x, data.sample_sizes), data, ours, low, high, patience * cost)


def race(
    name: str,
    model: Callable[[Sequence[float]], NDArray[np.float64]],
    data: dadi.Spectrum,
    ours: list[float],
    low: NDArray[np.float64],
    high: NDArray[np.float64],
    seconds: float,
) -> None:
    """Drive a peer's spectrum with dadi's default optimiser, until it reaches the target or the time is up."""

    def expected(values: Sequence[float]) -> dadi.Spectrum:
        return dadi.Spectrum(np.asarray(model(values)))

    target, best = dadi.Inference.ll_multinom(expected(ours), data) - 0.5, [-np.inf]
    began = time.process_time()

    def watched(values: Sequence[float], sizes: Sequence[int], pts: Sequence[int]) -> dadi.Spectrum:
        spectrum = expected(values)
        best.append(max(best[-1], dadi.Inference.ll_multinom(spectrum, data)))
        if best[-1] >= target or time.process_time() - began > seconds:
            raise TimeoutError
        return spectrum

    with contextlib.suppress(TimeoutError, SystemError):  # nlopt turns the one into the other.
        dadi.Inference.opt(np.sqrt(low * high), data, watched, [0], log_opt=True, lower_bound=low, upper_bound=high)
    state = "there" if best[-1] >= target else f"{target - best[-1]:.1f} short"
    print(f"  {name}: {state} after {time.process_time() - began:.2f} s and {len(best) - 1} spectra", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("populations", type=int, nargs="*", default=list(SIZES))
    parser.add_argument("--patience", type=float, default=11, help="a peer stops at so many times our time")
    args = parser.parse_args()
    for populations in args.populations:
        compare(populations, args.patience)


if __name__ == "__main__":
    main()
