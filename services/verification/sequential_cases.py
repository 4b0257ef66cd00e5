"""The data sets on which the sequential method is measured. msprime simulates all but the costly designs'."""

import copy
import gzip
import itertools
import json
import math
import shutil
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msprime
import numpy as np

from peer import Json, Locus, demography, remove_calls, simulate, to_locus, write_data

type Truth = dict[str, float]


@dataclass
class Case:
    """An analysis, and how its data sets come about."""

    analysis: Json
    count: int = 1
    fixed: list[Truth] = field(default_factory=list)  # truths, in turn; what they omit comes from the prior
    missing: float = 0  # share of individuals lost at each locus
    linked: bool = False  # the loci are adjacent windows of one chromosome
    true_demography: Json | None = None
    mutation_factors: tuple[float, ...] = (1,)  # taken in turn by equal shares of the loci
    recombination_factor: float = 1


def split(ancestor: str, time: str, first: Json, second: Json) -> Json:
    """Return the graph of two populations with one ancestor."""
    return {
        "time_units": "generations",
        "demes": [
            {"name": "ancestor", "epochs": [{"start_size": ancestor, "end_time": time}]},
            {"name": "pop1", "ancestors": ["ancestor"], "epochs": [first]},
            {"name": "pop2", "ancestors": ["ancestor"], "epochs": [second]},
        ],
    }


def li_jakobsson(model: int, loci: int) -> Json:
    """Return Li & Jakobsson's model 1 or 3."""
    parameters = {"T": {"uniform": [0, 0.5]}, "m12": {"uniform": [0, 5]}, "m21": {"uniform": [0, 5]}}
    graph = split("15000", "40000 * T", {"start_size": 10000}, {"start_size": 5000})
    if model != 1:
        parameters |= {f"N{i}_past": {"uniform": [100, 10000]} for i in (1, 2)}
        parameters |= {f"N{i}": {"uniform": [10000, 200000]} for i in (1, 2)}
        graph = split(
            "N1_past + N2_past", "40000 * T", *({"start_size": f"N{i}_past", "end_size": f"N{i}"} for i in (1, 2))
        )
    graph["migrations"] = [
        {"source": "pop1", "dest": "pop2", "rate": "m12 / 40000"},
        {"source": "pop2", "dest": "pop1", "rate": "m21 / 40000"},
    ]
    return {
        "parameters": parameters,
        "demography": graph,
        "samples": {"pop1": 50, "pop2": 50},
        "genome": {"loci": loci, "length": 100000, "mutation_rate": 1.25e-9, "recombination_rate": 1e-8},
        "data": {"locus": "chrom", "phased": True, "min_mac": 11},
        "statistics": ["li-jakobsson"],
    }


def elleouet_aitken(model: int, loci: int) -> Json:
    """Return Elleouet & Aitken's model 2 or 4."""
    size = {"uniform": [10000, 100000]}
    analysis: Json = {
        "parameters": {"N1": size, "N2": size, "N02": {"uniform": [2, 1000]}, "Texp": {"loguniform": [2, 10000]}},
        "demography": {
            "time_units": "generations",
            "demes": [
                {"name": "pop1", "epochs": [{"start_size": "N1"}]},
                {
                    "name": "pop2",
                    "ancestors": ["pop1"],
                    "start_time": "Texp",
                    "epochs": [{"start_size": "N02", "end_size": "N2"}],
                },
            ],
        },
        "samples": {"pop1": 10, "pop2": 10},
        "genome": {"loci": loci, "length": 100, "mutation_rate": 1e-8, "recombination_rate": 1e-8},
        "data": {"locus": "chrom", "phased": False, "ancestral": "ref"},
        "statistics": ["msabc-unphased"],
    }
    if model == 4:
        analysis["parameters"]["m21"] = {"uniform": [0.001, 0.01]}
        analysis["demography"]["migrations"] = [{"source": "pop1", "dest": "pop2", "rate": "m21"}]
    return analysis


def rad(loci: int = 1000) -> Json:
    """Return a split with log-uniform priors, short unphased loci and the default statistics."""
    size = {"loguniform": [5000, 200000]}
    return {
        "parameters": {"NA": size, "N1": size, "N2": size, "T": {"loguniform": [1000, 500000]}},
        "demography": split("NA", "T", {"start_size": "N1"}, {"start_size": "N2"}),
        "samples": {"pop1": 10, "pop2": 10},
        "genome": {"loci": loci, "length": 100, "mutation_rate": 2e-8, "recombination_rate": 0},
        "data": {"locus": "chrom"},
    }


def long_loci(length: int) -> Json:
    """Return the same split with 20 long loci that recombine."""
    analysis = rad(20)
    analysis["parameters"] = {name: {"loguniform": [2000, 100000]} for name in analysis["parameters"]}
    analysis["genome"] |= {"length": length, "mutation_rate": 1.25e-8, "recombination_rate": 1e-8}
    return analysis


