package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.yaml.in/yaml/v3"

	"github.com/demeflow/demeflow/shared/cluster/telemetry"
	"github.com/demeflow/demeflow/shared/testkit"
)

// dashboardQueries returns the expressions of every panel, and the selectors behind the menus.
func dashboardQueries(t *testing.T) (panels, menus []string) {
	paths, _ := filepath.Glob(filepath.Join(testkit.Root(t), "deploy", "grafana", "dashboards", "*.json"))
	for _, path := range paths {
		file := "dashboards/" + filepath.Base(path)
		if !strings.Contains(projectFile(t, "deploy/grafana/kustomization.yaml"), file) {
			t.Errorf("%s is not provisioned on Kubernetes", file)
		}
		board := decodeTree(t, projectFile(t, "deploy/grafana/"+file))
		for _, panel := range board.at("panels").items() {
			for _, target := range panel.at("targets").items() {
				panels = append(panels, target.at("expr").String())
			}
		}
		menu := regexp.MustCompile(`label_values\((\w+), (\w+)\)`)
		for _, match := range menu.FindAllStringSubmatch(board.at("templating").String(), -1) {
			menus = append(menus, fmt.Sprintf(`%s{%s!=""}`, match[1], match[2]))
		}
	}
	if len(panels) == 0 || len(menus) == 0 {
		t.Fatal("the dashboards have no queries")
	}
	return panels, menus
}

func alertRules(t *testing.T) []tree {
	return decodeTree(t, projectFile(t, "deploy/prometheus/alerts.yaml")).at("groups").with("name", "demeflow").at("rules").items()
}

var metricSelector = regexp.MustCompile(`\b((?:demeflow|process)_\w+|up)\b(\{.*?\})?`)

func TestDashboardsAlertsAndDocsNameRealMetrics(t *testing.T) {
	t.Parallel()
	// Descriptions, unlike a scrape, include the metrics that have no series yet.
	descriptions, labels := make(chan *prometheus.Desc, 1000), map[string]string{"up": ""}
	telemetry.New("test").Registry.Describe(descriptions)
	close(descriptions)
	for description := range descriptions {
		match := regexp.MustCompile(`fqName: "(\w+)".*variableLabels: \{(.*)\}\}`).FindStringSubmatch(description.String())
		labels[match[1]] = match[2]
	}
	queries, menus := dashboardQueries(t)
	docs, tests := projectFile(t, "docs/cluster/monitoring.md"), projectFile(t, "deploy/prometheus/alerts_test.yaml")
	for _, rule := range alertRules(t) {
		queries = append(queries, rule.at("expr").String())
		if name := rule.at("alert").String(); !strings.Contains(docs, name) || !strings.Contains(tests, name) {
			t.Errorf("the alert %s lacks docs or a test", name)
		}
	}
	for _, query := range append(queries, menus...) {
		known := "job,instance,service,le"
		for _, match := range metricSelector.FindAllStringSubmatch(query, -1) {
			own, ok := labels[strings.TrimSuffix(strings.TrimSuffix(match[1], "_bucket"), "_sum")]
			known += "," + own
			if !ok {
				t.Errorf("there is no metric %s, in %s", match[1], query)
			}
		}
		for _, match := range regexp.MustCompile(`(\w+)(?:=~?|!=)"|(?:by|on) \((.*?)\)`).FindAllStringSubmatch(query, -1) {
			for _, label := range strings.Fields(strings.ReplaceAll(match[1]+match[2], ",", " ")) {
				if !slices.Contains(strings.Split(known, ","), label) {
					t.Errorf("there is no label %s, in %s", label, query)
				}
			}
		}
	}
	var documented []string
	for _, match := range regexp.MustCompile("(?m)^\\| `(demeflow_\\w+)`").FindAllStringSubmatch(docs, -1) {
		documented = append(documented, match[1])
	}
	exported := slices.DeleteFunc(slices.Sorted(maps.Keys(labels)), func(name string) bool { return !strings.HasPrefix(name, "demeflow_") })
	slices.Sort(documented)
	if !slices.Equal(documented, exported) {
		t.Errorf("docs/cluster/monitoring.md lists the metrics\n%v, want\n%v", documented, exported)
	}
}

