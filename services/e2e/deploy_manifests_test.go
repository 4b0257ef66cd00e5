package e2e

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.yaml.in/yaml/v3"

	"github.com/demeflow/demeflow/shared/testkit"
)

// A tree is decoded YAML or JSON. What is missing reads as empty.
type tree struct{ value any }

// at follows keys with dots between them.
func (n tree) at(path string) tree {
	for key := range strings.SplitSeq(path, ".") {
		n = n.fields()[key]
	}
	return n
}

func (n tree) fields() map[string]tree {
	values, _ := n.value.(map[string]any)
	fields := map[string]tree{}
	for key, value := range values {
		fields[key] = tree{value}
	}
	return fields
}

func (n tree) items() (items []tree) {
	values, _ := n.value.([]any)
	for _, value := range values {
		items = append(items, tree{value})
	}
	return items
}

func (n tree) String() string {
	if n.value == nil {
		return ""
	}
	return fmt.Sprint(n.value)
}

// with returns the item that has a value at a path.
func (n tree) with(path, value string) tree {
	for _, item := range n.items() {
		if item.at(path).String() == value {
			return item
		}
	}
	return tree{}
}

func (n tree) exists() bool { return n.value != nil }

// decodeTrees returns a list of a text's documents.
func decodeTrees(t testing.TB, text string) tree {
	t.Helper()
	var documents []any
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return tree{documents}
		}
		must(t, err)
		documents = append(documents, document)
	}
}

func decodeTree(t testing.TB, text string) tree { return decodeTrees(t, text).items()[0] }

func projectFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testkit.Root(t), path))
	must(t, err)
	return string(text)
}

// tool prepares another maker's program. It sees nothing of the user's own clusters or engines.
func tool(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	cmd, home := exec.Command(testkit.Program(t, name), args...), t.TempDir()
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "DOCKER_HOST=unix://" + filepath.Join(home, "none")}
	return cmd
}

// overlayFolders returns the base and every overlay, from the repository's root.
func overlayFolders(t testing.TB) []string {
	entries, err := os.ReadDir(filepath.Join(testkit.Root(t), "k8s", "overlays"))
	must(t, err)
	folders := []string{"k8s/base"}
	for _, entry := range entries {
		folders = append(folders, "k8s/overlays/"+entry.Name())
	}
	return folders
}

// manifests are the objects that Kustomize makes of a folder.
type manifests struct{ tree }

func kustomize(t testing.TB, folder string) manifests {
	t.Helper()
	return manifests{decodeTrees(t, launch(t, tool(t, "kubectl", "kustomize", filepath.Join(testkit.Root(t), folder))).succeeds())}
}

func (m manifests) all(kinds ...string) []tree {
	return slices.DeleteFunc(m.items(), func(o tree) bool { return !slices.Contains(kinds, o.at("kind").String()) })
}

func (m manifests) workloads() []tree { return m.all("Deployment", "StatefulSet") }

func (m manifests) find(name string, kinds ...string) tree {
	for _, o := range m.all(kinds...) {
		if nameOf(o) == name {
			return o
		}
	}
	return tree{}
}

func nameOf(object tree) string { return object.at("metadata.name").String() }

func containerOf(workload tree) tree { return workload.at("spec.template.spec.containers").items()[0] }

// selects reports whether a workload's pods have some labels.
func selects(labels, workload tree) bool {
	for key, value := range labels.fields() {
		if workload.at("spec.template.metadata.labels").fields()[key] != value {
			return false
		}
	}
	return true
}

// An API server takes each object alone, so it accepts a name that leads nowhere.
func TestManifestsReferToWhatExists(t *testing.T) {
	t.Parallel()
	for _, folder := range overlayFolders(t) {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			m := kustomize(t, folder)
			if len(m.all("Secret")) > 0 {
				t.Error("a Secret is shipped")
			}
			for _, o := range m.items() {
				if o.at("kind").String() != "Namespace" && o.at("metadata.namespace").String() != "demeflow" {
					t.Errorf("%s is outside the namespace", nameOf(o))
				}
			}
			checkSelectors(t, m)
			checkFlows(t, m)
			for _, w := range m.workloads() {
				checkWorkload(t, m, w)
			}
			for _, scaler := range m.all("HorizontalPodAutoscaler", "ScaledObject") {
				target := m.find(scaler.at("spec.scaleTargetRef.name").String(), "Deployment")
				if !target.exists() || target.at("spec.replicas").exists() {
					t.Errorf("the target of autoscaler %s is missing, or has replicas of its own", nameOf(scaler))
				}
			}
		})
	}
}

