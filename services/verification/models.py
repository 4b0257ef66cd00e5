"""Demes models for checking the simulator: the specification's examples, and random ones."""

from dataclasses import dataclass
from pathlib import Path

import demes
import numpy as np

from peer import ROOT, Json

SPECIFICATION = ROOT.parent / "shared" / "data" / "demes_spec" / "examples"


@dataclass
class Model:
    """A graph with diploid samples, each (deme, individuals, time)."""

    name: str
    graph: Json
    samples: list[tuple[str, int, float]]

    def size(self) -> float:
        """The oldest size, which scales θ and ρ."""
        return float(demes.Graph.fromdict(self.graph).demes[0].epochs[0].start_size)

    def haplotypes(self) -> list[int]:
        return [2 * individuals for _, individuals, _ in self.samples]

    def arguments(self, folder: Path, theta: float, rho: float, length: int) -> list[str | Path]:
        """Write the graph, and return the arguments of `demeflow simulate`."""
        path = folder / "graph.yaml"
        demes.dump(demes.Graph.fromdict(self.graph), path)
        per_base = 1 / (4 * self.size() * length)
        samples = ",".join(f"{deme}={individuals}@{time}" for deme, individuals, time in self.samples)
        rates = [f"--mutation-rate={theta * per_base!r}", f"--recombination-rate={rho * per_base!r}"]
        return ["simulate", path, f"--samples={samples}", f"--length={length}", *rates]


def sampled(name: str, graph: Json, individuals: int, most_demes: int = 3) -> Model:
    """Share the individuals among the last demes that live today."""
    living = [d.name for d in demes.Graph.fromdict(graph).demes if d.end_time == 0][-most_demes:]
    living = living[: max(1, individuals // 2)]
    counts = np.bincount(np.arange(individuals) % len(living))
    return Model(name, graph, [(deme, int(n), 0) for deme, n in zip(living, counts, strict=True)])


def specification_graph(name: str) -> Json:
    graph: Json = demes.load(SPECIFICATION / f"{name}.yaml").asdict()
    return graph


def random_graph(rng: np.random.Generator, shapes: tuple[str, ...] = ("exponential",)) -> Json:
    """Up to five demes, with size changes, admixture, one-way migration and pulses."""

    def size() -> float:
        return round(float(10 ** rng.uniform(3.2, 4.7)))

    def epochs(start: float) -> list[Json]:
        ends = [*sorted((round(float(t)) for t in rng.uniform(1, start - 1, rng.integers(2))), reverse=True), 0]
        made: list[Json] = [{"start_size": size(), "end_time": end} for end in ends]
        for epoch in made:
            if rng.random() < 0.5:
                epoch.update(end_size=size(), size_function=str(rng.choice(shapes)))
        return made

    starts = sorted((round(float(10 ** rng.uniform(2.5, 4.5))) for _ in range(rng.integers(1, 5))), reverse=True)
    listed: list[Json] = [{"name": "d0", "epochs": [{"start_size": 10_000, "end_time": starts[0]}, *epochs(starts[0])]}]
    migrations: list[Json] = []
    pulses: list[Json] = []
    for i, start in enumerate(starts, 1):
        ancestors = [f"d{a}" for a in rng.permutation(i)[: rng.integers(1, 3)]]
        proportions = [1] if len(ancestors) == 1 else [0.25, 0.75]
        listed.append(
            {"name": f"d{i}", "start_time": start, "ancestors": ancestors, "proportions": proportions}
            | {"epochs": epochs(start)}
        )
        source, dest = (f"d{d}" for d in rng.permutation([i, int(rng.integers(i))]))
        if rng.random() < 0.7:
            rate = float(10 ** rng.uniform(-5.5, -3.7))
            migrations.append({"source": source, "dest": dest, "rate": rate, "start_time": start * 0.8})
        if rng.random() < 0.4:
            pulses.append({"sources": [dest], "dest": source, "proportions": [0.3], "time": start * 0.3})
    return {"time_units": "generations", "demes": listed, "migrations": migrations, "pulses": pulses}
