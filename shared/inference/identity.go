package inference

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strconv"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/engine/study"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/folder"
	"github.com/demeflow/demeflow/shared/output/result"
	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// runRecord returns the identity of a study's tables.
func runRecord(st *study.Study) folder.Record {
	a := st.Analysis
	record := identify(a, st.Layout)
	record.Statistics = folder.Statistics{Sets: a.Statistics.Names, Moments: a.Statistics.Moments, Columns: st.Statistics.Names()}
	return record
}

func identify(a *analysis.Analysis, layout *observe.Layout) folder.Record {
	seed := strconv.FormatUint(a.Seed, 10)
	record := folder.Record{
		Command: "run",
		Identity: []folder.Part{
			{Name: "seed", Digest: seed, Settings: folder.Settings{"seed": seed}},
			{Name: "model, prior or setting", Digest: digest(string(a.Identity())), Settings: a.Shared()},
			{Name: "layout of the data (samples, loci, missing calls or filters)", Digest: digest(layout), Settings: layoutSettings(*layout)},
		},
		Models: map[string]folder.Settings{},
	}
	for _, m := range a.Models {
		record.Models[m.Name] = a.Content(m)
	}
	return record
}

// layoutWords name the fields of a layout for a message. Any other goes by its own name.
var layoutWords = map[string]string{
	"Panel": "the list of samples", "Loci": "the number of loci", "Length": "the length of a locus", "Shapes": "the extent of the loci",
	"Records": "the pattern of missing calls", "Missing": "the share of missing calls", "Depths": "the depth of the calls",
	"Filter": "the set of filters", "SNPLoss": "the share of SNPs left out", "Chromosomes": "the order of the loci",
	"Hits": "the correction for multiple hits", "Inbreeding": "the correction for inbreeding", "Dropout": "the correction for dropout",
	"Assembly": "the correction for the assembler's limit",
}

// layoutSettings lists the fields of a layout that are set.
func layoutSettings(layout observe.Layout) folder.Settings {
	const longest = 24
	// The donors only refine which observed gaps the loci without SNPs borrow, and follow the alleles by chance.
	layout.Donors, layout.Records.All.Alleles = nil, nil
	var fields map[string]json.RawMessage
	text, _ := json.Marshal(layout) // A layout is plain data without NaN.
	_ = json.Unmarshal(text, &fields)
	settings := folder.Settings{}
	for name, raw := range fields {
		value := string(raw)
		if len(value) > longest {
			value = folder.Hashed + digest(value)
		}
		if !slices.Contains([]string{"0", "false", "null", "[]"}, value) {
			settings[cmp.Or(layoutWords[name], name)] = value
		}
	}
	return settings
}

// explainFolder gives a record of the first release, which has only digests, the settings of the folder's own result.
func explainFolder(out *folder.Folder, layout *observe.Layout) {
	var earlier struct {
		Analysis string `json:"analysis"`
	}
	text, err := os.ReadFile(out.Path(result.ResultFile))
	if err != nil || json.Unmarshal(text, &earlier) != nil {
		return
	}
	if a, err := analysis.Parse(result.ResultFile, []byte(earlier.Analysis)); err == nil {
		out.Learn(identify(a, layout))
	}
}

// newCorrections returns the flaws that are corrected now, and that the folder's own result does not list as corrected.
func newCorrections(out *folder.Folder, now *audit.Audit) []string {
	if now == nil || len(now.Corrected) == 0 {
		return nil
	}
	var earlier struct {
		Audit audit.Audit `json:"audit"`
	}
	text, _ := os.ReadFile(out.Path(result.ResultFile))
	_ = json.Unmarshal(text, &earlier) // An unfinished run has no result, and so lists none.
	return slices.DeleteFunc(slices.Clone(now.Corrected), func(code string) bool { return slices.Contains(earlier.Audit.Corrected, code) })
}
