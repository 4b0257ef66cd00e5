package evidence

import (
	"math"

	"github.com/demeflow/demeflow/shared/popgen/observe"
)

// MaxDepth is the last class of [Depths], which holds every deeper call too.
const MaxDepth = observe.MaxDepth

const (
	tolerated   = 0.05 // loss of heterozygosity
	fewestCalls = 100  // by which a sample can be judged
	shallow     = 10   // reads, up to which a loss of heterozygotes is put down to the depth
	deep        = 20   // reads, above which no caller misses a heterozygote
)

// Depths counts one sample's calls at SNPs by their number of reads.
type Depths [MaxDepth + 1]struct{ Calls, Heterozygous int32 }

// Between returns the calls with from to to reads, and the heterozygous ones among them.
func (d *Depths) Between(from, to int) (calls, heterozygous int) {
	for depth := max(from, 1); depth <= min(to, MaxDepth); depth++ {
		calls, heterozygous = calls+int(d[depth].Calls), heterozygous+int(d[depth].Heterozygous)
	}
	return calls, heterozygous
}

// Loss returns the share of a sample's heterozygosity that its calls of minDepth reads or more
// evidently miss, or 0 if that is under 5%.
func (d *Depths) Loss(minDepth int) float64 {
	calls, hets := d.Between(minDepth, MaxDepth)
	if all, _ := d.Between(1, MaxDepth); all < fewestCalls || calls == 0 {
		return 0
	}
	loss := d.unsampled(minDepth, 1)
	// Cautious callers lose more, which shows against the sample's own deeper calls.
	for cut := max(minDepth, 1); cut <= deep; cut++ {
		deepCalls, deepHets := d.Between(cut+1, MaxDepth)
		if deepHets < enough || deepCalls == calls {
			continue
		}
		all, deeper := float64(hets)/float64(calls), float64(deepHets)/float64(deepCalls)
		// The standard error of deeper − all. Six of them allow for many samples, many cuts and linked sites.
		se := math.Sqrt(all * (1 - all) * (1/float64(deepCalls) - 1/float64(calls)))
		// Null alleles halve the depth of homozygotes, and paralogs double that of heterozygotes, at any depth.
		// Only a loss that shows in calls of few reads is the caller's.
		few, fewHets := d.Between(minDepth, shallow)
		if deeper-all > 6*se && deeper*float64(few)-float64(fewHets) > 0.4*(deeper-all)*float64(calls) {
			loss = max(loss, 1-all/deeper)
		}
	}
	if loss <= tolerated {
		return 0
	}
	return loss
}

// Sparse pools the samples that have too few calls to be judged alone.
func Sparse(samples []Depths) (pooled Depths) {
	for i := range samples {
		if calls, _ := samples[i].Between(1, MaxDepth); calls < fewestCalls {
			pooled.Add(&samples[i])
		}
	}
	return pooled
}

// Add adds another's counts.
func (d *Depths) Add(other *Depths) {
	for depth, n := range other {
		d[depth].Calls += n.Calls
		d[depth].Heterozygous += n.Heterozygous
	}
}

// SafeDepth returns the least min_depth, from minDepth up, at which no sample has a [Depths.Loss].
func SafeDepth(samples []Depths, minDepth int) int {
	for i := 0; i < len(samples); i++ {
		if samples[i].Loss(minDepth) > 0 {
			minDepth, i = max(minDepth, 1)+1, -1
		}
	}
	return minDepth
}

// ChooseDepth returns the min_depth to advise, and the share of calls that it keeps. That is the [SafeDepth], or more if a
// caller that wants two reads of an allele would miss over 2.5% of the heterozygotes there, which one sample's calls are too few to
// show. It is less if that would cost over half of the calls: the few that are deepest in shallow data are those of repeats.
// It is never so low that sampling alone misses over 5% of the heterozygotes.
func ChooseDepth(samples []Depths) (minDepth int, kept float64) {
	var pooled Depths
	for i := range samples {
		pooled.Add(&samples[i])
	}
	all, _ := pooled.Between(1, MaxDepth)
	keeps := func(depth int) float64 {
		calls, _ := pooled.Between(depth, MaxDepth)
		return float64(calls) / float64(all)
	}
	minDepth = SafeDepth(samples, 0)
	for pooled.unsampled(minDepth, 2) > tolerated/2 {
		minDepth++
	}
	for minDepth > 1 && keeps(minDepth) < 0.5 && pooled.unsampled(minDepth-1, 1) <= tolerated {
		minDepth--
	}
	return minDepth, keeps(minDepth)
}

// unsampled returns the share of heterozygotes that have under one or two reads of an allele. n reads lack an allele with
// probability 2^(1−n), however calls are made, and have one read of it n times as often.
func (d *Depths) unsampled(minDepth, reads int) (loss float64) {
	calls, _ := d.Between(minDepth, MaxDepth)
	for depth := max(minDepth, 1); depth <= deep; depth++ {
		loss += float64(d[depth].Calls) * min(1, math.Ldexp(float64(1+(reads-1)*depth), 1-depth)) / float64(max(calls, 1))
	}
	return loss
}
