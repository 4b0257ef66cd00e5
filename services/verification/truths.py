"""Random true histories, and msprime's data under them, for the studies of the spectrum's methods."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msprime
import numpy as np

from peer import Json, Locus, demeflow, demography, read_result, remove_calls, simulate, write_data

RATE, SNPS, LOCI, MISSING = 1e-8, 20_000, 800, 0.2


@dataclass
class Truth:
    """A history of populations A, B and so on, and what a study scores."""

    graph: Json
    samples: dict[str, int]
    values: dict[str, float]
    facts: Json = field(default_factory=dict)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def steps(sizes: Sequence[float], ends: Sequence[float]) -> list[Json]:
    """Return epochs, oldest first."""
    return [{"start_size": size, "end_time": end} for size, end in zip(sizes, ends, strict=True)]


def pair(ancestor: list[Json], a: list[Json], b: list[Json]) -> Json:
    return {
        "time_units": "generations",
        "demes": [
            {"name": "X", "epochs": ancestor},
            {"name": "A", "ancestors": ["X"], "epochs": a},
            {"name": "B", "ancestors": ["X"], "epochs": b},
        ],
        "migrations": [],
        "pulses": [],
    }


def add_flow(graph: Json, rng: np.random.Generator, size: float, split: float) -> Json:
    """Add one kind of gene flow, and return what it is."""
    kind = str(rng.choice(["constant", "recent", "early", "pulse"]))
    migrants = log_uniform(rng, 0.1, 3)  # 2Nm
    routes = [[("A", "B")], [("B", "A")], [("A", "B"), ("B", "A")]][rng.integers(2 if kind == "pulse" else 3)]
    when = split * rng.uniform(0.1, 0.6)
    for source, dest in routes:
        if kind == "pulse":
            share = rng.uniform(0.05, 0.3)
            graph["pulses"].append({"sources": [source], "dest": dest, "proportions": [share], "time": when})
            continue
        limits = {"constant": {}, "recent": {"start_time": when}, "early": {"end_time": when}}[kind]
        graph["migrations"].append({"source": source, "dest": dest, "rate": migrants / (2 * size)} | limits)
    return {"flow": kind, "migrants": 0 if kind == "pulse" else migrants}


def two_populations(rng: np.random.Generator, family: str) -> Truth:
    """Draw a plain split, one with random features, or one with more changes of size than a search tries."""
    size = log_uniform(rng, 10_000, 50_000)
    split = size * log_uniform(rng, 0.15, 2)

    def branch(young: float, old: float, now: float) -> list[Json]:
        changes = {"plain": 0, "features": int(rng.random() < 0.4), "outside": 5}[family]
        sizes = [now]
        for _ in range(changes):
            factor = log_uniform(rng, 2, 6) if family == "features" else log_uniform(rng, 1.1, 2)
            sizes.append(sizes[-1] * factor ** rng.choice([-1, 1]))
        times = np.sort(rng.uniform(0.05, 0.8, changes)) * (old - young) + young
        return steps(sizes[::-1], [*times[::-1], young])

    sizes = [size * log_uniform(rng, 0.3, 3) for _ in range(2)]
    graph = pair(branch(split, split + 2 * size, size), branch(0, split, sizes[0]), branch(0, split, sizes[1]))
    facts = add_flow(graph, rng, size, split) if family != "plain" and rng.random() < 0.5 else {}
    return Truth(graph, {"A": 10, "B": 10}, {"T": split, "N_X": size, "N_A": sizes[0], "N_B": sizes[1]}, facts)


def many_populations(rng: np.random.Generator, count: int, admixed: bool) -> Truth:
    """Draw a tree with uneven sizes, some of which change, and perhaps a pulse of 20% between non-sisters."""
    size, names = 20_000, "ABCDEFGH"[:count]
    times = np.cumsum([size * log_uniform(rng, 0.2, 0.8) for _ in range(count - 1)])
    demes: dict[str, Json] = {name: {"name": name, "end": 0.0} for name in names}
    newick, open_ = {name: name for name in names}, list(names)
    for time in times:
        first, second = sorted((open_.pop(rng.integers(len(open_))) for _ in range(2)), key=min)
        parent = "".join(sorted(first + second))
        demes[parent] = {"name": parent, "end": float(time)}
        newick[parent] = f"({newick[first]},{newick[second]})"
        open_.append(parent)
        for child in (first, second):
            demes[child] |= {"parent": parent, "start": float(time)}
    listed: list[Json] = []
    for name, deme in reversed(demes.items()):
        end = float(deme["end"])
        start = float(deme.get("start", end + 2 * size))
        sizes, ends = [size * log_uniform(rng, 0.4, 2.5)], [end]
        if rng.random() < 0.2:
            sizes, ends = [sizes[0] * 3 ** float(rng.choice([-1, 1])), *sizes], [(start + end) / 2, end]
        ancestors = {"ancestors": [deme["parent"]]} if "parent" in deme else {}
        listed.append({"name": name, "epochs": steps(sizes, ends)} | ancestors)
    graph: Json = {"time_units": "generations", "demes": listed, "pulses": []}
    facts: Json = {"newick": newick[open_[0]] + ";"}
    if admixed:
        pairs = [(a, b) for a in names for b in names if demes[a]["parent"] != demes[b]["parent"]]
        source, dest = pairs[rng.integers(len(pairs))]
        time = 0.4 * min(float(demes[source]["start"]), float(demes[dest]["start"]))
        graph["pulses"].append({"sources": [source], "dest": dest, "proportions": [0.2], "time": time})
        facts["admixed"] = "_".join(sorted([source, dest]))
    return Truth(graph, dict.fromkeys(names, 8), {"T": float(times[-1])}, facts)


def branch_length(truth: Truth) -> float:
    """Return the mean length of a genealogy, roughly."""
    trees = msprime.sim_ancestry(truth.samples, demography=demography(truth.graph), num_replicates=60, random_seed=1)
    return float(np.mean([one.first().total_branch_length for one in trees]))


def linked_loci(truth: Truth, rng: np.random.Generator, loci: int, length: int) -> Iterator[Locus]:
    for locus in simulate(truth.graph, truth.samples, loci, length, RATE, RATE / 2, rng):
        yield remove_calls(locus, MISSING, rng)


def write_linked(folder: Path, truth: Truth, rng: np.random.Generator) -> Json:
    """Write about SNPS SNPs in recombining loci with gaps, once, and return the analysis without a model."""
    length = round(SNPS / (LOCI * RATE * branch_length(truth)))
    if not (folder / "written").exists():
        write_data(folder, truth.samples, linked_loci(truth, rng, LOCI, length))
        (folder / "written").touch()
    return {
        "genome": {"loci": LOCI, "length": length, "mutation_rate": RATE, "recombination_rate": RATE / 2},
        "data": {"vcf": "data.vcf", "popmap": "popmap.tsv", "locus": "chrom"},
    }


def plain_split() -> Json:
    """Return the model that `init --template split` writes, with ranges that hold every truth here."""
    sizes = {name: {"loguniform": [200, 1e6]} for name in ("N_X", "N_A", "N_B")}
    ends = [{"start_size": "N_X", "end_time": "T"}], [{"start_size": "N_A"}], [{"start_size": "N_B"}]
    return {"parameters": sizes | {"T": {"loguniform": [100, 1e6]}}, "demography": pair(*ends)}


def run(folder: Path, name: str, analysis: Mapping[str, object], *flags: str) -> Json:
    """Run an analysis afresh on one thread, and return its result with the CPU time as `seconds`."""
    (folder / f"{name}.yaml").write_text(json.dumps(analysis))
    shutil.rmtree(folder / name, ignore_errors=True)
    done = demeflow("run", folder / f"{name}.yaml", "--out", folder / name, "--threads=1", *flags)
    return read_result(folder / name) | {"seconds": done.cpu_seconds}


def holds(parameter: Json, truth: float) -> bool:
    return bool(parameter["q025"] <= truth <= parameter["q975"])
