"""Score the search on msprime's data: two populations, and trees of three to eight."""

import argparse
import json

import numpy as np

from peer import ROOT, Json
from truths import holds, many_populations, plain_split, run, two_populations, write_linked

OUT = ROOT / "out" / "search"
FAMILIES = ["features", "outside", "plain"]
# So that a plain split is scored by its own interval, and soon.
ALONE = {"inference": {"method": "sfs", "neighbours": False}}


def two(family: str, i: int) -> Json:
    rng, folder = np.random.default_rng([FAMILIES.index(family), i]), OUT / family / str(i)
    truth = two_populations(rng, family)
    base = write_linked(folder, truth, rng)
    found, plain = run(folder, "search", base | {"search": {}}), run(folder, "plain", base | plain_split() | ALONE)
    ours, theirs, time = found["parameters"]["T_A_B"], plain["parameters"]["T"], truth.values["T"]
    return truth.facts | {
        "held": holds(ours, time),
        "plain_held": holds(theirs, time),
        "error": round(float(np.log(ours["median"] / time)), 3),
        "plain_error": round(float(np.log(theirs["median"] / time)), 3),
        "width": round(float(np.log(ours["q975"] / ours["q025"]) / np.log(theirs["q975"] / theirs["q025"])), 2),
        "flow_probability": round(found["search"]["features"]["gene_flow_A_B"], 3),
        "p": round(found["fit"]["p_value"], 3),
        "fitted": found["search"]["histories_fitted"],
        "seconds": round(found["seconds"], 1),
    }


def has_strong_flow(i: int) -> bool:
    truth = two_populations(np.random.default_rng([FAMILIES.index("features"), i]), "features")
    return bool(truth.facts.get("migrants", 0) >= 0.5)


def summarise_two(rows: list[Json]) -> None:
    def column(key: str) -> np.ndarray:
        return np.array([row[key] for row in rows])

    print(f"{len(rows)} truths: T held by {column('held').sum()}, and by {column('plain_held').sum()} plain splits")
    print(f"median error {np.median(abs(column('error'))):.3f}, against {np.median(abs(column('plain_error'))):.3f}")
    print(f"median width over the plain split's {np.median(column('width')):.2f}, at most {column('width').max():.2f}")
    print(f"CPU seconds: median {np.median(column('seconds')):.1f}, at most {column('seconds').max():.1f}")
    stated, flows = column("flow_probability"), np.array(["flow" in row for row in rows])
    strong = np.array([row.get("migrants", 0) >= 0.5 for row in rows])
    print(f"gene flow above 0.9: {(stated[~flows] > 0.9).sum()} of {(~flows).sum()} without it, ", end="")
    print(f"{(stated[strong] > 0.9).sum()} of {strong.sum()} with 2Nm of at least 0.5")
    for low, high in [(0, 0.25), (0.25, 0.5), (0.5, 0.9), (0.9, 1.01)]:
        if (within := (stated >= low) & (stated < high)).any():
            print(f"  stated {stated[within].mean():.2f}: true in {flows[within].sum()} of {within.sum()}")


def many(count: int, i: int) -> Json:
    rng, folder = np.random.default_rng([10 + count, i]), OUT / str(count) / str(i)
    truth = many_populations(rng, count, admixed=i % 2 == 1)
    found = run(folder, "search", write_linked(folder, truth, rng) | {"search": {}})
    flows = {k: p for k, p in found["search"]["features"].items() if k.startswith("gene_flow") and "_to_" not in k}
    admixed = flows.pop("gene_flow_" + truth.facts.get("admixed", ""), None)
    return {
        "tree_first": found["search"]["trees"][0]["newick"] == truth.facts["newick"],
        "tree_probability": round(found["search"]["trees"][0]["probability"], 2),
        "admixture": None if admixed is None else round(admixed, 3),
        "other_flow": round(max(flows.values()), 3),
        "p": round(found["fit"]["p_value"], 3),
        "fitted": found["search"]["histories_fitted"],
        "seconds": round(found["seconds"], 1),
    }


def summarise_many(rows: list[Json]) -> None:
    admixed = [row["admixture"] for row in rows if row["admixture"] is not None]
    print(f"{len(rows)} truths: the true tree first in {sum(row['tree_first'] for row in rows)}; ", end="")
    print(f"the admixture above 0.9 in {sum(p > 0.9 for p in admixed)} of {len(admixed)}; ", end="")
    seconds = [row["seconds"] for row in rows]
    print(f"CPU seconds: median {np.median(seconds):.0f}, at most {max(seconds):.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=[*FAMILIES, *"345678"])
    parser.add_argument("--truths", type=int, default=100)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--strong", action="store_true", help="of the features, only truths with 2Nm of at least 0.5")
    args = parser.parse_args()
    rows = []
    for i in range(args.first, args.first + args.truths):
        if args.strong and not has_strong_flow(i):
            continue
        rows.append(two(args.part, i) if args.part in FAMILIES else many(int(args.part), i))
        print(i, json.dumps(rows[-1]), flush=True)
    (summarise_two if args.part in FAMILIES else summarise_many)(rows)


if __name__ == "__main__":
    main()
