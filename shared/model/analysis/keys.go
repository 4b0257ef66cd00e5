package analysis

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/demeflow/demeflow/shared/finding"
	"github.com/demeflow/demeflow/shared/format/document"
)

// The limits of an analysis.
const (
	MaxModels      = 100
	MaxLoci        = 100_000_000
	MaxLength      = 1_000_000_000 // bases in a locus
	MaxIndividuals = 100_000       // in one deme's sample
	MaxSimulations = 1_000_000_000
)

// sections lists the valid keys of each part of the file.
var sections = map[string][]string{
	"":       {"description", "parameters", "constraints", "demography", "models", "search", "samples", "genome", "data", "statistics", "inference", "seed", "generation_time"},
	"genome": {"loci", "length", "ploidy", "mutation_rate", "recombination_rate", "size_cv", "migration_cv", "algorithm"},
	"data": {
		"vcf", "popmap", "spectrum", "projection", "locus", "callable", "exclude", "chromosomes", "windows", "invariant_loci",
		"phased", "switch_error", "ancestral", "ancestral_error", "min_maf", "min_mac", "snps_per_locus", "thin",
		"min_depth", "min_gq", "max_missing", "max_obs_het", "exclude_samples", "failed_snps", "missing", "sequencing", "accept",
	},
	"search":    {"sizes", "times", "migration", "tree", "features", "effort"},
	"inference": {"method", "simulations", "tolerance", "reduce", "components", "transform", "scale", "heteroscedastic", "recalibrate", "neighbours"},
}

// homes says where a key belongs that is easily put elsewhere.
var homes = map[string]string{
	"moments": "statistics", "flank": "data.exclude, as in exclude: {files: [genes.gff], flank: 10000}",
	"demes": "demography", "migrations": "demography", "pulses": "demography", "time_units": "demography",
}

// section checks the keys of a part of the file, and says where a misplaced one belongs.
func section(r *document.Reader, n *document.Node, name string) {
	for _, item := range r.Entries(n) {
		if slices.Contains(sections[name], item.Name) {
			continue
		}
		for other, keys := range sections {
			if slices.Contains(keys, item.Name) && other != "search" { // Its keys are common words.
				r.Fail(item, "this key does not belong here; move it under %s", cmp.Or(other, "no other key, without indentation"))
			}
		}
		if home, ok := homes[item.Name]; ok {
			r.Fail(item, "this key does not belong here; move it under %s", home)
		}
		break
	}
	r.Keys(n, sections[name]...)
}

func build(file string, root *document.Node, bare bool) (*Analysis, error) {
	var r document.Reader
	section(&r, root, "")
	// A section whose lines are all commented out is no section.
	for _, item := range root.Items {
		if item.Kind == document.Null && item.Name != "seed" && item.Name != "search" && r.Err == nil {
			root = root.With(nil, item.Name)
		}
	}
	a := &Analysis{File: file, root: root, bare: bare, Seed: 1, Description: strings.TrimSpace(r.Text(root.Get("description")))}
	if n := root.Get("seed"); n != nil {
		var err error
		if a.Seed, err = strconv.ParseUint(n.Text, 10, 64); err != nil {
			a.Seed = uint64(r.Int(n, 0, 1<<53))
		}
	}
	a.readSamples(&r, root.Get("samples"))
	a.readGenome(&r, root.Get("genome"))
	a.readData(&r, root.Get("data"))
	a.readStatistics(&r, root.Get("statistics"))
	a.readSearch(&r, root.Get("search"))
	a.readModels(&r)
	a.readGenerationTime(&r, root.Get("generation_time"))
	if r.Err != nil {
		return nil, r.Err
	}
	a.readInference(&r, root.Get("inference"))
	a.inferenceErr = r.Err
	return a, nil
}

func (a *Analysis) readSamples(r *document.Reader, n *document.Node) {
	for _, item := range r.Entries(n) {
		count := item
		if item.Kind == document.Map {
			r.Keys(item, "individuals", "time")
			count = item.Get("individuals")
			if a.root.Get("data", "popmap") == nil {
				r.Need(item, "individuals", "their number, or a population map as data.popmap")
			}
		}
		a.Samples = append(a.Samples, Sample{Deme: item.Name, Individuals: r.Int(count, 1, MaxIndividuals)})
	}
}

