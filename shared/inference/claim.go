package inference

import (
	"fmt"
	"path/filepath"

	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/output/folder"
)

// ClaimValidation gives a folder to a validation, or refuses one that is another's. The first design takes the
// tables of the folder that reuse names or, if that is empty, those of out.
func ClaimValidation(in *Input, out *folder.Folder, reuse string) error {
	studies, err := Studies(in)
	if err != nil {
		return err
	}
	plans, err := in.Validation.Plans(studies)
	if err != nil {
		return err
	}
	if reuse == "" {
		held, err := out.Claim(in.record(studies))
		if err != nil || !plans[0].Method.Table {
			return err
		}
		return in.reuseInDesigns(studies[0], plans, held, out.Path)
	}
	if !plans[0].Method.Table {
		return fault.Usage("--reuse: the method is %s, which uses no table; choose one that does with --method, or leave --reuse out",
			plans[0].Method.Name)
	}
	held, err := folder.Holds(reuse, runRecord(studies[0]))
	if err != nil {
		return err
	}
	if err := in.reuseInDesigns(studies[0], plans, held, func(name string) string { return filepath.Join(reuse, name) }); err != nil {
		return err
	}
	if in.Validation.Reused == 0 {
		return fault.At(reuse, 0, "the folder has no reference table; leave --reuse out")
	}
	if studies, err = Studies(in); err == nil { // The first may now have more statistics.
		_, err = out.Claim(in.record(studies))
	}
	return err
}

// reuseInDesigns attaches a folder's tables for the first design, and for those that share its tables.
func (in *Input) reuseInDesigns(first *study.Study, plans []Plan, held folder.Record, path func(name string) string) error {
	rows, err := in.reuse(first, held, path)
	for _, n := range rows {
		in.Validation.Reused += min(n, plans[0].Rows)
	}
	for i := 1; i < len(plans) && plans[i].Shared; i++ {
		in.Setups[in.Validation.Designs[i].Study].Statistics = in.Setups[0].Statistics
	}
	return err
}

// record returns the identity of a validation's folder. Another method, or more test data sets, may replace its results.
func (in *Input) record(studies []*study.Study) folder.Record {
	v := in.Validation
	record := runRecord(studies[0])
	var labels []string
	for _, design := range v.Designs {
		labels = append(labels, design.Label())
	}
	truth := string(studies[v.Designs[0].Truths[0]].Analysis.Identity())
	record.Command = "validate"
	// The text of these is the same for an empty list and for none, which a message does not tell apart.
	record.Identity = append(record.Identity, folder.Part{Name: "--set, --truth or --vary", Digest: digest(fmt.Sprint(v.Fixed, labels, truth))})
	return record
}
