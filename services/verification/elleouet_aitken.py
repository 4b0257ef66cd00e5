"""Repeat the experiments of Elleouet & Aitken (2018) with the product's commands. Repeating the command resumes it."""

import gzip
import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from paper import Scores, Study, Trials, against_truth, example, read_trials, settings
from peer import Json


@dataclass
class Size:
    """How much is simulated."""

    rows: int
    sequencing_rows: int  # these tables have up to 1,000 haplotypes
    pods: int = 1000
    few_pods: int = 100  # at each time, and for each way to sequence
    run_pods: int = 100  # for the methods that simulate anew for each data set
    bases: int = 1_000_000


SIZES = {
    "smoke": Size(300, 200, pods=10, few_pods=2, run_pods=2, bases=20_000),
    "small": Size(12_000, 2000, few_pods=40, run_pods=10),
    "medium": Size(50_000, 16_000, run_pods=50),
    "full": Size(1_000_000, 1_000_000),
}
MODELS = [1, 2, 3, 4]
LENGTHS = [100, 200, 1000, 2000, 10000]
NAMES = ["N1", "N2", "N02", "Texp", "m21"]
RANGES = {"N1": 90000, "N2": 90000, "N02": 998, "Texp": float(np.log(10000 / 2)), "m21": 0.009}
# Individuals in each population, and depth. The paper's 20 may be in each population or in all.
EFFORTS = [(250, 4), (100, 10), (20, 50), (10, 50)]


def own_scale(scores: Scores) -> Scores:
    """Put each parameter on the scale on which its prior is uniform."""
    return {name: t.logged() if name == "Texp" else t for name, t in scores.items() if name in NAMES}


def rpe(t: Trials, span: float) -> float:
    """Return the relative prediction error of the mode, for a uniform prior of that span."""
    return float(((t.mode - t.truth) ** 2).mean() / (span**2 / 12))


def cells(scores: Scores, ranges: dict[str, float] = RANGES) -> list[object]:
    """Give each parameter's error, the width of its HDI over the prior's range, and the HDI's coverage."""
    row: list[object] = []
    for name in NAMES:
        t = scores.get(name)
        row += [rpe(t, ranges[name]), t.hdi_width / ranges[name], t.hdi_coverage] if t else ["", "", ""]
    return row


HEADER = [f"{name} {score}" for name in NAMES for score in ("RPE", "width", "coverage")]


def label(name: str) -> str:
    """Name a parameter on its own scale."""
    return "ln Texp" if name == "Texp" else name