func TestAlertRulesPassTheirTests(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(testkit.Root(t), "deploy", "prometheus")
	launch(t, tool(t, "promtool", "check", "config", "--syntax-only", filepath.Join(dir, "prometheus.yaml"))).succeeds()
	launch(t, tool(t, "promtool", "test", "rules", filepath.Join(dir, "alerts_test.yaml"))).succeeds()
}

func TestPrometheusAnswersEveryQueryDuringARun(t *testing.T) {
	needServers(t)
	for name, containers := range map[string][]*container{
		"kubernetes": kustomize(t, "k8s/overlays/monitoring").containers(t), "compose": composeContainers(t),
	} {
		t.Run(name, func(t *testing.T) { queryDuringRuns(t, newStack(t, containers).up()) })
	}
}

func queryDuringRuns(t *testing.T, s *stack) {
	server, began := scrape(t, s), time.Now()
	s.submit(append([]string{tiny.write(t)}, endless...)...)
	s.submit(design{individuals: 4, loci: 20000, length: 1000, inference: "method: sequential"}.write(t))

	panels, menus := dashboardQueries(t)
	// A rule that finds nothing looks like health, so each of its selectors must find series.
	var selectors []string
	for _, rule := range alertRules(t) {
		selectors = append(selectors, metricSelector.FindAllString(rule.at("expr").String(), -1)...)
	}
	grafana := strings.NewReplacer("$__rate_interval", "5s", "$run", ".+")
	for _, query := range slices.Concat(panels, menus, selectors, []string{"sum(rate(demeflow_loci_simulated_total[5s])) > 0"}) {
		eventually(t, "data from "+query, func() bool {
			status, page := server.page("9090", "/api/v1/query_range?"+url.Values{"query": {grafana.Replace(query)}, "step": {"0.25"},
				"start": {began.Format(time.RFC3339Nano)}, "end": {time.Now().Format(time.RFC3339Nano)}}.Encode())
			if status != http.StatusOK {
				t.Fatalf("%s: %s", query, page)
			}
			return regexp.MustCompile(`\[[\d.]+,"-?\d`).MatchString(page) // a sample that is a number, not NaN
		})
	}
	eventually(t, "every rule to be evaluated", func() bool {
		_, page := server.page("9090", "/api/v1/rules")
		if strings.Contains(page, `"state":"firing"`) || strings.Contains(page, `"health":"err"`) {
			t.Fatalf("a rule fires or fails on a healthy cluster: %s", page)
		}
		return strings.Count(page, `"health":"ok"`) == len(alertRules(t))
	})
	t.Logf("data from all %d panel queries, %d menu and %d selectors of %d alerts",
		len(panels), len(menus), len(selectors), len(alertRules(t)))
}

// scrape starts the stack's Prometheus with short intervals, and with the answers that DNS would give.
func scrape(t *testing.T, s *stack) *container {
	const path = "/etc/prometheus/prometheus.yaml"
	server := s.of("prometheus")[0]
	config := decodeTree(t, server.files[path])
	job := config.at("scrape_configs").with("job_name", "demeflow")
	lookup := job.at("dns_sd_configs").items()[0]
	var targets []any
	for _, name := range lookup.at("names").items() {
		for _, role := range s.of(name.String()) {
			address := role.listen[lookup.at("port").String()]
			s.addresses[address] = address
			targets = append(targets, map[string]any{"targets": []string{address}, "labels": map[string]any{"__meta_dns_name": name.value}})
		}
	}
	settings := job.value.(map[string]any)
	delete(settings, "dns_sd_configs")
	settings["static_configs"] = targets
	config.value.(map[string]any)["global"] = map[string]any{"scrape_interval": "1s", "evaluation_interval": "1s"}
	text, err := yaml.Marshal(config.value)
	must(t, err)
	server.files[path] = string(text)
	s.start(server)
	s.ready(server)
	eventually(t, "a scrape of each role", func() bool {
		_, page := server.page("9090", "/api/v1/query?query="+url.QueryEscape(`count(sum by (service) (up) > 0) == 4`))
		return strings.Contains(page, `"4"]`)
	})
	return server
}
