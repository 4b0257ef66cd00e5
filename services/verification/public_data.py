"""Analyse each public VCF as its refusals advise, and compare pi, dxy, Fst, f3 and f4 with a plain calculation."""

import gzip
import itertools
import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import peer

DATA = peer.ROOT.parent / "shared" / "data"
WINDOW = 10_000

# What a user knows of each data set beforehand: the length of a locus, and what a locus is.
KNOWN: dict[str, tuple[int, peer.Json]] = {
    "kingfisher_stacks_denovo": (95, {"locus": "chrom"}),
    "anolis_ipyrad07": (128, {"locus": "chrom"}),
    "sparrow_tassel": (64, {"locus": "id", "accept": ["related-samples"]}),
    "house_sparrow_phased": (WINDOW, {"locus": "window"}),
    "human_chr20_phased": (WINDOW, {"locus": "window"}),
    "human_yri_ceu": (100, {"locus": "window"}),
    "lyrata_gatk_allsites": (100, {"locus": "window"}),
}


def labels(data: peer.Json) -> dict[str, str]:
    """Return the population of each sample that is used."""
    rows = (line.split("\t") for line in Path(data["popmap"]).read_text().splitlines())
    return {name: population for name, population in rows if name not in data.get("exclude_samples", [])}


def analyse(folder: Path, length: int, data: peer.Json) -> dict[str, float]:
    """Run `stats`, adding to data whatever each refusal asks for."""
    analysis = folder / "analysis.yaml"
    for _ in range(3):
        statistics = ["pi", "dxy", "fst", "f3", "f4"][: max(3, len(set(labels(data).values())) + 1)]
        analysis.write_text(json.dumps({"genome": {"length": length}, "data": data, "statistics": statistics}))
        done = peer.demeflow("stats", analysis, check=False)
        if done.status == 0:
            return {row[0]: float(row[1]) for row in map(str.split, done.out.splitlines()[1:])}
        added = dict(re.findall(r"\n    (\w+): (\S+)", done.err))
        if polyploids := re.search(r"are polyploid, from this record on \((.*?)\)", done.err):
            added["exclude_samples"] = polyploids[1].split(", ")
        print(f"  status {done.status}, asking for {added or done.err}")
        data |= {k: json.loads(v) if isinstance(v, str) and v[0].isdigit() else v for k, v in added.items()}
    raise RuntimeError(done.err)


def allele_counts(data: peer.Json) -> dict[str, NDArray[np.int64]]:
    """Count each population's two alleles at the biallelic SNPs that pass the filters."""
    populations = labels(data)
    with gzip.open(data["vcf"], "rt") if data["vcf"].endswith(".gz") else open(data["vcf"]) as file:
        header, *records = [line.rstrip("\n").split("\t") for line in file if not line.startswith("##")]
    names = [name.strip() for name in header[9:]]
    used = {i: populations[name] for i, name in enumerate(names, 9) if name in populations}
    sites: dict[tuple[str, str], list[Counter[tuple[str, str]]]] = {}
    for record in records:
        alleles, keys = [record[3], *record[4].split(",")], record[8].split(":")
        seen: Counter[tuple[str, str]] = Counter()
        for (pop, call), n in Counter((pop, record[i]) for i, pop in used.items()).items():
            fields = dict(zip(keys, call.split(":"), strict=False))
            depth = fields.get("DP", ".")
            if "." not in fields["GT"] and (depth == "." or int(depth) >= data.get("min_depth", 1)):
                called = [alleles[int(number)] for number in re.split("[/|]", fields["GT"])]
                if "*" not in called and set(fields.get("PL", ".").split(",")) != {"0"}:
                    for allele in called:
                        seen[pop, allele] += n
        if any(allele != record[3] for _, allele in seen):
            sites.setdefault((record[0], record[1]), []).append(seen)
    pops, kept = sorted(set(used.values())), []
    for seen, *others in sites.values():
        bases = sorted({allele for _, allele in seen})
        if others or len(bases) != 2 or len(bases[0]) != len(bases[1]):
            continue
        counts = np.array([[seen[pop, base] for base in bases] for pop in pops])
        if counts.sum(axis=0).min() >= max(data.get("min_mac", 1), data.get("min_maf", 0) * counts.sum()):
            kept += [counts] * sum(x != y for x, y in zip(*bases, strict=True))
    return dict(zip(pops, np.array(kept).swapaxes(0, 1), strict=True))


def f_statistics(
    ours: dict[str, float], p: dict[str, NDArray[np.float64]], pi: dict[str, NDArray[np.float64]]
) -> dict[str, float]:
    """Return Patterson's f3 and f4 from the f2 of each pair, over the SNPs that both populations have calls at."""

    def f2(a: str, b: str) -> float:
        return float(np.nansum(p[a] * (1 - p[b]) + p[b] * (1 - p[a]) - (pi[a] + pi[b]) / 2) / len(p[a]))

    found = {f"f3_{t}_{a}_{b}": (f2(t, a) + f2(t, b) - f2(a, b)) / 2 for t, a, b in itertools.permutations(p, 3)}
    for a, b, c, d in itertools.permutations(p, 4):
        found[f"f4_{a}_{b}_{c}_{d}"] = (f2(a, d) + f2(b, c) - f2(a, c) - f2(b, d)) / 2
    return {name: value for name, value in found.items() if name in ours}


def largest_difference(ours: dict[str, float], counts: dict[str, NDArray[np.int64]]) -> float:
    """Compare sums over sites. Ours are means over loci, whose number the first statistic gives."""
    with np.errstate(invalid="ignore"):
        p = {pop: c[:, 1] / c.sum(axis=1) for pop, c in counts.items()}
        pi = {pop: 2 * c.prod(axis=1) / (c.sum(axis=1) * (c.sum(axis=1) - 1)) for pop, c in counts.items()}
    loci = round(next(np.nansum(x) / ours[f"pi_{pop}"] for pop, x in pi.items()))
    theirs = {f"pi_{pop}": np.nansum(x) / loci for pop, x in pi.items()}
    for a, b in itertools.permutations(counts, 2):
        if f"dxy_{a}_{b}" in ours:
            between = p[a] * (1 - p[b]) + p[b] * (1 - p[a])
            theirs[f"dxy_{a}_{b}"] = np.nansum(between) / loci
            theirs[f"fst_{a}_{b}"] = np.nansum(between - (pi[a] + pi[b]) / 2) / np.nansum(between)
    theirs |= f_statistics(ours, p, pi)
    print(f"  {len(theirs)} statistics of {len(next(iter(counts.values())))} SNPs in {loci} loci")
    return float(max(abs(ours[name] / value - 1) for name, value in theirs.items()))


def main() -> None:
    worst = 0.0
    for name, (length, known) in KNOWN.items():
        print(name)
        data = known | {"vcf": str(next((DATA / name).glob("*.vcf*"))), "popmap": str(DATA / name / "popmap.tsv")}
        with tempfile.TemporaryDirectory() as folder:
            ours = analyse(Path(folder), length, data)
        difference = largest_difference(ours, allele_counts(data))
        print(f"  largest relative difference: {difference:.1e}")
        worst = max(worst, difference)
    sys.exit(not worst < 1e-9)


if __name__ == "__main__":
    main()
