version: "3"

# Benchmarks and studies write under out/. PYTHON names a Python 3.12; the studies need msprime, demes and scipy in it.
vars:
  STUDY: ${PYTHON:-python3} services/verification
  # The least Go for what is shipped, since a binary keeps its standard library's flaws. `task vuln` says when to raise it.
  RELEASE_GO: go1.27.5+auto

includes:
  deploy: {taskfile: deploy/Taskfile.yml, flatten: true}

tasks:
  default:
    cmds: [task --list]
    silent: true
  build:
    desc: Build bin/demeflow
    run: once
    env: {CGO_ENABLED: "0"}
    cmds: [go build -o bin/demeflow ./services/cmd/demeflow]
  release:
    desc: Make static archives for Linux, macOS and Windows, with checksums, in out/release
    vars:
      TARGETS: '{{.TARGETS | default "linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64"}}'
    env: {CGO_ENABLED: "0"}
    cmds:
      - rm -rf out/release
      - for: {var: TARGETS}
        cmd: |
          name=demeflow-{{.ITEM}} target={{.ITEM}}
          mkdir -p out/release/$name && cp -r README.md LICENSE CITATION.cff docs out/release/$name
          GOTOOLCHAIN={{.RELEASE_GO}} GOOS=${target%-*} GOARCH=${target#*-} go build -buildvcs=true -trimpath -ldflags=-s -o out/release/$name/ ./services/cmd/demeflow
          tar -C out/release -czf out/release/$name.tar.gz $name && rm -r out/release/$name
      - cd out/release && sha256sum *.tar.gz > SHA256SUMS
  vuln:
    desc: "Check the Linux build for known vulnerabilities: -- -db file://FOLDER for a copy of the database"
    deps: ["build:linux"]
    cmds: ["go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 -mode binary {{.CLI_ARGS}} bin/linux/demeflow"]
  test:
    desc: Run the tests
    cmds: [go test ./...]
  check:guide:
    desc: Run the guide's studies in full, on the public data
    cmds: [go test ./services/e2e -run TestTheStudiesCommandsWork -studies]
  race:
    desc: Run the concurrent code's tests under the race detector
    cmds:
      - go test -race ./shared/cluster/bus ./shared/format/variant ./shared/inference/pilot ./services/estimator ./services/sampler
      - go test -race ./shared/inference/abc/estimate ./shared/engine/study -run 'Threads|ARowDepends'
      - go test -race ./services/e2e -run 'ThreadsAndDeployments|ARunsLife|Poison|Drains'
  fuzz:
    desc: Fuzz each parser for FUZZTIME (2m)
    cmds:
      - |
        git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=': ' read -r file _ name; do
          go test "./$(dirname "$file")" -run '^$' -fuzz "^$name\$" -fuzzminimizetime 2s -fuzztime {{.FUZZTIME | default "2m"}} </dev/null || exit
        done
  lint:
    desc: Lint the Go and the Python
    # The cache holds file paths, so one shared with a deleted checkout loses that checkout's nolint comments.
    env: {GOLANGCI_LINT_CACHE: "{{.ROOT_DIR}}/out/lint-cache"}
    cmds:
      - go vet ./...
      - golangci-lint run
      - ruff check .
      - ruff format --check .
      - mypy --config-file services/verification/mypy.ini services/verification
  ci:
    desc: Run all that CI runs
    cmds: [bash .ci/run]

  bench:
    desc: Time four workloads beside scrm, and beside ms when it is on the PATH
    deps: [build]
    cmds: ["{{.STUDY}}/speed.py"]
  bench:models:
    desc: Time 29 models, from 10 to 1,000 haplotypes and up to ρ = 1,000, beside ms, scrm and msprime
    deps: [build]
    cmds: ["{{.STUDY}}/speed_models.py {{.SEED | default 1}}"]
  bench:statistics:
    desc: Time the statistics and the mirroring, a locus at a time
    cmds: [go test -p 1 -run '^$' -bench . ./shared/popgen/sumstat ./shared/popgen/observe]
  bench:reader:
    desc: Time the VCF reader beside bcftools query, plain and BGZF, and time refusals at the limits
    deps: [build]
    cmds: ["{{.STUDY}}/reader.py {{.CLI_ARGS}}"]
  bench:estimators:
    desc: Time estimate beside R abc, ABCtoolbox and abcrf's forest
    deps: [build]
    cmds: ["{{.STUDY}}/estimators.py {{.CLI_ARGS}}"]
  bench:timings:
    desc: "Time every command, method and format, with GNU time and perhaps perf: -- toy | reading | loci | wide | rows"
    deps: [build]
    cmds: ["{{.STUDY}}/timings.py {{.CLI_ARGS}}"]
  bench:expected:
    desc: Time one expected spectrum beside moments and dadi, which PYTHON must have
    cmds: ["{{.STUDY}}/expected.py speed"]
  bench:analyses:
    desc: "Time whole analyses beside the forecast of check: -- [NAME...]"
    deps: [build]
    cmds: ["{{.STUDY}}/analyses.py forecast {{.CLI_ARGS}}"]
  bench:cores:
    desc: "Time each method and a search on two cores beside one, on an idle Linux machine: -- [NAME...]"
    deps: [build]
    cmds: ["{{.STUDY}}/analyses.py cores {{.CLI_ARGS}}"]
  bench:sfs:
    desc: Time the method sfs beside moments and dadi, which PYTHON must have, for two, three and four populations
    deps: [build]
    cmds: ["{{.STUDY}}/sfs_peers.py {{.CLI_ARGS}}"]
  bench:pipeline:
    desc: Compare the pipeline with a bare loop and two cores with one, and time the stages of fits
    cmds: [go test ./services/e2e -timeout 30m -run '^$' -benchtime 1x -bench 'Overhead|TwoCores|Stages|Spread']
  bench:cluster:
    desc: Measure scaling, the cores that a cluster can feed, and memory over a million draws
    cmds: [go test ./services/e2e -timeout 30m -run '^$' -benchtime 1x -bench 'TwoSimulators|WaitingWorkers|MillionDraws']

  study:agreement:
    desc: Compare the simulator's distributions with msprime's
    deps: [build]
    cmds: ["{{.STUDY}}/agreement.py {{.CLI_ARGS}}"]
  study:end-to-end:
    desc: Count how often run's intervals hold the truth, on 200 VCFs from msprime
    deps: [build]
    cmds: ["{{.STUDY}}/end_to_end.py {{.CLI_ARGS}}"]
  study:public-data:
    desc: Analyse each public VCF as its refusals advise, and check the statistics by a plain calculation
    deps: [build]
    cmds: ["{{.STUDY}}/public_data.py"]
  study:mirroring:
    desc: "Compare flawed msprime data with mirrored simulations: -- statistics | intervals"
    deps: [build]
    cmds: ["{{.STUDY}}/mirroring.py {{.CLI_ARGS}}"]
  study:undeclared:
    desc: "Fit msprime data with flaws that no analysis declares: -- coverage | false-alarms"
    deps: [build]
    cmds: ["{{.STUDY}}/undeclared.py {{.CLI_ARGS}}"]
  study:calibration:
    desc: Measure every table estimator's coverage on a RAD split and on Elleouet & Aitken's model 2
    cmds: ["go run ./services/verification/calibration {{.CLI_ARGS}} services/verification/calibration/*.yaml"]
  study:model-choice:
    desc: "Check a model choice's probabilities and p-values on msprime's data: -- default | four | init"
    deps: [build]
    cmds: ["{{.STUDY}}/model_choice.py {{.CLI_ARGS}}"]
  study:sequential:
    desc: "Score the sequential method: -- papers | calibration | costly | hard | wrong [CASE...]"
    deps: [build]
    cmds: ["{{.STUDY}}/sequential.py {{.CLI_ARGS}}"]
  study:sequential-table:
    desc: "Compare the sequential method with the table methods: -- rad | lj1 | kingfisher | corners --rows N"
    deps: [build]
    cmds: ["{{.STUDY}}/sequential_table.py {{.CLI_ARGS}}"]
  study:expected:
    desc: Compare the exact spectrum with msprime's branch lengths, on random Demes models
    deps: [build]
    cmds: ["{{.STUDY}}/expected.py agreement {{.CLI_ARGS}}"]
  study:sfs:
    desc: "Score the method sfs: -- linked | one-snp | chromosomes | priors | tutorial | kingfishers | anolis"
    deps: [build]
    cmds: ["{{.STUDY}}/sfs.py {{.CLI_ARGS}}"]
  study:search:
    desc: "Score the search on msprime's data: -- features | outside | plain | POPULATIONS"
    deps: [build]
    cmds: ["{{.STUDY}}/search.py {{.CLI_ARGS}}"]
  study:tournament:
    desc: "Fit a blind tournament's spectra, and the zigzag history: -- --spectra FOLDER"
    deps: [build]
    cmds: ["{{.STUDY}}/tournament.py {{.CLI_ARGS}}"]
  study:neighbours:
    desc: Score robust95, the verdicts and a choice, under histories that the model lacks
    deps: [build]
    cmds: ["{{.STUDY}}/neighbours.py {{.CLI_ARGS}}"]
  study:li-jakobsson:
    desc: "Repeat Li & Jakobsson's experiments, with matplotlib: -- --scale smoke | small | medium | full"
    deps: [build]
    cmds: ["{{.STUDY}}/li_jakobsson.py {{.CLI_ARGS}}"]
  study:elleouet-aitken:
    desc: "Repeat Elleouet & Aitken's experiments, with matplotlib: -- --scale smoke | small | medium | full"
    deps: [build]
    cmds: ["{{.STUDY}}/elleouet_aitken.py {{.CLI_ARGS}}"]
  study:faults:
    desc: Run 100 seeded fault schedules on three brokers, and 40 runs through kill -9
    cmds:
      - go test ./services/e2e -v -timeout 90m -parallel 4 -run 'FaultsChangeNoByte|KilledRunResumes' -schedules {{.SCHEDULES | default 100}} -kills 20
