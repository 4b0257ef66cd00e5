"""Fit a plain split to data with undeclared flaws. Count the intervals that hold the truth, and the causes named."""

import argparse
import json
import re
import shutil
import tempfile
import zlib
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

import peer
import undeclared_data as data
from assembly import Assembler
from undeclared_data import TRUTH, Flaws

ERRORS, SINGLETONS, HITS, RELATIVES = "false-heterozygotes", "singleton-excess", "multiple-hits", "related-samples"
INBREEDING, DROPOUT, PARALOGS, MISLABELLED = "heterozygote-deficit", "allele-dropout", "paralogs", "mislabelled-samples"
POOLED, UNSEEN, DOUBT = "pooled-populations", "multiple-hits-unseen", "singletons-in-doubt"
LIMIT = "assembler-limit"
CAUSES = {ERRORS, SINGLETONS, HITS, RELATIVES, INBREEDING, DROPOUT, PARALOGS, MISLABELLED, POOLED, UNSEEN, DOUBT, LIMIT}

CASES: dict[str, tuple[Flaws, set[str]]] = {
    "clean": (Flaws(), set()),
    "clean, 15% missing": (Flaws(missing=0.15), set()),
    "clean, 20% missing unevenly": (Flaws(missing=0.2, uneven=True), set()),
    "errors 0.003%": (Flaws(errors=3e-5), {ERRORS}),
    "errors 0.01%": (Flaws(errors=1e-4), {ERRORS}),
    "errors 0.01%, any change alike": (Flaws(errors=1e-4, transitions=1 / 3), {ERRORS}),
    "errors 0.1%": (Flaws(errors=1e-3), {ERRORS}),
    "errors 0.01%, depth 12": (Flaws(errors=1e-4, depth=12), {ERRORS}),
    "hits, theta 0.01": (Flaws(theta=0.01, shape=0.5), {HITS}),
    "hits, theta 0.03": (Flaws(theta=0.03, shape=0.5), {HITS}),
    "hits, theta 0.03, hot bases": (Flaws(theta=0.03, hot=0.1, transitions=1 / 3), {HITS}),
    "hits, theta 0.02, removed": (Flaws(theta=0.02, shape=0.5, biallelic=True), {UNSEEN}),
    "4 half siblings": (Flaws(siblings=4, half=True), {RELATIVES}),
    "2 siblings": (Flaws(siblings=2), {RELATIVES}),
    "4 siblings": (Flaws(siblings=4), {RELATIVES}),
    "inbreeding 0.1": (Flaws(inbreeding=0.1), {INBREEDING}),
    "inbreeding 0.25": (Flaws(inbreeding=0.25), {INBREEDING}),
    "dropout, theta 0.004": (Flaws(theta=0.004, site=6), {DROPOUT}),
    "dropout, 6 bases": (Flaws(theta=0.01, site=6), {DROPOUT}),
    "dropout, 12 bases": (Flaws(theta=0.01, site=12), {DROPOUT}),
    "dropout, 10% missing": (Flaws(theta=0.01, site=8, missing=0.1), {DROPOUT}),
    "dropout, 20% missing unevenly": (Flaws(theta=0.01, site=8, missing=0.2, uneven=True), {DROPOUT}),
    "paralogs 3%": (Flaws(paralogs=0.03), {PARALOGS}),
    "paralogs 10%": (Flaws(paralogs=0.1), {PARALOGS}),
    "hits and errors": (Flaws(theta=0.01, shape=0.5, errors=3e-4), {HITS, ERRORS}),
    "dropout and paralogs": (Flaws(theta=0.01, site=6, paralogs=0.03), {DROPOUT, PARALOGS}),
    "mislabelled": (Flaws(mislabelled=True), {MISLABELLED}),
    "errors and siblings": (Flaws(errors=1e-4, siblings=4), {ERRORS, RELATIVES}),
    "paralogs and inbreeding": (Flaws(paralogs=0.03, inbreeding=0.25), {PARALOGS, INBREEDING}),
    "errors and inbreeding": (Flaws(errors=1e-4, inbreeding=0.25), {ERRORS, INBREEDING}),
} | {
    f"min_depth {least}, {name}": (Flaws(depth=20, shallow=True, settings={"min_depth": least} | more), set())
    for name, more in (("loci counted", {}), ("variable loci only", {"invariant_loci": "absent"}))
    for least in (6, 20)
}

