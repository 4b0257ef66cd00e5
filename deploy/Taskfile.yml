version: "3"

tasks:
  build:linux:
    internal: true
    run: once
    env: {CGO_ENABLED: "0", GOOS: linux}
    # Replicas tell builds apart by the version, so it is stamped whatever GOFLAGS says.
    cmds: ["GOTOOLCHAIN={{.RELEASE_GO}} go build -buildvcs=true -o bin/linux/demeflow ./services/cmd/demeflow"]
  image:
    desc: Build the image demeflow:local with docker, or with $ENGINE
    deps: ["build:linux"]
    cmds: ["${ENGINE:-docker} build --file deploy/Dockerfile --tag demeflow:local {{.CLI_ARGS}} bin/linux"]
  dashboards:
    desc: Write the Grafana dashboards from deploy/grafana/generate
    cmds: [go generate ./deploy/...]
  check:deploy:
    desc: Try the manifests, the image and the dashboards' queries on real servers
    cmds: [task: "check:kubernetes", task: "check:image", task: "check:monitoring", task: "check:full-store"]
  check:kubernetes:
    desc: Apply the base and every overlay to a kube-apiserver. KEDA_CRD names the file of KEDA's ScaledObject
    cmds: ['go test ./services/e2e -count 1 -v -run TestAnAPIServer -servers -keda-crd "${KEDA_CRD:-}"']
  check:image:
    desc: Build the image with buildah and run an analysis in it with runc, as root
    deps: ["build:linux"]
    cmds: [go test ./services/e2e -count 1 -v -run TestTheImage -servers]
  check:monitoring:
    desc: Test the alert rules, and put every dashboard query to a Prometheus that scrapes real runs
    cmds: ["go test ./services/e2e -count 1 -v -run 'TestAlertRules|TestPrometheus' -servers"]
  check:release:
    desc: Build a released commit, and open, resume and extend the folders, tables and stores that it writes; and run a program written for it
    cmds: ['go test ./services/e2e -count 1 -v -timeout 30m -run TestWhatAReleaseWrote -release {{.RELEASE | default "c81ad6c"}}']
  check:full-store:
    desc: Fill the store of the manifests' NATS with a run, and recover by cancelling it
    cmds: [go test ./services/e2e -count 1 -v -run TestCancellingTheRunThatFilledTheStore -servers]
