"""What the studies share: data simulated by msprime, written as a VCF, and timed commands."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import demes
import msprime
import numpy as np
import tskit
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
DEMEFLOW = os.environ.get("DEMEFLOW", str(ROOT / "bin" / "demeflow"))

type Json = dict[str, Any]


@dataclass
class Locus:
    """Sites by haplotypes: 0 is ancestral, 1 derived and -1 missing. Positions count from 0."""

    positions: NDArray[np.int64]
    calls: NDArray[np.int8]


def demography(graph: Json) -> msprime.Demography:
    """Read a Demes graph, given as plain data, with msprime's own importer."""
    parsed = demes.Graph.fromdict(graph).in_generations()
    model = msprime.Demography.from_demes(parsed)
    # The importer drops a jump in size that lands on the size at which the next, growing epoch ends.
    for event in model.events:
        if isinstance(event, msprime.PopulationParametersChange) and event.initial_size is None:
            sizes = {epoch.end_time: epoch.end_size for epoch in parsed[event.population].epochs}
            event.initial_size = sizes.get(event.time)
    return model


def to_locus(trees: tskit.TreeSequence, mutation_rate: float, rng: np.random.Generator) -> Locus:
    """Drop infinite-sites mutations on the trees. SNPs that share a base move to the next ones."""
    mutated = msprime.sim_mutations(
        trees,
        rate=mutation_rate,
        model=msprime.BinaryMutationModel(),
        discrete_genome=False,
        random_seed=int(rng.integers(1, 2**32)),
    )
    order = np.arange(mutated.num_sites)
    positions = np.maximum.accumulate(mutated.sites_position.astype(np.int64) - order) + order
    positions = np.minimum(positions, int(trees.sequence_length) - mutated.num_sites + order)
    return Locus(positions[positions >= 0], mutated.genotype_matrix().astype(np.int8)[positions >= 0])


def simulate(
    graph: Json,
    samples: Mapping[str, int],
    loci: int,
    length: int,
    mutation_rate: float,
    recombination_rate: float,
    rng: np.random.Generator,
) -> Iterator[Locus]:
    """Yield independent loci for diploid samples, ordered by population."""
    for trees in msprime.sim_ancestry(
        dict(samples),
        demography=demography(graph),
        sequence_length=length,
        recombination_rate=recombination_rate,
        num_replicates=loci,
        record_provenance=False,
        random_seed=int(rng.integers(1, 2**32)),
    ):
        yield to_locus(trees, mutation_rate, rng)


def remove_calls(locus: Locus, share: float, rng: np.random.Generator) -> Locus:
    """Lose each individual at the whole locus, as RAD-seq does, then the sites that no longer vary."""
    calls = np.where(np.repeat(rng.random(locus.calls.shape[1] // 2) < share, 2), np.int8(-1), locus.calls)
    varies = (calls == 0).any(axis=1) & (calls == 1).any(axis=1)
    return Locus(locus.positions[varies], calls[varies])


def write_data(folder: Path, samples: Mapping[str, int], loci: Iterable[Locus], phased: bool = False) -> int:
    """Write data.vcf, a CHROM for each locus, and popmap.tsv. Return the number of loci with a record."""
    folder.mkdir(parents=True, exist_ok=True)
    names = {f"{deme}_{i + 1}": deme for deme, n in samples.items() for i in range(n)}
    (folder / "popmap.tsv").write_text("".join(f"{name}\t{deme}\n" for name, deme in names.items()))
    written = 0
    with (folder / "data.vcf").open("w") as vcf:
        vcf.write('##fileformat=VCFv4.2\n##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n')
        vcf.write("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t" + "\t".join(names) + "\n")
        for i, locus in enumerate(loci):
            pairs = locus.calls.reshape(len(locus.positions), len(names), 2)
            text = np.full((*pairs.shape[:2], 4), ord("\t"), dtype=np.uint8)
            text[:, :, 1::2] = np.frombuffer(b".01", np.uint8)[(pairs if phased else np.sort(pairs)) + 1]
            text[:, :, 2] = ord("|" if phased else "/")
            for position, row in zip(locus.positions, text, strict=True):
                vcf.write(f"locus{i + 1}\t{position + 1}\t.\tA\tT\t.\tPASS\t.\tGT{row.tobytes().decode()}\n")
            written += len(locus.positions) > 0
    return written


@dataclass
class Finished:
    """A command's status, output and cost."""

    status: int
    out: str
    err: str
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float


def timed(command: Sequence[str | Path], check: bool = True, keep_output: bool = True) -> Finished:
    """Run a command and measure it alone."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.monotonic()
        child = subprocess.Popen(command, stdout=out if keep_output else subprocess.DEVNULL, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.monotonic() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        cpu = usage.ru_utime + usage.ru_stime
        done = Finished(child.returncode, out.read(), err.read(), cpu, wall, usage.ru_maxrss / 1024)
    if check and done.status != 0:
        raise RuntimeError(f"{' '.join(map(str, command))} ended with status {done.status}:\n{done.err}")
    return done


def demeflow(*args: str | Path, check: bool = True) -> Finished:
    """Run the product."""
    return timed([DEMEFLOW, *args], check=check)


def read_result(folder: Path) -> Json:
    """Read a run's result.json."""
    result: Json = json.loads((folder / "result.json").read_text())
    return result