class Experiments:
    """The experiments, and the tables and test data that they share."""

    def __init__(self, study: Study) -> None:
        """Keep the study."""
        self.study, self.size = study, SIZES[study.scale]

    def analysis(self, model: int | str, length: int, rows: int, **sections: object) -> Json:
        """Return a model with ABCtoolbox's procedure. A short table accepts more than 0.1%, to keep 500 rows."""
        share = min(0.2, max(0.001, 500 / rows))
        inference = {"simulations": rows, "tolerance": share, "scale": "none", "components": 7, "recalibrate": False}
        genome = {"loci": self.size.bases // length, "length": length}
        return example(f"elleouet-aitken-{model}", genome=genome, inference=inference, **sections)

    def place(self, model: int, length: int) -> str:
        """Name the step that holds a table."""
        return f"model-{model}/{self.size.bases // length}x{length}"

    def table(self, model: int, length: int) -> tuple[Path, Scores]:
        """Fill a table with phased statistics, and test it."""
        phased = self.analysis(model, length, self.size.rows, data={"phased": True}, statistics=["msabc"])
        file = self.study.write(self.place(model, length), phased)
        return file, own_scale(self.study.validate(self.place(model, length), file, self.size.pods))

    def unphased(self, model: int, length: int, published: bool = True) -> Scores:
        """Analyse the same test data without the statistics that need phase."""
        (file, _), place = self.table(model, length), self.place(model, length)
        with gzip.open(self.study.folder / place / "test-data.tsv.gz", "rt") as text:
            names = [n for n in text.readline().split() if not n.removeprefix("var_").startswith(("zns", "dv"))]
        share = self.analysis(model, length, self.size.rows)["inference"]["tolerance"]
        own = f"--method=glm --tolerance={share} --reduce=pls --components=7 --scale=none --no-recalibrate".split()
        flags = ["--analysis", str(file), "--statistics=" + ",".join(names), *(own if published else [])]
        return own_scale(self.study.estimate("unphased" if published else "default", place, place, *flags))

    def layouts(self) -> None:
        """Score every model on every layout, with and without phase."""
        study, rows = self.study, []
        panels = study.panels(2, 5, sharex=True, sharey="row")
        for model, phased in itertools.product(MODELS, (False, True)):
            found = [self.table(model, n)[1] if phased else self.unphased(model, n) for n in LENGTHS]
            rows += [[model, n, "yes" if phased else "no", *cells(s)] for n, s in zip(LENGTHS, found, strict=True)]
            style = {"color": f"C{model - 1}", "marker": "o", "ls": "--" if phased else "-"}
            for i, name in enumerate(NAMES):
                if name in found[0]:
                    text = f"Model {model}" + ", phased" * phased
                    panels[i].loglog(LENGTHS, [rpe(s[name], RANGES[name]) for s in found], label=text, **style)
                    panels[5 + i].semilogx(LENGTHS, [s[name].hdi_width / RANGES[name] for s in found], **style)
                    panels[i].set_title(label(name))
                    panels[5 + i].set_xlabel("Bases in a locus")
        panels[0].set_ylabel("Relative prediction error")
        panels[5].set(ylabel="HDI over the prior's range", ylim=(0, 1))
        panels[0].figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
        study.save("layouts")
        study.table("Layouts", ["Model", "Length", "Phased", *HEADER], rows)
        rows = []
        for model, length in itertools.product(MODELS, (100, 10000)):
            (file, _), place = self.table(model, length), self.place(model, length)
            rows.append([model, length, "no", *cells(self.unphased(model, length, published=False))])
            whole = study.estimate("default-phased", place, place, "--analysis", str(file))
            rows.append([model, length, "yes", *cells(own_scale(whole))])
        study.table("Layouts, by default loclinear", ["Model", "Length", "Phased", *HEADER], rows)

    def truths(self) -> None:
        """Draw estimates of Texp against the truth, and count those at the opposite extreme."""
        rows = []
        for panel, model in zip(self.study.panels(1, 4, sharey=True), MODELS, strict=True):
            scores = self.unphased(model, 100)
            t, size = scores["Texp"], scores["N1"]
            against_truth(panel, t.only(slice(100)), "ln Texp", hdi=True)
            panel.set_title(f"Model {model}")
            opposite = float((np.abs(t.mode - t.truth) > RANGES["Texp"] / 2).mean())
            rows.append([model, opposite, *map(float, np.quantile(size.hdi_high - size.hdi_low, [0, 0.5, 1]))])
        self.study.save("truths")
        header = ["Texp wrong by half its range", "N1's narrowest HDI", "Median", "Widest"]
        self.study.table("Extremes", ["Model", *header], rows)

    def times(self) -> None:
        """Fix Texp at 12 values."""
        study, times, rows = self.study, np.geomspace(2, 10000, 14)[1:-1].round(1), []
        panels = dict(zip(["Texp", "N02", "m21"], study.panels(1, 3, sharey=True), strict=True))
        for model in MODELS:
            (file, _), place = self.table(model, 100), self.place(model, 100)
            flags = [*settings({"Texp": ",".join(map(str, times))}), "--statistics=msabc-unphased"]
            reuse = ["--reuse", str(study.folder / place)]
            scores = own_scale(study.validate(f"{place}-times", file, self.size.few_pods, *flags, *reuse))
            at = [np.isclose(scores["Texp"].truth, np.log(time)) for time in times]
            for name in panels.keys() & scores.keys():
                errors = [rpe(scores[name].only(which), RANGES[name]) for which in at]
                panels[name].loglog(times, errors, "o-", color=f"C{model - 1}", label=f"Model {model}")
                panels[name].set(xlabel="True Texp", title=label(name))
                rows.append([name, model, *errors])
        panels["Texp"].set_ylabel("Relative prediction error")
        panels["Texp"].figure.legend(*panels["Texp"].get_legend_handles_labels(), loc="outside upper center", ncols=4)
        study.save("times")
        study.table("RPE at fixed Texp", ["Parameter", "Model", *map(str, times)], sorted(rows))

    def sudden(self) -> None:
        """Compare sudden with exponential growth, under one prior."""
        rows, ranges = [], RANGES | {"Texp": float(np.log(250))}
        for model in ("2", "2-sudden"):
            name = f"sudden/{model}-{self.size.bases}"
            analysis = self.analysis(model, 100, self.size.rows, parameters={"Texp": {"loguniform": [2, 500]}})
            scores = self.study.validate(name, self.study.write(name, analysis), self.size.pods)
            rows.append([model, *cells(own_scale(scores), ranges)])
        self.study.table("Sudden growth", ["Model", *HEADER], rows)

    def sequencing(self) -> None:
        """Analyse sequenced data with tables of perfect data, as the paper did."""
        study, size, rows = self.study, self.size, []
        panels = dict(zip(["N1", "N02", "Texp"], study.panels(1, 3, sharey=True), strict=True))
        for individuals, depth in EFFORTS:
            name = f"sequencing/{individuals}-{size.bases}"
            perfect = self.analysis(2, 200, size.sequencing_rows, samples=dict.fromkeys(["pop1", "pop2"], individuals))
            file = study.write(name, perfect)
            found = {"perfect": own_scale(study.validate(name, file, size.few_pods))}
            rows.append([individuals, "perfect", *cells(found["perfect"]), study.rejected(name)])
            for error in (0, 0.001, 0.01):
                data = perfect["data"] | {"sequencing": {"depth": depth, "error_rate": error}}
                truth = study.write(f"{name}-{error}", perfect | {"data": data})
                flags: list[str | Path] = ["--truth", truth, "--reuse", study.folder / name]
                found[str(error)] = scores = own_scale(study.validate(f"{name}-{error}", file, size.few_pods, *flags))
                rows.append([individuals, error, *cells(scores), study.rejected(f"{name}-{error}")])
            for key, panel in panels.items():
                errors = [rpe(scores[key], RANGES[key]) for scores in found.values()]
                panel.semilogy(list(found), errors, "o-", label=f"{individuals} at depth {depth}")
                panel.set(xlabel="Error rate", title=label(key))
        panels["N1"].set_ylabel("Relative prediction error")
        panels["N1"].figure.legend(*panels["N1"].get_legend_handles_labels(), loc="outside upper center", ncols=4)
        study.save("sequencing")
        study.table("Sequencing", ["Individuals", "Error rate", *HEADER, "Fit rejected"], rows)

    def effort(self) -> None:
        """Spend the same reads in five ways, with default settings and the sequencing mirrored in the tables."""
        size, name = self.size, f"effort/{self.size.bases}"
        loci = size.bases // 1000
        data = {"sequencing": {"depth": 4, "error_rate": 0.001}}
        design = example("elleouet-aitken-2", genome={"length": 200}, data=data, statistics=["default"])
        design["inference"] = {"method": "loclinear", "simulations": size.sequencing_rows}
        ways = [(50, 4, loci), (20, 10, loci), (4, 50, loci), (10, 4, 5 * loci), (4, 10, 5 * loci)]
        vary = "--vary=samples:data.sequencing.depth:genome.loci=" + ",".join(":".join(map(str, way)) for way in ways)
        folder = self.study.step(name, "validate", self.study.write(name, design), f"--pods={size.pods // 2}", vary)
        found = read_trials(folder / "pods.tsv").values()
        rows = [[*way, *cells(own_scale(scores))] for way, scores in zip(ways, found, strict=True)]
        self.study.table("Effort, mirrored", ["Individuals", "Depth", "Loci", *HEADER], rows)

    def spectrum(self) -> None:
        """Put the same data sets to ABC, the composite likelihood and the sequential method."""
        study, pods, rows = self.study, self.size.run_pods, []
        for model in MODELS:
            found = {"glm": {name: t.only(slice(pods)) for name, t in self.unphased(model, 100).items()}}
            plain: Json = self.analysis(model, 100, self.size.rows, data={"phased": True}) | {"inference": {}}
            for method in ("sfs", "sequential"):
                name = f"{method}/model-{model}-{self.size.bases}"
                found[method] = own_scale(study.validate(name, study.write(name, plain), pods, f"--method={method}"))
            rows += [[model, method, *cells(scores)] for method, scores in found.items()]
        study.table("Methods", ["Model", "Method", *HEADER], rows)


def main() -> None:
    """Run the experiments."""
    names = ["layouts", "truths", "times", "sudden", "sequencing", "effort", "spectrum"]
    study = Study("elleouet-aitken", SIZES, names, __doc__)
    experiments = Experiments(study)
    for name in study.chosen:
        getattr(experiments, name)()
    study.finish()


if __name__ == "__main__":
    main()
