"""Compare the forecast of `check` with the time that `run` then takes."""

import json
import sys
import tempfile
from pathlib import Path

import peer

ANALYSES = peer.ROOT.parent / "shared" / "analyses"

# The analysis; if it has no data, the loci and parameters to make some with; and the flags of the run.
RUNS = [
    ("kingfisher", 0, "", "--simulations 1000 --tolerance 0.2"),
    ("elleouet-aitken-2", 300, "N1=5e4 N2=5e4 N02=20 Texp=200", "--method forest --simulations 5000"),
    ("li-jakobsson-1", 100, "T=0.1 m12=2 m21=1", "--method sequential --simulations 1000"),
]


def main() -> None:
    print("analysis\tforecast s\ttook s\tratio\tratio by CPU time")
    worst = 1.0
    for name, loci, values, options in RUNS:
        with tempfile.TemporaryDirectory() as temporary:
            folder, analysis, flags = Path(temporary), ANALYSES / f"{name}.yaml", options.split()
            if loci:
                text = analysis.read_text().replace("loci: 10000", f"loci: {loci}")
                (analysis := folder / analysis.name).write_text(text)
                sets = [word for value in values.split() for word in ("--set", value)]
                made = peer.demeflow("simulate", analysis, *sets, "--format", "vcf", "--popmap-out", folder / "map.tsv")
                (folder / "data.vcf").write_text(made.out)
                flags = [*flags, "--vcf", str(folder / "data.vcf"), "--popmap", str(folder / "map.tsv")]
            check = peer.demeflow("check", analysis, "--json", *flags)
            run = peer.demeflow("run", analysis, "--out", folder / "out", *flags)
        forecast = json.loads(check.out)["forecast"]["seconds"]
        # On a busy machine the two commands get different shares of the cores, which the second ratio undoes.
        ratio, by_cpu = forecast / run.wall_seconds, forecast * check.cpu_seconds / check.wall_seconds / run.cpu_seconds
        print(f"{name}\t{forecast:.1f}\t{run.wall_seconds:.1f}\t{ratio:.2f}\t{by_cpu:.2f}", flush=True)
        worst = max(worst, ratio, 1 / ratio)
    sys.exit(worst > 1.5)


if __name__ == "__main__":
    main()
