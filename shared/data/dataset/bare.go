package dataset

import (
	"io"
	"math"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/data/evidence"
	"github.com/demeflow/demeflow/shared/format/spectrumfile"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// readSpectrum takes the populations from a bare spectrum, in the order of its dimensions.
func (dr *draft) readSpectrum() (err error) {
	d := &dr.a.Data
	if len(d.VCF) > 0 || d.Popmap != "" || d.Missing > 0 {
		return dr.a.Errorf("data.spectrum", "takes the place of data.vcf, data.popmap and data.missing; keep one or the other")
	}
	panel := &dr.Layout.Panel
	var sampled []int
	for _, pop := range panel.Populations {
		sampled = append(sampled, pop.Individuals*panel.Ploidy)
	}
	dr.Spectrum, err = readFile(dr, "data.spectrum", d.Spectrum, func(r io.Reader, path string) (*spectrumfile.File, error) {
		return spectrumfile.Read(r, path, sampled)
	})
	if err != nil {
		return err
	}
	file := dr.Spectrum
	if len(file.Sizes) != len(panel.Populations) {
		return dr.a.Errorf("samples", "has %d populations and the spectrum has %d; list the spectrum's, in its order",
			len(panel.Populations), len(file.Sizes))
	}
	listed := slices.Clone(panel.Populations)
	for p, name := range file.Names {
		i := slices.IndexFunc(listed, func(pop genotype.Population) bool { return pop.Name == strings.ReplaceAll(name, " ", "_") })
		if i < 0 {
			return dr.a.Errorf("samples", "the spectrum's populations are %q; "+
				"give the sampled demes those names, or change them in the spectrum's first line", file.Names)
		}
		panel.Populations[p] = listed[i]
		listed = slices.Delete(listed, i, i+1)
	}
	for p, pop := range panel.Populations {
		if file.Sizes[p] > pop.Individuals*panel.Ploidy {
			return dr.a.Errorf("samples."+pop.Name, "has fewer than the %d haplotypes of the spectrum's dimension %d; "+
				"correct the number, or list the populations in the spectrum's order", file.Sizes[p], p+1)
		}
	}
	switch {
	case d.Ancestral != "unknown" && d.Ancestral != "ref":
		return dr.a.Errorf("data.ancestral", "a spectrum has no alleles; write ref if it is polarised, or unknown to fold it")
	case file.Folded && dr.Layout.Polarised:
		return dr.a.Errorf("data.ancestral", "the spectrum is folded, so it has no ancestral alleles; write unknown")
	}
	snps, open := file.ByMinor()
	switch floor, exact := evidence.BareFloor(snps, open, slices.Min(file.Sizes)); {
	case floor <= max(1, d.MinMAC) || d.MinMAC == 1 || d.MinMAF > 0:
	case exact:
		return dr.a.Errorf("data", "the spectrum has no SNP with fewer than %d minor alleles, so it was filtered; add "+
			"`min_mac: %[1]d`, or `min_mac: 1` if it was not", floor)
	default:
		return dr.a.Errorf("data", "the spectrum has fewer singletons (%.0f) than SNPs with %d minor alleles (%.0f), as after a "+
			"frequency filter and a projection, which would read as a decline in size; use the spectrum from before the filter, "+
			"or add `min_mac: %d`, or `min_mac: 1` if there was none", snps[1], floor-1, snps[floor-1], floor)
	}
	if bases := float64(dr.Audit.Loci.Callable); file.Bases > 0 && !d.OnlyVariable && math.Abs(bases/file.Bases-1) > 0.02 {
		return dr.a.Errorf("genome.loci", "the loci have %.0f bases, but the spectrum's cells add up to %.0f; make the two agree",
			bases, file.Bases)
	}
	dr.note("The spectrum has %v haplotypes. genome.loci times genome.length must be the bases that had that many calls.", file.Sizes)
	return nil
}
