"""Run the sequential method on msprime's data, and score its intervals against the truth.

Data sets and scores are kept under out/sequential, so a study resumes where it stopped.
"""

import argparse
import json
import shutil
from pathlib import Path

import numpy as np
from scipy import stats

from peer import ROOT, Json, demeflow, read_result
from sequential_cases import Case, costly_designs, prepare, studies

BINS = 10


def score(folder: Path, name: str, case: Case, index: int) -> Json:
    """Analyse one data set, unless its score is there."""
    saved = folder / "score.json"
    if not saved.exists():
        truth = prepare(folder, name, case, index)
        shutil.rmtree(folder / "run", ignore_errors=True)
        cost = demeflow("run", folder / "analysis.yaml", "--out", folder / "run")
        result = read_result(folder / "run")
        draws = np.genfromtxt(folder / "run" / "posterior.tsv", names=True)
        parameters = {
            key: {"truth": value, "rank": float(draws["weight"] @ (draws[key] < value))} | result["parameters"][key]
            for key, value in truth.items()
        }
        record = {
            "parameters": parameters,
            "cpu_seconds": cost.cpu_seconds,
            "loci": result["loci_simulated"],
            "p_value": result["fit"]["p_value"],
            "misfits": result["fit"]["misfits"],
        }
        saved.write_text(json.dumps(record))
    loaded: Json = json.loads(saved.read_text())
    return loaded


def list_runs(scores: list[Json]) -> None:
    """Print each run's intervals."""
    for s in scores:
        print(f"  {s['loci']:,} loci, {s['cpu_seconds']:.0f} CPU-s, p = {s['p_value']:.2g}, misfits {s['misfits']}")
        for key, p in s["parameters"].items():
            width = p["q975"] - p["q025"]
            print(f"    {key} = {p['truth']:.4g}: {p['q025']:.4g} to {p['q975']:.4g}, width {width:.3g}")


def summarise(name: str, scores: list[Json]) -> None:
    """Print coverage, widths and rank histograms."""
    loci, seconds = (np.array([s[key] for s in scores]) for key in ("loci", "cpu_seconds"))
    rejected = np.mean([s["p_value"] <= 0.05 for s in scores])
    print(
        f"{name}: {len(scores)} data sets; loci mean {loci.mean():,.0f}, most {loci.max():,}; "
        f"CPU-s mean {seconds.mean():.1f}, most {seconds.max():.1f}; fit rejected at 5%: {rejected:.1%}"
    )
    margins = {key: [s["parameters"][key] for s in scores] for key in scores[0]["parameters"]}
    for key, margin in (margins | {"all": sum(margins.values(), [])}).items():
        ranks = np.array([p["rank"] for p in margin])
        held = sum(p["q025"] <= p["truth"] <= p["q975"] for p in margin)
        central = np.mean(abs(ranks - 0.5) < 0.25)
        line = f"  {key:8} 95%: {held}/{len(margin)} = {held / len(margin):.1%}  50%: {central:.0%}"
        if key != "all":
            counts = np.histogram(ranks, BINS, (-1e-9, 1 + 1e-9))[0]
            line += (
                f"  width {np.mean([p['q975'] - p['q025'] for p in margin]):.3g}"
                f" ({np.mean([p['width_over_prior'] for p in margin]):.2f} of the prior's)"
                f"  ranks {counts}, flat with p = {stats.chisquare(counts).pvalue:.2f}"
            )
        print(line)


def validate(name: str, design: Json, count: int) -> None:
    """Print the coverage that `demeflow validate` finds, on data from our own simulator."""
    folder = ROOT / "out" / "sequential" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "design.yaml").write_text(json.dumps(design))
    cost = demeflow("validate", folder / "design.yaml", f"--pods={count}", "--threads=1", "--out", folder / "scores")
    scores = json.loads((folder / "scores" / "validation.json").read_text())
    margins = scores["parameters"].values()
    wide, central = (round(sum(p[key] * p["pods"] for p in margins)) for key in ("coverage95", "coverage50"))
    print(
        f"{name}: {count} data sets by {scores['method']}, {cost.cpu_seconds / count:.1f} CPU-s each; "
        f"of {sum(p['pods'] for p in margins)} intervals, 95%: {wide}  50%: {central}",
        flush=True,
    )


def main() -> None:
    """Run a study, or some of its cases."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=[*studies(), "costly"])
    parser.add_argument("cases", nargs="*", help="default: all of the study's")
    parser.add_argument("--most", type=int, help="data sets in each case")
    parser.add_argument("--again", action="store_true", help="keep the data, and analyse it anew")
    args = parser.parse_args()
    if args.study == "costly":
        for name, (design, count) in costly_designs().items():
            if name in args.cases or not args.cases:
                validate(name, design, args.most or count)
        return
    cases = studies()[args.study]
    for name in args.cases or cases:
        case, root = cases[name], ROOT / "out" / "sequential" / name
        if args.again:
            for saved in root.glob("*/score.json"):
                saved.unlink()
        scores = [score(root / str(i), name, case, i) for i in range(case.count)[: args.most]]
        summarise(name, scores)
        if case.fixed and case.count <= BINS:
            list_runs(scores)


if __name__ == "__main__":
    main()
