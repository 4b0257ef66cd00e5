// Command choice analyses many data sets with the tables of one finished model choice, and prints each
// one's model probabilities and goodness-of-fit p-value as JSON. `demeflow run` would simulate new
// tables for each, since each has gaps of its own; gaps that fall at random make no difference to them.
//
//	choice ANALYSIS RUN_FOLDER DATA_FOLDER...
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"path/filepath"
	"runtime"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/choice"
	"github.com/demeflow/demeflow/shared/inference/abc/tablefile"
	"github.com/demeflow/demeflow/shared/inference/table"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/folder"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	if len(args) < 3 {
		return errors.New("usage: choice ANALYSIS RUN_FOLDER DATA_FOLDER")
	}
	var st *study.Study
	var observed [][]float64
	for _, dir := range args[2:] {
		a, err := analysis.Load(args[0], analysis.Overrides{VCF: []string{filepath.Join(dir, "data.vcf")}})
		if err != nil {
			return err
		}
		data, err := dataset.Load(context.Background(), a, 1)
		if err != nil {
			return err
		}
		if st, err = study.New(a, data.Layout); err != nil {
			return err
		}
		observed = append(observed, st.Statistics.Finish(nil, st.Summarise(data.Observed)))
	}
	var tables []*abc.Table
	var weights []float64
	for _, m := range st.Analysis.Models {
		file := filepath.Join(args[1], "models", m.Name, folder.TableFile)
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		decoded, err := tablefile.Decode(file, text, m.Prior.Names()[:len(m.Prior.Free)], st.Statistics.Names())
		if err != nil {
			return err
		}
		tables, weights = append(tables, decoded), append(weights, m.Weight)
	}
	threads := runtime.GOMAXPROCS(0)
	chosen, err := choice.Choose(tables, weights, observed, abc.Settings{Seed: st.Analysis.Seed}, threads)
	if err != nil {
		return err
	}
	ps := table.NewFitTest(tables, weights, threads).PValues(observed...)
	return json.NewEncoder(os.Stdout).Encode(map[string]any{"probabilities": chosen.Probabilities, "p_values": ps})
}
