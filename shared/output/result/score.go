package result

import (
	"math"
	"slices"

	"github.com/demeflow/demeflow/shared/numeric"
)

const rankBins = 10

// NewTrial compares one column of a posterior with the truth. It reports false when either is undefined.
func NewTrial(pod int, truth float64, posterior *numeric.Sample, column int) (Trial, bool) {
	log, margin := posterior.Log[column], posterior.Margin(column)
	s := margin.Summary()
	t := Trial{
		Pod: pod + 1, Truth: truth, Mean: s.Mean, Median: s.Median, Mode: s.Mode, ScaleMean: s.Mean,
		Q025: s.Q025, Q975: s.Q975, HDI95: s.HDI95, Width: numeric.Distance(s.Q025, s.Q975, log), Rank: margin.CDF(truth),
	}
	if log {
		mean := 0.0
		for i, draw := range posterior.Draws {
			mean += posterior.Weights[i] * math.Log(draw[column])
		}
		t.ScaleMean = math.Exp(mean)
	}
	return t, numeric.Defined(numeric.Distance(truth, t.ScaleMean, log) + t.Width + t.Mode)
}

// NewScore scores trials against the spread of one column of draws from the prior. A parameter
// that was swept is also scored at each of its truths.
func NewScore(trials []Trial, before *numeric.Sample, column int, swept bool) Score {
	log, margin := before.Log[column], before.Margin(column)
	var scaled []float64
	for _, draw := range before.Draws {
		if x := numeric.Distance(1, draw[column], log); numeric.Defined(x) {
			scaled = append(scaled, x)
		}
	}
	variance, width := numeric.Variance(scaled), numeric.Distance(margin.Quantile(0.025), margin.Quantile(0.975), log)
	s := average(trials, log, variance, width)
	s.Trials, s.Ranks = trials, make([]int, rankBins)
	byTruth := map[float64][]Trial{}
	var truths []float64
	for _, t := range trials {
		s.Ranks[min(rankBins-1, int(t.Rank*rankBins))]++
		if swept {
			byTruth[t.Truth], truths = append(byTruth[t.Truth], t), append(truths, t.Truth)
		}
	}
	slices.Sort(truths)
	for _, truth := range slices.Compact(truths) {
		s.Sweep = append(s.Sweep, Step{Truth: truth, Score: average(byTruth[truth], log, variance, width)})
	}
	return s
}

func average(trials []Trial, log bool, priorVariance, priorWidth float64) Score {
	mean := func(of func(Trial) float64) float64 {
		sum := 0.0
		for _, t := range trials {
			sum += of(t)
		}
		return sum / float64(len(trials))
	}
	share := func(holds func(Trial) bool) float64 {
		return float64(len(slices.DeleteFunc(slices.Clone(trials), func(t Trial) bool { return !holds(t) }))) / float64(len(trials))
	}
	s := Score{
		Pods: len(trials), Log: log,
		Coverage:   share(func(t Trial) bool { return t.Q025 <= t.Truth && t.Truth <= t.Q975 }),
		HDICover:   share(func(t Trial) bool { return t.HDI95[0] <= t.Truth && t.Truth <= t.HDI95[1] }),
		Coverage50: share(func(t Trial) bool { return 0.25 <= t.Rank && t.Rank <= 0.75 }),
		Width:      mean(func(t Trial) float64 { return t.Q975 - t.Q025 }),
		MeanError:  mean(func(t Trial) float64 { return math.Abs(t.Mean - t.Truth) }),
		Bias:       mean(func(t Trial) float64 { return t.Median - t.Truth }),
	}
	// An expression can be constant over nearly all of the prior.
	if priorVariance > 0 && priorWidth > 0 {
		s.RPE = mean(func(t Trial) float64 { return math.Pow(numeric.Distance(t.Truth, t.ScaleMean, log), 2) }) / priorVariance
		s.RPEMode = mean(func(t Trial) float64 { return math.Pow(numeric.Distance(t.Truth, t.Mode, log), 2) }) / priorVariance
		s.Narrowing = mean(func(t Trial) float64 { return t.Width }) / priorWidth
	}
	return s
}

// NewConfusion tallies data sets, each with the index of its true model among origins, and the
// probability stated for each of the candidates.
func NewConfusion(origins, candidates []string, truth []int, probabilities [][]float64) *Confusion {
	c := &Confusion{True: origins, Chosen: candidates}
	for range origins {
		c.Counts = append(c.Counts, make([]int, len(candidates)))
	}
	limits := []float64{0.5, 0.7, 0.9, 0.99}
	bins := make([]Stated, len(limits)+1)
	judged := 0
	for i, stated := range probabilities {
		best := slices.Max(stated)
		chosen := slices.Index(stated, best)
		c.Counts[truth[i]][chosen]++
		if !slices.Contains(candidates, origins[truth[i]]) {
			continue
		}
		b, _ := slices.BinarySearch(limits, best)
		judged++
		bins[b].DataSets++
		bins[b].Probability += best
		if candidates[chosen] == origins[truth[i]] {
			bins[b].Right++
			c.Accuracy++
		}
	}
	c.Accuracy /= float64(max(judged, 1))
	for _, b := range bins {
		if n := float64(b.DataSets); n > 0 {
			c.Calibration = append(c.Calibration, Stated{b.DataSets, b.Probability / n, b.Right / n})
		}
	}
	return c
}

// Power returns the share of each candidate's own data sets in which it was chosen.
func (c *Confusion) Power() Named[float64] {
	var power Named[float64]
	for i, name := range c.True {
		total := 0
		for _, n := range c.Counts[i] {
			total += n
		}
		if j := slices.Index(c.Chosen, name); j >= 0 && total > 0 {
			power.Add(name, float64(c.Counts[i][j])/float64(total))
		}
	}
	return power
}
