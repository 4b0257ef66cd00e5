# What a user could write from the manual of c81ad6c: each command, and each key of an analysis. It keeps its results in out/.
set -eux
demeflow version
demeflow completion bash
demeflow examples
mkdir out
for file in examples/*.yaml; do demeflow check "$file" --threads 1 >/dev/null; done

cp examples/split/{data.vcf.gz,popmap.tsv} .
demeflow init --vcf data.vcf.gz --popmap popmap.tsv --mutation-rate 1e-8 --loci 2000 --out mine.yaml
demeflow init --vcf data.vcf.gz --popmap popmap.tsv --mutation-rate 5e-9:2e-8 --recombination-rate 1e-8 --loci 2000 --length 150 \
  --template split,migration --populations north,south --generation-time 3 --out two.yaml
demeflow check mine.yaml
demeflow check two.yaml

model() {
  cat <<EOF
description: A split.
seed: 3
parameters:
  N: {loguniform: [2000, 50000]}
  T: {uniform: [500, 20000]}
  years: 2 * T
constraints: [T < 10 * N]
$1
EOF
}
demes='time_units: generations, demes: [{name: ancestor, epochs: [{start_size: 10000, end_time: T}]},
    {name: north, ancestors: [ancestor], epochs: [{start_size: N}]}, {name: south, ancestors: [ancestor], epochs: [{start_size: 10000}]}]'
split="demography: {$demes}"
genome='genome: {loci: 300, length: 300, ploidy: 2, mutation_rate: 2.5e-8, recombination_rate: 1.0e-8}'
samples='samples: {north: 4, south: {individuals: 4, time: 0}}'
files='vcf: a.vcf, popmap: a.tsv'
lines() { printf '%s\n' "$@"; }

model "$(lines "$split" "$genome" "$samples")" >design.yaml
truth='--set N=6000 --set T=4000'
demeflow simulate design.yaml $truth --format vcf --popmap-out a.tsv >a.vcf
demeflow simulate design.yaml $truth --format stats >out/simulated.tsv
demeflow simulate design.yaml $truth >a.ms
demeflow stats --ms a.ms --samples 8,8 --length 300 >out/ms.tsv
model "$(lines "$split" "$genome" "data: {$files, locus: chrom}")" >a.yaml
demeflow check a.yaml --json >out/check.json
demeflow stats a.yaml >out/observed.tsv
demeflow stats a.yaml --format fastsimcoal2 >out/spectrum.obs

for method in rejection loclinear ridge glm forest; do
  demeflow run a.yaml --method $method --simulations 1000 --out out/$method
done
demeflow run a.yaml --method sequential --simulations 600 --out out/sequential
demeflow run a.yaml --method sfs --out out/sfs
demeflow simulate out/sfs/fitted.yaml --samples north=2,south=2@10 --loci 3 --length 100 --ploidy 1 --mutation-rate 1e-8 \
  --recombination-rate 1e-8 --algorithm smc-prime --seed 2 >out/demes.ms
demeflow estimate --table out/glm/table.tsv.gz --observed out/observed.tsv --analysis a.yaml --method glm --out out/estimate
demeflow estimate --table out/glm/table.tsv.gz --observed out/observed.tsv --parameters N,T --log N --bounds T=500:20000 --tolerance 0.2 \
  --reduce pls --components 3 --transform logit --scale mad --heteroscedastic --no-recalibrate --row 1 --out out/estimate-flags
demeflow validate a.yaml --method glm --simulations 1000 --pods 5 --reuse out/glm --set T=3000,6000 --out out/sweep
demeflow validate design.yaml --method loclinear --simulations 500 --pods 5 --vary genome.loci=50,100 --out out/designs
demeflow validate a.yaml --method sequential --simulations 600 --pods 2 --truth a.yaml --out out/validate-sequential
demeflow validate a.yaml --method sfs --pods 2 --out out/validate-sfs

model "$(lines "$genome" "data: {$files}" "models:" "  isolation: {weight: 2, group: closed, $split}" \
  "  migration: {weight: 1, group: open, parameters: {m: {loguniform: [5e-4, 1e-3]}}, constraints: [m < 1]," \
  "    demography: {$demes, migrations: [{demes: [north, south], rate: m}]}}")" >choice.yaml
demeflow run choice.yaml --simulations 600 --out out/choice
demeflow run choice.yaml --method loclinear --simulations 1000 --out out/choice-table
sed 's/weight: ., //' choice.yaml >even.yaml
demeflow run even.yaml --method sfs --out out/choice-sfs
demeflow validate choice.yaml --method loclinear --simulations 1000 --pods 4 --out out/validate-choice

# Each line has keys that go together.
small='inference: {method: loclinear, simulations: 300, tolerance: 0.5, reduce: pls, components: 2, transform: log, scale: sd,
  heteroscedastic: true, recalibrate: false}'
n=0
try() {
  n=$((n + 1))
  model "$(lines "$split" "$@")" >keys.yaml
  demeflow run keys.yaml --out out/keys-$n
}
try "$genome" "$small" 'statistics: [segs, pi, tajd, fst_hbk, moments: [mean]]' \
  "data: {$files, min_mac: 2, thin: 5, max_missing: 0.5, max_obs_het: 0.9, failed_snps: real, exclude_samples: [$(tail -1 a.tsv | cut -f1)]}"
sed '/^#/!s:/:|:g' a.vcf >phased.vcf
try "$genome" "$small" 'statistics: [msabc-unphased]' \
  "data: {vcf: phased.vcf, popmap: a.tsv, phased: true, switch_error: 0.01, ancestral: ref, ancestral_error: 0.01, min_maf: 0.1}"
try 'genome: {length: 300, mutation_rate: {mean: 2.5e-8, cv: 0.2}, recombination_rate: 0, size_cv: 0.1, migration_cv: 0, algorithm: smc-prime}' \
  "$small" "data: {$files, invariant_loci: absent, snps_per_locus: first}"
demeflow stats a.yaml --format dadi >a.fs
try "$genome" "$samples" 'data: {spectrum: a.fs, projection: {north: 6, south: 6}}' 'inference: {method: sfs}'

reads='sequencing: {depth: 12, error_rate: 0.001}, min_depth: 4, min_gq: 10'
model "$(lines "$split" "$genome" "$samples" "data: {missing: 0.1, $reads}")" >reads.yaml
demeflow simulate reads.yaml $truth --format vcf >reads.vcf
try "$genome" "$small" "data: {vcf: [reads.vcf], popmap: a.tsv, $reads}"

model "$(lines "$split" "$samples" 'genome: {loci: 2, length: 200000, mutation_rate: 2.5e-8, recombination_rate: 1.0e-8}')" >long.yaml
demeflow simulate long.yaml $truth --format vcf >long.vcf
chromosome=$(grep -m1 -v '^#' long.vcf | cut -f1)
printf '%s\t0\t180000\n' "$chromosome" >callable.bed
printf '%s\t50000\t51000\n' "$chromosome" >genes.bed
try 'genome: {length: 2000, mutation_rate: 2.5e-8, recombination_rate: 1.0e-8}' "$small" \
  "data: {vcf: long.vcf, popmap: a.tsv, locus: window, callable: callable.bed, exclude: {files: [genes.bed], flank: 1000}," \
  "  chromosomes: [$chromosome], windows: {count: 20, gap: 2000, min_callable: 0.5}}"

demeflow serve all --listen 127.0.0.1:0 --metrics off --store store --threads 1 2>serve.log &
trap 'kill $!' EXIT
until grep -q msg=serving serve.log; do kill -0 $! && sleep 0.1; done
DEMEFLOW_SERVER=$(sed -n 's/.*msg=serving.* server=\([^ ]*\).*/\1/p' serve.log)
export DEMEFLOW_SERVER
run=$(demeflow submit a.yaml --method rejection --simulations 500)
demeflow watch "$run"
demeflow fetch "$run" --wait --out out/fetched
endless=$(demeflow submit a.yaml --method rejection --simulations 5000000)
demeflow cancel "$endless"
demeflow list --json >out/list.json
demeflow delete "$run"
