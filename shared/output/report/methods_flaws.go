package report

import (
	"github.com/demeflow/demeflow/shared/data/audit"
	"github.com/demeflow/demeflow/shared/finding"
)

// correctionWords say what was done about each flaw of the data.
var correctionWords = map[string]string{
	finding.Paralogs.Code:           "removed collapsed paralogs",
	finding.FalseHeterozygotes.Code: "removed false heterozygotes by their allele balance",
	finding.SingletonExcess.Code:    "left out the rarest SNPs as error-prone",
	finding.MislabelledSamples.Code: "removed samples that resembled another population",
	finding.RelatedSamples.Code:     "removed close relatives",
	finding.MultipleHits.Code:       "modelled multiple mutations at a base",
	finding.MultipleHitsUnseen.Code: "modelled multiple mutations at a base",
	finding.AlleleDropout.Code:      "modelled allele dropout",
	finding.Inbreeding.Code:         "modelled the deficit of heterozygotes as inbreeding",
}

func (p *prose) corrections(a *audit.Audit) {
	var done []string
	for _, code := range a.Corrected {
		if words := correctionWords[code]; words != "" {
			done = append(done, words)
		}
	}
	if len(done) > 0 {
		p.say("After an audit of the data we %s.", and(done))
	}
	if a.ScaleError > 0 {
		p.say("The intervals include a standard error of %s in all sizes and times for these corrections.", percent(a.ScaleError))
	}
}
