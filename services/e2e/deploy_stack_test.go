package e2e

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/testkit"
)

// The tokens are awkward on purpose: nats-server would read these as numbers, and a file ends a line.
const trialToken, trialRouteToken, trialMetricsToken = "1234567890123456kb", "6543210987654321e", "metrics-0123456789"

// trialSecrets returns the Secrets that docs/cluster/operations.md has the operator create, by name/key.
func trialSecrets(t *testing.T) map[string]string {
	secrets := map[string]string{"demeflow/token": trialToken + "\n", "demeflow/route-token": trialRouteToken + "\n",
		"demeflow/metrics-token": trialMetricsToken + "\n", "demeflow/grafana-password": "unused"}
	cert, key := certificate(t)
	for name, path := range map[string]string{"ca.crt": cert, "tls.crt": cert, "tls.key": key} {
		text, err := os.ReadFile(path)
		must(t, err)
		secrets["nats-tls/"+name] = string(text)
	}
	return secrets
}

// A container is what a kubelet or Compose would start.
type container struct {
	service, image string
	args           []string
	env            map[string]string
	mounts         []string
	files          map[string]string // by path
	probes         []string          // as PORT/PATH

	// These are set when it starts.
	*process
	root   string            // holds its mounts
	listen map[string]string // the loopback address that stands for each port
}

// podOf resolves a replica's variables and volumes as a kubelet does.
func podOf(t *testing.T, m manifests, workload tree, replica int, secrets map[string]string) *container {
	t.Helper()
	spec := containerOf(workload)
	c := &container{service: nameOf(workload), image: spec.at("image").String(), env: map[string]string{}, files: map[string]string{}}
	config := func(name tree) map[string]tree {
		data := m.find(name.String(), "ConfigMap").at("data").fields()
		if len(data) == 0 {
			t.Fatalf("%s needs the ConfigMap %s", c.service, name)
		}
		return data
	}
	secret := func(name, key tree) string {
		value, ok := secrets[name.String()+"/"+key.String()]
		if !ok || !strings.Contains(projectFile(t, "docs/cluster/operations.md"), key.String()) {
			t.Fatalf("%s needs %s of the Secret %s, which the operator is not told to create", c.service, key, name)
		}
		return value
	}
	for _, arg := range slices.Concat(spec.at("command").items(), spec.at("args").items()) {
		c.args = append(c.args, arg.String())
	}
	for _, from := range spec.at("envFrom").items() {
		for name, value := range config(from.at("configMapRef.name")) {
			c.env[name] = value.String()
		}
	}
	for _, variable := range spec.at("env").items() {
		value, from := variable.at("value").String(), variable.at("valueFrom")
		if ref := from.at("secretKeyRef"); ref.exists() {
			value = secret(ref.at("name"), ref.at("key"))
		} else if ref := from.at("resourceFieldRef.resource"); ref.exists() {
			value = wholeQuantity(t, spec.at("resources."+ref.String()).String())
		} else if from.at("fieldRef.fieldPath").String() == "metadata.name" {
			value = fmt.Sprintf("%s-%d", c.service, replica)
		}
		c.env[variable.at("name").String()] = value
	}
	for _, mount := range spec.at("volumeMounts").items() {
		name, path := mount.at("name").String(), mount.at("mountPath").String()
		c.mounts = append(c.mounts, path)
		switch volume := workload.at("spec.template.spec.volumes").with("name", name); {
		case volume.at("configMap").exists():
			for file, text := range config(volume.at("configMap.name")) {
				c.files[path+"/"+file] = text.String()
			}
		case volume.at("secret").exists():
			for _, item := range volume.at("secret.items").items() {
				c.files[path+"/"+item.at("path").String()] = secret(volume.at("secret.secretName"), item.at("key"))
			}
		case volume.at("emptyDir").exists(), workload.at("spec.volumeClaimTemplates").with("metadata.name", name).exists(),
			m.find(volume.at("persistentVolumeClaim.claimName").String(), "PersistentVolumeClaim").exists():
		default:
			t.Fatalf("%s needs the volume %s", c.service, name)
		}
	}
	for _, kind := range []string{"startupProbe", "livenessProbe", "readinessProbe"} {
		if get := spec.at(kind + ".httpGet"); get.exists() {
			port := spec.at("ports").with("name", get.at("port").String()).at("containerPort")
			c.probes = append(c.probes, port.String()+get.at("path").String())
		}
	}
	return c
}

