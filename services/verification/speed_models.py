"""The simulator's speed beside ms, scrm and msprime, on many models that it was not tuned to."""

import re
import sys
import tempfile
import time
from pathlib import Path

import demes
import msprime
import numpy as np

from models import Model, random_graph, sampled, specification_graph
from peer import demography
from speed import Timer, microseconds, ms_timers, ours, row

EXAMPLES = """bottleneck browning_america gutenkunst_ooa jacobs_papuans line_topology minimal offshoots
stepping_stone_model zigzag""".split()
MUTATION_RATE = 1.25e-8


def msprime_timer(model: Model, rho: float, length: int) -> Timer:
    """Ancestry alone, without mutations or output."""
    samples, history = {deme: n for deme, n, _ in model.samples}, demography(model.graph)
    rate = rho / (4 * model.size() * length)

    def run(loci: int) -> float:
        start = time.process_time()
        for _ in msprime.sim_ancestry(
            samples,
            demography=history,
            sequence_length=length,
            recombination_rate=rate,
            num_replicates=loci,
            record_provenance=False,
        ):
            pass
        return time.process_time() - start

    return run


def sweep(seed: int) -> None:
    rng = np.random.default_rng(seed)
    graphs = [(name, specification_graph(name)) for name in EXAMPLES]
    graphs += [(f"random {i + 1}", random_graph(rng)) for i in range(15)]
    cases = [(n, rho) for n in (10, 40, 200, 1000) for rho in (0, 0.3, 3, 10, 30, 100)]
    chosen = [(*graph, *cases[i]) for graph, i in zip(graphs, rng.permutation(len(cases)), strict=True)]
    large = [(5, 10, 1000), (5, 200, 1000), (2, 40, 300), (9, 40, 1000), (10, 1000, 300)]
    chosen += [(*graphs[i], n, rho) for i, n, rho in large]
    print("| model | haplotypes | θ | ρ | µs a locus | times ms | times scrm | times msprime |\n" + "|---" * 8 + "|")
    for name, graph, haplotypes, rho in chosen:
        model, theta = sampled(name, graph, haplotypes // 2), max(rho, 1) * float(rng.choice([0.25, 1]))
        length = max(100, round(theta / (4 * model.size() * MUTATION_RATE)))
        resolved = demes.Graph.fromdict(graph).in_generations()
        counts = {deme: 2 * n for deme, n, _ in model.samples}
        history = demes.to_ms(resolved, N0=model.size(), samples=[counts.get(d.name, 0) for d in resolved.demes])
        if "-I" not in history:  # ms takes a lone deme's sizes under other flags.
            for flag, plain in (("-n", "-eN 0"), ("-g", "-G"), (r"-en (\S+)", r"-eN \1"), (r"-eg (\S+)", r"-eG \1")):
                history = re.sub(f"{flag} 1 ", f"{plain} ", history)
        timers = ms_timers(f"{haplotypes} -t {theta} -r {rho} {length} {history}")
        if rho > 100:
            timers["msprime"] = msprime_timer(model, rho, length)
        with tempfile.TemporaryDirectory() as folder:
            timers["demeflow"] = ours(model.arguments(Path(folder), theta, rho, length))
            row([name, haplotypes, theta, rho], microseconds(timers, 0.6, 1), ["ms", "scrm", "msprime"])


if __name__ == "__main__":
    sweep(int(sys.argv[1]))
