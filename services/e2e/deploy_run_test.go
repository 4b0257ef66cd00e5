package e2e

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/demeflow/demeflow/contracts"
)

func TestDeploymentsServeARunWithTheirOwnSettings(t *testing.T) {
	t.Parallel()
	base, large := kustomize(t, "k8s/base"), kustomize(t, "k8s/overlays/large")
	analysis := tiny.write(t)
	want := runInto(t, "run", analysis)

	t.Run("base", func(t *testing.T) {
		s := newStack(t, base.containers(t)).up()
		run := s.submit(analysis)
		same(t, "on the base", s.fetch(run), want)
		restoreStore(t, s)
		same(t, "from a backup", s.fetch(run), want)
		checkClosed(t, s)
	})
	t.Run("large", func(t *testing.T) {
		s := newStack(t, large.containers(t)).up()
		same(t, "on three nodes", s.fetch(s.submit(analysis)), want)
		for _, node := range s.of("nats") {
			_, page := node.page("8222", "/jsz?streams=true&config=true")
			streams := decodeTree(t, page).at("account_details").with("name", "$G").at("stream_detail")
			for _, stream := range contracts.Streams() {
				if copies := streams.with("name", stream.Name).at("config.num_replicas").String(); copies != "3" {
					t.Errorf("%s has %q copies on %s", stream.Name, copies, node.env["NODE_NAME"])
				}
			}
			if _, page := node.page("8222", "/varz"); decodeTree(t, page).at("tls_required").String() != "true" {
				t.Error("a node behind the load balancer does not require TLS")
			}
		}
		run := s.submit(append([]string{analysis}, endless...)...)
		checkScalers(t, s, large)
		s.user(trialToken, "cancel", run).succeeds()
		checkClosed(t, s)
	})
	t.Run("compose", func(t *testing.T) {
		s := newStack(t, composeContainers(t)).up()
		same(t, "under Compose", s.fetch(s.submit(analysis)), want)
		checkClosed(t, s)
	})
}

// restoreStore backs up a stopped server's volume, loses it and brings it back, while the roles stay up.
func restoreStore(t *testing.T, s *stack) {
	node, backup := s.of("nats")[0], t.TempDir()
	node.signal(syscall.SIGTERM)
	node.wait()
	volume := filepath.Join(node.root, "data")
	must(t, os.CopyFS(backup, os.DirFS(volume)))
	must(t, os.RemoveAll(volume))
	must(t, os.CopyFS(volume, os.DirFS(backup)))
	s.start(node)
	s.ready(node)
}

// checkClosed checks that the stack needs its tokens and shows them nowhere, and stops its roles.
func checkClosed(t *testing.T, s *stack) {
	s.user("", "list").fails(2, "refused the credentials")
	var shown strings.Builder
	for _, node := range s.of("nats") {
		for _, path := range []string{"/varz", "/routez", "/connz?auth=true"} {
			_, page := node.page("8222", path)
			shown.WriteString(page)
		}
		shown.WriteString(node.err.String())
	}
	for _, role := range s.roles() {
		if status, _ := role.page("9464", "/metrics"); status != http.StatusUnauthorized {
			t.Errorf("%s answers %d for its metrics without a token", role.service, status)
		}
		role.signal(syscall.SIGTERM)
	}
	for _, role := range s.roles() {
		shown.WriteString(role.succeeds() + role.err.String())
	}
	for _, token := range []string{trialToken, trialRouteToken, trialMetricsToken} {
		if strings.Contains(shown.String(), token) {
			t.Errorf("a log or a monitoring page shows the token %s", token)
		}
	}
}

// checkScalers reads each trigger's lag as KEDA's scaler does: from the node that is named as the
// consumer's leader. One simulator that cannot keep up must show enough lag to be given a second.
func checkScalers(t *testing.T, s *stack, m manifests) {
	for _, node := range s.of("nats") {
		_, page := node.page("8222", "/varz")
		if about := decodeTree(t, page); about.at("connect_urls").exists() || about.at("server_name").String() != node.env["NODE_NAME"] {
			t.Errorf("KEDA would not look for %s by its pod's name", node.env["NODE_NAME"])
		}
	}
	for _, name := range []string{"simulator", "statistics"} {
		trigger := m.find(name, "ScaledObject").at("spec.triggers").with("type", "nats-jetstream").at("metadata")
		number := func(n tree) int {
			value, err := strconv.Atoi(n.String())
			must(t, err)
			return value
		}
		account := trigger.at("account").String()
		eventually(t, "the lag of "+name, func() bool {
			return slices.ContainsFunc(s.of("nats"), func(node *container) bool {
				_, page := node.page("8222", "/jsz?consumers=true&config=true&acc="+url.QueryEscape(account))
				consumer := decodeTree(t, page).at("account_details").with("name", account).
					at("stream_detail").with("name", trigger.at("stream").String()).
					at("consumer_detail").with("name", trigger.at("consumer").String())
				if consumer.at("cluster.leader").String() != node.env["NODE_NAME"] {
					return false
				}
				lag := number(consumer.at("num_pending")) + number(consumer.at("num_ack_pending"))
				return name == "statistics" || lag > number(trigger.at("lagThreshold"))
			})
		})
	}
}

func TestDeploymentsDoNotStartWithoutCredentials(t *testing.T) {
	t.Parallel()
	containers := kustomize(t, "k8s/overlays/nats-cluster").containers(t)
	s := newStack(t, containers)
	node := s.of("nats")[0]
	for variable, name := range map[string]string{"TOKEN": "token", "ROUTE_TOKEN": "route-token"} {
		good := node.env[variable]
		for _, bad := range []string{"", "\n", "too-short", "a password with spaces in it"} {
			node.env[variable] = bad
			s.start(node)
			node.fails(2, "the "+name+" must be 16 or more")
		}
		node.env[variable] = good
	}
	variables := []string{"DEMEFLOW_TOKEN", "DEMEFLOW_METRICS_TOKEN", "GRAFANA_PASSWORD"}
	for _, empty := range variables {
		env := map[string]string{}
		for _, variable := range variables {
			env[variable] = trialToken
		}
		env[empty] = ""
		if p := composeConfig(t, assignments(env)...); p.wait() == 0 || !strings.Contains(p.err.String(), empty) {
			t.Errorf("Compose does not ask for %s: %s", empty, &p.err)
		}
	}
}

func TestCancellingTheRunThatFilledTheStoreMendsIt(t *testing.T) {
	needServers(t)
	s := newStack(t, kustomize(t, "k8s/base").containers(t))
	s.of("nats")[0].env["STORE_LIMIT"] = "16MB"
	for _, role := range roles {
		for _, c := range s.of(role) {
			c.env["DEMEFLOW_STORE_LIMIT"] = "16MB"
		}
	}
	s.up()
	analysis := design{individuals: 4, loci: 4, length: 1000, inference: tiny.inference}.write(t)
	huge := s.submit(append([]string{analysis}, endless...)...)
	s.of("statistics")[0].logged(`store is full`)
	s.user(trialToken, "cancel", huge).succeeds()
	same(t, "after a full store", s.fetch(s.submit(analysis)), runInto(t, "run", analysis))
}
