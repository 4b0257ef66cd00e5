"""Time `demeflow estimate` beside R abc, ABCtoolbox and abcrf's forest, whole commands on one thread.

A peer that is not installed is skipped. Times are CPU seconds, the least of a few runs.
"""

import argparse
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import peer

OUT = peer.ROOT / "out" / "estimators"
PARAMETERS = ["a", "b", "c", "d"]
STATISTICS = [f"s{j + 1}" for j in range(43)]

R_ABC = """
library(abc); files <- commandArgs(TRUE)
table <- read.table(files[1], header = TRUE); observed <- read.table(files[2], header = TRUE)
bounds <- t(sapply(table[1:4], range))
fit <- abc(observed, table[1:4], table[-(1:4)], tol = 0.01, method = "loclinear", hcorr = FALSE,
           transf = rep("logit", 4), logit.bounds = bounds)
summary(fit)
"""

# abcrf's regAbcrf is this call. Its predictions cost more still, so this is a lower bound on its time.
R_FOREST = """
library(ranger); args <- commandArgs(TRUE)
table <- read.table(args[1], header = TRUE); observed <- read.table(args[2], header = TRUE)
x <- table[names(observed)]
grow <- system.time(fit <- ranger(x = x, y = table[[args[3]]], num.trees = as.integer(args[4]),
    mtry = ncol(x) %/% 3, keep.inbag = TRUE, importance = "impurity", num.threads = 1, seed = 1, verbose = FALSE))
cat(sum(grow[1:2]), predict(fit, observed, num.threads = 1, verbose = FALSE)$predictions)
"""


def draw(rows: int, seed: int) -> NDArray[np.float64]:
    """Four uniform parameters, and noisy statistics that are skewed, curved and correlated functions of them."""
    shape, rng = np.random.default_rng(0), np.random.default_rng(seed)
    theta = rng.uniform(0.1, 1, (rows, 4))
    signal = np.log(theta) @ shape.normal(0, 0.5, (4, 43)) + np.sin(theta @ shape.normal(0, 1.5, (4, 43)))
    noise = rng.normal(size=(rows, 6)) @ shape.normal(0, 0.1, (6, 43)) + rng.normal(0, 0.15, (rows, 43))
    return np.hstack([theta, np.exp(signal + noise)])


def write(name: str, names: Sequence[str], rows: NDArray[np.float64]) -> Path:
    path = OUT / name
    np.savetxt(path, rows, fmt="%.7g", delimiter="\t", header="\t".join(names), comments="")
    return path


def table_of(rows: int) -> Path:
    path = OUT / f"table-{rows}.tsv"
    return path if path.exists() else write(path.name, PARAMETERS + STATISTICS, draw(rows, 1))


def estimate(table: Path, observed: Path, *flags: str, parameters: str = "a,b,c,d") -> peer.Finished:
    shutil.rmtree(OUT / "result", ignore_errors=True)
    files: list[str | Path] = ["--table", table, "--observed", observed, "--out", OUT / "result"]
    return peer.demeflow("estimate", *files, "--parameters", parameters, *flags)


def has_r(package: str) -> bool:
    return (
        bool(shutil.which("Rscript")) and peer.timed(["Rscript", "-e", f"library({package})"], check=False).status == 0
    )


def rscript(text: str, *args: str | Path) -> peer.Finished:
    (OUT / "peer.R").write_text(text)
    return peer.timed(["Rscript", OUT / "peer.R", *args])


def compare(what: str, ours: float, name: str, theirs: float | None) -> None:
    beside = f"{name} is not installed" if theirs is None else f"{name} {theirs:.2f} s, {theirs / ours:.1f}x"
    print(f"{what}: {ours:.2f} s; {beside}", flush=True)


def abctoolbox(table: Path, observed: Path) -> float | None:
    if not shutil.which("ABCestimator"):
        return None
    settings = OUT / "glm.input"
    settings.write_text(
        f"estimationType standard\nsimName {table}\nobsName {observed}\nparams 1-4\nmaxReadSims 100000\n"
        "numRetained 1000\ndiracPeakWidth 0.001\nposteriorDensityPoints 100\nstadardizeStats 1\nwriteRetained 0\n"
        f"outputPrefix {OUT}/glm_\n"
    )
    return min(peer.timed(["ABCestimator", settings]).cpu_seconds for _ in range(3))


def regressions() -> None:
    table, observed = table_of(100_000), write("observed.tsv", STATISTICS, draw(1, 2)[:, 4:])
    theirs = {
        "loclinear": (
            "R abc",
            min(rscript(R_ABC, table, observed).cpu_seconds for _ in range(2)) if has_r("abc") else None,
        ),
        "glm": ("ABCtoolbox", abctoolbox(table, observed)),
    }
    for method, (name, seconds) in theirs.items():
        for flags in [], ["--no-recalibrate"]:
            runs = [
                estimate(table, observed, "--threads", "1", "--tolerance", "0.01", "--method", method, *flags)
                for _ in range(5)
            ]
            compare(" ".join([method, *flags]), min(run.cpu_seconds for run in runs), name, seconds)


def forests(trees: int, rows: int) -> None:
    observed = write("observed.tsv", STATISTICS, draw(1, 2)[:, 4:])
    flags = "--threads", "1", "--method", "forest"
    ours, theirs = estimate(table_of(100_000), observed, *flags, parameters="a").cpu_seconds, None
    if has_r("ranger"):
        theirs = float(rscript(R_FOREST, table_of(100_000), observed, "a", str(trees)).out.split()[0]) * 500 / trees
    compare("forest, one parameter", ours, f"abcrf's growth of 500 trees (scaled from {trees})", theirs)

    tests = draw(1000, 3)
    held_out = write("held-out.tsv", STATISTICS, tests[:, 4:])
    means = {}
    for name, extra in ("ours", []), ("ours --no-recalibrate", ["--no-recalibrate"]):
        estimate(table_of(rows), held_out, *flags, "--log", "none", *extra, parameters="a")
        means[name] = np.loadtxt(OUT / "result" / "estimates.tsv", skiprows=1, usecols=2)
    if theirs is not None:
        means["abcrf's forest"] = np.array(
            rscript(R_FOREST, table_of(rows), held_out, "a", "500").out.split()[1:], float
        )
    for name, mean in means.items():
        print(
            f"squared error on 1,000 held-out data sets, {rows} rows, {name}: {np.mean((mean - tests[:, 0]) ** 2):.6f}"
        )


def million() -> None:
    done = estimate(table_of(1_000_000), write("held-out.tsv", STATISTICS, draw(1000, 3)[:, 4:]), "--threads", "1")
    print(f"1,000 data sets against 1,000,000 rows: {done.cpu_seconds:.1f} s, {done.peak_megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=["regressions", "forests", "million"], help="default: all")
    parser.add_argument("--trees", type=int, default=10, help="trees that the peer grows on 100,000 rows")
    parser.add_argument("--rows", type=int, default=10_000, help="rows on which forests' errors are compared")
    args = parser.parse_args()
    OUT.mkdir(parents=True, exist_ok=True)
    parts = {"regressions": regressions, "forests": lambda: forests(args.trees, args.rows), "million": million}
    for name in args.parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
