package inference

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/inference/catalogue"
	"github.com/demeflow/demeflow/shared/inference/method"
	"github.com/demeflow/demeflow/shared/inference/reference"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/folder"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// Prepare checks an analysis and returns the input of its run. It claims the output folder, or refuses
// one that is another analysis's, and passes on the folder's tables. A run for a cluster has no folder.
func Prepare(a *analysis.Analysis, data *dataset.Dataset, out *folder.Folder) (*Input, error) {
	if data.Observed == nil && data.Spectrum == nil {
		return nil, a.Errorf("data.vcf", "there is no data to analyse; give data.vcf and data.popmap, or --vcf and --popmap. "+
			"To see what a design could learn, use `demeflow validate`")
	}
	in, _, _, err := Rehearse(a, data)
	if err != nil {
		return nil, err
	}
	if data.Observed != nil {
		if in.Observed, err = data.Observed.AppendBinary(nil); err != nil {
			return nil, err
		}
	}
	if data.Audit != nil {
		if in.Audit, err = json.Marshal(data.Audit); err != nil {
			return nil, err
		}
	}
	if out == nil {
		return in, nil
	}
	return in, in.Claim(out, data)
}

// Claim gives a folder to a run that was prepared without one, as [Prepare] does.
func (in *Input) Claim(out *folder.Folder, data *dataset.Dataset) error {
	studies, err := Studies(in)
	if err != nil {
		return err
	}
	st := studies[0]
	m, _, err := catalogue.Choose(st)
	if err != nil {
		return err
	}
	explainFolder(out, st.Layout)
	held, err := out.Claim(runRecord(st))
	if codes := newCorrections(out, data.Audit); fault.IsInput(err) && len(codes) > 0 {
		return fmt.Errorf("%w. Its table and results are kept. This run corrects flaws of the data that the folder's run did not, which "+
			"changes what is simulated; `accept: [%s]` under data repeats that run", err, strings.Join(codes, ", "))
	}
	if err != nil || !m.Table {
		return err
	}
	_, err = in.reuse(st, held, out.Path)
	return err
}

// Rehearse makes every check of a run, and returns its input without the genotypes, its study and its plan.
func Rehearse(a *analysis.Analysis, data *dataset.Dataset) (*Input, *study.Study, Plan, error) {
	setup, st, counts, err := newSetup(a, data)
	if err != nil {
		return nil, nil, Plan{}, err
	}
	plan, err := NewPlan(st, method.Data{Genotypes: data.Observed, Counts: counts})
	in := &Input{Setups: []Setup{setup}, Layouts: []*observe.Layout{data.Layout}, Counts: counts, Checksums: data.Checksums, Files: data.Files}
	return in, st, plan, err
}

// reuse attaches the tables of a folder with the study's identity, and returns their lengths. Rows added
// to them need all the statistics that the folder holds, so the first study takes those on.
func (in *Input) reuse(st *study.Study, record folder.Record, path func(name string) string) (rows []int, err error) {
	held := record.Statistics
	if !slices.Equal(held.Columns, st.Statistics.Names()) {
		in.Setups[0].Statistics = &analysis.Statistics{Names: held.Sets, Moments: held.Moments}
		studies, err := Studies(in)
		if err != nil {
			return nil, err
		}
		if st = studies[0]; !slices.Equal(held.Columns, st.Statistics.Names()) {
			return nil, fault.At(path(folder.RecordFile), 0, "the folder's statistics are not those that this demeflow computes; choose another folder")
		}
	}
	in.Tables = make([][]byte, len(st.Analysis.Models))
	for i, m := range st.Analysis.Models {
		file := path(reference.Path(m))
		text, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) && maps.Equal(record.Models[""], st.Analysis.Content(m)) { // The model once stood alone.
			file = path(folder.TableFile)
			text, err = os.ReadFile(file)
		}
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		table, err := reference.Read(st, i, file, text)
		if err != nil {
			return nil, err
		}
		in.Tables[i], rows = text, append(rows, table.Len())
	}
	return rows, nil
}

// digest hashes plain data.
func digest(value any) string {
	h := sha256.New()
	// Maps are encoded in order of key, and nothing hashed holds a NaN.
	_ = json.NewEncoder(h).Encode(value)
	return hex.EncodeToString(h.Sum(nil))
}
