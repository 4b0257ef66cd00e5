package report_test

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"html"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/demeflow/demeflow/shared/output/report"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/testkit"
)

func render(t testing.TB, r *result.Result) map[string][]byte {
	t.Helper()
	files, err := report.Run(r)
	check(t, err)
	return files
}

var tags = regexp.MustCompile(`<[^>]*>`)

// says fails unless the page's text has each phrase, in this order.
func says(t *testing.T, page []byte, phrases ...string) {
	t.Helper()
	text := html.UnescapeString(tags.ReplaceAllString(string(page), ""))
	for _, phrase := range phrases {
		var found bool
		if _, text, found = strings.Cut(text, phrase); !found {
			t.Fatalf("the page does not go on to say %q", phrase)
		}
	}
}

// sound fails unless each figure is well-formed SVG that holds nothing but shapes and text.
func sound(t *testing.T, files map[string][]byte) {
	t.Helper()
	shapes := []string{"svg", "g", "rect", "path", "circle", "text", "tspan"}
	for name, content := range files {
		if bad := regexp.MustCompile(`NaN|[+-]Inf|%!`).Find(content); bad != nil {
			t.Errorf("%s holds %s", name, bad)
		}
		decoder := xml.NewDecoder(bytes.NewReader(content))
		for strings.HasSuffix(name, ".svg") {
			token, err := decoder.Token()
			if errors.Is(err, io.EOF) {
				break
			}
			check(t, err)
			if element, ok := token.(xml.StartElement); ok && !slices.Contains(shapes, element.Name.Local) {
				t.Errorf("%s holds the element %s", name, element.Name.Local)
			}
		}
	}
}

func TestRun(t *testing.T) {
	files := render(t, modelChoice(t, 0.02, 1000))
	sound(t, files)
	says(t, files["report.html"], "The data favour admixture.", "0.960", "The model does not fit the data (p = 0.004)",
		"fails to reproduce the absolute divergence over all samples (dxy)",
		"well estimated", "against the upper bound", "hardly informed", "Model choice", "log-uniform from 1,000 to 1,000,000",
		"derived as 25 * T",
		"Rounds", "isolation (probability 0.040)", "Likely duplicates", "demeflow, version 1.0.0, and the random seed 77", "1.25×10⁻⁸",
		"(Wood 2010)", "Nature 466", "sha256:00ff")
	want := strings.Fields("figures/demography-isolation.svg figures/demography.svg figures/fit.svg figures/models.svg figures/pairs.svg " +
		"figures/posteriors-isolation.svg figures/posteriors.svg figures/rounds.svg figures/samples.svg figures/spectrum.svg methods.txt " +
		"report.html")
	if got := slices.Sorted(maps.Keys(files)); !slices.Equal(got, want) {
		t.Errorf("wrote %q, want %q", got, want)
	}
	if !reflect.DeepEqual(files, render(t, modelChoice(t, 0.02, 1000))) {
		t.Error("the same result gave different files")
	}
}

func TestFoldersStayOutOfReports(t *testing.T) {
	text := models + "data: {vcf: /unpublished/calls.vcf, popmap: /unpublished/map.tsv}\n"
	run, validation := modelChoice(t, 0.02, 50), designs(t, 0.93)
	run.Analysis, validation.Analysis, validation.Truth = text, text, text
	validated, err := report.Validation(validation)
	check(t, err)
	for _, page := range [][]byte{render(t, run)["report.html"], validated["report.html"]} {
		if says(t, page, "./calls.vcf", "./map.tsv"); bytes.Contains(page, []byte("unpublished")) {
			t.Error("the page names the data's folder")
		}
	}
}

func TestMarginsOnlyHasNoPairs(t *testing.T) {
	r := modelChoice(t, 0.02, 100)
	r.MarginsOnly = true
	files := render(t, r)
	if says(t, files["report.html"], "no pairwise plots"); files["figures/pairs.svg"] != nil {
		t.Error("margins were drawn as a joint distribution")
	}
}

