package e2e

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference"
	"github.com/demeflow/demeflow/shared/model/analysis"
)

func prepare(path string) (*inference.Input, error) {
	a, err := analysis.Load(path, analysis.Overrides{})
	if err != nil {
		return nil, err
	}
	data, err := dataset.Load(context.Background(), a, 1)
	if err != nil {
		return nil, err
	}
	return inference.Prepare(a, data, nil)
}

// A bareResult is what a run gives without any service.
type bareResult struct {
	Posterior  string  // a digest
	Simulating float64 // CPU seconds in the loop, outside the procedure
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// bareLoop is the program that the pipeline is compared with: an analysis on one thread, with no broker.
func bareLoop(path string) error {
	in, err := prepare(path)
	if err != nil {
		return err
	}
	studies, err := inference.Studies(in)
	if err != nil {
		return err
	}
	procedure, err := inference.New(in, 1)
	if err != nil {
		return err
	}
	timed := &timedProcedure{Procedure: procedure}
	began := cpuSeconds()
	if err := study.Execute(context.Background(), studies, timed, 1); err != nil {
		return err
	}
	simulating := cpuSeconds() - began - timed.seconds
	files, err := procedure.Files()
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(bareResult{digest(files["posterior.tsv"]), simulating})
}

type timedProcedure struct {
	study.Procedure
	seconds float64
}

func (p *timedProcedure) Next() ([]study.Order, error) {
	defer p.count(cpuSeconds())
	return p.Procedure.Next()
}

func (p *timedProcedure) Add(order int, row study.Row) {
	defer p.count(cpuSeconds())
	p.Procedure.Add(order, row)
}

func (p *timedProcedure) count(began float64) { p.seconds += cpuSeconds() - began }

func cpuSeconds() float64 {
	var usage syscall.Rusage
	exitOn(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}
