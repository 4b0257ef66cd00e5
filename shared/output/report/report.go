// Package report draws a result as report.html, which needs no network, and as SVG figures.
package report

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/format/document"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/answer"
	"github.com/demeflow/demeflow/shared/output/figure"
	"github.com/demeflow/demeflow/shared/output/result"
)

// A run is a result on its way to a page.
type run struct {
	*page
	result   *result.Result
	analysis *analysis.Analysis // nil for an estimate from a bare table
	audit    *audit.Audit       // nil without data
}

// Run returns report.html and figures/*.svg for a run, by path within the output folder.
func Run(res *result.Result) (map[string][]byte, error) {
	r := run{result: res, page: newPage("Demographic inference", strings.TrimSpace(res.Description),
		fmt.Sprintf("demeflow %s · method %s · seed %d", res.Version, res.Method, res.Seed))}
	if res.Analysis != "" {
		var err error
		if r.analysis, err = analysis.Parse("the resolved analysis", []byte(res.Analysis)); err != nil {
			return nil, fmt.Errorf("report: %w", err)
		}
	}
	if len(res.Audit) > 0 {
		if err := json.Unmarshal(res.Audit, &r.audit); err != nil {
			return nil, fmt.Errorf("report: the audit: %w", err)
		}
	}
	r.answer()
	r.verdicts()
	if res.Choice != nil {
		r.choice()
	}
	if res.Search != nil {
		r.sizes()
		r.histories()
	} else {
		r.demography()
		r.neighbours()
	}
	r.posteriors()
	r.spectrum()
	r.fit()
	r.sensitivity()
	r.convergence()
	r.otherModels()
	if r.audit != nil && len(r.audit.Samples) > 0 {
		r.data()
	}
	r.methods()
	return r.finish()
}

// model returns the analysis's model of a name, or nil.
func (r *run) model(name string) *analysis.Model {
	if r.analysis == nil || !slices.Contains(r.analysis.Names(), name) {
		return nil
	}
	return &r.analysis.Models[slices.Index(r.analysis.Names(), name)]
}

func (r *run) answer() {
	if len(r.result.Answer) > 0 {
		r.section("answer", "Answer")
		r.add(block{Answer: r.result.Answer})
	}
}

func (r *run) verdicts() {
	res := r.result
	r.section("verdicts", "Verdicts")
	if res.Choice != nil {
		r.choiceVerdict()
	}
	if res.Fit != nil {
		r.fitVerdict(res.Fit)
	}
	r.warnings(slices.DeleteFunc(slices.Clone(res.Findings), func(f finding.Finding) bool {
		return slices.ContainsFunc(amongVerdicts, func(k finding.Kind) bool { return k.Code == f.Code })
	}))
	if res.AllRejected() {
		r.add(block{Heading: "The nearest approach of " + res.Model + ", which is rejected"})
	} else if res.Model != "" && len(res.Parameters) > 0 {
		r.add(block{Heading: "Parameters under " + res.Model})
	}
	r.estimates(&res.Estimate)
	r.add(block{List: res.Caveats})
}

// amongVerdicts are the findings that repeat the verdict on the fit or on a parameter.
var amongVerdicts = []finding.Kind{
	finding.PoorFit, finding.NoModelFits, finding.StatisticsMisfit, finding.AgainstLowerBound, finding.AgainstUpperBound,
}

// shown returns the parameters that an estimate's main table and figures have.
func (r *run) shown(e *result.Estimate) result.Named[result.Parameter] {
	if r.result.Search != nil {
		return result.Once(r.result.Leading())
	}
	return result.Once(e.Parameters)
}

func (r *run) estimates(e *result.Estimate) {
	if len(e.Parameters) == 0 {
		return
	}
	t := newTable("Posterior medians and central 95% credible intervals.", "Parameter", "Median", "95% interval", "Verdict")
	if e.HasRobust() {
		t = newTable(t.Caption+" A robust interval also allows for the other histories that the data permit; "+
			"that of a size is for its mean over the epoch.",
			"Parameter", "Median", "95% interval", "Robust 95%", "Verdict")
	}
	var fixed result.Named[string]
	suspect := r.result.Fit.Poor() || e.Model != r.result.Model
	for _, entry := range r.shown(e) {
		p := entry.Value
		verdict := cell{Text: string(p.Verdict), Detail: typeset(p.Note), Tone: bad}
		switch p.Verdict {
		case result.WellEstimated:
			if verdict.Tone = good; suspect {
				verdict.Text, verdict.Tone = verdict.Text+", if the model holds", mixed
			}
		case result.PartlyInformed, result.DependsOnModel:
			verdict.Tone = mixed
		case result.AtLowerBound:
			if p.Bounds != nil && p.Bounds[0] == 0 { // An upper limit is a result, and no fault of the prior's.
				verdict.Tone = mixed
			}
		default:
		}
		cells := append([]cell{{Text: entry.Name, Detail: r.meaning(entry)}}, summaryCells(p, e.HasRobust())...)
		if own, ok := e.Parameters.Get(strings.TrimSuffix(entry.Name, result.YearsSuffix)); ok && result.IsTwin(entry) {
			for i, c := range summaryCells(own, e.HasRobust()) {
				cells[i+1].Detail = c.Text
			}
			cells[1].Detail += " " + own.Unit
			verdict.Detail = typeset(own.Note)
			if own.Verdict == result.DependsOnModel {
				verdict.Detail = strings.TrimSuffix(verdict.Detail, ".") + " " + own.Unit + "."
			}
		}
		if p.Verdict == result.ModelRejected { // The notice above says why.
			verdict.Detail = ""
		}
		t.row(append(cells, verdict)...)
		for _, rate := range p.DependsOn {
			if _, seen := fixed.Get(rate.Name); !seen {
				fixed.Add(rate.Name, rate.Value)
			}
		}
	}
	if len(fixed) > 0 {
		var rates []string
		for _, rate := range fixed {
			if x, ok := document.Number(rate.Value); ok {
				rate.Value = figure.Number(x, 6)
			}
			rates = append(rates, rate.Name+" = "+rate.Value)
		}
		t.Caption += " They assume " + and(rates) + ", whose uncertainty is not in the intervals."
	}
	if r.result.Search != nil {
		t.Caption += " The section on posteriors lists the other parameters too."
	}
	r.add(block{Table: t})
}

