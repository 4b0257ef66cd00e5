package sumstat

import (
	"errors"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/fault"
)

// Limits on the size of a set. Pairs of populations grow as a square, and f4 as a fourth power.
const (
	maxPopulations   = 64
	MaxF4Populations = 16
)

// A request asks for the statistics that build declares.
type request struct {
	build     func(b *builder)
	only      string // one of them, or empty for all
	variances bool
	tabulated bool // for Table only
}

// NewSet checks the configuration. Its errors are the user's, and name no file.
func NewSet(c Config) (*Set, error) {
	c.Phased = c.Phased || c.Panel.Ploidy == 1
	if err := c.check(); err != nil {
		return nil, err
	}
	if len(c.Names) == 0 {
		c.Names = []string{defaultSet}
	}
	var requests []request
	var mistakes []error
	for _, name := range c.Names {
		found, err := c.resolve(name)
		requests, mistakes = append(requests, found...), append(mistakes, err)
	}
	if err := errors.Join(mistakes...); err != nil {
		return nil, err
	}
	if c.Tabulate {
		slices.SortStableFunc(requests, func(a, b request) int { return indicator(a.tabulated) - indicator(b.tabulated) })
	} else {
		requests = slices.DeleteFunc(requests, func(r request) bool { return r.tabulated })
	}
	trial := newBuilder(c, 0)
	for _, r := range requests {
		r.build(trial)
	}
	return assemble(newBuilder(c, wholeLanes(int(trial.nextSite))), requests)
}

func indicator(is bool) int {
	if is {
		return 1
	}
	return 0
}

func (c Config) check() error {
	if k := len(c.Panel.Populations); k == 0 || k > maxPopulations {
		return fault.Usage("%d populations are sampled; statistics need from 1 to %d", k, maxPopulations)
	}
	for _, pop := range c.Panel.Populations {
		if pop.Individuals < 1 {
			return fault.Usage("population %q has no individuals; give it some or leave it out", pop.Name)
		}
	}
	for _, moment := range c.Moments {
		if moment != "mean" && moment != "variance" {
			return fault.Usage("unknown moment %q; use mean or variance", moment)
		}
	}
	return nil
}

// resolve finds a set, a class or a single statistic.
func (c Config) resolve(name string) ([]request, error) {
	if name == defaultSet {
		return []request{{build: buildDefault}}, nil
	}
	known := []string{defaultSet}
	for _, set := range paperSets() {
		if set.name == name {
			return c.resolveSet(set)
		}
		known = append(known, set.name)
	}
	for _, k := range classes() {
		if k.name == name {
			return []request{{build: k.build}}, c.allows(name, k)
		}
		known = append(known, k.name)
	}
	for _, k := range classes() {
		if !strings.HasPrefix(name, k.name+"_") || !c.fits(k) {
			continue
		}
		b := newBuilder(c, 0)
		k.build(b)
		if slices.ContainsFunc(b.statistics, func(s statistic) bool { return s.name == name }) {
			return []request{{build: k.build, only: name}}, c.allows(name, k)
		}
	}
	return nil, fault.Usage("unknown statistic %.80q; did you mean %q? The sets and classes are %s", name, fault.Nearest(name, known),
		strings.Join(known, ", "))
}

func (c Config) resolveSet(set paperSet) ([]request, error) {
	var requests []request
	var refused, possible []string
	var lacking need
	for _, k := range classes() {
		used := slices.Contains(set.classes, k.name)
		if !c.fits(k) || !used && !slices.Contains(set.tabulated, k.name) {
			continue
		}
		requests = append(requests, request{build: k.build, variances: set.variances, tabulated: !used})
		if lacks := c.lacks(k); used && lacks != 0 {
			refused, lacking = append(refused, k.name), lacking|lacks
		} else if used {
			possible = append(possible, k.name)
		}
	}
	if lacking != 0 {
		cause, remedy := lacking.explain()
		return nil, fault.Usage("the set %s needs %s for %s; %s, or use the default set, or list the classes that do without: [%s]",
			set.name, cause, strings.Join(refused, ", "), remedy, strings.Join(possible, ", "))
	}
	return requests, nil
}

// fits reports whether a class applies to the number of populations.
func (c Config) fits(k class) bool {
	n := len(c.Panel.Populations)
	return n >= k.populations && (k.populations < 3 || n <= MaxF4Populations)
}

func (c Config) lacks(k class) need {
	return k.needs &^ (phase*need(indicator(c.Phased)) | polarity*need(indicator(c.Polarised)))
}

func (c Config) allows(name string, k class) error {
	switch n := len(c.Panel.Populations); {
	case n < k.populations:
		return fault.Usage("%s needs %d populations, but the data has %d; leave it out", name, k.populations, n)
	case !c.fits(k):
		return fault.Usage("%s is limited to %d populations, but the data has %d; use the default set, which has a selection", name,
			MaxF4Populations, n)
	case c.lacks(k) != 0:
		cause, remedy := c.lacks(k).explain()
		return fault.Usage("%s needs %s; %s, or leave it out", name, cause, remedy)
	}
	return nil
}

func (n need) explain() (cause, remedy string) {
	switch n {
	case phase:
		return "phased haplotypes", "set data.phased: true if the phase is known"
	case polarity:
		return "the ancestral allele", "set data.ancestral if it is known"
	}
	return "phased haplotypes and the ancestral allele", "set data.phased and data.ancestral if they are known"
}
