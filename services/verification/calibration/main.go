// Calibration measures every table estimator on one reference table and one set of test data sets
// for each analysis named, and fails when a default 95% interval covers less than 92% or more than 98.5%.
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/estimate"
	"github.com/demeflow/demeflow/shared/inference/abc/tablefile"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric"
)

var (
	pods    = flag.Int("pods", 500, "test data sets")
	out     = flag.String("out", "out/calibration", "folder that keeps the simulations")
	methods = flag.String("methods", "rejection,loclinear,loclinear+hcorr,loclinear+pls,ridge,glm,glm+pls,forest,loclinear+published",
		"each a method and, after +, any of hcorr, pls, none (no projection), published (no recalibration), a scale or a transform")
	threads = runtime.GOMAXPROCS(0)
)

func main() {
	flag.Parse()
	var errs []error
	for _, file := range flag.Args() {
		errs = append(errs, measure(file))
	}
	if err := errors.Join(errs...); err != nil {
		log.Fatal(err)
	}
}

func measure(file string) error {
	a, err := analysis.Load(file, analysis.Overrides{})
	if err != nil {
		return err
	}
	data, err := dataset.Load(context.Background(), a, threads)
	if err != nil {
		return err
	}
	s, err := study.New(a, data.Layout)
	if err != nil {
		return err
	}
	table, err := simulate(s, study.Order{Purpose: study.Table, Count: a.Inference.Simulations})
	if err != nil {
		return err
	}
	tests, err := simulate(s, study.Order{Purpose: study.Pseudo, Count: *pods})
	if err != nil {
		return err
	}
	fmt.Printf("\n%s: %d rows, %d statistics, %d test data sets\n", filepath.Base(file), table.Len(), len(table.Statistics), tests.Len())
	fmt.Printf("For each of %s: coverage of the central 95%% and of the HDI; width over the prior's range; RPE\n", strings.Join(table.Parameters, ", "))
	var errs []error
	for name := range strings.SplitSeq(*methods, ",") {
		errs = append(errs, score(name, table, tests, a))
	}
	return errors.Join(errs...)
}

// simulate returns an order's rows, from the folder when the same ones were simulated before.
func simulate(s *study.Study, o study.Order) (*abc.Table, error) {
	joint, names := s.Analysis.Models[0].Prior, s.Statistics.Names()
	parameters := joint.Names()[:len(joint.Free)]
	key := sha256.Sum256(fmt.Append(nil, s.Analysis.Identity(), names, o.Purpose, o.Count))
	path := filepath.Join(*out, fmt.Sprintf("%s-%d-%x.tsv.gz", strings.TrimSuffix(filepath.Base(s.Analysis.File), ".yaml"), o.Count, key[:4]))
	if file, err := os.ReadFile(path); err == nil {
		return tablefile.Decode(path, file, parameters, names)
	}
	table := abc.NewTable(parameters, names, o.Count)
	err := s.Rows(context.Background(), o, threads, func(row study.Row) {
		table.Set(row.Index, row.Values, s.Statistics.Finish(nil, row.Sums))
	})
	if err != nil {
		return nil, err
	}
	file, err := tablefile.Encode(table, threads)
	return table, errors.Join(err, os.MkdirAll(*out, 0o777), os.WriteFile(path, file, 0o666))
}

func settingsOf(name string, a *analysis.Analysis) abc.Settings {
	words := strings.Split(name, "+")
	s := abc.Settings{Method: words[0], Tolerance: a.Inference.Tolerance, Seed: a.Seed}
	for _, word := range words[1:] {
		switch word {
		case "hcorr":
			s.Heteroscedastic = true
		case abc.PLS, abc.None:
			s.Reduce = word
		case "published":
			s.Recalibrate = new(false)
		case abc.Normal, abc.MAD, abc.SD:
			s.Scale = word
		default:
			s.Transform = word
		}
	}
	return s
}

// A trial is how one estimate fared, on the prior's own scale and with the prior's range as the unit.
type trial struct{ central, shortest, width, squaredError, truth float64 }

func newTrial(s numeric.Summary, p prior.Parameter, truth float64) trial {
	holds := func(low, high float64) float64 {
		if low <= truth && truth <= high {
			return 1
		}
		return 0
	}
	unit := func(x float64) float64 { return p.ToScale(x) / (p.ToScale(p.High) - p.ToScale(p.Low)) }
	miss := unit(s.Median) - unit(truth)
	return trial{holds(s.Q025, s.Q975), holds(s.HDI95[0], s.HDI95[1]), unit(s.Q975) - unit(s.Q025), miss * miss, unit(truth)}
}

func score(name string, table, tests *abc.Table, a *analysis.Analysis) error {
	joint := a.Models[0].Prior
	e, err := estimate.New(table, joint, settingsOf(name, a), threads)
	if err != nil {
		return err
	}
	observed, posteriors := make([][]float64, tests.Len()), make([]estimate.Posterior, tests.Len())
	summaries := make([][]numeric.Summary, tests.Len())
	for i := range observed {
		_, observed[i] = tests.Row(i)
	}
	err = e.Each(observed, func(i int, p *estimate.Posterior) {
		summaries[i], posteriors[i] = p.Sample.Summaries(), estimate.Posterior{Settings: p.Settings, Findings: p.Findings}
	})
	if err != nil {
		return err
	}
	var errs []error
	fmt.Printf("%-24s", name)
	for j, p := range joint.Free {
		var central, shortest, width, squaredError float64
		var truths []float64
		for i, truth := range tests.Column(j) {
			t := newTrial(summaries[i][j], p, truth)
			central, shortest, width, squaredError, truths = central+t.central, shortest+t.shortest, width+t.width, squaredError+t.squaredError, append(truths, t.truth)
		}
		n := float64(tests.Len())
		fmt.Printf(" | %4.1f %4.1f %.3f %.4f", 100*central/n, 100*shortest/n, width/n, squaredError/n/numeric.Variance(truths))
		if posteriors[0].Settings.Recalibrated() && (min(central, shortest) < 0.92*n || max(central, shortest) > 0.985*n) {
			errs = append(errs, fmt.Errorf("%s: %s is not calibrated for %s", a.File, name, p.Name))
		}
	}
	warned := 0
	for _, p := range posteriors {
		warned += min(len(p.Findings), 1)
	}
	fmt.Printf(" | %d components, %d warned\n", posteriors[0].Settings.Components, warned)
	return errors.Join(errs...)
}
