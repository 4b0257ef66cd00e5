package audit

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/demeflow/demeflow/shared/popgen/genotype"
)

const (
	maxCompared = 3000   // individuals
	fewestLoci  = 25     // by which a sample is judged
	maxSites    = 20_000 // compared, evenly spaced
	madToSD     = 1.4826 // a normal variable's standard deviation over its median absolute deviation
)

// MaxPairs is the most pairs of relatives that an audit lists.
const MaxPairs = 200

// A profile is one individual's calls, a bit for each site. A haploid counts as a homozygote.
type profile struct {
	called, het, alt []uint64
	// clumping is the heterozygous sites in the locus of a typical one. They share a genealogy, and say no more than one.
	clumping float64
}

// profiles transposes some of the sites, and says how many loci they come from.
func profiles(panel genotype.Panel, observed *genotype.Block) (all []profile, loci int) {
	n, from := panel.Individuals(), &observed.All
	sites := min(from.Sites(), maxSites, 2e10/(n*n))
	all = make([]profile, n)
	for i := range all {
		words := (sites + 63) / 64
		all[i] = profile{called: make([]uint64, words), het: make([]uint64, words), alt: make([]uint64, words)}
	}
	site := func(k int) int { return k * from.Sites() / sites }
	locusOf := make([]int, sites)
	for k, end := 0, 0; k < sites; k++ {
		if site(k) >= end {
			i, _ := slices.BinarySearch(observed.Ends, int32(site(k)+1))
			loci, end = loci+1, int(observed.Ends[i])
		}
		locusOf[k] = loci
	}
	for k := 0; k < sites; k += 64 {
		for w := range from.Words {
			var alleles, called [64]uint64
			for j := range min(64, sites-k) {
				alleles[j], called[j] = from.Column(site(k + j))[w], ^uint64(0)
				if len(from.Missing) > 0 {
					called[j] = ^from.Gaps(site(k + j))[w]
				}
			}
			genotype.Transpose(&alleles)
			genotype.Transpose(&called)
			for h := 0; h < min(64, panel.Haplotypes()-64*w); h += panel.Ploidy {
				p, first, second := all[(64*w+h)/panel.Ploidy], alleles[h], alleles[h+panel.Ploidy-1]
				p.called[k/64], p.het[k/64], p.alt[k/64] = called[h], first^second, first&second
			}
		}
	}
	for i := range all {
		all[i].clumping = clumping(all[i].het, locusOf)
	}
	return all, loci
}

func clumping(hets []uint64, locusOf []int) float64 {
	sites, squares, run, last := 0, 0, 0, -1
	for w, word := range hets {
		for ; word != 0; word &= word - 1 {
			if locus := locusOf[64*w+bits.TrailingZeros64(word)]; locus != last {
				run, last = 0, locus
			}
			sites, squares, run = sites+1, squares+2*run+1, run+1
		}
	}
	return max(ratio(squares, sites), 1)
}

// A likeness counts the sites at which two individuals both have calls.
type likeness struct{ shared, bothHet, oneHet, opposite int }

func compareTwo(p, q *profile) (k likeness) {
	n := len(p.called) // Equal lengths spare the loop its checks of bounds.
	called, het, alt, otherHet, otherAlt := q.called[:n], p.het[:n], p.alt[:n], q.het[:n], q.alt[:n]
	var shared, bothHet, oneHet, opposite int
	for w, own := range p.called {
		both, a, b := own&called[w], het[w], otherHet[w]
		shared += bits.OnesCount64(both)
		bothHet += bits.OnesCount64(a & b)
		oneHet += bits.OnesCount64((a ^ b) & both)
		opposite += bits.OnesCount64((alt[w] ^ otherAlt[w]) & both &^ (a | b))
	}
	return likeness{shared, bothHet, oneHet, opposite}
}

