"""Time each command, method, set of statistics and input format, on small and large inputs.

Each line is a whole command. Where Linux's perf is on the PATH, it also gives the share of the CPU time that
went into simulating and summarising. Lines through a server count the server's start, CPU time and memory too.
"""

import argparse
import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import peer
from peer import Json

SIZE: Json = {"loguniform": [5000, 50000]}
SCIENCE = re.compile(r"/(study\.\(\*Simulator\)|coalescent\.|sumstat\.)")
RICH = ["segs", "pi", "tajd", "fwh", "zns", "dvh", "fst_hbk", "shared", "private", "fixed"]

type Line = tuple[str, str, str]  # feature, size and shell command


def ladder(populations: int, individuals: int, loci: int, length: int = 150, free: bool = False) -> Json:
    """Return populations that split from the first, one after another. With free, they differ and exchange migrants."""
    names = [f"p{i + 1}" for i in range(populations)]
    parameters: Json = {"N": SIZE, "N_new": SIZE, "T": {"loguniform": [1000, 20000]}}
    demes: list[Json] = [{"name": "p1", "epochs": [{"start_size": "N"}]}]
    migrations = []
    for i, name in enumerate(names[1:], 1):
        epoch, start = {"start_size": "N_new"}, f"{i} * T"
        if free:
            parameters |= {f"{kind}{i}": SIZE for kind in ("founders", "N_", "T_")}
            parameters |= {f"{kind}{i}": {"loguniform": [1e-6, 1e-4]} for kind in ("to", "from")}
            epoch, start = {"start_size": f"founders{i}", "end_size": f"N_{i}"}, f"T_{i}"
            migrations += [{"source": "p1", "dest": name, "rate": f"to{i}"}]
            migrations += [{"source": name, "dest": "p1", "rate": f"from{i}"}]
        demes.append({"name": name, "ancestors": ["p1"], "start_time": start, "epochs": [epoch]})
    genome: Json = {"loci": loci, "length": length, "mutation_rate": 1.5e-8, "recombination_rate": 1e-8}
    if free:
        demes[0]["epochs"].insert(0, {"start_size": "N_new", "end_time": "10 * T"})
        parameters |= {"size_cv": {"uniform": [0, 1]}, "r": {"loguniform": [1e-9, 1e-7]}}
        genome |= {"size_cv": "size_cv", "recombination_rate": "r"}
    return {
        "parameters": parameters,
        "demography": {"time_units": "generations", "demes": demes, "migrations": migrations},
        "samples": dict.fromkeys(names, individuals),
        "genome": genome,
        "data": {"locus": "chrom", "min_mac": 1, "missing": 0.1},
    }


def middle(analysis: Json) -> str:
    """Return the flags that set each parameter to the middle of its prior."""
    ranges = {name: next(iter(prior.values())) for name, prior in analysis["parameters"].items()}
    return " ".join(f"--set {name}={(low * high) ** 0.5 or high / 2:.4g}" for name, (low, high) in ranges.items())


def prepare(name: str, analysis: Json) -> str:
    """Write a design, data simulated from it, and the analysis of that data. Return the analysis's name."""
    Path(f"{name}-design.yaml").write_text(json.dumps(analysis))
    if not Path(f"{name}.yaml").exists():
        simulate = f"demeflow simulate {name}-design.yaml {middle(analysis)} --seed 7 --format vcf"
        subprocess.run(f"{simulate} --popmap-out {name}.tsv > {name}.vcf", shell=True, check=True)
    data = {k: v for k, v in analysis["data"].items() if k != "missing"} | {
        "vcf": f"{name}.vcf",
        "popmap": f"{name}.tsv",
    }
    Path(f"{name}.yaml").write_text(json.dumps(analysis | {"data": data}))
    return f"{name}.yaml"