def many_parameters() -> Json:
    """Return four populations with growth and migration, which have 22 parameters."""
    size, time, rate = ({"loguniform": bounds} for bounds in ([5000, 50000], [2000, 20000], [1e-6, 1e-4]))
    parameters: Json = {"N_old": size, "N_middle": size, "N0": size, "T_old": time, "T_middle": time}
    first = [
        {"start_size": "N_old", "end_time": "T_middle + T_old"},
        {"start_size": "N_middle", "end_time": "T_middle"},
    ]
    demes: list[Json] = [{"name": "pop0", "epochs": [*first, {"start_size": "N0"}]}]
    migrations: list[Json] = []
    for i in (1, 2, 3):
        parameters |= {f"founders{i}": size, f"N{i}": size, f"T{i}": time, f"to{i}": rate, f"from{i}": rate}
        epoch = {"start_size": f"founders{i}", "end_size": f"N{i}"}
        demes.append({"name": f"pop{i}", "ancestors": ["pop0"], "start_time": f"T{i}", "epochs": [epoch]})
        migrations += [{"source": "pop0", "dest": f"pop{i}", "rate": f"to{i}"}]
        migrations += [{"source": f"pop{i}", "dest": "pop0", "rate": f"from{i}"}]
    parameters |= {"m12": rate, "m23": rate}
    migrations += [{"demes": [f"pop{i}", f"pop{i + 1}"], "rate": f"m{i}{i + 1}"} for i in (1, 2)]
    return {
        "parameters": parameters,
        "demography": {"time_units": "generations", "demes": demes, "migrations": migrations},
        "samples": {f"pop{i}": 10 for i in range(4)},
        "genome": {"loci": 5000, "length": 150, "mutation_rate": 1.5e-8, "recombination_rate": 1e-8},
        "data": {"locus": "chrom"},
    }


def corners(analysis: Json) -> list[Truth]:
    """Return every corner of the prior, 1% inside its bounds."""
    priors = analysis["parameters"]
    return [
        {name: quantile(prior, u) for (name, prior), u in zip(priors.items(), corner, strict=True)}
        for corner in itertools.product((0.01, 0.99), repeat=len(priors))
    ]


def hard_cases() -> dict[str, Case]:
    """Return the analyses that break a simple emulator."""
    ridge, modes, idle, linked = rad(), rad(), rad(), rad(500)
    ridge["parameters"]["mu"] = {"loguniform": [5e-9, 5e-8]}
    ridge["genome"]["mutation_rate"] = "mu"
    del modes["parameters"]["N1"]
    modes["parameters"]["x"] = {"uniform": [-1, 1]}  # its sign cannot be known
    modes["demography"]["demes"][1]["epochs"] = [{"start_size": "5000 + 100000 * x * x"}]
    idle["parameters"]["idle"] = {"uniform": [0, 1]}
    linked["parameters"] = {name: {"loguniform": [2000, 20000]} for name in linked["parameters"]}
    linked["genome"] |= {"length": 500, "recombination_rate": 1e-8}
    linked["data"] = {"locus": "window", "callable": "callable.bed", "windows": {"gap": 0}}
    edge = {"T": 0.1, "m12": 2, "m21": 1, "N1_past": 5000, "N2_past": 108, "N1": 100000, "N2": 50000}
    return {
        "corners-rad": Case(rad(), 16, corners(rad()), missing=0.2),
        "corners-ea2": Case(elleouet_aitken(2, 2000), 16, corners(elleouet_aitken(2, 2000))),
        "corner-lj3": Case(li_jakobsson(3, 2000), 2, [edge]),
        "ridge": Case(ridge, 20),
        "modes": Case(modes, 20),
        "ea4": Case(elleouet_aitken(4, 2000), 20),
        "idle": Case(idle, 10),
        "few-loci": Case(rad(50), 50, missing=0.2),
        "adjacent": Case(linked, 30, linked=True),
    }


def wrong_cases(truth: Truth) -> dict[str, Case]:
    """Return a split and model 1 with data that they did not produce, beside data that model 1 did."""
    analysis = li_jakobsson(1, 1000)
    ghost = copy.deepcopy(analysis["demography"])
    ghost["demes"].insert(0, {"name": "ghost", "epochs": [{"start_size": 10000}]})
    ghost["demes"][1] |= {"ancestors": ["ghost"], "start_time": 60000}
    ghost["pulses"] = [{"sources": ["ghost"], "dest": "pop2", "time": 1000, "proportions": [0.15]}]
    long_loci = rad()
    long_loci["genome"] |= {"length": 1000}
    young: Truth = {"NA": 50000, "N1": 30000, "N2": 50000, "T": 5000}
    return {
        "split-varies": Case(long_loci, 12, [young], mutation_factors=(2 / 11, 20 / 11)),
        "right-model": Case(analysis, fixed=[truth]),
        "ghost": Case(analysis, fixed=[truth], true_demography=ghost),
        "mutation-varies": Case(analysis, fixed=[truth], mutation_factors=(2 / 11, 20 / 11)),
        "recombination-2x": Case(analysis, fixed=[truth], recombination_factor=0.5),
        "recombination-10x": Case(analysis, fixed=[truth], recombination_factor=0.1),
    }


