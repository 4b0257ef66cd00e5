package e2e

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/demeflow/demeflow/services/cli"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/catalogue"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/sumstat"
)

// waiting is a kind of work whose draw is a wait of its first value, in seconds. So it can be spread over any number of
// threads on a machine of two cores.
var waiting = &study.Work{Name: "waiting", Shape: study.Stated, NewHandler: func(*study.Study) study.Handler {
	return func(_ context.Context, _ study.Order, _ int, values []float64, _ int) (sumstat.Sums, error) {
		time.Sleep(time.Duration(values[0] * float64(time.Second)))
		return sumstat.Sums{Terms: []float64{1}}, nil
	}
}}

// A stopwatch is a method that orders some stages, and times each from its order to its last row.
type stopwatch struct {
	stages  int
	order   func(stage int) study.Order
	ordered time.Time
	seconds []float64
}

func (s *stopwatch) Next() ([]study.Order, error) {
	if !s.ordered.IsZero() {
		s.seconds = append(s.seconds, time.Since(s.ordered).Seconds())
	}
	if len(s.seconds) == s.stages {
		return nil, nil
	}
	s.ordered = time.Now()
	order := s.order(len(s.seconds))
	order.Work, order.Count, order.Terms = waiting, len(order.Values), 1
	return []study.Order{order}, nil
}

func (*stopwatch) Add(int, study.Row)                {}
func (*stopwatch) Progress() study.Progress          { return study.Progress{Stage: "waiting"} }
func (*stopwatch) Outcome() (*result.Outcome, error) { return nil, errors.New("the stages are timed") }

// median returns the median time of the stages.
func (s *stopwatch) median(b *testing.B, threads string) float64 {
	return slices.Sorted(slices.Values(s.run(b, threads)))[s.stages/2]
}

// run returns each stage's time on the embedded server, in this process.
func (s *stopwatch) run(b *testing.B, threads string) []float64 {
	methods, works := catalogue.Methods, catalogue.Works
	defer func() { catalogue.Methods, catalogue.Works = methods, works }()
	catalogue.Works = append(works, waiting)
	catalogue.Methods = append(methods, &method.Method{
		Name:  "stopwatch",
		Cost:  func(*study.Study, method.Data) (method.Cost, error) { return method.Cost{}, nil },
		Start: func(method.Task, method.Data) (method.Run, error) { return s, nil },
	})
	var log strings.Builder
	args := []string{"run", tiny.write(b), "--method", "stopwatch", "--threads", threads, "--out", b.TempDir()}
	cli.Main(b.Context(), args, cli.Console{Out: io.Discard, Err: &log})
	if len(s.seconds) != s.stages {
		b.Fatal(log.String())
	}
	return s.seconds
}

// BenchmarkStages gives the time that a stage of fits takes beyond the fits themselves.
func BenchmarkStages(b *testing.B) {
	draws := func(count, width int) (values [][]float64) {
		for range count {
			values = append(values, make([]float64, width))
		}
		return values
	}
	for _, c := range []struct {
		name                  string
		count, width, payload int
	}{
		{"1-draw", 1, 10, 0}, {"10-fits", 10, 300, 0},
		{"40-fits", 40, 300, 0}, {"1-draw-new-payload-100kB", 1, 10, 100_000},
	} {
		b.Run(c.name, func(b *testing.B) {
			values := draws(c.count, c.width)
			s := stopwatch{stages: 200, order: func(stage int) study.Order {
				return study.Order{Values: values, Payload: slices.Repeat([]byte{byte(stage)}, c.payload)}
			}}
			report(b, map[string]float64{"ms/stage": 1000 * s.median(b, "2")})
		})
	}
	// Fits of 1 ms teach the sampler a cost that the next stage's neighbours, of 200 ms, belie. Ideally that stage takes 0.2 s.
	b.Run("16-slow-among-48-on-16-threads", func(b *testing.B) {
		s := stopwatch{stages: 2, order: func(stage int) study.Order {
			values := draws(48, 10)
			for i := range values {
				values[i][0] = 0.001
				if stage == 1 && i < 16 {
					values[i][0] = 0.2
				}
			}
			return study.Order{Values: values}
		}}
		report(b, map[string]float64{"time/ideal": s.median(b, "16") / 0.2})
	})
}
