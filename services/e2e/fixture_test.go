package e2e

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/testkit"
)

// A design sizes a two-population analysis.
type design struct {
	individuals, loci, length int
	inference                 string
	data                      string // more keys of `data`
}

var (
	// tiny takes a fraction of a second.
	tiny = design{individuals: 4, loci: 60, length: 300, inference: "method: loclinear, simulations: 1500, tolerance: 0.1"}
	// rounds goes through the stages of the sequential method.
	rounds = design{individuals: 3, loci: 400, length: 300, inference: "method: sequential, simulations: 600"}
	// endless outlasts any test.
	endless = []string{"--simulations", "5000000", "--tolerance", "0.001"}
)

// write saves the analysis with data that it simulates, and returns the analysis's path.
func (d design) write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	text := fmt.Sprintf(`parameters:
  N: {loguniform: [2000, 50000]}
  T: {loguniform: [500, 20000]}
demography:
  time_units: generations
  demes:
    - {name: ancestor, epochs: [{start_size: 10000, end_time: T}]}
    - {name: north, ancestors: [ancestor], epochs: [{start_size: N}]}
    - {name: south, ancestors: [ancestor], epochs: [{start_size: 10000}]}
samples: {north: %d, south: %[1]d}
genome: {loci: %d, length: %d, mutation_rate: 2.5e-8, recombination_rate: 1.0e-8}
inference: {neighbours: false, %s}
data:
  locus: chrom
`, d.individuals, d.loci, d.length, d.inference)
	vcf := demeflow(t, "simulate", testkit.Write(t, dir, "design.yaml", text+d.data), "--seed", "99",
		"--set", "N=6000", "--set", "T=4000", "--format", "vcf", "--popmap-out", filepath.Join(dir, "popmap.tsv"))
	testkit.Write(t, dir, "data.vcf", vcf)
	return testkit.Write(t, dir, "split.yaml", text+"  vcf: data.vcf\n  popmap: popmap.tsv\n")
}

// results reads an output folder, apart from what is hidden.
func results(t testing.TB, dir string) map[string][]byte {
	t.Helper()
	files, root := map[string][]byte{}, os.DirFS(dir)
	must(t, fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(path, ".") {
			files[path], err = fs.ReadFile(root, path)
		}
		return err
	}))
	return files
}

// runInto runs a command that takes --out, and returns what it wrote.
func runInto(t testing.TB, args ...string) map[string][]byte {
	t.Helper()
	dir := t.TempDir()
	demeflow(t, slices.Concat(args, []string{"--out", dir})...)
	return results(t, dir)
}

// same checks that two runs gave the same files, byte for byte.
func same(t testing.TB, what string, got, want map[string][]byte) {
	t.Helper()
	if len(want["posterior.tsv"])+len(want["validation.json"]) == 0 {
		t.Fatalf("%s: there are no results to compare with", what)
	}
	if !slices.Equal(slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want))) {
		t.Fatalf("%s: files %v, want %v", what, slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
	for name := range want {
		if !bytes.Equal(placeless(name, got[name]), placeless(name, want[name])) {
			t.Errorf("%s: %s differs", what, name)
		}
	}
}

// placeless takes the folders out of a search's best.yaml, which names the data from wherever the results are.
func placeless(name string, text []byte) []byte {
	if name != "best.yaml" {
		return text
	}
	return regexp.MustCompile(`(vcf|popmap): \S*/`).ReplaceAll(text, []byte("$1: "))
}

// serve starts services, whose metrics are on a port of their own, and waits until they are ready.
func serve(t testing.TB, args ...string) *process {
	t.Helper()
	p := start(t, slices.Concat([]string{"DEMEFLOW_METRICS=127.0.0.1:0", "serve"}, args)...)
	p.logged(`msg=serving`)
	return p
}

// serveAll starts the four services with their own server, and returns its URL too.
func serveAll(t testing.TB, args ...string) (*process, string) {
	t.Helper()
	p := serve(t, slices.Concat([]string{"all", "--listen", "127.0.0.1:0", "--store", t.TempDir()}, args)...)
	return p, p.logged(`msg=serving.* server=(\S+)`)
}

// get asks a service's metrics port for a page.
func (p *process) get(path, token string) (status int, body string) {
	p.t.Helper()
	address := p.logged(`metrics and probes.*?(127\.0\.0\.1:\d+)`)
	request, err := http.NewRequest(http.MethodGet, "http://"+address+path, nil)
	must(p.t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := new(http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	must(p.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(p.t, err)
	return response.StatusCode, string(text)
}

// metric returns the sum of a service's series that start with a prefix.
func (p *process) metric(prefix string) float64 {
	p.t.Helper()
	_, page := p.get("/metrics", "")
	sum := 0.0
	for line := range strings.Lines(page) {
		if strings.HasPrefix(line, prefix) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			must(p.t, err)
			sum += value
		}
	}
	return sum
}

// submit returns the name of a new run.
func submit(t testing.TB, url, analysis string, args ...string) string {
	t.Helper()
	return strings.TrimSpace(demeflow(t, slices.Concat([]string{"submit", analysis, "--server", url}, args)...))
}

// searching writes a design's data, with a search of these settings in place of its model.
func searching(t testing.TB, d design, settings string) string {
	t.Helper()
	analysis := d.write(t)
	text, err := os.ReadFile(analysis)
	must(t, err)
	parts := regexp.MustCompile(`(?s)(genome:.*)inference: .*?\n(.*)`).FindStringSubmatch(string(text))
	return testkit.Write(t, filepath.Dir(analysis), "search.yaml", "search: {"+settings+"}\n"+parts[1]+parts[2])
}

// smallSearch has some tens of stages, and takes under a second.
func smallSearch(t testing.TB) string {
	t.Helper()
	return searching(t, design{individuals: 3, loci: 1000, length: 300}, "effort: 0.2")
}
