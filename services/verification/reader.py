"""Time `demeflow stats` on large VCFs beside `bcftools query`, both on one core, and time refusals at the limits."""

import argparse
import gzip
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import peer

SAMPLES, PER_LOCUS, DISTINCT = 200, 10, 5000
COLUMNS = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT"


def call_rows(depths: bool) -> list[str]:
    """Return FORMAT and calls for sites of a neutral spectrum, with 5% of the calls missing."""
    rng = np.random.default_rng(1)
    frequencies = (2.0 * SAMPLES) ** -rng.random((DISTINCT, 1))
    dosage = rng.binomial(2, frequencies, (DISTINCT, SAMPLES))
    calls = np.array(["0/0", "0/1", "1/1", "./."])[np.where(rng.random(dosage.shape) < 0.05, 3, dosage)]
    if not depths:
        return ["GT\t" + "\t".join(row) for row in calls]
    reads = rng.poisson(30, dosage.shape)
    alt = rng.binomial(reads, dosage / 2)
    return [
        "GT:AD:DP:GQ\t" + "\t".join(f"{c}:{n - a},{a}:{n}:99" for c, n, a in zip(*row, strict=True))
        for row in zip(calls.tolist(), reads.tolist(), alt.tolist(), strict=True)
    ]


def write_vcf(path: Path, records: int, rows: list[str]) -> None:
    with path.open("w") as vcf:
        vcf.write("##fileformat=VCFv4.2\n##contig=<ID=1>\n")
        for key, number, kind in (
            ("GT", 1, "String"),
            ("AD", "R", "Integer"),
            ("DP", 1, "Integer"),
            ("GQ", 1, "Integer"),
        ):
            vcf.write(f'##FORMAT=<ID={key},Number={number},Type={kind},Description="">\n')
        vcf.write(COLUMNS + "".join(f"\ts{i}" for i in range(SAMPLES)) + "\n")
        for i in range(records):
            vcf.write(f"1\t{100 * i + 1 + i * i % 97}\t.\tA\tT\t.\tPASS\t.\t{rows[i % DISTINCT]}\n")


def write_analysis(folder: Path, vcf: Path, records: int) -> Path:
    (folder / "map.tsv").write_text("".join(f"s{i}\tpop{i % 2}\n" for i in range(SAMPLES)))
    analysis = folder / "analysis.yaml"
    analysis.write_text(
        f"genome: {{loci: {records // PER_LOCUS}, length: {100 * PER_LOCUS}}}\n"
        f"data: {{vcf: {vcf.name}, popmap: map.tsv, locus: window}}\nstatistics: [pi]\n"
    )
    return analysis


def compare(folder: Path, records: int, depths: bool) -> None:
    plain = folder / "data.vcf"
    write_vcf(plain, records, call_rows(depths))
    subprocess.run(["bgzip", "--keep", "--force", "--compress-level", "3", plain], check=True)
    for vcf in (plain, folder / "data.vcf.gz"):
        ours = peer.demeflow("stats", write_analysis(folder, vcf, records), "--threads", "1")
        theirs = peer.timed(["bcftools", "query", "-f", r"[%GT\t]\n", vcf], keep_output=False)
        print(
            f"{records}\t{'GT:AD:DP:GQ' if depths else 'GT'}\t{'plain' if vcf == plain else 'BGZF'}\t"
            f"{plain.stat().st_size / 1e6:.0f}\t{records * SAMPLES * 4 / 8e6:.0f}\t{ours.peak_megabytes:.0f}\t"
            f"{ours.cpu_seconds:.2f}\t{theirs.cpu_seconds:.2f}\t{theirs.cpu_seconds / ours.cpu_seconds:.1f}\t"
            f"{theirs.wall_seconds / ours.wall_seconds:.1f}",
            flush=True,
        )


def limits(folder: Path) -> None:
    """Give each parser input past a limit, with the process's data capped at 1 GB."""
    head = f"##fileformat=VCFv4.2\n{COLUMNS}"
    good = {"x.vcf": f"{head}\ta\n1\t1\t.\tA\tT\t.\t.\t.\tGT\t0/1\n", "map": "a\tA\n", "mask.bed": "1\t0\t100\n"}
    analysis = folder / "limits.yaml"
    analysis.write_text("genome: {length: 10}\ndata: {vcf: x.vcf, popmap: map, locus: window, callable: mask.bed}\n")
    for case, name, start, piece, copies in (
        ("samples", "x.vcf", head, "\ts", 2**20),
        ("VCF line", "x.vcf", f"{head}\ta\n", "A", 2**31),
        ("VCF header", "x.vcf", "", "##contig=<ID=a>\n", 2**27),
        ("alleles", "x.vcf", f"{head}\ta\n1\t1\t.\tA\t", "T,", 2**20),
        ("map rows", "map", "", "a\tA\n", 2**28),
        ("map line", "map", "", "a", 2**31),
        ("BED rows", "mask.bed", "", "1\t0\t1\n", 2**28),
        ("windows", "mask.bed", "1\t0\t1000000000000", "\n", 2**20),
    ):
        for other, text in good.items():
            (folder / other).write_text(text)
        end = "T\t.\t.\t.\tGT\t0/1\n" if case == "alleles" else ""
        members = gzip.compress(piece.encode() * 2**20) * (copies // 2**20)
        (folder / name).write_bytes(gzip.compress(start.encode()) + members + gzip.compress(end.encode()))
        done = peer.timed(["prlimit", f"--data={2**30}", peer.DEMEFLOW, "stats", analysis], check=False)
        if done.status != 2 or "limit" not in done.err:
            raise RuntimeError(f"{case}: status {done.status}: {done.err[:500]}")
        print(f"{case}\trefused in {done.cpu_seconds:.2f} s of CPU, with {done.peak_megabytes:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=2_000_000, help="0 times only the limits")
    records = parser.parse_args().records
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as name:
        limits(Path(name))
        if records:
            print("records\tFORMAT\tfile\ttext MB\tpacked MB\tpeak MB\tour CPU s\tbcftools CPU s\tratio\twall ratio")
            for size, depths in ((records // 10, False), (records, False), (records // 10, True)):
                compare(Path(name), size, depths)


if __name__ == "__main__":
    main()
