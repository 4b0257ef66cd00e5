"""Repeat the experiments of Li & Jakobsson (2012) with the product's commands. Repeating the command resumes it."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import peer
import sequential_cases
from paper import Scores, Study, against_truth, example, settings, show
from peer import Json


@dataclass
class Size:
    """How much is simulated: loci in a data set, and rows in a table."""

    loci1: int  # model 1
    rows1: int
    loci: int  # models 2 and 3
    rows2: int
    rows3: int
    moved_rows: int  # under the new prior
    steps: list[int]  # the numbers of loci to compare with loci1
    step_rows: int
    pods: int = 20  # where the paper has one data set
    stride: int = 1  # through the paper's sweeps


SIZES = {
    "smoke": Size(30, 300, 10, 300, 500, 200, [10], 300, pods=2, stride=12),
    "small": Size(10000, 10000, 1000, 5000, 15000, 1500, [100, 500, 1000, 2000], 1500),
    "medium": Size(10000, 10000, 1000, 15000, 50000, 10000, [100, 500, 1000, 2000], 10000),
    "full": Size(10000, 50000, 10000, 50000, 50000, 10000, [100, 500, *range(1000, 10000, 1000)], 50000),
}
PUBLISHED = {"method": "loclinear", "scale": "sd", "reduce": "none", "transform": "logtan", "recalibrate": False}
FLAGS = ["--scale=sd", "--reduce=none", "--no-recalibrate"]  # the same, for estimate
FLOW = {"T": 0.1, "m12": 2, "m21": 1}
# Past sizes above those of the example's test values give as many SNPs as the paper's data sets had.
GROWTH: dict[str, float] = {"N1_past": 8000, "N2_past": 5000, "N1": 100000, "N2": 50000}
MODEL3 = FLOW | GROWTH
SWEEPS = {
    "T": np.linspace(0.01, 0.49, 49),
    "m12": np.linspace(0.1, 4.9, 49),
    "m21": np.linspace(0.1, 4.9, 49),
    "N1_past": np.linspace(200, 9800, 49),
    "N1": np.linspace(11000, 198000, 48),
}
CLASSES = ["HHA", "HAW", "HSS", "LDR", "NOA", "NPA", "TAD", "FST"]


def tolerance(rows: int) -> float:
    """Return the paper's 1%, or more where that is under the hundred rows that it advises."""
    return max(0.01, 100 / rows)


def analysis(model: int, loci: int, rows: int, **sections: object) -> Json:
    """Return a model with the paper's own procedure."""
    inference = PUBLISHED | {"simulations": rows, "tolerance": tolerance(rows)}
    genome = {"loci": loci}
    return example(f"li-jakobsson-{model}", genome=genome, inference=inference, **sections)


def columns(*classes: str, prefix: str = "") -> list[str]:
    """Name the table's columns for classes of statistics."""
    return [prefix + c + deme for c in classes for deme in ([""] if c == "FST" else ["_pop1", "_pop2"])]


def choose(names: list[str]) -> str:
    """Return the flag that chooses columns."""
    return "--statistics=" + ",".join(names)


def interval(point: float, low: float, high: float) -> str:
    """Write an estimate with its interval."""
    return f"{show(float(point))} ({show(float(low))} to {show(float(high))})"


def mean_intervals(scores: Scores, names: list[str]) -> list[str]:
    """Write each parameter's mean estimate and mean interval."""
    return [interval(scores[n].mean.mean(), scores[n].low.mean(), scores[n].high.mean()) for n in names]


