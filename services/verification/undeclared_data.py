"""RAD-seq data with flaws that no analysis declares. Genealogies are msprime's; nothing is shared with the product."""

from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

import msprime
import numpy as np
from numpy.typing import NDArray

import peer
from assembly import Assembler, assemble
from peer import Json

SAMPLES = {"A": 10, "B": 10}
INDIVIDUALS, HAPLOTYPES, LENGTH = 20, 40, 100
TRUTH = {"N_A": 10_000.0, "N_B": 15_000.0, "N_anc": 12_000.0, "T": 6_000.0}

type Random = np.random.Generator


def split(sizes: Json) -> Json:
    """Return the Demes graph of a plain split, whose numbers may be names."""
    return {
        "time_units": "generations",
        "demes": [
            {"name": "anc", "epochs": [{"start_size": sizes["N_anc"], "end_time": sizes["T"]}]},
            *({"name": deme, "ancestors": ["anc"], "epochs": [{"start_size": sizes[f"N_{deme}"]}]} for deme in SAMPLES),
        ],
    }


@dataclass
class Genealogies:
    """Loci by nodes: the haplotypes below each node as bits, and the generations on the branch above it."""

    below: NDArray[np.int64]
    branches: NDArray[np.float64]


def genealogies(graph: Json, loci: int, seed: int) -> Genealogies:
    """Simulate loci without recombination."""
    parents, times = np.empty((loci, 2 * HAPLOTYPES - 1), np.int64), np.empty((loci, 2 * HAPLOTYPES - 1))
    replicates = msprime.sim_ancestry(
        SAMPLES, demography=peer.demography(graph), num_replicates=loci, record_provenance=False, random_seed=seed
    )
    for i, trees in enumerate(replicates):
        parents[i, trees.edges_child], times[i] = trees.edges_parent, trees.nodes_time
    parents[:, -1], rows = 2 * HAPLOTYPES - 2, np.arange(loci)
    below = np.zeros_like(parents)
    below[:, :HAPLOTYPES] = 1 << np.arange(HAPLOTYPES)
    for node in range(2 * HAPLOTYPES - 2):  # Nodes are in order of time.
        below[rows, parents[:, node]] |= below[:, node]
    return Genealogies(below, np.take_along_axis(times, parents, axis=1) - times)


@dataclass
class Flaws:
    """What is wrong with a data set, and how it was sequenced."""

    theta: float = 0.002  # a base, in population A
    errors: float = 0  # share of calls, at every base, that are false heterozygotes
    shape: float = 0  # of the gamma distribution of rates between bases; 0 for equal rates
    hot: float = 0  # share of the bases that mutate ten times as fast
    transitions: float = 2 / 3  # share of the mutations
    biallelic: bool = False  # SNPs with a third allele were removed
    siblings: int = 0  # in A
    half: bool = False  # they share one parent
    inbreeding: float = 0  # in A
    site: int = 0  # bases of the restriction site
    paralogs: float = 0  # share of loci
    mislabelled: bool = False
    missing: float = 0  # share of individuals at a locus
    uneven: bool = False  # that share varies between loci
    cv: float = 0  # of the mutation rate between loci
    depths: bool = True  # the VCF has AD and DP
    depth: float = 30
    shallow: bool = False  # depth varies widely between loci and samples, and an allele without a read is not called
    assembler: Assembler | None = None
    generations: float = TRUTH["T"]  # since the split
    sequenced: int = 10  # individuals of each population
    settings: Json = field(default_factory=dict)  # under data, in the analysis

    @property
    def truth(self) -> dict[str, float]:
        return TRUTH | {"T": self.generations}

    @property
    def mutation_rate(self) -> float:
        return self.theta / (4 * TRUTH["N_A"])


