package answer

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// featureWords are the phrases for the kinds of feature, to be followed by their populations.
var featureWords = map[string]string{
	"gene_flow":            "gene flow",
	"migration":            "continuous migration",
	"pulse":                "a pulse of admixture",
	"secondary_contact":    "secondary contact",
	"size_change":          "a change of size",
	"size_change_ancestor": "a change of size in the common ancestor",
	"growth":               "an exponential change of size",
	"founder":              "a founder event",
	"unsampled_source":     "ancestry from an unsampled source",
	"size_cv":              "variation between loci in effective size",
	"migration_cv":         "variation between loci in migration",
	"ancestral_error":      "misread ancestral alleles",
}

// parseFeature splits the name of a search's feature, such as gene_flow_A_B, into its kind and the words for its populations.
func parseFeature(name string, populations []string) (kind, where string) {
	if featureWords[name] != "" {
		return name, ""
	}
	for _, kind := range slices.Sorted(maps.Keys(featureWords)) {
		rest, ok := strings.CutPrefix(name, kind+"_")
		if !ok {
			continue
		}
		for _, a := range populations {
			if rest == a {
				return kind, " in " + a
			}
			for _, b := range populations {
				switch rest {
				case a + "_to_" + b:
					return kind, " from " + a + " to " + b
				case a + "_" + b:
					return kind, " between " + a + " and " + b
				}
			}
		}
	}
	return name, ""
}

// Feature words the name of a search's feature.
func Feature(name string, populations []string) string {
	kind, where := parseFeature(name, populations)
	return cmp.Or(featureWords[kind], strings.ReplaceAll(kind, "_", " ")) + where
}