YOUNG, OLD, ABSENT = Flaws(theta=0.01), Flaws(theta=0.003, generations=60_000), {"invariant_loci": "absent"}
CASES |= {
    "clean, old split": (replace(OLD, missing=0.1), set()),
    "clean, old split, little diversity": (replace(OLD, theta=0.0012), set()),
    "old split, third alleles removed": (replace(OLD, biallelic=True), {UNSEEN}),
    "old split, third alleles removed, shape 0.5": (replace(OLD, biallelic=True, shape=0.5), {UNSEEN}),
} | {
    f"assembly, {name}": (flaws, {LIMIT})
    for name, flaws in {
        "young, M 2, n 1": replace(YOUNG, assembler=Assembler(2, 1)),
        "young, M 2, n 2": replace(YOUNG, assembler=Assembler(2, 2), missing=0.1, settings=ABSENT),
        "young, M 2, n 2, 40% missing": replace(YOUNG, assembler=Assembler(2, 2), missing=0.4),
        "young, M 3, n 3, 30% missing unevenly": replace(YOUNG, assembler=Assembler(3, 3), missing=0.3, uneven=True),
        "young, M 4, n 4, r 0.8": replace(YOUNG, assembler=Assembler(4, 4, presence=0.8)),
        "young, M 3, n 3, one to one": replace(YOUNG, assembler=Assembler(3, 3, one_to_one=True), missing=0.1),
        "young, M 3, n 3, dropout": replace(YOUNG, assembler=Assembler(3, 3), site=6, missing=0.1),
        "diverse, M 2, n 2": replace(YOUNG, theta=0.025, assembler=Assembler(2, 2), missing=0.1),
        "diverse, M 6, n 6": replace(YOUNG, theta=0.025, assembler=Assembler(6, 6), missing=0.1),
        "remote, M 2, n 1": replace(OLD, theta=0.012, assembler=Assembler(2, 1), missing=0.1),
        "old, M 2, n 1": replace(OLD, assembler=Assembler(2, 1), missing=0.2, uneven=True, settings=ABSENT),
        "old, M 2, n 1, 3 + 3": replace(OLD, assembler=Assembler(2, 1), missing=0.2, sequenced=3, settings=ABSENT),
        "old, M 2, n 2, r 0.8": replace(OLD, assembler=Assembler(2, 2, presence=0.8), missing=0.05),
        "old, M 3, n 3": replace(OLD, assembler=Assembler(3, 3), missing=0.1),
    }.items()
}


def write_analysis(folder: Path, flaws: Flaws, accept: list[str], neighbours: bool = True) -> Path:
    loci = int((folder / "loci.txt").read_text())
    analysis = {
        "parameters": {name: {"loguniform": [x / 10, 10 * x]} for name, x in flaws.truth.items()},
        "demography": data.split({name: name for name in TRUTH}),
        "genome": {"loci": loci, "length": data.LENGTH, "mutation_rate": flaws.mutation_rate, "recombination_rate": 0},
        "data": {"vcf": "data.vcf", "popmap": "popmap.tsv"} | flaws.settings | ({"accept": accept} if accept else {}),
    } | ({} if neighbours else {"inference": {"neighbours": False}})
    (folder / "analysis.json").write_text(json.dumps(analysis))
    return folder / "analysis.json"


def pool_in(folder: Path, flaws: Flaws, loci: int, seed: int) -> data.Genealogies:
    path = folder / f"pool-{flaws.generations:.0f}-{loci}-{seed}.npz"
    if not path.exists():
        np.savez(path, **vars(data.genealogies(data.split(flaws.truth), loci, seed)))
    return data.Genealogies(**np.load(path))


def fit(folder: Path, flaws: Flaws, args: argparse.Namespace) -> tuple[peer.Json, float] | None:
    """Return a run's result and its CPU time, unless it is refused."""
    analysis = write_analysis(folder, flaws, sorted(CAUSES - {POOLED}) if args.accept else [], not args.alone)
    shutil.rmtree(folder / "out", ignore_errors=True)
    method = ["--method", args.method] if args.method else []
    done = peer.demeflow("run", analysis, "--out", folder / "out", "--threads", "1", *method, check=False)
    if done.status != 0:
        print(done.err[-400:])
        return None
    return peer.read_result(folder / "out"), done.cpu_seconds