// wholeQuantity rounds a resource up to cores or bytes.
func wholeQuantity(t *testing.T, quantity string) string {
	digits := strings.TrimRight(quantity, "mMGi")
	n, err := strconv.ParseFloat(digits, 64)
	must(t, err)
	return strconv.Itoa(int(math.Ceil(n * map[string]float64{"": 1, "m": 1e-3, "Mi": 1 << 20, "Gi": 1 << 30}[quantity[len(digits):]])))
}

func (m manifests) containers(t *testing.T) (containers []*container) {
	secrets := trialSecrets(t)
	for _, w := range m.workloads() {
		replicas, err := strconv.Atoi(cmp.Or(w.at("spec.replicas").String(), "1"))
		must(t, err)
		for i := range replicas {
			containers = append(containers, podOf(t, m, w, i, secrets))
		}
	}
	return containers
}

func composeConfig(t *testing.T, env ...string) *process {
	cmd := tool(t, "docker-compose", "--file", filepath.Join(testkit.Root(t), "deploy", "compose.yaml"),
		"--env-file", os.DevNull, "config", "--format", "json")
	cmd.Env = append(cmd.Env, env...)
	return launch(t, cmd)
}

// composeContainers has Compose itself resolve the file.
func composeContainers(t *testing.T) (containers []*container) {
	given := map[string]string{"DEMEFLOW_TOKEN": trialToken, "DEMEFLOW_METRICS_TOKEN": trialMetricsToken, "GRAFANA_PASSWORD": "unused"}
	project := decodeTree(t, composeConfig(t, assignments(given)...).succeeds())
	for name, service := range project.at("services").fields() {
		c := &container{service: name, image: service.at("image").String(), env: map[string]string{}, files: map[string]string{}}
		for _, arg := range slices.Concat(service.at("entrypoint").items(), service.at("command").items()) {
			c.args = append(c.args, arg.String())
		}
		for name, value := range service.at("environment").fields() {
			c.env[name] = value.String()
		}
		for _, port := range service.at("ports").items() {
			if port.at("host_ip").String() != "127.0.0.1" {
				t.Errorf("%s publishes port %s beyond loopback", name, port.at("published"))
			}
		}
		for _, secret := range service.at("secrets").items() {
			path := secret.at("target").String()
			c.mounts = append(c.mounts, filepath.Dir(path))
			c.files[path] = given[project.at("secrets."+secret.at("source").String()+".environment").String()]
		}
		for _, volume := range service.at("volumes").items() {
			source, target := volume.at("source").String(), volume.at("target").String()
			c.mounts = append(c.mounts, target)
			if volume.at("type").String() != "bind" {
				continue
			}
			must(t, filepath.WalkDir(source, func(path string, entry os.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				text, err := os.ReadFile(path)
				c.files[target+strings.TrimPrefix(path, source)] = string(text)
				return err
			}))
		}
		containers = append(containers, c)
	}
	return containers
}

func assignments(env map[string]string) (list []string) {
	for name, value := range env {
		list = append(list, name+"="+value)
	}
	return list
}

// A stack runs containers as processes. It changes their settings in two ways only: an address
// becomes one on loopback, and a mounted path moves under a temporary folder.
type stack struct {
	t          *testing.T
	containers []*container
	addresses  map[string]string // what stands for each address that is dialled
}

func newStack(t *testing.T, containers []*container) *stack {
	s := &stack{t: t, containers: containers, addresses: map[string]string{}}
	for _, c := range containers {
		c.root, c.listen = t.TempDir(), map[string]string{}
	}
	var clients []string
	for _, node := range s.of("nats") {
		node.listen["4222"], node.listen["6222"] = freePort(), freePort()
		s.addresses[node.env["NODE_NAME"]+".nats-nodes:6222"] = node.listen["6222"]
		clients = append(clients, node.listen["4222"])
	}
	s.addresses["nats:4222"] = strings.Join(clients, ",nats://")
	return s
}

func (s *stack) of(services ...string) []*container {
	return slices.DeleteFunc(slices.Clone(s.containers), func(c *container) bool { return !slices.Contains(services, c.service) })
}

