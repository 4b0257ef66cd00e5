package dataset

import (
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/format/spectrumfile"
	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

// readSpectrum takes the populations from a bare spectrum, in the order of its dimensions.
func (dr *draft) readSpectrum() (err error) {
	d := &dr.a.Data
	if len(d.VCF) > 0 || d.Popmap != "" || d.Missing > 0 {
		return dr.a.Errorf("data.spectrum", "takes the place of data.vcf, data.popmap and data.missing; keep one or the other")
	}
	if dr.Spectrum, err = readFile(dr, "data.spectrum", d.Spectrum, spectrumfile.Read); err != nil {
		return err
	}
	file, panel := dr.Spectrum, &dr.Layout.Panel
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
	if floor := file.Floor(); floor > max(1, d.MinMAC) && d.MinMAC != 1 && d.MinMAF == 0 {
		return dr.a.Errorf("data", "the spectrum has no SNP with fewer than %d minor alleles, so it was filtered; add "+
			"`min_mac: %[1]d`, or `min_mac: 1` if it was not", floor)
	}
	dr.note("The spectrum has %v haplotypes. genome.loci times genome.length must be the bases that had that many calls.", file.Sizes)
	return nil
}