func (a *Analysis) readGenome(r *document.Reader, n *document.Node) {
	section(r, n, "genome")
	g := &a.Genome
	g.Loci = r.Int(n.Get("loci"), 1, MaxLoci)
	if length := n.Get("length"); length != nil && namesFile(length) {
		g.LengthFile = length.Text
	} else {
		g.Length = r.Int(length, 1, MaxLength)
	}
	g.Ploidy = cmp.Or(r.Int(n.Get("ploidy"), 1, 2), 2)
	g.Algorithm = cmp.Or(r.Choice(n.Get("algorithm"), "exact", "smc-prime"), "exact")
	g.Mutation.Map, g.Recombination.Map = readRate(r, n.Get("mutation_rate")), readRate(r, n.Get("recombination_rate"))
}

// readRate checks the shape of a rate and returns its map. Each model compiles the numbers.
func readRate(r *document.Reader, n *document.Node) string {
	if !n.Is(document.Map) {
		return ""
	}
	if n.Get("uniform") != nil || n.Get("loguniform") != nil {
		r.Fail(n, "a prior cannot stand here; give it a name under parameters, and write that name here")
	}
	r.Keys(n, "mean", "cv", "map")
	if n.Get("map") == nil {
		r.Need(n, "mean", "the mean rate per base and generation, or a map")
	} else if len(n.Items) > 1 {
		r.Fail(n, "has both a map and a mean or cv; keep one of the two")
	}
	return readPath(r, n.Get("map"))
}

func readPath(r *document.Reader, n *document.Node) string {
	if n != nil && n.Text == "" {
		r.Fail(n, "found %s; write the path of a file, or remove the key", n)
	}
	return r.Text(n)
}

func readPaths(r *document.Reader, n *document.Node) []string {
	var paths []string
	for _, item := range document.OneOrMore(n) {
		paths = append(paths, readPath(r, item))
	}
	return paths
}

func (a *Analysis) readData(r *document.Reader, n *document.Node) {
	section(r, n, "data")
	d := &a.Data
	d.VCF, d.Popmap, d.Spectrum = readPaths(r, n.Get("vcf")), readPath(r, n.Get("popmap")), readPath(r, n.Get("spectrum"))
	for _, item := range r.Entries(n.Get("projection")) {
		d.Projection = append(d.Projection, Projection{item.Name, r.Int(item, 1, 2*MaxIndividuals)})
	}
	d.readLoci(r, n)
	d.readFilters(r, n)
	d.Phased = r.Bool(n.Get("phased"))
	switch ancestral := n.Get("ancestral"); {
	case ancestral.Is(document.Map):
		r.Keys(ancestral, "outgroup")
		d.Ancestral, d.Outgroup = "outgroup", r.Text(r.Need(ancestral, "outgroup", "the name of a population or a sample"))
	case ancestral != nil && !slices.Contains([]string{"unknown", "AA", "ref"}, ancestral.Text):
		r.Fail(ancestral, "%s is not known; write unknown, AA, ref or {outgroup: NAME}", ancestral)
	default:
		d.Ancestral = cmp.Or(r.Text(ancestral), "unknown")
	}
	d.FailedSNPs = r.Choice(n.Get("failed_snps"), "real", "errors")
	if d.Missing = r.Float(n.Get("missing"), 0, 1); d.Missing == 1 {
		r.Fail(n.Get("missing"), "no call would be left; write the share of calls that are missing, below 1")
	}
	if sequencing := n.Get("sequencing"); sequencing != nil {
		r.Keys(sequencing, "depth", "error_rate")
		depth := r.Need(sequencing, "depth", "the mean number of reads, or depth: observed")
		r.Need(sequencing, "error_rate", "the chance that a read shows the wrong base, or error_rate: 0")
		d.Sequencing = &Sequencing{Observed: depth != nil && depth.Text == "observed"}
	}
}

