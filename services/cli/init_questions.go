package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/data/dataset"
	"github.com/demeflow/demeflow/shared/data/starter"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/popmap"
	"github.com/demeflow/demeflow/shared/format/textfile"
	"github.com/demeflow/demeflow/shared/format/variant"
)

// populations returns the map's labels for the samples that the VCF has, in the map's order.
func (c *initCommand) populations(ctx context.Context) ([]string, error) {
	calls, err := variant.Open(ctx, c.VCF[0], 1)
	if err != nil {
		return nil, err
	}
	defer calls.Close()
	text, err := textfile.Open(c.Popmap)
	if err != nil {
		return nil, err
	}
	defer text.Close()
	m, err := popmap.Read(text, c.Popmap, calls.Samples, nil)
	if err != nil {
		return nil, err
	}
	var labels []string
	for _, e := range m.Entries {
		if !slices.Contains(c.ExcludeSamples, e.Sample) && !slices.Contains(c.ExcludeSamples, e.Population) &&
			!slices.Contains(labels, e.Population) {
			labels = append(labels, e.Population)
		}
	}
	if len(labels) == 0 {
		return nil, fault.At(c.Popmap, 0, "no sample of the VCF is left in it; check the names, and --exclude-samples")
	}
	return labels, nil
}

func (c *initCommand) chooseHistory(ask *questioner, plan *starter.Plan, labels []string) error {
	var all []string
	for _, label := range labels {
		if name := popmap.DemeName(label); !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	plan.Unused = slices.Clone(c.ExcludeSamples)
	available := min(cmp.Or(len(c.Populations), len(all)), starter.MostPopulations)
	err := ask.settle(question{
		flag: "--template", given: strings.Join(c.Template, ","), fallback: starter.Search.Name,
		text: fmt.Sprintf("The map has %s. Which history? Name several, with commas, to compare them.\n%s",
			strings.Join(all, ", "), templateList(available)),
		take: func(answer string) (err error) {
			plan.Templates, err = starter.Find(splitList(answer))
			return err
		},
	})
	if err != nil {
		return err
	}
	t := new(*plan.Templates[0])
	if plan.Searches() {
		t.Populations = min(t.Populations, cmp.Or(len(c.Populations), len(all)), len(all))
	}
	plan.Demes = all
	if len(all) < t.Populations {
		return fault.At(c.Popmap, 0, "has %d of the %d populations that %s needs; choose another template", len(all), t.Populations, t.Name)
	}
	if len(all) == t.Populations && len(c.Populations) == 0 {
		return nil
	}
	plan.InOrder = true
	err = ask.settle(question{
		flag: "--populations", given: strings.Join(c.Populations, ","),
		text: fmt.Sprintf("Which %d of %s, in order? In %s, %s. --template chooses another history, or one of fewer populations.",
			t.Populations, strings.Join(all, ", "), t.Name, t.Summary),
		take: func(answer string) (err error) {
			plan.Demes, err = choosePopulations(splitList(answer), all, t)
			return err
		},
	})
	for _, label := range labels {
		if !slices.Contains(plan.Demes, popmap.DemeName(label)) {
			plan.Unused = append(plan.Unused, label)
		}
	}
	return err
}

func splitList(text string) []string {
	items := strings.Split(text, ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}

func choosePopulations(labels, all []string, t *starter.Template) ([]string, error) {
	var chosen []string
	for _, label := range labels {
		name := popmap.DemeName(label)
		if !slices.Contains(all, name) {
			return nil, fmt.Errorf("the map has no population %q; choose from %s", label, strings.Join(all, ", "))
		}
		if !slices.Contains(chosen, name) {
			chosen = append(chosen, name)
		}
	}
	if len(chosen) != t.Populations || len(labels) != t.Populations {
		return nil, fmt.Errorf("%s takes %d different populations; name that many, with commas between them", t.Name, t.Populations)
	}
	return chosen, nil
}

func suggestion(list []dataset.Suggestion, key string) *dataset.Suggestion {
	if i := slices.IndexFunc(list, func(s dataset.Suggestion) bool { return s.Key == key }); i >= 0 {
		return &list[i]
	}
	return nil
}

func without(list []dataset.Suggestion, keys ...string) []dataset.Suggestion {
	return slices.DeleteFunc(list, func(s dataset.Suggestion) bool { return slices.Contains(keys, s.Key) })
}

func (c *initCommand) settleFailures(ask *questioner, found *dataset.Findings) error {
	if suggestion(found.Data, "failed_snps") == nil && c.FailedSNPs == "" {
		return nil
	}
	return ask.settle(question{
		flag: "--failed-snps", given: c.FailedSNPs,
		text: "Many SNPs failed FILTER, and are left out. " +
			"Are they true SNPs (real), which the simulations must then lose too, or artefacts (errors)?",
		take: func(answer string) error {
			if answer != "real" && answer != "errors" {
				return fmt.Errorf("%q is not known; write real or errors", answer)
			}
			found.Data = append(without(found.Data, "failed_snps"),
				dataset.Suggestion{Key: "failed_snps", Value: answer, Comment: "what the SNPs that failed FILTER are: real or errors"})
			return nil
		},
	})
}
