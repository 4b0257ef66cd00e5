"""Flaws that real data has, put into msprime's loci by code that shares nothing with the product."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import peer
from peer import Json, Locus

SAMPLES = {"A": 10, "B": 10}
INDIVIDUALS = sum(SAMPLES.values())
LENGTH = 200

type Random = np.random.Generator


@dataclass
class Flawed:
    """Loci as a VCF would have them."""

    loci: list[Locus]
    lengths: list[int] = field(default_factory=list)
    depths: list[NDArray[np.int64]] = field(default_factory=list)
    failing: float = 0


@dataclass
class Flaw:
    """How to make a flaw, the `data` settings that declare it, and those that deny it."""

    name: str
    make: Callable[[Sequence[Locus], Random], Flawed]
    declared: Json
    denied: Json | None = None
    lengths: str | None = None  # the table that declares them


def keep(locus: Locus, sites: NDArray[np.bool_] | slice) -> Locus:
    return Locus(locus.positions[sites], locus.calls[sites])


def common(locus: Locus, frequency: float, count: int = 1) -> Locus:
    ones, calls = (locus.calls == 1).sum(axis=1), (locus.calls >= 0).sum(axis=1)
    return keep(locus, np.minimum(ones, calls - ones) >= np.maximum(count, frequency * calls - 1e-9))


def gaps_and_filter(loci: Sequence[Locus], rng: Random) -> Flawed:
    return Flawed([common(peer.remove_calls(locus, 0.3, rng), 0.05) for locus in loci])


def uneven_gaps(loci: Sequence[Locus], rng: Random) -> Flawed:
    """Most loci are seen in nearly everyone or in a few, as in RAD-seq of diverged samples."""
    fewest, seen = 4, []
    for locus in loci:
        called = fewest + rng.binomial(INDIVIDUALS - fewest, rng.beta(0.5, 0.5))
        calls = np.where(np.repeat(rng.permutation(INDIVIDUALS) < called, 2), locus.calls, np.int8(-1))
        seen.append(common(Locus(locus.positions, calls), 0))
    return Flawed(seen)


def uneven_gaps_and_filter(loci: Sequence[Locus], rng: Random) -> Flawed:
    return Flawed([common(locus, 0, 2) for locus in uneven_gaps(loci, rng).loci])


def first_snp(loci: Sequence[Locus], _: Random) -> Flawed:
    return Flawed([keep(locus, slice(1)) for locus in loci])


def unequal_lengths(loci: Sequence[Locus], rng: Random) -> Flawed:
    lengths = [int(n) for n in rng.integers(LENGTH // 5, LENGTH + 1, len(loci))]
    return Flawed([keep(locus, locus.positions < n) for locus, n in zip(loci, lengths, strict=True)], lengths)


def sequence(locus: Locus, depths: NDArray[np.int64], error: float, rng: Random) -> Locus:
    """Read every base of every read, then call genotypes by the rule in docs/methods/mirroring.md."""
    truth = np.zeros((LENGTH, 2 * INDIVIDUALS), np.int8)
    truth[locus.positions] = locus.calls
    owners = np.repeat(np.arange(INDIVIDUALS), depths)
    reads = truth[:, 2 * owners + rng.integers(2, size=len(owners))]
    wrong = np.flatnonzero(rng.random(reads.size, np.float32) < error)
    reads.flat[wrong] = (reads.flat[wrong] + rng.integers(1, 4, len(wrong))) % 4
    bases = np.flatnonzero((reads > 0).sum(axis=1) >= 2)
    shown = reads[bases] == np.arange(4)[:, None, None]
    counts = shown.astype(np.float32) @ (owners[:, None] == np.arange(INDIVIDUALS)).astype(np.float32)
    ref, alt = counts[0], counts[1:]  # other allele, base, individual
    right, mistaken = np.log(1 - 0.01 / 3), np.log(0.01 / 3)
    likelihoods = [ref * right + alt * mistaken, (ref + alt) * np.log(0.5), ref * mistaken + alt * right]
    genotypes = np.argmax(likelihoods, axis=0)
    reported = ((genotypes > 0) & (alt >= 2)).any(axis=2) & ((genotypes < 2) & (ref >= 2)).any(axis=2)
    sites = np.flatnonzero(reported.any(axis=0))
    called = genotypes[reported.argmax(axis=0)[sites], sites]
    calls = np.stack([called == 2, called >= 1], axis=2).astype(np.int8)
    calls[:, depths == 0] = -1
    return Locus(bases[sites], calls.reshape(len(sites), 2 * INDIVIDUALS))


def shallow_reads(loci: Sequence[Locus], rng: Random) -> Flawed:
    depths = [rng.poisson(4, INDIVIDUALS) for _ in loci]
    return Flawed([sequence(locus, d, 0.01, rng) for locus, d in zip(loci, depths, strict=True)], depths=depths)


# The first five are put through whole analyses.
FLAWS = [
    Flaw("30% missing, 5% filter", gaps_and_filter, {"min_maf": 0.05}, {"min_mac": 1}),
    Flaw("one SNP a locus", first_snp, {"snps_per_locus": "first"}, {"snps_per_locus": "all"}),
    Flaw("unequal lengths", unequal_lengths, {}, {}, "lengths.tsv"),
    Flaw(
        "a tenth fail FILTER",
        lambda loci, _: Flawed(list(loci), failing=0.1),
        {"failed_snps": "real"},
        {"failed_snps": "errors"},
    ),
    Flaw("depth 4, 1% errors", shallow_reads, {"sequencing": {"depth": 4, "error_rate": 0.01}}, {"min_depth": 1}),
    Flaw("unequal lengths, no table", unequal_lengths, {}),
    Flaw("none", lambda loci, _: Flawed(list(loci)), {}),
    Flaw("observed depths", shallow_reads, {"sequencing": {"depth": "observed", "error_rate": 0.01}}),
    Flaw("uneven gaps", uneven_gaps, {}),
    Flaw("uneven gaps, max_missing", uneven_gaps, {"max_missing": 0.4}),
    Flaw("uneven gaps, min_mac here", uneven_gaps, {"min_mac": 3}),
    Flaw("uneven gaps, min_mac before", uneven_gaps_and_filter, {"min_mac": 2}),
    Flaw(
        "uneven gaps, min_maf before",
        lambda loci, rng: Flawed([common(locus, 0.1) for locus in uneven_gaps(loci, rng).loci]),
        {"min_maf": 0.1},
    ),
    Flaw("uneven gaps, variable loci only", uneven_gaps_and_filter, {"min_mac": 2, "invariant_loci": "absent"}),
]


def write(folder: Path, data: Flawed, rng: Random) -> None:
    """Write data.vcf and popmap.tsv, and if the loci differ a true and a false table of their lengths."""
    peer.write_data(folder, SAMPLES, data.loci)
    lines = []
    for line in (folder / "data.vcf").read_text().splitlines():
        fields = line.split("\t")
        if not line.startswith("#"):
            if rng.random() < data.failing:
                fields[6] = "LowQual"
            if data.depths:
                depths = data.depths[int(fields[0].removeprefix("locus")) - 1]
                fields[8:] = ["GT:DP", *(f"{call}:{d}" for call, d in zip(fields[9:], depths, strict=True))]
        lines.append("\t".join(fields) + "\n")
    (folder / "data.vcf").write_text("".join(lines))
    if data.lengths:
        (folder / "lengths.tsv").write_text("".join(f"locus{i + 1}\t{n}\n" for i, n in enumerate(data.lengths)))
        (folder / "equal.tsv").write_text("".join(f"locus{i + 1}\t{LENGTH}\n" for i in range(len(data.lengths))))