// summaryCells returns a median, its interval, and the robust one if the table has that column.
func summaryCells(p result.Parameter, robust bool) []cell {
	digits := answer.Digits(p)
	cells := []cell{number(p.Median, digits), interval(p.Q025, p.Q975, digits)}
	if p.Robust95 != nil {
		return append(cells, interval(p.Robust95[0], p.Robust95[1], digits))
	} else if robust {
		return append(cells, figures("–"))
	}
	return cells
}

// meaning says what a parameter is, and in what unit.
func (r *run) meaning(entry result.Entry[result.Parameter]) string {
	text := entry.Value.Meaning
	if unit := entry.Value.Unit; text != "" && unit != "" {
		text += ", in " + unit
	}
	if s := r.result.Search; s != nil {
		if entry.Value.Role.Kind == analysis.Migration {
			text += " today"
		}
		if share, ok := s.Share.Get(strings.TrimSuffix(entry.Name, result.YearsSuffix)); ok {
			text += ", among the histories that have one (probability " + probability(share) + ")"
		}
	}
	return text
}

func interval(low, high float64, digits int) cell {
	return figures(figure.Number(low, digits) + " to " + figure.Number(high, digits))
}

func (r *run) demography() {
	if r.result.Scenario == nil {
		return
	}
	r.section("demography", "Demography")
	r.fitted(&r.result.Estimate, "demography")
}

func (r *run) fitted(e *result.Estimate, name string) {
	// With more demes than a page can show, the words below must do.
	if s := e.Scenario; s != nil && drawable(s.Graph) {
		drawing, scale := drawDemography(s.Graph, s.SampleTimes, treeStyle{120, 260, r.result.GenerationTime, r.result.Populations})
		under := ""
		if e.Model != "" {
			under = " under the model " + e.Model
		}
		where := "joint point of high posterior density"
		if e.Likelihood != nil {
			where = "maximum"
		}
		r.figure(name, fmt.Sprintf("The fitted demography%s, at the %s that fitted.yaml holds. %s", under, where, scale), nil, drawing)
	}
	if m := r.model(e.Model); m != nil && len(m.Demes) > 0 {
		r.add(block{Folded: "The model in words", List: append(m.Demography(), r.analysis.Genome.Describe()...)})
	}
}

func (r *run) otherModels() {
	first := true
	for _, entry := range r.result.Models {
		m := entry.Value
		if entry.Name == r.result.Model || len(m.Parameters) == 0 {
			continue
		}
		if first {
			r.section("other-models", "Other models")
			r.text("Each estimate assumes that its own model is true. Those of an improbable model describe the data poorly.")
			first = false
		}
		m.Model = entry.Name
		r.add(block{Heading: fmt.Sprintf("%s (probability %s)", entry.Name, probability(m.Probability))})
		r.estimates(&m.Estimate)
		r.fitted(&m.Estimate, "demography-"+entry.Name)
		r.margins(&m.Estimate, "posteriors-"+entry.Name)
	}
}

// and joins words as "a, b and c".
func and(items []string) string { return analysis.List(items) }

// some lists the first few of many names.
func some(names []string, most int) string {
	if len(names) > most {
		names = append(names[:most:most], fmt.Sprintf("%d more", len(names)-most))
	}
	return and(names)
}

var machineNumber = regexp.MustCompile(`(^|[ (])(\d+(\.\d+)?e-?\d+|\d{4,}\b(\.\d+)?)`)

// typeset rewrites the numbers in another package's sentence as a journal would: 1e-8 and 1000000.
func typeset(text string) string {
	return machineNumber.ReplaceAllStringFunc(text, func(match string) string {
		digits := strings.TrimLeft(match, " (")
		x, _ := document.Number(digits)
		return strings.TrimSuffix(match, digits) + figure.Number(x, 10)
	})
}
