package e2e

import (
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/demeflow/demeflow/shared/testkit"
)

var (
	withServers = flag.Bool("servers", false, "try the deployment on kube-apiserver, Prometheus, buildah and runc")
	kedaCRD     = flag.String("keda-crd", "", "KEDA's definition of ScaledObject; without it any fields are accepted")
)

func needServers(t *testing.T) {
	if !*withServers {
		t.Skip("needs -servers; see task check:deploy")
	}
}

// anyScaledObject lets the rest of an overlay be tried where KEDA's own definition is not at hand.
const anyScaledObject = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: scaledobjects.keda.sh}
spec:
  group: keda.sh
  scope: Namespaced
  names: {kind: ScaledObject, plural: scaledobjects}
  versions:
    - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

// A controlPlane is Kubernetes without nodes: pods are admitted or refused, and stay pending.
type controlPlane struct {
	t      *testing.T
	config string
}

func startControlPlane(t *testing.T) controlPlane {
	dir, token, api, etcd, peer := t.TempDir(), rand.Text(), freePort(), "http://"+freePort(), "http://"+freePort()
	host, port, _ := net.SplitHostPort(api)
	cert, key := certificate(t)
	launch(t, tool(t, "etcd", "--data-dir", filepath.Join(dir, "etcd"), "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer))
	launch(t, tool(t, "kube-apiserver", "--etcd-servers", etcd, "--tls-cert-file", cert, "--tls-private-key-file", key,
		"--secure-port", port, "--bind-address", host, "--advertise-address", host, "--endpoint-reconciler-type", "none",
		"--service-cluster-ip-range", "10.96.0.0/24", "--authorization-mode", "RBAC",
		"--token-auth-file", testkit.Write(t, dir, "tokens", token+",admin,1,system:masters\n"),
		"--service-account-issuer", "https://localhost", "--service-account-key-file", cert, "--service-account-signing-key-file", key))
	k := controlPlane{t, testkit.Write(t, dir, "kubeconfig", fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: t,
  clusters: [{name: t, cluster: {server: "https://%s", certificate-authority: %q}}],
  users: [{name: t, user: {token: %q}}], contexts: [{name: t, context: {cluster: t, user: t}}]}`, api, cert, token))}
	k.until("the API server", "ok", "get", "--raw", "/readyz")
	launch(t, tool(t, "kube-controller-manager", "--kubeconfig", k.config, "--secure-port", "0", "--leader-elect=false",
		"--controllers", "deployment,replicaset,statefulset,serviceaccount"))
	return k
}

func (k controlPlane) command(args []string) *exec.Cmd {
	return tool(k.t, "kubectl", append([]string{"--kubeconfig", k.config, "--cache-dir", k.config + ".cache"}, args...)...)
}

func (k controlPlane) kubectl(args ...string) *process { return launch(k.t, k.command(args)) }

// until repeats a command until it prints what is wanted.
func (k controlPlane) until(what, want string, args ...string) {
	eventually(k.t, what, func() bool {
		out, _ := k.command(args).Output()
		return string(out) == want
	})
}

// apply applies a folder through an operator's own overlay. A Pod Security violation in a
// template is only a warning, so warnings fail.
func (k controlPlane) apply(folder, namespace, more string) *process {
	dir := k.t.TempDir()
	path, err := filepath.Rel(dir, filepath.Join(testkit.Root(k.t), folder))
	must(k.t, err)
	testkit.Write(k.t, dir, "kustomization.yaml", fmt.Sprintf("namespace: %s\nresources: [%q]\n%s", namespace, path, more))
	return k.kubectl("apply", "--server-side", "--validate=strict", "--warnings-as-errors", "-k", dir)
}

// admitted waits for so many pods.
func (k controlPlane) admitted(namespace, selector string, count int) {
	k.until(fmt.Sprint(count, " pods in ", namespace), strings.Repeat("Pending", count),
		"get", "pods", "-n", namespace, "-l", selector, "-o", "jsonpath={range .items[*]}{.status.phase}{end}")
}

func TestAnAPIServerAdmitsEveryOverlayAndScalesTheSimulators(t *testing.T) {
	needServers(t)
	k, crd := startControlPlane(t), *kedaCRD
	if crd == "" {
		t.Log("the fields of ScaledObjects are not validated: give -keda-crd")
		crd = testkit.Write(t, t.TempDir(), "crd.yaml", anyScaledObject)
	}
	k.kubectl("apply", "--server-side", "-f", crd).succeeds()
	k.until("the definition", "True", "get", "crd/scaledobjects.keda.sh",
		"-o", `jsonpath={.status.conditions[?(@.type=="Established")].status}`)

	for _, folder := range overlayFolders(t) {
		namespace, m := filepath.Base(folder), kustomize(t, folder)
		k.apply(folder, namespace, "").succeeds()
		k.admitted(namespace, "app.kubernetes.io/name", len(m.containers(t)))
		t.Logf("%s: %d objects accepted, %d pods admitted", folder, len(m.items()), len(m.containers(t)))
	}

	k.kubectl("scale", "-n", "base", "deployment/simulator", "--replicas", "20").succeeds()
	k.admitted("base", "app.kubernetes.io/component=simulator", 20)
	// A component can be added later, and that leaves the scale as it is.
	k.apply("k8s/overlays/nats-cluster", "base", "").succeeds()
	if replicas := k.kubectl("get", "-n", "base", "deployment/simulator", "-o", "jsonpath={.spec.replicas}").succeeds(); replicas != "20" {
		t.Errorf("applying the manifests again left %s simulators, want 20", replicas)
	}

	// The server does refuse what it should.
	const patch = `patches: [{target: {kind: Deployment, name: simulator},
  patch: '[{"op": "add", "path": "/spec/template/spec/%s", "value": true}]'}]`
	k.apply("k8s/base", "base", fmt.Sprintf(patch, "hostPID")).fails(1, `violate PodSecurity "restricted`)
	k.apply("k8s/base", "base", fmt.Sprintf(patch, "misspelt")).fails(1, "misspelt")
}

func TestTheImageRunsAnAnalysisUnprivilegedOnAReadOnlyRoot(t *testing.T) {
	needServers(t)
	if os.Geteuid() != 0 {
		testkit.Absent(t, "root, for buildah and runc,")
	}
	root, bundle, store := testkit.Root(t), t.TempDir(), t.TempDir()
	buildah := func(args ...string) string {
		storage := []string{"--root", store + "/root", "--runroot", store + "/run", "--storage-driver", "vfs"}
		return launch(t, tool(t, "buildah", append(storage, args...)...)).succeeds()
	}
	buildah("build", "--pull-never", "--isolation", "chroot", "--tag", "demeflow:local", "--output", "type=local,dest="+bundle+"/rootfs",
		"--file", filepath.Join(root, "deploy", "Dockerfile"), filepath.Join(root, "bin", "linux"))
	image := decodeTree(t, buildah("inspect", "--type", "image", "demeflow:local")).at("OCIv1.config")
	var uid, gid int
	if _, err := fmt.Sscanf(image.at("User").String(), "%d:%d", &uid, &gid); err != nil || uid == 0 || gid == 0 {
		t.Fatalf("the image's user is %q", image.at("User"))
	}

	analysis := tiny.write(t)
	data := filepath.Dir(analysis)
	must(t, filepath.WalkDir(data, func(path string, _ os.DirEntry, _ error) error { return os.Chown(path, uid, gid) }))
	must(t, os.Chmod(bundle+"/rootfs", 0o755))
	run := func(out string) *process {
		spec, err := json.Marshal(map[string]any{
			"ociVersion": "1.0.2",
			"root":       map[string]any{"path": "rootfs", "readonly": true},
			"process": map[string]any{
				"args": append(image.at("Entrypoint").value.([]any), "run", filepath.Base(analysis), "--out", out),
				"cwd":  image.at("WorkingDir").value, "user": map[string]int{"uid": uid, "gid": gid},
				"capabilities": map[string]any{}, "noNewPrivileges": true,
			},
			"mounts": []any{
				map[string]any{"destination": "/proc", "type": "proc", "source": "proc"},
				map[string]any{"destination": "/dev", "type": "tmpfs", "source": "tmpfs", "options": []string{"mode=755"}},
				map[string]any{"destination": "/data", "type": "bind", "source": data, "options": []string{"rbind", "rw"}},
			},
			"linux": map[string]any{"namespaces": []map[string]string{
				{"type": "pid"}, {"type": "mount"}, {"type": "network"}, {"type": "ipc"}}},
		})
		must(t, err)
		testkit.Write(t, bundle, "config.json", string(spec))
		return launch(t, tool(t, "runc", "--root", store+"/runc", "run", "--bundle", bundle, "demeflow-"+rand.Text()))
	}
	run("results").succeeds()
	got, want := results(t, data+"/results")["posterior.tsv"], runInto(t, "run", analysis)["posterior.tsv"]
	if len(got) == 0 || !slices.Equal(got, want) {
		t.Error("the image gives another posterior")
	}
	info, err := os.Stat(data + "/results/posterior.tsv")
	must(t, err)
	if owner := info.Sys().(*syscall.Stat_t).Uid; int(owner) != uid {
		t.Errorf("the results belong to user %d, want %d", owner, uid)
	}
	if p := run("/results"); p.wait() == 0 || !strings.Contains(p.err.String(), "read-only file system") {
		t.Errorf("the root is not read-only: %s", &p.err)
	}
}