// Compare looks at every pair of samples. It sets Pairs, Mislabelled and the PCA, and returns a group for each population.
// Scattered says that the loci are known to lie all over a genome.
func (a *Audit) Compare(panel genotype.Panel, snps *genotype.Block, scattered bool) []Group {
	n, groups := len(a.Samples), make([]Group, len(panel.Populations))
	if n > maxCompared {
		a.Notes = append(a.Notes, fmt.Sprintf("Samples are compared, for the PCA and for relatives, only up to %d of them.", maxCompared))
	}
	if n < 2 || n > maxCompared || snps.All.Sites() == 0 {
		return groups
	}
	all, loci := profiles(panel, snps)
	distance, differences := square(n), square(n)
	calls := make([]int, n)
	var kinships []float64 // within populations
	for i := range n {
		calls[i] = compareTwo(&all[i], &all[i]).shared
		for j := range i {
			k := compareTwo(&all[i], &all[j])
			distance[i][j], distance[j][i] = k.distance(), k.distance()
			differences[i][j] = float64(k.bothHet+k.oneHet+2*k.opposite) / float64(2*k.shared)
			differences[j][i] = differences[i][j]
			// The few sites that two sparse samples share are those of repeats.
			if 10*k.shared >= max(calls[i], calls[j], min(snps.All.Sites(), maxSites)/2) {
				a.relate(j, i, k, max(all[i].clumping, all[j].clumping))
				if a.Samples[i].Population == a.Samples[j].Population && k.bothHet > 0 {
					kinships = append(kinships, k.kinship())
				}
			}
		}
	}
	slices.SortStableFunc(a.Pairs, func(p, q Pair) int { return cmp.Compare(q.Kinship, p.Kinship) })
	fillUnknown(distance)
	fillUnknown(differences)
	defer a.project(distance) // Last, since it overwrites them.
	// Linkage between loci widens the kinships of strangers beyond what any count of loci implies.
	usual, spread := scatter(kinships)
	a.Pairs = slices.DeleteFunc(a.Pairs, func(p Pair) bool { return p.Kinship < firstDegree && !(p.Kinship > usual+6*spread) })
	if loci < fewestLoci || !scattered && !(loci >= 10*fewestLoci && spread < narrow) {
		// Within a few megabases strangers may share haplotypes as relatives do, or have another population's.
		a.Pairs = slices.DeleteFunc(a.Pairs, func(p Pair) bool { return p.Kinship < identical || loci < fewestLoci })
		return groups
	}
	a.findMislabelled(panel, distance, loci)
	for p := range groups {
		first, end := panel.Range(p)
		groups[p] = findGroup(differences, first/panel.Ploidy, end/panel.Ploidy, loci)
	}
	return groups
}

// Kinships from which samples are related so, or differ by no more than errors.
const secondDegree, firstDegree, duplicate, identical = 0.0884, 0.177, 0.354, 0.48

// narrow is the spread of kinships below which the loci must be many and independent, whatever their positions say.
const narrow = 0.035

// scatter returns the median of some kinships and their robust standard deviation, or NaN for too few.
func scatter(kinships []float64) (usual, spread float64) {
	if len(kinships) < 10 {
		return math.NaN(), math.NaN()
	}
	usual = median(kinships)
	for i, k := range kinships {
		kinships[i] = math.Abs(k - usual)
	}
	return usual, madToSD * median(kinships)
}

func (k likeness) kinship() float64 { return ratio(k.bothHet-2*k.opposite, 2*k.bothHet+k.oneHet) }

// distance is the mean squared difference between genotypes, or NaN.
func (k likeness) distance() float64 { return float64(k.oneHet+4*k.opposite) / float64(k.shared) }

func square(n int) [][]float64 {
	rows := make([][]float64, n)
	for i := range rows {
		rows[i] = make([]float64, n)
	}
	return rows
}

// relate applies the KING-robust estimator of kinship and its thresholds (Manichaikul et al. 2010,
// Bioinformatics 26:2867). Its standard error is at most about 0.5/√m for m independent informative sites.
func (a *Audit) relate(i, j int, k likeness, clumping float64) {
	kinship, relation := k.kinship(), "second-degree relatives"
	switch {
	case kinship < secondDegree || kinship*math.Sqrt(float64(k.bothHet+k.oneHet/2)/clumping) < 2.5: // five standard errors
		return
	case kinship > duplicate:
		relation = "duplicates"
	case kinship > firstDegree:
		relation = "first-degree relatives"
	}
	a.Pairs = append(a.Pairs, Pair{a.Samples[i].Name, a.Samples[j].Name, kinship, relation})
}

// fillUnknown gives pairs that share no site the mean distance.
func fillUnknown(distance [][]float64) {
	sum, n := 0.0, 0
	for i, row := range distance {
		for _, d := range row[:i] {
			if !math.IsNaN(d) {
				sum, n = sum+d, n+1
			}
		}
	}
	for _, row := range distance {
		for j, d := range row {
			if math.IsNaN(d) {
				row[j] = sum / float64(max(n, 1))
			}
		}
	}
}