def mutations(
    pool: Genealogies, loci: NDArray[np.int64], rates: NDArray[np.float64], rng: Random
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the locus of each mutation, and its carriers as bits."""
    ends = np.cumsum(pool.branches[loci] * rates[:, None])
    hit = np.searchsorted(ends, rng.random(rng.poisson(ends[-1])) * ends[-1])
    return hit // pool.below.shape[1], pool.below[loci].ravel()[hit]


def unpack(carriers: NDArray[np.int64]) -> NDArray[np.int8]:
    return ((carriers[:, None] >> np.arange(HAPLOTYPES)) & 1).astype(np.int8)


def sequences(pool: Genealogies, loci: NDArray[np.int64], flaws: Flaws, rng: Random) -> NDArray[np.int8]:
    """Return loci by bases by haplotypes. 1 is a transition from the ancestral base, and 2 and 3 are transversions."""
    weights = (
        rng.gamma(flaws.shape, 1 / flaws.shape, (len(loci), LENGTH)) if flaws.shape else np.ones((len(loci), LENGTH))
    )
    if flaws.hot:
        weights *= np.where(rng.random(weights.shape) < flaws.hot, 10, 1) / (1 + 9 * flaws.hot)
    if flaws.cv:
        weights *= rng.gamma(flaws.cv**-2, flaws.cv**2, (len(loci), 1))
    locus, carriers = mutations(pool, loci, weights.sum(axis=1) * flaws.mutation_rate, rng)
    ends = np.cumsum(weights / weights.sum(axis=1, keepdims=True))
    base = np.minimum(np.searchsorted(ends, locus + rng.random(len(locus))), len(ends) - 1)
    other = (1 - flaws.transitions) / 2
    changes = rng.choice(np.arange(1, 4, dtype=np.int8), (len(locus), 1), p=[flaws.transitions, other, other])
    states = np.zeros((len(loci) * LENGTH, HAPLOTYPES), np.int8)
    np.bitwise_xor.at(states, base, unpack(carriers) * changes)
    return states.reshape(len(loci), LENGTH, HAPLOTYPES)


def inheritance(loci: int, flaws: Flaws, rng: Random) -> NDArray[np.int64]:
    """Return the simulated haplotype that each sampled one copies, at each locus."""
    source = np.tile(np.arange(HAPLOTYPES), (loci, 1))
    for child in range(flaws.siblings):  # The first two individuals are their parents.
        source[:, 2 * child] = rng.integers(2, size=loci)
        source[:, 2 * child + 1] = 2 + (child if flaws.half else rng.integers(2, size=loci))
    identical = rng.random((loci, SAMPLES["A"])) < flaws.inbreeding
    first, second = source[:, 0 : 2 * SAMPLES["A"] : 2], source[:, 1 : 2 * SAMPLES["A"] : 2]
    second[identical] = first[identical]
    return source


def write(folder: Path, pool: Genealogies, loci: int, flaws: Flaws, rng: Random) -> None:
    """Write data.vcf, popmap.tsv and the number of loci that the user is told, for loci drawn from the pool."""
    chosen = rng.choice(len(pool.below), loci, replace=False)
    states, source = sequences(pool, chosen, flaws, rng), inheritance(loci, flaws, rng)
    null = np.zeros((loci, HAPLOTYPES), np.int8)
    if flaws.site:
        locus, carriers = mutations(pool, chosen, np.full(loci, flaws.site * flaws.mutation_rate), rng)
        np.bitwise_or.at(null, locus, unpack(carriers))
    present = (np.take_along_axis(null, source, axis=1) == 0).reshape(loci, INDIVIDUALS, 2)
    present &= rng.random((loci, INDIVIDUALS, 1)) >= (
        rng.beta(0.7, 0.7 / flaws.missing - 0.7, (loci, 1, 1)) if flaws.uneven else flaws.missing
    )
    present[:, np.arange(INDIVIDUALS) % SAMPLES["A"] >= flaws.sequenced] = False
    if flaws.assembler:
        origins, present = assemble(np.take_along_axis(states, source[:, None], axis=2), present, flaws.assembler)
        states, source, loci = states[origins], source[origins], len(origins)
    (folder / "loci.txt").write_text(str(loci))

    copies = present.astype(np.int64)
    if flaws.shallow:
        depths = flaws.depth * rng.gamma(1.5, 1 / 1.5, (loci, 1, 1)) * rng.gamma(8, 1 / 8, (1, INDIVIDUALS, 1))
        copies = rng.poisson(depths / 2 * present)

    # A paralog's second copy has a genealogy of its own, and differs from the first at 2% of the bases.
    doubled = np.flatnonzero(rng.random(loci) < flaws.paralogs)
    copy = np.full(loci, -1)
    copy[doubled] = np.arange(len(doubled))
    second = np.zeros((1, LENGTH, HAPLOTYPES), np.int8)
    if len(doubled):
        second = sequences(pool, rng.choice(len(pool.below), len(doubled)), flaws, rng)
        second ^= (rng.random((len(doubled), LENGTH, 1)) < 0.02).astype(np.int8)
    false = rng.integers(loci * LENGTH * INDIVIDUALS, size=rng.poisson(flaws.errors * loci * LENGTH * INDIVIDUALS))
    recorded = states.any(axis=2)
    recorded[doubled] |= second[: len(doubled)].any(axis=2)
    recorded.flat[false // INDIVIDUALS] = True
    locus, base = np.nonzero(recorded)

    # Each haplotype that is present gives reads. Sites by individuals by the four bases:
    alleles = np.take_along_axis(states[locus, base], source[locus], axis=1).reshape(-1, INDIVIDUALS, 2, 1)
    weights = ((alleles == np.arange(4)) * copies[locus][..., None]).sum(axis=2, dtype=np.float32)
    extra = copy[locus] >= 0
    others = second[copy[locus[extra]], base[extra]].reshape(-1, INDIVIDUALS, 2, 1)
    weights[extra] += ((others == np.arange(4)) & present[locus[extra]][..., None]).sum(axis=2)
    site, who = np.searchsorted(locus * LENGTH + base, false // INDIVIDUALS), false % INDIVIDUALS
    homozygous = (weights[site, who] > 0).sum(axis=1) == 1
    site, who = site[homozygous], who[homozygous]
    share = rng.uniform(0.08, 0.25, len(site))
    wrong = weights[site, who].argmax(axis=1) ^ rng.integers(1, 4, len(site))
    total = weights[site, who].sum(axis=1)
    weights[site, who] *= 1 - share[:, None]
    weights[site, who, wrong] = total * share
    write_vcf(folder, locus, base, weights, flaws, rng)


def write_vcf(
    folder: Path,
    locus: NDArray[np.int64],
    base: NDArray[np.int64],
    weights: NDArray[np.float32],
    flaws: Flaws,
    rng: Random,
) -> None:
    """Call each individual's two commonest alleles, and keep the sites that vary."""
    ranked = np.argsort(-weights, axis=2, kind="stable")[:, :, :2]
    count = (weights > 0).sum(axis=2)
    calls = np.where((count == 1)[..., None], ranked[:, :, :1], ranked)
    seen = ((calls[..., None] == np.arange(4)) & (count > 0)[..., None, None]).any(axis=(1, 2))
    varies = seen.sum(axis=1) == 2 if flaws.biallelic else seen.sum(axis=1) > 1
    locus, base, weights, count, calls, seen = (x[varies] for x in (locus, base, weights, count, calls, seen))
    numbers = np.sort(
        np.take_along_axis(np.cumsum(seen, axis=1) - 1, calls.reshape(len(seen), -1), axis=1).reshape(calls.shape)
    )
    names = np.array([f"{a}/{b}" for a in range(4) for b in range(4)] + ["./."], object)
    text = names[np.where(count > 0, 4 * numbers[..., 0] + numbers[..., 1], 16)]
    if flaws.depths:
        order = np.argsort(~seen, axis=1, kind="stable")[:, None, :]
        means = flaws.depth / 2 * weights * rng.gamma(40, 1 / 40, locus.max() + 1)[locus, None, None]
        reads = weights.astype(np.int64) if flaws.shallow else np.maximum(rng.poisson(means), weights > 0)
        reads = np.take_along_axis(reads, order, axis=2)
        digits = np.array([str(n) for n in range(reads.sum(axis=2).max() + 1)], object)
        text = text + (":" + digits)[reads[..., 0]] + ("," + digits)[reads[..., 1]]
        for k in (2, 3):
            more = seen.sum(axis=1) > k
            text[more] += ("," + digits)[reads[more, :, k]]
        text += (":" + digits)[reads.sum(axis=2)]
    samples = {f"{deme}_{i + 1}": deme for deme, n in SAMPLES.items() for i in range(n)}
    if flaws.mislabelled:
        samples["B_10"] = "A"
    sequenced = np.arange(INDIVIDUALS) % SAMPLES["A"] < flaws.sequenced
    samples, text = dict(compress(samples.items(), sequenced)), text[:, sequenced]
    (folder / "popmap.tsv").write_text("".join(f"{name}\t{deme}\n" for name, deme in samples.items()))
    with (folder / "data.vcf").open("w") as vcf:
        vcf.write(
            "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t" + "\t".join(samples) + "\n"
        )
        keys = "GT:AD:DP" if flaws.depths else "GT"
        for i, at, has, row in zip(locus.tolist(), base.tolist(), seen.tolist(), text.tolist(), strict=True):
            ref, *alts = (letter for letter, there in zip("AGCT", has, strict=True) if there)
            vcf.write(
                f"locus{i + 1}\t{at + 1}\t.\t{ref}\t{','.join(alts)}\t.\tPASS\t.\t{keys}\t" + "\t".join(row) + "\n"
            )
