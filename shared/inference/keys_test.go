package inference

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

// firstKeys are the keys that every digest of an input has had since the first release, in order. Never add to them.
const firstKeys = `Setups File Analysis Layout Statistics Names Moments TestFor
	Spectrum Sizes Pairwise Folded MinMinor Masked Exposure Relative
	Layouts Panel Populations Name Individuals Ploidy Loci Length
	Shapes Length Masked Start End Mutation End Rate Recombination End Rate
	Records All Words Positions Alleles Missing Ends Donors Missing Depths
	Filter MinMAC MinMAF MaxMissing MaxObsHet Thin SNPsPerLocus MinDepth MinGQ
	SNPLoss OnlyVariable Phased Polarised Chromosomes
	Observed Counts Audit Checksums Files
	Validation Pods Designs Keys Values Study Truths Fixed Name Values Reused Other`

// A run's name and a folder's identity are digests of these keys and their values.
func TestANewFieldOfTheInputChangesNoDigestWhileItIsZero(t *testing.T) {
	var always []string
	var walk func(kind reflect.Type, optional bool)
	walk = func(kind reflect.Type, optional bool) {
		switch kind.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			walk(kind.Elem(), optional)
		case reflect.Struct:
			for field := range kind.Fields() {
				key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
				// JSON writes an empty struct unless it has omitzero too.
				omitted := strings.Contains(options, "omitempty") && (field.Type.Kind() != reflect.Struct || strings.Contains(options, "omitzero"))
				if key == "" {
					t.Errorf("%v.%s needs the tag `json:\"%[2]s,omitempty\"`", kind, field.Name)
				} else if key != "-" && !omitted && !optional {
					always = append(always, key)
				}
				walk(field.Type, optional || omitted)
			}
		default:
		}
	}
	walk(reflect.TypeFor[Input](), false)
	if !slices.Equal(always, strings.Fields(firstKeys)) {
		t.Errorf("digests always have the keys\n%v\nand must keep\n%v\nGive a new field omitempty, and a struct omitzero too",
			always, strings.Fields(firstKeys))
	}
}
