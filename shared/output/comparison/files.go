package comparison

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/demeflow/demeflow/shared/output/result"
)

// Files returns comparison.json and comparison.tsv.
func (c *Comparison) Files() (map[string][]byte, error) {
	text, err := json.MarshalIndent(c, "", "  ")
	var tsv strings.Builder
	tsv.WriteString("quantity\tunit\trun\tparameter\tmedian\tq025\tq975\trobust_q025\trobust_q975\tverdict\tagree\n")
	for _, q := range c.Quantities {
		for _, e := range q.Estimates {
			robust, unit := "NA\tNA", "NA"
			if e.Robust95 != nil {
				robust = fmt.Sprintf("%v\t%v", e.Robust95[0], e.Robust95[1])
			}
			if q.Unit != "" {
				unit = result.Cell(q.Unit)
			}
			fmt.Fprintf(&tsv, "%s\t%s\t%s\t%s\t%v\t%v\t%v\t%s\t%s\t%t\n", result.Cell(q.Meaning), unit, result.Cell(e.Run), result.Cell(e.Name),
				e.Median, e.Q025, e.Q975, robust, result.Cell(string(e.Verdict)), q.Agree)
		}
	}
	return map[string][]byte{"comparison.json": append(text, '\n'), "comparison.tsv": []byte(tsv.String())}, err
}

// In returns a run's estimate of the quantity.
func (q *Quantity) In(run string) (e Estimate, ok bool) {
	i := slices.IndexFunc(q.Estimates, func(e Estimate) bool { return e.Run == run })
	if i < 0 {
		return e, false
	}
	return q.Estimates[i], true
}

// Text returns the terminal's view, which stays narrow however many runs there are.
func (c *Comparison) Text() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "run\tmethod\tfit p-value")
	for _, r := range c.Runs {
		fit := "-"
		if r.PValue != nil {
			fit = result.Number(*r.PValue, 2)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", r.Label, r.Method, fit)
	}
	for _, q := range c.Quantities {
		if !c.Central(&q) {
			continue
		}
		fmt.Fprintf(w, "\n%s\n", q.Title())
		for _, e := range q.Estimates {
			fmt.Fprintf(w, "  %s\t%s\t%s\t%s to %s", e.Run, e.Name, result.Number(e.Median, 3), result.Number(e.Q025, 3), result.Number(e.Q975, 3))
			if e.Robust95 != nil {
				fmt.Fprintf(w, "\trobust %s to %s", result.Number(e.Robust95[0], 3), result.Number(e.Robust95[1], 3))
			}
			fmt.Fprintln(w)
		}
	}
	parts := result.Named[[]string]{{Name: "Holds in all", Value: c.Holds}, {Name: "Differs", Value: c.Differs}}
	for _, part := range parts {
		if len(part.Value) > 0 {
			fmt.Fprintf(w, "\n%s\n  %s\n", part.Name, strings.Join(part.Value, "\n  "))
		}
	}
	for _, caveat := range c.Caveats {
		fmt.Fprintf(w, "\nWarning: %s\n", caveat)
	}
	_ = w.Flush() // A Builder never fails.
	return text.String()
}