func (d *Data) readLoci(r *document.Reader, n *document.Node) {
	switch locus := n.Get("locus"); {
	case locus == nil:
	case namesFile(locus):
		d.Locus, d.LocusBED = "bed", locus.Text
	case slices.Contains([]string{"chrom", "id", "window"}, locus.Text):
		d.Locus = locus.Text
	default:
		r.Fail(locus, "%s is not known; write chrom, id, window, or the path of a BED file such as loci.bed", locus)
	}
	d.Callable = readPath(r, n.Get("callable"))
	exclude := n.Get("exclude")
	if exclude.Is(document.Map) {
		r.Keys(exclude, "files", "flank")
		d.Flank = r.Int(exclude.Get("flank"), 0, MaxLength)
		exclude = r.Need(exclude, "files", "the BED or GFF files of regions to avoid")
	}
	d.Exclude = readPaths(r, exclude)
	d.Chromosomes = r.Texts(n.Get("chromosomes"))
	if chromosomes := n.Get("chromosomes"); chromosomes != nil && len(d.Chromosomes) == 0 {
		r.Fail(chromosomes, "the list is empty; name the chromosomes to use, or remove the key to use all")
	}
	windows := n.Get("windows")
	r.Keys(windows, "count", "gap", "min_callable")
	d.Windows = Windows{
		Count: r.Int(windows.Get("count"), 1, MaxLoci), Gap: r.Int(windows.Get("gap"), 0, MaxLength),
		MinCallable: r.Float(windows.Get("min_callable"), 0, 1),
	}
	if windows != nil && d.Locus != "window" {
		r.Fail(windows, "applies only to windows; add locus: window, or remove it")
	}
	d.OnlyVariable = r.Choice(n.Get("invariant_loci"), "absent") != ""
}

func (d *Data) readFilters(r *document.Reader, n *document.Node) {
	share := func(key string) *float64 {
		if n.Get(key) == nil {
			return nil
		}
		return new(r.Float(n.Get(key), 0, 1))
	}
	d.MinMAF = r.Float(n.Get("min_maf"), 0, 0.5)
	d.MinMAC = r.Int(n.Get("min_mac"), 0, 2*MaxIndividuals)
	d.SNPsPerLocus = r.Choice(n.Get("snps_per_locus"), "all", "first", "random")
	d.Thin = r.Int(n.Get("thin"), 0, MaxLength)
	d.MinDepth, d.MinGQ = r.Int(n.Get("min_depth"), 0, math.MaxInt16), r.Int(n.Get("min_gq"), 0, math.MaxInt16)
	d.MaxMissing, d.MaxObsHet = share("max_missing"), share("max_obs_het")
	d.ExcludeSamples = r.Texts(n.Get("exclude_samples"))
	for _, item := range document.OneOrMore(n.Get("accept")) {
		d.Accept = append(d.Accept, r.Choice(item, finding.Acceptable()...))
	}
}

func (a *Analysis) readStatistics(r *document.Reader, n *document.Node) {
	s := &a.Statistics
	for _, item := range document.OneOrMore(n) {
		if item.Kind != document.Map {
			s.Names = append(s.Names, r.Text(item))
			continue
		}
		r.Keys(item, "sets", "classes", "moments")
		s.Names = slices.Concat(s.Names, r.Texts(item.Get("sets")), r.Texts(item.Get("classes")))
		for _, moment := range document.OneOrMore(item.Get("moments")) {
			if word := r.Choice(moment, "mean", "variance"); !slices.Contains(s.Moments, word) {
				s.Moments = append(s.Moments, word)
			}
		}
	}
}

func (a *Analysis) readInference(r *document.Reader, n *document.Node) {
	section(r, n, "inference")
	in := &a.Inference
	in.Method = r.Text(n.Get("method"))
	in.Simulations = r.Int(n.Get("simulations"), 1, MaxSimulations)
	if tolerance := n.Get("tolerance"); tolerance != nil {
		var ok bool
		if in.Tolerance, ok = document.Number(tolerance.Text); !ok || in.Tolerance <= 0 || in.Tolerance > 1 {
			r.Fail(tolerance, "found %s; write the share of simulations to accept, above 0 and at most 1, such as 0.01", tolerance)
		}
	}
	in.Reduce = r.Choice(n.Get("reduce"), "none", "pls")
	in.Components = r.Int(n.Get("components"), 1, 1000)
	in.Transform = r.Choice(n.Get("transform"), "logtan", "logit", "log", "none")
	in.Scale = r.Choice(n.Get("scale"), "normal", "mad", "sd", "none")
	in.Alone = n.Get("neighbours") != nil && !r.Bool(n.Get("neighbours"))
	in.Heteroscedastic = r.Bool(n.Get("heteroscedastic"))
	if recalibrate := n.Get("recalibrate"); recalibrate != nil {
		in.Recalibrate = new(r.Bool(recalibrate))
	}
}