func checkSelectors(t *testing.T, m manifests) {
	paths := map[string]string{"Service": "spec.selector", "PodDisruptionBudget": "spec.selector.matchLabels"}
	for _, o := range m.all("Service", "PodDisruptionBudget") {
		kind := o.at("kind").String()
		chosen := slices.DeleteFunc(m.workloads(), func(w tree) bool { return !selects(o.at(paths[kind]), w) })
		if len(chosen) != 1 || !strings.HasPrefix(nameOf(o), nameOf(chosen[0])) {
			t.Fatalf("%s %s selects %d workloads, want only its own", kind, nameOf(o), len(chosen))
		}
		for _, port := range o.at("spec.ports").items() {
			if containerOf(chosen[0]).at("ports").with("name", port.at("targetPort").String()).at("containerPort") != port.at("port") {
				t.Errorf("Service %s leads port %s to no such port", nameOf(o), port.at("port"))
			}
		}
	}
	// Every address in a setting is a port of a Service, or of one NATS node behind the headless one.
	nats := m.find("nats", "StatefulSet")
	address := regexp.MustCompile(`(?:nats-(\d)\.)?([a-z][a-z.-]*?)(?:\.demeflow\.svc)?:(\d{4})\b`)
	text, err := yaml.Marshal(m.value)
	must(t, err)
	for _, match := range address.FindAllStringSubmatch(string(text), -1) {
		node, service := match[1], m.find(match[2], "Service")
		if !service.at("spec.ports").with("port", match[3]).exists() {
			t.Errorf("%s is no Service's port", match[0])
		}
		if node != "" && (match[2] != nats.at("spec.serviceName").String() || node >= nats.at("spec.replicas").String()) {
			t.Errorf("%s is no NATS node", match[0])
		}
	}
}

func checkWorkload(t *testing.T, m manifests, w tree) {
	name, c := nameOf(w), containerOf(w)
	pod := podOf(t, m, w, 0, trialSecrets(t)) // It fails on a missing ConfigMap, Secret key or volume.
	for _, path := range []string{"resources.requests.cpu", "resources.requests.memory", "resources.limits.memory",
		"livenessProbe", "readinessProbe", "securityContext.readOnlyRootFilesystem"} {
		if !c.at(path).exists() {
			t.Errorf("%s has no %s", name, path)
		}
	}
	if name != "prometheus" && name != "grafana" && !m.find(name, "PodDisruptionBudget").exists() {
		t.Errorf("%s has no disruption budget", name)
	}
	if image := c.at("image").String(); !strings.Contains(projectFile(t, "deploy/compose.yaml"), "image: "+image+"\n") {
		t.Errorf("Compose has another image than %s", image)
	} else if name == "nats" && image != "nats:"+server.VERSION+"-alpine" {
		t.Errorf("the image is %s, but the tests run nats-server %s", image, server.VERSION)
	}
	if drain, err := time.ParseDuration(pod.env["DEMEFLOW_DRAIN"]); err == nil {
		if grace, _ := time.ParseDuration(w.at("spec.template.spec.terminationGracePeriodSeconds").String() + "s"); grace <= drain {
			t.Errorf("%s is killed after %v, but drains for %v", name, grace, drain)
		}
	}
}

// checkFlows compares the connections between pods that the network policies allow with those that are needed.
func checkFlows(t *testing.T, m manifests) {
	var got, want []string
	for _, from := range m.workloads() {
		for _, to := range m.workloads() {
			for _, port := range containerOf(to).at("ports").items() {
				number := port.at("containerPort").String()
				if m.allows(from, "egress", "to", to, number) && m.allows(to, "ingress", "from", from, number) {
					got = append(got, nameOf(from)+" "+nameOf(to)+":"+number)
				}
			}
		}
	}
	monitored := m.find("prometheus", "Deployment").exists()
	for _, role := range []string{"sampler", "simulator", "statistics", "estimator"} {
		want = append(want, role+" nats:4222")
		if monitored {
			want = append(want, "prometheus "+role+":9464")
		}
	}
	if monitored {
		want = append(want, "grafana prometheus:9090")
	}
	if m.find("nats", "StatefulSet").at("spec.replicas").String() != "1" {
		want = append(want, "nats nats:6222")
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("the network policies allow\n%q, want\n%q", got, want)
	}
}

// allows reports whether a pod's policies let it talk with a peer in its namespace, in one direction.
func (m manifests) allows(pod tree, direction, peers string, peer tree, port string) bool {
	isolated := false
	for _, policy := range m.all("NetworkPolicy") {
		spec := policy.at("spec")
		types := strings.ToLower(spec.at("policyTypes").String())
		if !selects(spec.at("podSelector.matchLabels"), pod) || !strings.Contains(types, direction) {
			continue
		}
		isolated = true
		for _, rule := range spec.at(direction).items() {
			named := slices.ContainsFunc(rule.at(peers).items(), func(p tree) bool {
				return p.at("podSelector").exists() && selects(p.at("podSelector.matchLabels"), peer)
			})
			if (named || !rule.at(peers).exists()) && (rule.at("ports").with("port", port).exists() || !rule.at("ports").exists()) {
				return true
			}
		}
	}
	return !isolated
}