func TestDegenerateResultsStillRender(t *testing.T) {
	bare := modelChoice(t, 0.02, 50)
	bare.Analysis, bare.Audit, bare.Prior, bare.Fitted = "", nil, nil, nil
	for _, r := range []*result.Result{{}, bare, modelChoice(t, 0, 50), modelChoice(t, 1e-13, 50), modelChoice(t, 5, 50),
		modelChoice(t, 0.02, 1)} {
		sound(t, render(t, r))
	}
}

func TestValidation(t *testing.T) {
	for coverage, verdict := range map[float64]string{0.93: "hold the truth as often as they should", 0.88: "miss the truth too often"} {
		files, err := report.Validation(designs(t, coverage))
		check(t, err)
		sound(t, files)
		says(t, files["report.html"], verdict, "genome.loci=5000", "Power to choose it", "Rank histograms", "2 designs", "Genetics 162")
		says(t, files["figures/designs.svg"], "1000", "5000", "0.03", "0.006")
	}
}

// open loads a page in Chromium, which can resolve no host, and returns its document and its console.
func open(t *testing.T, page []byte) (document []byte, console []string) {
	t.Helper()
	chromium, dir := testkit.Program(t, "chromium"), t.TempDir()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, chromium, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir="+filepath.Join(dir, "profile"), "--enable-logging=stderr",
		"--dump-dom", "file://"+testkit.Write(t, dir, "report.html", string(page)))
	var log bytes.Buffer
	command.Stderr, command.WaitDelay = &log, 10*time.Second
	document, err := command.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}
	return document, regexp.MustCompile(`:CONSOLE.*`).FindAllString(log.String(), -1)
}

// The page's security policy allows no request, so any attempt at one is an error in the console.
func TestBrowser(t *testing.T) {
	page := render(t, modelChoice(t, 0.02, 200))["report.html"]
	document, console := open(t, page)
	if len(console) > 0 {
		t.Errorf("the console has %q", console)
	}
	if element := regexp.MustCompile(`<(script|img|iframe|object)\b|<[^>]* (src|href)="[^#d]`).Find(document); element != nil {
		t.Errorf("the document has %s", element)
	}
	says(t, document, hostile, "Verdicts", "</text><script>", "1 from <script> and 1 from =1+1", hostile+"<script>", "=1+1=1+1")

	planted := bytes.Replace(page, []byte("<main>"), []byte(`<main><img src="x.png"><svg><path d="MNaN"/></svg>`), 1)
	if _, console := open(t, planted); len(console) < 2 {
		t.Errorf("a planted request and a planted bad shape gave only %q", console)
	}
}

func BenchmarkRun(b *testing.B) {
	r := modelChoice(b, 0.02, 4000)
	for b.Loop() {
		render(b, r)
	}
}

// overlapScript logs each pair of labels whose boxes cross, and each label that its figure cuts off.
const overlapScript = `<script>
for (const details of document.querySelectorAll("details")) details.open = true;
for (const svg of document.querySelectorAll("svg")) {
  const labels = [...svg.querySelectorAll("text")].map(t => [t.textContent, t.getBoundingClientRect()]), edge = svg.getBoundingClientRect();
  labels.forEach(([text, a], i) => {
    if (text && (a.left < edge.left - 1 || a.right > edge.right + 1)) console.log("cut off: " + text);
    for (const [other, b] of labels.slice(0, i))
      if (Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0.5 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4)
        console.log("overlap: " + text + " | " + other);
  });
}
console.log("measured");
</script></body>`

var policy = regexp.MustCompile(`<meta http-equiv[^>]*>`)

// legible fails if labels overlap in a browser, which measures them with its own fonts.
func legible(t *testing.T, page []byte) {
	t.Helper()
	_, console := open(t, bytes.Replace(policy.ReplaceAll(page, nil), []byte("</body>"), []byte(overlapScript), 1))
	if len(console) != 1 || !strings.Contains(console[0], "measured") {
		t.Errorf("the console has:\n%s", strings.Join(console, "\n"))
	}
}

func TestLabelsDoNotOverlap(t *testing.T) {
	legible(t, render(t, modelChoice(t, 0.04, 200))["report.html"])
}
