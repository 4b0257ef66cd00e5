"""What the two papers' studies share: steps that are run once, their costs, and scores of test data sets."""

import argparse
import csv
import hashlib
import json
import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from ruamel.yaml import YAML

import peer
from peer import Json

plt.rcParams.update(
    {
        "svg.fonttype": "none",
        "svg.hashsalt": "demeflow",
        "font.family": "sans-serif",
        "font.sans-serif": ["DejaVu Sans"],
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": plt.cycler(color=["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#555555"]),
        "legend.frameon": False,
        "lines.markersize": 4,
    }
)

type Numbers = NDArray[np.float64]


@dataclass
class Trials:
    """One parameter's truths and estimates, over test data sets."""

    truth: Numbers
    mean: Numbers
    mode: Numbers
    low: Numbers  # the central 95% interval
    high: Numbers
    hdi_low: Numbers
    hdi_high: Numbers

    def only(self, which: NDArray[np.bool_] | slice) -> "Trials":
        """Keep some of the data sets."""
        return Trials(*(column[which] for column in vars(self).values()))

    def logged(self) -> "Trials":
        """Take natural logarithms."""
        return Trials(*(np.log(column) for column in vars(self).values()))

    @property
    def error(self) -> float:
        """The mean absolute error of the posterior mean."""
        return float(np.abs(self.mean - self.truth).mean())

    @property
    def width(self) -> float:
        """The mean width of the central interval."""
        return float((self.high - self.low).mean())

    @property
    def coverage(self) -> float:
        """The share of central intervals that hold the truth."""
        return float(((self.low <= self.truth) & (self.truth <= self.high)).mean())

    @property
    def hdi_width(self) -> float:
        """The mean width of the highest-density interval."""
        return float((self.hdi_high - self.hdi_low).mean())

    @property
    def hdi_coverage(self) -> float:
        """The share of highest-density intervals that hold the truth."""
        return float(((self.hdi_low <= self.truth) & (self.truth <= self.hdi_high)).mean())


type Scores = dict[str, Trials]


def read_trials(file: Path, truths: Scores | None = None) -> dict[str, Scores]:
    """Read pods.tsv, by design and parameter; or estimates.tsv, whose truths are given."""
    lines: dict[str, dict[str, list[list[float]]]] = defaultdict(lambda: defaultdict(list))
    with file.open() as text:
        for line in csv.DictReader(text, delimiter="\t"):
            name = line["parameter"]
            truth = truths[name].truth[int(line["row"]) - 1] if truths else line["truth"]
            hdi = "hdi95" if truths else "hdi"
            numbers = [truth, *(line[key] for key in ("mean", "mode", "q025", "q975", f"{hdi}_low", f"{hdi}_high"))]
            lines[line.get("design", "NA")][name].append([float(x) for x in numbers])
    return {design: {name: Trials(*np.array(rows).T) for name, rows in own.items()} for design, own in lines.items()}


def example(name: str, **sections: Any) -> Json:  # noqa: ANN401
    """Return one of the product's examples, with keys added to its sections, or sections replaced."""
    analysis: Json = YAML(typ="safe").load(peer.ROOT / "examples" / f"{name}.yaml")
    for key, value in sections.items():
        analysis[key] = analysis.get(key, {}) | value if isinstance(value, dict) else value
    return analysis


def settings(values: Mapping[str, object]) -> list[str]:
    """Return the --set flags that fix or sweep truths."""
    return [f"--set={name}={value}" for name, value in values.items()]


