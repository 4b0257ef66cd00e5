package evidence

import (
	"math"
	"testing"
)

func spectrumOf(called int32, sites ...int) *Spectrum {
	s, stretch := &Spectrum{}, int64(0)
	for i, n := range sites {
		for range n {
			stretch++
			s.Add(Site{Called: called, Alt: int32(i + 1), Segregating: true, Stretch: stretch})
		}
	}
	return s
}

func TestFloor(t *testing.T) {
	for name, c := range map[string]struct {
		s    *Spectrum
		want int
	}{
		"flat":        {spectrumOf(40, 900, 1000, 1000, 1000), 0},
		"too few":     {spectrumOf(40, 0, 12, 9, 7), 0},
		"hard":        {spectrumOf(40, 0, 0, 60, 40, 30), 3},
		"with strays": {spectrumOf(40, 1, 1, 0, 600, 400, 300), 4},
		"soft":        {spectrumOf(200, 29, 73, 153, 84, 82, 62), 3},
	} {
		if got := c.s.Floor(); got != (Floor{MAC: c.want}) {
			t.Errorf("%s: got %v, want a count of %d", name, got, c.want)
		}
	}
}

func TestMajorREF(t *testing.T) {
	if !spectrumOf(10, 400, 200, 150, 120, 60).MajorREF() {
		t.Error("a folded spectrum passed")
	}
	if spectrumOf(10, 400, 200, 130, 100, 80, 60, 50).MajorREF() || spectrumOf(10, 400, 200, 130, 100, 2000).MajorREF() {
		t.Error("an unfolded spectrum was refused")
	}
}

func TestDepthLoss(t *testing.T) {
	var poisson, even, cautious Depths
	for depth := 1; depth < 40; depth++ {
		logFactorial, _ := math.Lgamma(float64(depth + 1))
		poisson[depth].Calls = int32(1e6 * math.Exp(float64(depth)*math.Log(4)-4-logFactorial))
		if depth >= 6 {
			even[depth].Calls, even[depth].Heterozygous = 1000, 300
			cautious[depth] = even[depth]
			if depth < 12 {
				cautious[depth].Heterozygous = 100
			}
		}
	}
	// E[2^(1−D) | D > 0] for a Poisson depth of 4.
	if want := 2 * (math.Exp(-2) - math.Exp(-4)) / (1 - math.Exp(-4)); math.Abs(poisson.Loss(0)-want) > 1e-3 {
		t.Errorf("loss at depth 4 is %v, want %v", poisson.Loss(0), want)
	}
	if even.Loss(0) != 0 || math.Abs(cautious.Loss(0)-6.0/34*2/3) > 1e-9 || SafeDepth([]Depths{even, cautious}, 0) != 10 {
		t.Errorf("got losses %v and %v, and min_depth %d", even.Loss(0), cautious.Loss(0), SafeDepth([]Depths{even, cautious}, 0))
	}
}

func TestUnmirrorable(t *testing.T) {
	for line, shows := range map[string]bool{
		"bcftools_viewCommand=view -e INFO/HWE<=1e-6 a.vcf":          true,
		"commandline=plink --hwe 1e-6 --recode vcf":                  true,
		"source=plink2 --extract set.prune.in":                       true,
		"bcftools_pluginCommand=plugin prune a.vcf -m 0.2 -w 1000":   true,
		"bcftools_pluginCommand=plugin fill-tags a.vcf -- -t HWE":    false,
		"bcftools_viewCommand=view /data/schwendeman/Prunella.vcf":   false,
		"commandline=\"freebayes --hwe-priors-off -f ref.fa a.bam\"": false,
	} {
		if got := Unmirrorable(line); (got != "") != shows {
			t.Errorf("%s: got %q", line, got)
		}
	}
}

func TestBareFloor(t *testing.T) {
	for _, c := range []struct {
		snps         []float64
		masked, want int
	}{
		{[]float64{0, 0, 0, 90, 50}, 0, 3},
		{[]float64{0, 0, 0, 90, 50}, 2, 1},
		{[]float64{0, 1, 0, 90, 50}, 0, 1},
		{[]float64{0, 2159, 3419, 3137, 2500, 2133, 1905}, 0, 3},
		{[]float64{0, 2900, 3000, 3000, 3000, 3000, 3000}, 0, 1},
	} {
		open := make([]bool, len(c.snps))
		for minor := range open {
			open[minor] = minor > c.masked
		}
		if got, _ := BareFloor(c.snps, open, 12); got != c.want {
			t.Errorf("%v: got %d, want %d", c.snps, got, c.want)
		}
	}
}

// In shallow data the few deep calls are those of repeats, and far more often heterozygous.
func TestChooseDepthKeepsShallowData(t *testing.T) {
	var d Depths
	for depth := 1; depth < 60; depth++ {
		calls := 1e5 * float64(depth*depth) * math.Exp(-float64(depth)/3)
		d[depth].Calls = int32(calls)
		d[depth].Heterozygous = int32(calls * (0.1 + 0.004*float64(min(depth, 25))) * (1 - math.Ldexp(1, 1-depth)))
	}
	if depth, kept := ChooseDepth([]Depths{d}); depth < 4 || depth > 9 || kept < 0.5 {
		t.Errorf("min_depth %d keeps %.2f of the calls", depth, kept)
	}
}

// Two populations have 300 errors each, beside true singletons in a ratio of 3 to 1.
func TestEachPopulationLosesItsOwnFalseSingletons(t *testing.T) {
	var diverse, poor, all, surplus Balances
	*diverse.At(0), *diverse.At(-4) = 900, 90+300
	*poor.At(0), *poor.At(-4) = 300, 30+300
	*all.At(0), *all.At(-4), *surplus.At(-4) = 1200, 720, 600
	for _, part := range []Balances{diverse, poor} {
		if own := part.FalseAmong(&all, &surplus); *own.At(-4) != 300 || own.Total() != 300 {
			t.Errorf("%d are taken as false, want 300", own.Total())
		}
	}
}