func (s *stack) roles() []*container { return s.of("sampler", "simulator", "statistics", "estimator") }

// up starts NATS and the roles, and waits for their probes.
func (s *stack) up() *stack {
	containers := slices.Concat(s.of("nats"), s.roles())
	for _, c := range containers {
		s.start(c)
	}
	for _, c := range containers {
		s.ready(c)
	}
	return s
}

var hostAndPort = regexp.MustCompile(`[a-z0-9][a-z0-9.-]*:\d{4,5}\b`)

func (s *stack) localise(c *container, text string) string {
	if len(c.mounts) > 0 {
		text = regexp.MustCompile(`(^|[=" ])(`+strings.Join(c.mounts, "|")+`)\b`).ReplaceAllString(text, "${1}"+c.root+"${2}")
	}
	return hostAndPort.ReplaceAllStringFunc(text, func(address string) string {
		if port, ok := strings.CutPrefix(address, "0.0.0.0:"); ok {
			c.listen[port] = cmp.Or(c.listen[port], freePort())
			return c.listen[port]
		}
		if s.addresses[address] == "" {
			s.t.Fatalf("%s uses %s, which is not in the stack", c.service, address)
		}
		return s.addresses[address]
	})
}

func (s *stack) start(c *container) {
	t := s.t
	for path, text := range c.files {
		must(t, os.MkdirAll(c.root+filepath.Dir(path), 0o700))
		testkit.Write(t, c.root, path, s.localise(c, text))
	}
	var args []string
	for _, arg := range c.args {
		args = append(args, s.localise(c, arg))
	}
	var cmd *exec.Cmd
	switch image, _, _ := strings.Cut(c.image, ":"); image {
	case "demeflow":
		cmd = command(t, "demeflow", args...)
	case "prom/prometheus":
		cmd = tool(t, "prometheus", args...)
	case "nats":
		// The start script finds this test's own nats-server, which takes only the file's path.
		server := command(t, "nats-server")
		script := fmt.Sprintf("#!/bin/sh\n[ \"$1\" = --config ] && exec %q \"$2\"\n", server.Path)
		must(t, os.Chmod(testkit.Write(t, c.root, "nats-server", script), 0o700))
		cmd = exec.Command(args[0], args[1:]...)
		cmd.Env = append(server.Env, "PATH="+c.root+":"+os.Getenv("PATH"))
	}
	for _, name := range slices.Sorted(maps.Keys(c.env)) {
		cmd.Env = append(cmd.Env, name+"="+s.localise(c, c.env[name]))
	}
	c.process = launch(t, cmd)
}

func (s *stack) ready(c *container) {
	c.logged(`Server is ready|"msg":"serving"`)
	for _, probe := range c.probes {
		port, path, _ := strings.Cut(probe, "/")
		if c.listen[port] == "" {
			s.t.Fatalf("%s is probed on port %s, where it does not listen", c.service, port)
		}
		eventually(s.t, c.service+"'s probe "+probe, func() bool {
			status, _ := c.page(port, "/"+path)
			return status == http.StatusOK
		})
	}
}

// page asks one of the container's ports for a page. The status is 0 when nothing answers.
func (c *container) page(port, path string) (status int, body string) {
	request, err := http.NewRequest(http.MethodGet, "http://"+c.listen[port]+path, nil)
	must(c.t, err)
	response, err := new(http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(c.t, err)
	return response.StatusCode, string(text)
}

// user starts a scientist's command, with a token and the stack's authority if it has one.
func (s *stack) user(token string, args ...string) *process {
	env := []string{"DEMEFLOW_SERVER=nats://" + s.addresses["nats:4222"], "DEMEFLOW_TOKEN=" + token}
	if role := s.roles()[0]; role.env["DEMEFLOW_TLS_CA"] != "" {
		env = append(env, "DEMEFLOW_TLS_CA="+role.root+role.env["DEMEFLOW_TLS_CA"])
	}
	return start(s.t, append(env, args...)...)
}

func (s *stack) submit(args ...string) string {
	return strings.TrimSpace(s.user(trialToken, append([]string{"submit"}, args...)...).succeeds())
}

func (s *stack) fetch(run string) map[string][]byte {
	dir := s.t.TempDir()
	s.user(trialToken, "fetch", run, "--wait", "--out", dir).succeeds()
	return results(s.t, dir)
}