def studies() -> dict[str, dict[str, Case]]:
    """Return the cases of each study."""
    first: Truth = {"T": 0.1, "m12": 2, "m21": 1}
    third = first | {"N1_past": 8000, "N2_past": 5000, "N1": 100000, "N2": 50000}
    # In this order, the first few already span the range.
    times = [third | {"T": 0.01 + 0.48 * step / 9} for step in (0, 9, 4, 7, 2, 5, 1, 8, 3, 6)]
    return {
        "papers": {
            "lj1": Case(li_jakobsson(1, 10000), fixed=[first]),
            "lj3-times": Case(li_jakobsson(3, 10000), 10, times),
        },
        "calibration": {
            "rad": Case(rad(), 200, missing=0.2),
            "ea2": Case(elleouet_aitken(2, 2000), 200),
            "lj3": Case(li_jakobsson(3, 2000), 50),
            "100kb": Case(long_loci(100_000), 50),
        },
        "hard": hard_cases(),
        "wrong": wrong_cases(first),
    }


def costly_designs() -> dict[str, tuple[Json, int]]:
    """Return the designs on which msprime would take longer than the runs, each with a number of data sets."""
    return {
        "many-loci": (rad(20000), 40),
        "1Mb": (long_loci(1_000_000), 40),
        "22-parameters": (many_parameters(), 20),
        "lj1": (li_jakobsson(1, 10000), 40),
        "lj3": (li_jakobsson(3, 10000), 40),
    }


def quantile(prior: Json, u: float) -> float:
    """Invert a uniform or log-uniform prior."""
    [(kind, (low, high))] = prior.items()
    return float(low + u * (high - low) if kind == "uniform" else low * math.exp(u * math.log(high / low)))


def evaluate(node: Any, truth: Truth, key: str = "") -> Any:  # noqa: ANN401
    """Replace the expressions of this file's graphs by their values."""
    if isinstance(node, dict):
        return {k: evaluate(v, truth, k) for k, v in node.items()}
    if isinstance(node, list):
        return [evaluate(v, truth) for v in node]
    if isinstance(node, str) and key.endswith(("_size", "_time", "rate")):
        return eval(node, {}, truth)
    return node


def common_snps(loci: Iterable[Locus], min_mac: int) -> Iterator[Locus]:
    """Apply the filter that the analysis declares, which keeps the files small."""
    for locus in loci:
        derived = (locus.calls == 1).sum(axis=1)
        keep = np.minimum(derived, locus.calls.shape[1] - derived) >= min_mac
        yield Locus(locus.positions[keep], locus.calls[keep])


def observed_loci(case: Case, truth: Truth, rng: np.random.Generator) -> Iterable[Locus]:
    """Simulate one data set."""
    samples, genome = case.analysis["samples"], evaluate(case.analysis["genome"], truth)
    graph = evaluate(case.true_demography or case.analysis["demography"], truth)
    count, length, mutation = genome["loci"], genome["length"], genome["mutation_rate"]
    recombination = genome["recombination_rate"] * case.recombination_factor
    if case.linked:
        trees = msprime.sim_ancestry(
            samples,
            demography=demography(graph),
            sequence_length=count * length,
            recombination_rate=recombination,
            random_seed=int(rng.integers(1, 2**32)),
        )
        return [to_locus(trees, mutation, rng)]
    loci: Iterable[Locus] = itertools.chain.from_iterable(
        simulate(graph, samples, count // len(case.mutation_factors), length, mutation * factor, recombination, rng)
        for factor in case.mutation_factors
    )
    if case.missing:
        loci = (remove_calls(locus, case.missing, rng) for locus in loci)
    if min_mac := case.analysis["data"].get("min_mac"):
        loci = common_snps(loci, min_mac)
    return loci


def prepare(folder: Path, name: str, case: Case, index: int) -> Truth:
    """Write a data set, unless it is there, and its analysis. Return the truth."""
    rng = np.random.default_rng([zlib.crc32(name.encode()), index])
    truth = {key: quantile(prior, rng.random()) for key, prior in case.analysis["parameters"].items()}
    if case.fixed:
        truth |= case.fixed[index % len(case.fixed)]
    inference = {"method": "sequential", "neighbours": False}  # so that the intervals and the fit are the method's own
    analysis: Json = {"inference": inference, "seed": 1000 + index} | copy.deepcopy(case.analysis)
    analysis["data"] |= {"vcf": "data.vcf.gz", "popmap": "popmap.tsv"}
    if not (folder / "analysis.yaml").exists():
        write_data(folder, analysis["samples"], observed_loci(case, truth, rng), analysis["data"].get("phased", False))
        with (
            (folder / "data.vcf").open("rb") as plain,
            gzip.open(folder / "data.vcf.gz", "wb", compresslevel=1) as packed,
        ):
            shutil.copyfileobj(plain, packed)
        (folder / "data.vcf").unlink()
    if case.linked:
        (folder / "callable.bed").write_text(
            f"locus1\t0\t{analysis['genome'].pop('loci') * analysis['genome']['length']}\n"
        )
    (folder / "analysis.yaml").write_text(json.dumps(analysis, indent=1))
    return truth