class Experiments:
    """The experiments, and the tables and test data that they share."""

    def __init__(self, study: Study) -> None:
        """Write model 3's analysis."""
        self.study, self.size = study, SIZES[study.scale]
        self.one, self.three = f"model-1-{self.size.loci1}", f"model-3-{self.size.loci}"
        self.file3 = study.write(f"{self.three}/analysis", analysis(3, self.size.loci, self.size.rows3))

    def sweep(self, name: str, truth: dict[str, float]) -> list[str]:
        """Return the flags that sweep one truth."""
        return settings(truth | {name: ",".join(f"{x:g}" for x in SWEEPS[name][:: self.size.stride])})

    def observed(self, name: str, truth: dict[str, float]) -> list[str | Path]:
        """Simulate model 1 with msprime, and return the flags that name the data."""
        folder = self.study.folder / self.one / f"data-{name}"
        case = sequential_cases.Case(sequential_cases.li_jakobsson(1, self.size.loci1), fixed=[truth])
        sequential_cases.prepare(folder, "lj1", case, 0)
        return ["--vcf", folder / "data.vcf.gz", "--popmap", folder / "popmap.tsv"]

    def table1(self) -> tuple[Path, list[str | Path]]:
        """Fill model 1's table, with variances too. Return the analysis of the means, and the data's flags."""
        size, data = self.size, self.observed("forward", FLOW)
        both = analysis(1, size.loci1, size.rows1, statistics=["li-jakobsson", {"moments": ["mean", "variance"]}])
        self.study.step(f"{self.one}/table", "run", self.study.write(f"{self.one}/both", both), *data)
        return self.study.write(f"{self.one}/analysis", analysis(1, size.loci1, size.rows1)), data

    def model1(self) -> None:
        """Analyse one msprime data set for each reading of the paper's migration rates."""
        study, (file, _) = self.study, self.table1()
        table, rows = study.folder / self.one / "table" / "table.tsv.gz", []
        means, variances = columns(*CLASSES), columns(*CLASSES, prefix="var_")
        own = [*FLAGS, f"--tolerance={tolerance(self.size.rows1)}"]
        variants = {
            "the paper's method": [*own, choose(means)],
            "the same with 5% accepted": [
                *FLAGS,
                "--tolerance=0.05" if self.size.rows1 > 2000 else own[-1],
                choose(means),
            ],
            "variances": [*own, choose(variances)],
            "means and variances": [*own, choose(means + variances)],
            "default loclinear": [choose(means)],
        }
        panels = study.panels(1, 3)
        for way, truth in {"forward": FLOW, "backward": FLOW | {"m12": 1, "m21": 2}}.items():
            data, observed = self.observed(way, truth), study.folder / self.one / f"{way}.tsv"
            observed.write_text(peer.demeflow("stats", file, *data).out)
            given: list[str | Path] = ["--table", table, "--observed", observed, "--analysis", file]
            folders = {
                label: study.step(f"{self.one}/{way}-{i}", "estimate", *given, *flags)
                for i, (label, flags) in enumerate(variants.items())
            }
            plain = study.write(f"{self.one}/plain", example("li-jakobsson-1", genome={"loci": self.size.loci1}))
            folders["sequential"] = study.step(
                f"{self.one}/{way}-sequential", "run", plain, *data, "--method=sequential"
            )
            # Read backward, the paper's m12 is our m21.
            names = list(FLOW) if way == "forward" else ["T", "m21", "m12"]
            for label, folder in folders.items():
                found = peer.read_result(folder)["parameters"]
                rows.append([way, label, *(interval(*(found[n][k] for k in ("mean", "q025", "q975"))) for n in names)])
                if way == "forward" and label in ("the paper's method", "sequential"):
                    draws = np.genfromtxt(folder / "posterior.tsv", names=True)
                    for panel, name in zip(panels, names, strict=True):
                        panel.hist(draws[name], 15, weights=draws["weight"], density=True, histtype="step", label=label)
        for panel, name, span in zip(panels, FLOW, [(0.0952, 0.1063), (1.65, 2.16), (0.50, 1.39)], strict=True):
            panel.axvspan(*span, color="0.9", zorder=0, label="the paper's 95% interval")
            panel.axvline(FLOW[name], color="black", lw=0.7, label="truth")
            panel.set(xlabel=name, yticks=[])
            panel.locator_params(axis="x", nbins=4)
        panels[0].figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
        study.save("model-1")
        study.table("Model 1", ["Reading", "Method", *FLOW], rows)

    def repeats(self) -> None:
        """Repeat model 1 at its test values, to see how often the paper's method holds the truth."""
        study, (file, data), test = self.study, self.table1(), f"{self.one}/repeats"
        both, table = file.with_name("both.yaml"), f"{self.one}/table"
        study.validate(test, both, 2 * self.size.pods, *data, *settings(FLOW), "--reuse", study.folder / table)
        means, variances, rows = columns(*CLASSES), columns(*CLASSES, prefix="var_"), []
        own = [*FLAGS, f"--tolerance={tolerance(self.size.rows1)}"]
        for label, flags in {
            "means": [*own, choose(means)],
            "variances": [*own, choose(variances)],
            "both": [*own, choose(means + variances)],
            "default": [choose(means)],
        }.items():
            scores = study.estimate(label, table, test, "--analysis", file, *flags)
            rows.append([label, *(x for n in FLOW for x in (scores[n].error, scores[n].width, scores[n].coverage))])
        header = [f"{n} {score}" for n in FLOW for score in ("error", "width", "coverage")]
        study.table("Model 1, repeated", ["Statistics", *header], rows)

    def table3(self) -> Scores:
        """Fill model 3's table, and test it at the test values."""
        return self.study.validate(f"{self.three}/table", self.file3, self.size.pods, *settings(MODEL3))

    def test3(self, name: str, pods: int, *flags: str | Path) -> Scores:
        """Put other test data to model 3's table."""
        self.table3()
        reuse = self.study.folder / self.three / "table"
        return self.study.validate(f"{self.three}/{name}", self.file3, pods, "--reuse", reuse, *flags)

    def again3(self, name: str, test: str, *flags: str) -> Scores:
        """Analyse model 3's test data again: by the paper's procedure, but for the flags."""
        own = [] if any("tolerance" in flag for flag in flags) else [f"--tolerance={tolerance(self.size.rows3)}"]
        flags = (f"--analysis={self.file3}", *FLAGS, *own, *flags)
        return self.study.estimate(name, f"{self.three}/table", f"{self.three}/{test}", *flags)

    def growth(self) -> None:
        """Estimate models 2 and 3 at their test values, and model 3 from a fifth of its table."""
        study, size = self.study, self.size
        file = study.write(f"model-2-{size.loci}/analysis", analysis(2, size.loci, size.rows2))
        found = {"model 2": study.validate(f"model-2-{size.loci}/table", file, size.pods, *settings(GROWTH))}
        found["model 3"] = self.table3()
        # The paper accepted 500 rows of the whole table, and 100 of a fifth.
        for rows in (size.rows3, size.rows3 // 5):
            flags = [f"--simulations={rows}", f"--tolerance={min(500 / size.rows3, 0.5)}"]
            found[f"model 3, {rows} rows"] = self.again3(f"rows-{rows}", "table", *flags)
        lines = [
            [label, name, float(t.truth[0]), *mean_intervals(scores, [name]), t.error / t.truth[0], t.coverage]
            for label, scores in found.items()
            for name, t in scores.items()
        ]
        study.table("Models 2 and 3", ["Model", "Parameter", "Truth", "Mean", "Relative error", "Coverage"], lines)

    def swept(self, name: str) -> Scores:
        """Sweep one of model 3's truths."""
        return self.test3(f"sweep-{name}", 1, *self.sweep(name, MODEL3))

    def sweeps(self) -> None:
        """Sweep four of model 3's parameters."""
        study, rows = self.study, []
        for panel, name in zip(study.panels(1, 4), ["N1_past", "N1", "m21", "T"], strict=True):
            t, test = self.swept(name)[name], f"{self.three}/sweep-{name}"
            ours = study.estimate("default", f"{self.three}/table", test, f"--analysis={self.file3}")[name]
            against_truth(panel, t, name)
            rows.append([name, t.error, t.width, float((t.high - t.low).max()), t.coverage])
            rows[-1] += [ours.error, ours.width, ours.coverage]
        study.save("sweeps")
        # The paper's other truths are not known, so see how much they matter.
        t = self.test3("sweep-T-small", 1, *self.sweep("T", MODEL3 | {"N1_past": 1000, "N2_past": 500}))["T"]
        rows.append(["T, with small past sizes", t.error, t.width, float((t.high - t.low).max()), t.coverage])
        header = ["Error", "Width", "Widest", "Coverage", "Default: error", "Width", "Coverage"]
        study.table("Model 3, swept", ["Parameter", *header], rows)

    def tolerances(self) -> None:
        """Vary the tolerance, with and without the regression."""
        self.swept("T")
        shares = [x for x in (0.002, 0.003, 0.005, 0.007, 0.01, 0.02, 0.04, 0.07, 0.1) if x * self.size.rows3 >= 40]
        panels, rows = self.study.panels(1, 2), []
        for method in ("loclinear", "rejection"):
            found = [
                self.again3(f"{method}-{x}", "sweep-T", f"--method={method}", f"--tolerance={x}")["T"] for x in shares
            ]
            panels[0].semilogx(100 * np.array(shares), [t.error for t in found], "o-", label=method)
            panels[1].semilogx(100 * np.array(shares), [t.width for t in found], "o-")
            rows += [[method, x, t.error, t.width, t.coverage] for x, t in zip(shares, found, strict=True)]
        for panel, label in zip(panels, ("Mean error in T", "Mean width"), strict=True):
            panel.set(xlabel="Tolerance (%)", ylabel=label, ylim=0)
            panel.set_xticks([0.2, 1, 10], ["0.2", "1", "10"])
        panels[0].legend()
        self.study.save("tolerance")
        self.study.table("Tolerance", ["Method", "Tolerance", "Error", "Width", "Coverage"], rows)

    def statistics(self) -> None:
        """Estimate T from each class of statistics, each pair, and all."""
        groups = [*((c,) for c in CLASSES), *itertools.combinations(CLASSES, 2)][:: self.size.stride]
        whole = self.swept("T")["T"]
        found = {"+".join(g): self.again3("+".join(g), "sweep-T", choose(columns(*g)))["T"] for g in groups}
        found = dict(sorted((found | {"all": whole}).items(), key=lambda item: -item[1].error))
        [panel] = self.study.panels(1, 1)
        panel.figure.set_size_inches(9, 3.2)
        panel.plot(list(found), [t.width for t in found.values()], "o", label="Mean width")
        panel.plot(list(found), [t.error for t in found.values()], "o", label="Mean error")
        panel.tick_params(axis="x", rotation=90)
        panel.set(ylabel="T", ylim=0)
        panel.legend()
        self.study.save("statistics")
        rows: list[list[object]] = [[name, t.error, t.width] for name, t in found.items()]
        for label, pluses in (("singles", 0), ("pairs", 1)):
            own = [t for name, t in found.items() if name != "all" and name.count("+") == pluses]
            rows.append([label, float(np.mean([t.error for t in own])), float(np.mean([t.width for t in own]))])
        self.study.table("Statistics", ["Classes", "Error", "Width"], rows)

    def rates(self) -> None:
        """Give the test data rates that vary between loci, around a right or a wrong mean."""
        names, rows = list(MODEL3), []
        cases = [("mutation_rate", 5, 0.2, x) for x in (1, 3, 1 / 3)]
        cases += [("recombination_rate", 40, 1, x) for x in (1, 2, 0.5)]
        for key, scaled, sd, factor in cases:
            truth, name = analysis(3, self.size.loci, self.size.rows3), f"{key}-{factor:.2g}"
            truth["genome"][key] = {"mean": factor * truth["genome"][key], "cv": sd / (factor * scaled)}
            file = self.study.write(f"{self.three}/{name}", truth)
            scores = self.test3(name, self.size.pods, "--truth", file, *settings(MODEL3))
            rows.append([key, float(factor), *(float(scores[n].mean.mean()) for n in names), scores["T"].error])
            rows[-1].append(self.study.rejected(f"{self.three}/{name}"))
            for label, flag in (("rejection", "--method=rejection"), ("sites", choose(columns("HSS", "TAD", "FST")))):
                rows[-1].append(float(self.again3(label, name, flag)["T"].mean.mean()))
        header = ["Error in T", "Fit rejected", "T by rejection", "T without linkage"]
        self.study.table("Rates", ["Rate", "True over assumed", *names, *header], rows)

    def outside(self) -> None:
        """Put the true T above its prior, then move the prior."""
        study, size, rows = self.study, self.size, []
        for time in (0.6, 0.7, 0.8):
            name = f"outside-{time}"
            bounded = self.test3(name, size.pods, *settings(MODEL3 | {"T": time}))
            # demeflow drops draws that leave the prior, so the paper's variant needs bounds that are not the prior's.
            wide = ",".join(f"{n}=-1e9:1e9" for n in bounded)
            flags = [f"--parameters={','.join(bounded)}", f"--bounds={wide}", "--log=none", "--transform=none", *FLAGS]
            share = f"--tolerance={tolerance(size.rows3)}"
            free = study.estimate("free", f"{self.three}/table", f"{self.three}/{name}", *flags, share)
            rows.append([time, *mean_intervals(bounded, ["T"]), *mean_intervals(free, ["T"])])
        moved = analysis(3, size.loci, size.moved_rows, parameters={"T": {"uniform": [0.3, 0.8]}})
        file, truth = study.write(f"new-prior-{size.loci}/analysis", moved), MODEL3 | {"T": 0.7}
        scores = study.validate(f"new-prior-{size.loci}/table", file, size.pods, *settings(truth))
        rows.append(["0.7, prior from 0.3 to 0.8", *mean_intervals(scores, ["T"]), ""])
        study.table("Outside the prior", ["True T", "Transformed", "Not transformed"], rows)

    def loci(self) -> None:
        """Sweep model 1's truths at each number of loci, with tables of equal length."""
        study, size = self.study, self.size
        steps, found, narrowest = [*size.steps, size.loci1], [], []
        for loci in steps:
            file, scores = study.write(f"loci/{loci}", analysis(1, loci, size.step_rows)), {}
            reuse = [*self.table1()[1], "--reuse", study.folder / self.one / "table"] if loci == size.loci1 else []
            for name in FLOW:
                scores[name] = study.validate(f"loci/{loci}-{name}", file, 1, *self.sweep(name, FLOW), *reuse)[name]
                reuse = reuse or ["--reuse", study.folder / f"loci/{loci}-{name}"]
            plain = study.write(f"loci/{loci}-plain", example("li-jakobsson-1", genome={"loci": loci}))
            narrowest.append(
                study.validate(f"loci/{loci}-sequential", plain, 1, "--method=sequential", *settings(FLOW))
            )
            found.append(scores)
        panels = study.panels(1, 3)
        for panel, name in zip(panels, FLOW, strict=True):
            panel.loglog(steps, [s[name].width for s in found], "o-", label="Mean width")
            panel.loglog(steps, [s[name].error for s in found], "o-", label="Mean error")
            panel.loglog(steps, [s[name].width for s in narrowest], "o-", label="Width by sequential")
            panel.set(xlabel="Loci", ylabel=name)
        panels[0].figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
        study.save("loci")
        rows = [
            [loci, *(x for n in FLOW for x in (s[n].error, s[n].width, s[n].coverage, own[n].width))]
            for loci, s, own in zip(steps, found, narrowest, strict=True)
        ]
        header = [f"{n} {score}" for n in FLOW for score in ("error", "width", "coverage", "sequential")]
        study.table("Loci", ["Loci", *header], rows)


def main() -> None:
    """Run the experiments."""
    names = ["model1", "repeats", "growth", "sweeps", "tolerances", "statistics", "rates", "outside", "loci"]
    study = Study("li-jakobsson", SIZES, names, __doc__)
    experiments = Experiments(study)
    for name in study.chosen:
        getattr(experiments, name)()
    study.finish()


if __name__ == "__main__":
    main()