// findMislabelled names samples that lie nearer another population's centre than their own's, where
// the two are clearly apart.
func (a *Audit) findMislabelled(panel genotype.Panel, distance [][]float64, loci int) {
	// toCentre[p][i] is i's squared distance from the centre of p's other members, less p's own spread.
	toCentre, spread := make([][]float64, len(panel.Populations)), make([]float64, len(panel.Populations))
	members := func(p int) (int, int) {
		first, end := panel.Range(p)
		return first / panel.Ploidy, end / panel.Ploidy
	}
	for p := range panel.Populations {
		first, end := members(p)
		within := 0.0
		for _, row := range distance[first:end] {
			within += floats.Sum(row[first:end])
		}
		spread[p] = within / float64(max((end-first)*(end-first-1), 1))
		for i, row := range distance {
			sum, rest, n := floats.Sum(row[first:end]), within, float64(end-first)
			if first <= i && i < end {
				rest, n = rest-2*sum, n-1
			}
			toCentre[p] = append(toCentre[p], sum/n-rest/(2*n*(n-1))) // NaN with fewer than two others
		}
	}
	for p := range panel.Populations {
		first, end := members(p)
		for i := first; i < end; i++ {
			best := p
			for q := range panel.Populations {
				if toCentre[q][i] < toCentre[best][i] {
					best = q
				}
			}
			if best == p {
				continue
			}
			margins := floats.SubTo(make([]float64, end-first), toCentre[best][first:end], toCentre[p][first:end])
			own, usual := margins[i-first], median(margins)
			for k := range margins {
				margins[k] = math.Abs(margins[k] - usual)
			}
			noise := spread[p] / math.Sqrt(float64(loci))
			if usual > 0 && own < -usual/4 && usual-own > 6*max(madToSD*median(margins), noise) {
				a.Mislabelled = append(a.Mislabelled, Mislabelled{a.Samples[i].Name, a.Samples[i].Population, panel.Populations[best].Name})
			}
		}
	}
}

func median(x []float64) float64 { return slices.Sorted(slices.Values(x))[len(x)/2] }

// project finds the first two principal components, by classical scaling of the distances, which
// uses for each pair just the sites that both have. It overwrites them.
func (a *Audit) project(matrix [][]float64) {
	n := len(matrix)
	means, trace := make([]float64, n), 0.0
	for i, row := range matrix {
		means[i] = floats.Sum(row) / float64(n)
	}
	grand := floats.Sum(means) / float64(n)
	for i, row := range matrix {
		for j := range row {
			row[j] = (means[i] + means[j] - grand - row[j]) / 2
		}
		trace += row[i]
	}
	for i := range a.Samples {
		a.Samples[i].PC = nil
	}
	if n < 3 || trace <= 0 {
		return
	}
	for range 2 {
		value, vector := leading(matrix, 0)
		if value < 0 { // Missing calls can give the matrix negative eigenvalues.
			value, vector = leading(matrix, -value)
		}
		a.Explained = append(a.Explained, min(max(value, 0)/trace, 1))
		for i, row := range matrix {
			a.Samples[i].PC = append(a.Samples[i].PC, vector[i]*math.Sqrt(max(value, 0)))
			floats.AddScaled(row, -value*vector[i], vector)
		}
	}
}

// leading returns, by power iteration, the eigenvalue that is largest in size once shift is added.
// A full decomposition of thousands of samples would take minutes.
func leading(matrix [][]float64, shift float64) (value float64, vector []float64) {
	vector, next := make([]float64, len(matrix)), make([]float64, len(matrix))
	for i := range vector {
		vector[i] = math.Cos(float64(i*i + 1))
	}
	// The axes' digits are part of a run's name, so other limits would lose a stored run.
	for range min(1000, 1e9/len(matrix)/len(matrix)) {
		for i, row := range matrix {
			next[i] = floats.Dot(row, vector) + shift*vector[i]
		}
		norm := floats.Norm(next, 2)
		value = floats.Dot(next, vector) - shift
		if norm == 0 {
			break
		}
		floats.Scale(1/norm, next)
		settled := floats.Distance(next, vector, 2) < 1e-9
		vector, next = next, vector
		if settled {
			break
		}
	}
	return value, vector
}