class Study:
    """A folder of steps. A step that has run with the same inputs is not run again, and tables grow in place."""

    def __init__(self, name: str, scales: Iterable[str], experiments: Iterable[str], description: str | None) -> None:
        """Read the command line."""
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("experiments", nargs="*", choices=list(experiments), help="default: all")
        parser.add_argument("--scale", choices=list(scales), default="smoke")
        parser.add_argument("--out", type=Path, default=peer.ROOT / "out")
        args = parser.parse_args()
        self.scale: str = args.scale
        self.chosen: list[str] = args.experiments or list(experiments)
        self.folder: Path = args.out.resolve() / name
        self.results = self.folder / f"results-{self.scale}"
        self.results.mkdir(parents=True, exist_ok=True)
        self.costs: dict[str, float] = {}  # CPU seconds of the steps used, counting every time that each has run
        self.text: list[str] = []

    def write(self, name: str, analysis: Json) -> Path:
        """Write an analysis file."""
        file = self.folder / f"{name}.yaml"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(analysis, indent=1))
        return file

    def step(self, name: str, *args: str | Path, after: Path | None = None) -> Path:
        """Run a command into the folder of that name. It is stale if a file that it names, or after, has changed."""
        folder, stamp = self.folder / name, self.folder / f"{name}.step.json"
        files = [arg for arg in (*args, after) if isinstance(arg, Path) and arg.is_file()]
        inputs = [*map(str, args), *(hashlib.sha256(file.read_bytes()).hexdigest() for file in files)]
        record: Json = json.loads(stamp.read_text()) if stamp.exists() else {"inputs": None, "cpu_seconds": 0}
        if record["inputs"] != inputs:
            if args[0] == "estimate":  # It has nothing to resume, and refuses the folder of a shorter table.
                shutil.rmtree(folder, ignore_errors=True)
            done = peer.demeflow(*args, "--out", folder)
            print(f"{name}: {done.cpu_seconds:.0f} CPU s", flush=True)
            record = {"inputs": inputs, "cpu_seconds": record["cpu_seconds"] + done.cpu_seconds}
            stamp.write_text(json.dumps(record))
        self.costs[name] = record["cpu_seconds"]
        return folder

    def validate(self, name: str, file: Path, pods: int, *flags: str | Path) -> Scores:
        """Validate one design."""
        return read_trials(self.step(name, "validate", file, f"--pods={pods}", *flags) / "pods.tsv")["NA"]

    def estimate(self, name: str, table: str, test: str, *flags: str | Path) -> Scores:
        """Analyse the test data of a validation again, with the table of another step."""
        files: list[str | Path] = ["--table", self.folder / table / "table.tsv.gz"]
        files += ["--observed", self.folder / test / "test-data.tsv.gz"]
        truths = read_trials(self.folder / test / "pods.tsv")["NA"]
        return read_trials(self.step(f"{test}-{name}", "estimate", *files, *flags) / "estimates.tsv", truths)["NA"]

    def rejected(self, name: str) -> float:
        """Return the share of a validation's data sets that the test of fit rejected."""
        return float(json.loads((self.folder / name / "validation.json").read_text())["fit_rejected05"])

    def table(self, title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Add a Markdown table to the summary, with numbers to three digits."""
        lines = [header, ["---"] * len(header), *([show(x) for x in row] for row in rows)]
        self.text += [f"## {title}", "", *("| " + " | ".join(line) + " |" for line in lines), ""]

    def panels(self, rows: int, columns: int, **options: Any) -> Any:  # noqa: ANN401
        """Start a figure, and return its panels in one list."""
        size = (max(6, 2.3 * columns), 0.3 + 2.3 * rows)
        return plt.subplots(rows, columns, figsize=size, layout="constrained", squeeze=False, **options)[1].ravel()

    def save(self, name: str) -> None:
        """Save the figure in hand."""
        plt.savefig(self.results / f"{self.folder.name}-{name}.svg", metadata={"Date": None, "Creator": None})
        plt.close()

    def finish(self) -> None:
        """Write and print the summary."""
        costs: dict[str, float] = defaultdict(float)
        for name, seconds in self.costs.items():
            costs[name.split("/")[0]] += seconds / 60
        self.table("CPU minutes", ["Steps", "Minutes"], [*costs.items(), ("all", sum(costs.values()))])
        (self.results / "summary.md").write_text("\n".join(self.text))
        print("\n".join(self.text), f"The summary and figures are in {self.results}", sep="\n")


def show(x: object) -> str:
    """Write a number to three digits, without an exponent."""
    if not isinstance(x, float):
        return str(x)
    return np.format_float_positional(x, precision=3, fractional=False, trim="-")


def against_truth(panel: Any, trials: Trials, label: str, hdi: bool = False) -> None:  # noqa: ANN401
    """Draw estimates and their intervals against the truths: means and central intervals, or modes and HDIs."""
    point, low, high = (trials.mode, trials.hdi_low, trials.hdi_high) if hdi else (trials.mean, trials.low, trials.high)
    gap = np.full_like(low, np.nan)  # One broken line makes a far smaller file than a line for each.
    panel.plot(np.c_[trials.truth, trials.truth, gap].ravel(), np.c_[low, high, gap].ravel(), lw=0.7, alpha=0.5)
    panel.plot(trials.truth, point, ".", color="C1")
    panel.plot(*[[trials.truth.min(), trials.truth.max()]] * 2, color="black", lw=0.7)
    panel.set(xlabel=f"True {label}", ylabel="Estimate")
    panel.locator_params(nbins=4)
