package result

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/demeflow/demeflow/shared/numeric"
)

// farthest stands for the z of a statistic that never varied in the simulations, yet differs in the data.
const farthest = 999

// ZLimit returns the size of z that any of n normal statistics passes in one data set of a hundred.
func ZLimit(n int) float64 { return -distuv.UnitNormal.Quantile(0.005 / float64(max(n, 1))) }

// Checks compares each observed statistic with the vectors simulated from the posterior. A statistic
// misfits when it lies beyond every simulation and beyond [ZLimit]. Undefined ones are left out.
func Checks(names []string, observed []float64, simulated [][]float64) []Check {
	const fewest = 10
	var checks []Check
	var values []float64
	for j, name := range names {
		values = values[:0]
		for _, vector := range simulated {
			if numeric.Defined(vector[j]) {
				values = append(values, vector[j])
			}
		}
		x := observed[j]
		if len(values) < fewest || !numeric.Defined(x) {
			continue
		}
		slices.Sort(values)
		mean, sd := numeric.MeanSD(values)
		below, _ := slices.BinarySearch(values, x)
		upTo, _ := slices.BinarySearch(values, math.Nextafter(x, math.Inf(1)))
		tail := min(upTo, len(values)-below) // simulations at least as extreme, on the nearer side
		c := Check{
			Statistic: name, Observed: x, Mean: mean, Q025: numeric.SortedQuantile(values, 0.025), Q975: numeric.SortedQuantile(values, 0.975),
			PValue: min(1, 2*float64(tail+1)/float64(len(values)+1)),
		}
		// A statistic that the design fixes differs from its simulations by rounding alone.
		if math.Abs(x-mean) > 1e-9*math.Abs(x) {
			c.Z = max(-farthest, min(farthest, (x-mean)/sd))
		} else {
			c.PValue = 1
		}
		c.Misfit = tail == 0 && math.Abs(c.Z) > ZLimit(len(names))
		checks = append(checks, c)
	}
	return checks
}

// Misfits names the checks that misfit, worst first.
func Misfits(checks []Check) []string {
	checks = slices.Clone(checks)
	slices.SortStableFunc(checks, func(a, b Check) int {
		return cmp.Compare(max(math.Abs(b.Z), math.Abs(b.GivenOthers)), max(math.Abs(a.Z), math.Abs(a.GivenOthers)))
	})
	names := []string{}
	for _, c := range checks {
		if c.Misfit {
			names = append(names, c.Statistic)
		}
	}
	return names
}
