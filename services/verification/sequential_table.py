"""Compare the sequential method with the table methods: their errors, or their answers on real data."""

import argparse
import json

from peer import ROOT, demeflow, read_result
from sequential import score
from sequential_cases import prepare, studies

OUT = ROOT / "out" / "sequential"
TABLE_METHODS = "inference.method=loclinear,glm,forest"


def compare_errors(study: str, name: str, rows: int, pods: int, truths: list[str]) -> None:
    """Score every method on the same pseudo-observed data sets. The table methods share one table."""
    prepare(OUT / name / "0", name, studies()[study][name], 0)
    for label, flags in (("sequential", []), ("table", ["--vary", TABLE_METHODS, "--simulations", str(rows)])):
        folder = OUT / f"compare-{name}-{label}-{rows}-{pods}-{len(truths)}"
        flags += [f"--set={truth}" for truth in truths]
        cost = demeflow("validate", OUT / name / "0" / "analysis.yaml", "--pods", str(pods), "--out", folder, *flags)
        print(f"{label}: {cost.cpu_seconds:.0f} CPU-s for {pods} data sets; mean absolute error (coverage)")
        for design in json.loads((folder / "validation.json").read_text())["designs"]:
            scores = (f"{k} {s['mean_error']:.3g} ({s['coverage95']:.0%})" for k, s in design["parameters"].items())
            print(f"  {design['method']:10}", ", ".join(scores))


def compare_kingfisher(rows: int) -> None:
    """Print each method's intervals on the kingfisher data."""
    analysis = ROOT.parent / "shared" / "analyses" / "kingfisher.yaml"
    uncorrected = ["--set", "data.accept=assembler-limit"]  # The methods are compared where the model misfits.
    for method, flags in (("sequential", []), ("loclinear", ["--simulations", str(rows)])):
        folder = OUT / f"kingfisher-{method}-{rows}"
        cost = demeflow("run", analysis, "--method", method, "--out", folder, *uncorrected, *flags)
        result = read_result(folder)
        print(f"{method}: {cost.cpu_seconds:.0f} CPU-s, p = {result['fit']['p_value']:.2g}, {result['fit']['misfits']}")
        for key, p in result["parameters"].items():
            print(f"  {key}: {p['median']:.3g} ({p['q025']:.3g} to {p['q975']:.3g})")


def compare_corners(rows: int) -> None:
    """Give a table's intervals for the truths in the corners, where even an exact posterior often misses."""
    name, case = "corners-ea2", studies()["hard"]["corners-ea2"]
    first, table = OUT / name / "0" / "analysis.yaml", OUT / f"{name}-table-{rows}"
    scores = [score(OUT / name / str(i), name, case, i)["parameters"] for i in range(case.count)]
    demeflow("run", first, "--method", "glm", "--simulations", str(rows), "--out", table)
    held = {"sequential": 0, "glm": 0}
    for i, ours in enumerate(scores):
        observed, folder = OUT / name / str(i) / "observed.tsv", OUT / name / str(i) / f"glm-{rows}"
        observed.write_text(demeflow("stats", observed.with_name("analysis.yaml")).out)
        flags = ["--table", str(table / "table.tsv.gz"), "--observed", str(observed), "--method", "glm"]
        demeflow("estimate", *flags, "--analysis", first, "--out", folder)
        for key, p in ours.items():
            both = {"sequential": p, "glm": read_result(folder)["parameters"][key]}
            for method, q in both.items():
                held[method] += q["q025"] <= p["truth"] <= q["q975"]
            print(f"{key} = {p['truth']:.4g}:", *(f"{m} {q['q025']:.4g} to {q['q975']:.4g};" for m, q in both.items()))
    print(f"of {4 * case.count} intervals, those that hold the truth: {held}")


def main() -> None:
    """Run one comparison."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["rad", "lj1", "kingfisher", "corners"])
    parser.add_argument("--rows", type=int, required=True, help="of the reference table")
    parser.add_argument("--pods", type=int, default=40)
    parser.add_argument("--set", action="append", default=[], help="fix a truth, as NAME=VALUE")
    args = parser.parse_args()
    if args.case == "kingfisher":
        compare_kingfisher(args.rows)
    elif args.case == "corners":
        compare_corners(args.rows)
    elif args.case == "rad":
        compare_errors("calibration", "rad", args.rows, args.pods, args.set)
    else:
        compare_errors("wrong", "right-model", args.rows, args.pods, args.set)


if __name__ == "__main__":
    main()
