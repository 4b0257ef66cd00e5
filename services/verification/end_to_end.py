"""Do the intervals of `demeflow run` hold the truth, on VCFs that msprime made and that lack a fifth of their calls?"""

import argparse
import itertools
import json
import shutil

import numpy as np

from peer import ROOT, Json, demeflow, read_result, remove_calls, simulate, write_data

PRIORS = {"N_ancestor": (1e4, 3e5), "N_a": (1e4, 3e5), "N_b": (1e4, 3e5), "T": (3e3, 1e5)}
SAMPLES = {"a": 5, "b": 5}
LOCI, LENGTH, RATE = 500, 200, 1e-8


def graph(values: Json) -> Json:
    return {
        "time_units": "generations",
        "demes": [
            {"name": "ancestor", "epochs": [{"start_size": values["N_ancestor"], "end_time": values["T"]}]},
            {"name": "a", "ancestors": ["ancestor"], "epochs": [{"start_size": values["N_a"]}]},
            {"name": "b", "ancestors": ["ancestor"], "epochs": [{"start_size": values["N_b"]}]},
        ],
    }


def trial(seed: int, absent: bool, method: str, simulations: int) -> Json:
    rng, folder = np.random.default_rng([seed, absent]), ROOT / "out" / "coverage" / f"{absent}-{seed}"
    truth = {name: float(np.exp(rng.uniform(*np.log(bounds)))) for name, bounds in PRIORS.items()}
    if not (folder / "popmap.tsv").exists():
        loci = (remove_calls(x, 0.2, rng) for x in simulate(graph(truth), SAMPLES, 10**6, LENGTH, RATE, RATE, rng))
        write_data(folder, SAMPLES, itertools.islice((x for x in loci if len(x.positions) or not absent), LOCI))
    analysis = {
        "parameters": {name: {"loguniform": bounds} for name, bounds in PRIORS.items()},
        "demography": graph({name: name for name in PRIORS}),
        "genome": {"length": LENGTH, "mutation_rate": RATE, "recombination_rate": RATE}
        | ({} if absent else {"loci": LOCI}),
        "data": {"vcf": "data.vcf", "popmap": "popmap.tsv", "locus": "chrom"}
        | ({"invariant_loci": "absent"} if absent else {}),
        "inference": {"method": method, "simulations": simulations},
        "seed": seed,
    }
    (folder / "analysis.yaml").write_text(json.dumps(analysis))
    shutil.rmtree(folder / "run", ignore_errors=True)
    demeflow("run", folder / "analysis.yaml", "--out", folder / "run", "--threads=1")
    estimates = read_result(folder / "run")["parameters"]
    return {name: (estimates[name]["q025"], truth[name], estimates[name]["q975"]) for name in PRIORS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--method", default="loclinear")
    parser.add_argument("--simulations", type=int, default=4000)
    args = parser.parse_args()
    print("| loci without SNPs | parameter | intervals that hold the truth | mean width, as a share of the prior's |")
    print("|---" * 4 + "|")
    for absent in (False, True):
        trials = [trial(seed, absent, args.method, args.simulations) for seed in range(1, args.trials + 1)]
        for name, (low, high) in PRIORS.items():
            lower, truth, upper = np.log([t[name] for t in trials]).T
            held = np.sum((lower <= truth) & (truth <= upper))
            width = np.mean(upper - lower) / (0.95 * np.log(high / low))
            print(
                f"| {'absent' if absent else 'counted'} | {name} | {held} of {len(trials)} | {width:.2f} |", flush=True
            )


if __name__ == "__main__":
    main()