def coverage(folder: Path, args: argparse.Namespace) -> None:
    print(
        "case\tAD\truns\trefused\theld\tnamed\tother causes\testimate over truth: "
        + ", ".join(TRUTH)
        + "\twidth\tCPU s"
    )
    for name, (flaws, causes) in CASES.items():
        for depths in {"yes": [True], "no": [False], "both": [True, False]}[args.depths]:
            if not re.search(args.cases, name) or (flaws.shallow and not depths):
                continue
            wanted = {SINGLETONS if cause == ERRORS and not depths else cause for cause in causes}
            rows, named, others, cpu = [], 0, Counter[str](), 0.0
            for run in range(args.runs):
                key = [args.seed, args.loci, zlib.crc32(name.encode()), depths, run]
                place = folder / "-".join(map(str, key))
                if not (place / "data.vcf").exists():
                    place.mkdir(exist_ok=True)
                    pool = pool_in(folder, flaws, args.pool, args.seed)
                    data.write(place, pool, args.loci, replace(flaws, depths=depths), np.random.default_rng(key))
                if fitted := fit(place, flaws, args):
                    result, seconds = fitted
                    found = {finding["code"] for finding in result.get("findings", [])} & CAUSES
                    named, cpu = named + (wanted <= found), cpu + seconds
                    others.update(
                        found - wanted - ({HITS} if flaws.theta >= 0.01 else set())
                    )  # Such diversity has hits.
                    rows.append(
                        [
                            [result["parameters"][p][q] / x for q in ("q025", "median", "q975")]
                            for p, x in flaws.truth.items()
                        ]
                    )
            if rows:
                low, middle, high = np.moveaxis(np.array(rows), 2, 0)
                held = ((low <= 1) & (high >= 1)).sum()
                print(
                    f"{name}\t{depths}\t{args.runs}\t{args.runs - len(rows)}\t{held}/{low.size}\t{named}\t"
                    f"{dict(others)}\t{middle.mean(axis=0).round(3)}\t{(high - low).mean():.3f}\t{cpu / len(rows):.1f}",
                    flush=True,
                )


def false_alarms(folder: Path, args: argparse.Namespace) -> None:
    """Read clean data of extreme histories, with rates that vary between loci, and count what is refused or claimed."""
    histories = {
        "plain": {},
        "bottleneck": {"N_A": 300, "N_B": 300, "T": 400},
        "severe bottleneck": {"N_A": 100, "N_B": 100, "T": 600},
        "old split": {"T": 60_000},
        "growth": {"N_A": 300_000, "N_B": 300_000, "N_anc": 3000, "T": 3000},
    }
    graphs = {name: data.split(TRUTH | sizes) for name, sizes in histories.items()}
    graphs["ancestral bottleneck"] = data.split(TRUTH | {"T": 200})
    graphs["ancestral bottleneck"]["demes"][0]["epochs"] = [
        {"start_size": 100_000, "end_time": 500},
        {"start_size": 100, "end_time": 200},
    ]
    graphs["growth after drift"] = data.split(TRUTH | {"N_anc": 3000})
    for deme in graphs["growth after drift"]["demes"][1:]:
        deme["epochs"] = [{"start_size": 3000, "end_time": 1000}, {"start_size": 300_000}]
    rng = np.random.default_rng(args.seed)
    for name, graph in graphs.items():
        if not re.search(args.cases, name):
            continue
        pool, counts = data.genealogies(graph, 8000, args.seed), Counter[str]()
        for _ in range(args.runs):
            theta, cv, missing = (float(rng.choice(x)) for x in ([0.001, 0.002, 0.005], [0.0, 0.5, 1.0], [0.0, 0.2]))
            loci = int(rng.choice([200, 1000, 4000]))
            flaws = Flaws(theta, cv=cv, missing=missing, depths=rng.random() < 0.3)
            data.write(folder, pool, loci, flaws, rng)
            done = peer.demeflow("stats", write_analysis(folder, flaws, []), "--statistics", "pi", check=False)
            counts.update(set(re.findall(r"^Warning \((.*?)\)", done.err, re.MULTILINE)))
            counts["refused"] += done.status != 0
            if done.status != 0 or "Warning" in done.err:
                print(loci, flaws, done.err[:500])
                if args.keep:
                    shutil.copy(folder / "data.vcf", folder / f"{name}-{counts.total()}.vcf")
        print(f"{name}\t{args.runs}\t{dict(counts)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["coverage", "false-alarms"])
    parser.add_argument("--cases", default="", help="a regular expression")
    parser.add_argument("--depths", choices=["yes", "no", "both"], default="both")
    parser.add_argument("--method", default="")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the data sets for the next study")
    parser.add_argument("--alone", action="store_true", help="fit no neighbouring models")
    parser.add_argument("--accept", action="store_true", help="turn every correction off")
    for name, default in {"runs": 10, "loci": 10_000, "pool": 200_000, "seed": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (coverage if args.study == "coverage" else false_alarms)(args.keep or Path(folder), args)


if __name__ == "__main__":
    main()
