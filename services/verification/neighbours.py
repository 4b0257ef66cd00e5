"""Fit a plain split to msprime's data from other histories, and score robust95, the verdicts and a choice of models."""

import argparse
import json

import numpy as np

from peer import ROOT, Json
from truths import Truth, holds, log_uniform, plain_split, run, steps, two_populations, write_linked

OUT = ROOT / "out" / "neighbours"
HISTORIES = ["right", "gene-flow", "unsampled", "founder", "ancestor"]


def history(name: str, rng: np.random.Generator) -> Truth:
    """Add one feature to a plain split."""
    truth = two_populations(rng, "plain")
    size, split, (root, _, b) = truth.values["N_X"], truth.values["T"], truth.graph["demes"]
    if name == "gene-flow":
        truth.graph["migrations"] = [{"demes": ["A", "B"], "rate": log_uniform(rng, 0.1, 1) / (2 * size)}]
    elif name == "unsampled":
        ghost = {"name": "G", "ancestors": ["X"], "start_time": split + size * rng.uniform(1, 4)}
        truth.graph["demes"].append(ghost | {"epochs": [{"start_size": size}]})
        share, time = rng.uniform(0.05, 0.25), split * rng.uniform(0.1, 0.7)
        truth.graph["pulses"] = [{"sources": ["G"], "dest": "B", "proportions": [share], "time": time}]
    elif name == "founder":
        length = split * rng.uniform(0.02, 0.1)
        b["epochs"] = steps([length / (2 * rng.uniform(0.1, 0.6)), truth.values["N_B"]], [split - length, 0])
        del truth.values["N_B"]  # It has no one size.
    elif name == "ancestor":
        root["epochs"] = steps([size / rng.uniform(2, 5), size], [split + size * rng.uniform(0.2, 1.5), split])
    return truth


def score(name: str, i: int, method: str) -> Json:
    rng, folder = np.random.default_rng([20 + HISTORIES.index(name), i]), OUT / name / str(i)
    truth = history(name, rng)
    result = run(folder, method, write_linked(folder, truth, rng) | plain_split(), f"--method={method}")
    found = {key: result["parameters"][key] for key in truth.values}
    low, high = found["T"]["robust95"]
    return {
        "held": holds(found["T"], truth.values["T"]),
        "robust": low <= truth.values["T"] <= high,
        "verdicts": {key: p["verdict"] for key, p in found.items()},
        "wrong": [key for key, p in found.items() if abs(p["median"] / truth.values[key] - 1) > 0.2],
        "features": [feature["feature"] for feature in result["neighbours"]["features"]],
        "seconds": round(result["seconds"], 1),
    }


def summarise(name: str, rows: list[Json]) -> None:
    good = [key in row["wrong"] for row in rows for key, v in row["verdicts"].items() if v == "well estimated"]
    held, robust, asked = (sum(bool(row[key]) for row in rows) for key in ("held", "robust", "features"))
    print(f"{name}: of {len(rows)}, the interval holds T in {held} and robust95 in {robust}; ", end="")
    print(f"a feature is asked for in {asked}; of {sum(len(row['verdicts']) for row in rows)} estimates ", end="")
    print(f"{len(good)} are well estimated, {sum(good)} of them wrong by over a fifth; ", end="")
    print(f"at most {max(row['seconds'] for row in rows)} CPU-s", flush=True)


def choice(count: int) -> None:
    """Choose between isolation and migration, where sizes changed and no genes flowed."""
    migration, claimed, warned = plain_split(), 0, 0
    migration["demography"]["migrations"] = [{"demes": ["A", "B"], "rate": "m"}]
    models = {
        "isolation": {"demography": plain_split()["demography"]},
        "migration": {"parameters": {"m": {"loguniform": [1e-7, 1e-3]}}, "demography": migration["demography"]},
    }
    for i in range(count):
        rng, folder = np.random.default_rng([30, i]), OUT / "choice" / str(i)
        truth = history("ancestor", rng)
        for deme in truth.graph["demes"][1:]:
            now = deme["epochs"][0]["start_size"]
            before = now * log_uniform(rng, 0.25, 4)
            deme["epochs"] = steps([before, now], [truth.values["T"] * rng.uniform(0.1, 0.8), 0])
        base = write_linked(folder, truth, rng)
        result = run(folder, "choice", base | {"parameters": migration["parameters"], "models": models})
        if result["models"]["migration"]["probability"] > 0.9:
            claimed += 1
            warned += any(finding["code"] == "size-change-explains" for finding in result["findings"])
    print(f"choice: migration is above 0.9 in {claimed} of {count}, and a change of size is named in {warned} of those")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*HISTORIES, "choice"])
    parser.add_argument("--truths", type=int, default=25)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--method", default="sfs")
    args = parser.parse_args()
    for name in args.parts:
        if name == "choice":
            choice(args.truths)
            continue
        rows = []
        for i in range(args.first, args.first + args.truths):
            rows.append(score(name, i, args.method))
            print(i, json.dumps(rows[-1]), flush=True)
        summarise(name, rows)


if __name__ == "__main__":
    main()