def served(command: str) -> str:
    """Run a command against a new `serve all` on a free loopback port."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = f"127.0.0.1:{spare.getsockname()[1]}"
    serve = f"demeflow serve all --listen {address} --store results/store --metrics off 2> results.log &"
    ready = f"until (: < /dev/tcp/{address.replace(':', '/')}) 2> /dev/null; do sleep 0.01; done"
    return f"{serve} trap 'kill $!; wait' EXIT; {ready}; export DEMEFLOW_SERVER=nats://{address}; {command}"


def run(file: str, method: str, simulations: int = 0) -> str:
    """Return the command for a run."""
    return f"demeflow run {file} --out results/run --method {method}" + f" --simulations {simulations}" * (
        simulations > 0
    )


def toy() -> Iterator[Line]:
    """Ten loci, where start-up is all."""
    file, size = prepare("toy", ladder(2, 10, 10)), "10 loci"
    yield "`init`", size, "demeflow init --vcf toy.vcf --popmap toy.tsv --mutation-rate 1.5e-8"
    yield "`check`", size, f"demeflow check {file}"
    yield "`run`, by default", size, f"demeflow run {file} --out results/run"
    yield "the same with `--server`", size, served(f"demeflow run {file} --out results/run")
    cycle = f'run=$(demeflow submit {file}); demeflow watch "$run"; demeflow fetch "$run" --out results/run'
    yield (
        "`submit`, `watch`, `fetch`, `list`, `delete`",
        size,
        served(f'{cycle}; demeflow list; demeflow delete "$run"'),
    )


def reading() -> Iterator[Line]:
    """Each format that is read or written."""
    for loci in (50_000, 500_000):
        analysis, name, size = ladder(2, 10, loci), f"loci{loci}", f"{loci:,} loci"
        file, simulate = prepare(name, analysis), f"demeflow simulate {name}-design.yaml {middle(analysis)}"
        yield "`simulate`, to VCF", size, f"{simulate} --format vcf"
        yield "`stats`, of a VCF", size, f"demeflow stats {file}"
        yield "`init`", size, f"demeflow init --vcf {name}.vcf --popmap {name}.tsv --mutation-rate 1.5e-8"
        yield "`check`", size, f"demeflow check {file}"
    for packer in filter(shutil.which, ("gzip", "bgzip")):
        subprocess.run(f"{packer} -c {name}.vcf > {packer}.vcf.gz", shell=True, check=True)
        yield f"`stats`, of a VCF from {packer}", size, f"demeflow stats {file} --vcf {packer}.vcf.gz"
    yield "`stats`, to a spectrum", size, f"demeflow stats {file} --format dadi"
    whole = analysis | {"data": {"locus": "chrom", "phased": True, "ancestral": "ref"}}
    Path("whole.yaml").write_text(json.dumps(whole))
    simulate = f"demeflow simulate whole.yaml {middle(whole)}"
    yield "`simulate`, to ms", size, f"{simulate} > whole.ms"
    yield "`stats --ms`", size, "demeflow stats --ms whole.ms --samples 20,20 --length 150"
    for statistics in ("default", "msabc-unphased", "msabc", "li-jakobsson"):
        yield f"`simulate`, to `{statistics}`", size, f"{simulate} --format stats --statistics {statistics}"


def loci() -> Iterator[Line]:
    """Each method, as the loci grow."""
    for count in (50_000, 500_000):
        file, size = prepare(f"loci{count}", ladder(2, 10, count)), f"{count:,} loci"
        yield "`sequential`", size, run(file, "sequential")
        yield "`sfs`", size, run(file, "sfs")
        yield "`loclinear`, 150 rows", size, run(file, "loclinear", 150)
    yield "the same with `--server`", size, served(run(file, "loclinear", 150))


def wide() -> Iterator[Line]:
    """Many individuals, populations or parameters."""
    for name, size, analysis in [
        ("plain", "20 individuals", ladder(2, 10, 2000)),
        ("individuals", "1,000 individuals", ladder(2, 500, 2000)),
        ("populations", "8 populations", ladder(8, 10, 2000)),
        ("parameters", "20 parameters", ladder(4, 10, 2000, free=True)),
    ]:
        file = prepare(name, analysis)
        yield "`sequential`", size, run(file, "sequential")
        yield "the same with `--server`", size, served(run(file, "sequential"))
        yield "`loclinear`, 500 rows", size, run(file, "loclinear", 500)
        if name != "parameters":  # A spectrum says nothing of recombination.
            yield "`sfs`", size, run(file, "sfs")


def rows() -> Iterator[Line]:
    """Long tables of tiny data sets, so that the table and not the simulation is measured."""
    analysis: Json = ladder(2, 5, 5, 10000) | {"statistics": [*RICH, {"moments": ["mean", "variance"]}]}
    analysis["genome"]["recombination_rate"] = 0
    analysis["data"] = {"locus": "chrom", "phased": True, "ancestral": "ref", "min_mac": 1}
    file = prepare("rows", analysis)
    Path("observed.tsv").write_text(peer.demeflow("stats", file).out)
    for count in (100_000, 1_000_000):
        size, table = f"{count:,} rows", f"table{count}"
        shutil.rmtree(table, ignore_errors=True)
        flags = f"{file} --method loclinear --simulations {count}"
        yield "`loclinear`, simulating the table", size, f"demeflow run {flags} --out {table}"
        yield (
            "`validate --pods 1000 --reuse`",
            size,
            f"demeflow validate {flags} --pods 1000 --reuse {table} --out results",
        )
        estimate = (
            f"demeflow estimate --table {table}/table.tsv.gz --observed observed.tsv --analysis {file} --out results"
        )
        for method in ("rejection", "loclinear", "ridge", "glm"):
            yield f"`estimate`, `{method}`", size, f"{estimate} --method {method}"
    for count in (10_000, 100_000):
        forest = f"{estimate.replace(table, 'table100000')} --method forest --simulations {count}"
        yield "`estimate`, `forest`", f"{count:,} rows", forest


def measure(command: str) -> list[str]:
    """Run a command, and return its wall time, CPU time, peak memory and share."""
    shutil.rmtree("results", ignore_errors=True)
    timed = ["env", "time", "-f", "%e %U %S %M", "-o", "time.txt", "bash", "-ec", command]
    perf = ["perf", "record", "-q", "-g", "-F", "99", "-o", "perf.data", "--"] if shutil.which("perf") else []
    peer.timed([*perf, *timed], keep_output=False)
    wall, user, system, kilobytes = map(float, Path("time.txt").read_text().split())
    share = ""
    if perf and wall > 5 and ("demeflow run" in command):
        stacks = peer.timed(["perf", "script", "-F", "ip,sym", "--no-inline"]).out.strip().split("\n\n")
        share = f"{sum(bool(SCIENCE.search(stack)) for stack in stacks) / len(stacks):.0%}"
    return [f"{wall:.2f}" if wall < 10 else f"{wall:.0f}", f"{user + system:.1f}", f"{kilobytes / 1024:.0f}", share]


def main() -> None:
    """Print the table."""
    parts = {part.__name__: part for part in (toy, reading, loci, wide, rows)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts, help="default: all")
    parser.add_argument("--only", default="", help="a regular expression for the feature and size")
    args = parser.parse_args()
    out = peer.ROOT / "out" / "timings"
    out.mkdir(parents=True, exist_ok=True)
    os.chdir(out)
    with tempfile.TemporaryDirectory() as programs:
        Path(programs, "demeflow").symlink_to(peer.DEMEFLOW)
        os.environ["PATH"] = programs + os.pathsep + os.environ["PATH"]
        print("| Feature | Size | Seconds | CPU seconds | Peak MB | Simulating |", "|---" * 6 + "|", sep="\n")
        for name in args.parts or parts:
            for feature, size, command in parts[name]():
                if re.search(args.only, f"{feature} {size}"):
                    print("| " + " | ".join([feature, size, *measure(command)]) + " |", flush=True)


if __name__ == "__main__":
    main()
