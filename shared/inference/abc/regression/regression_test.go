package regression

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/demeflow/demeflow/shared/inference/abc"
	"github.com/demeflow/demeflow/shared/inference/abc/internal/oracle"
	"github.com/demeflow/demeflow/shared/model/prior"
	"github.com/demeflow/demeflow/shared/numeric"
	"github.com/demeflow/demeflow/shared/numeric/linear"
	"github.com/demeflow/demeflow/shared/numeric/random"
)

// nearest returns the reference table's k nearest rows to each observed vector, and all points.
func nearest(t *testing.T, table *abc.Table, scale string, k int) (points, targets linear.Points, rows [2][]abc.Neighbour) {
	space := abc.NewSpace(table, scale, nil)
	points, targets = space.Points(table, 1), space.Points(oracle.Table(t, "observed.tsv"), 1)
	abc.Nearest(points, targets, nil, k, 1, func(i int, found []abc.Neighbour) { rows[i] = found })
	return points, targets, rows
}

func TestMatchesABCreg(t *testing.T) {
	table := oracle.Reference(t)
	points, targets, found := nearest(t, table, abc.SD, 151)
	for n, rows := range found {
		// Its radius is the interpolated 5% quantile of the distances.
		outer := abc.Radius(rows)
		rows = slices.DeleteFunc(rows, func(r abc.Neighbour) bool { return r.Squared == outer })
		radius := 0.05*math.Sqrt(abc.Radius(rows)) + 0.95*math.Sqrt(outer)
		want := oracle.Table(t, fmt.Sprintf("abcreg/obs%d.tangent.tsv", n+1), oracle.Parameters...)
		for j, name := range oracle.Parameters {
			column := table.Column(j)
			axis := abc.NewAxis(prior.Uniform(name, slices.Min(column)-1e-4, slices.Max(column)+1e-4), abc.LogTangent, table.Len())
			var y, weights []float64
			for _, r := range rows {
				y, weights = append(y, axis.Forward(column[r.Row])), append(weights, 1-r.Squared/(radius*radius))
			}
			got := Adjust(points.Pick(abc.Indices(rows)), oracle.Points(y, 1), weights, targets.Row(n), Options{})
			for i, w := range want.Column(j) {
				oracle.Close(t, name, axis.Back(got.Columns[0][i]), w, 1e-5)
			}
		}
	}
}

// R abc multiplies rows by √w but not the intercept, and takes the median over three penalties, so its
// ridge is not a weighted one. Given the same products, our penalised fit gives its values.
func TestRidgeMatchesRabcGivenItsQuirk(t *testing.T) {
	table := oracle.Reference(t)
	scales, stats := oracle.Records(t, "rabc/scales.tsv"), oracle.Rows(table)
	_, _, found := nearest(t, table, abc.MAD, 150)
	for n, rows := range found {
		k, weights := len(rows), abc.Epanechnikov(rows)
		x, products := linear.NewPoints(k+1, len(scales)), linear.NewPoints(k, len(scales))
		for j, scale := range scales {
			x.Row(k)[j] = oracle.Observed(t)[n][j] / scale.Number("mad")
			for i, r := range rows {
				x.Row(i)[j] = stats[r.Row][j] / scale.Number("mad")
				products.Row(i)[j] = x.Row(i)[j] * math.Sqrt(weights[i])
			}
		}
		fit := func(y []float64) []float64 { // at each row, and last at the target
			scaled := linear.NewPoints(k, 1)
			for i := range k {
				scaled.Row(i)[0] = y[i] * math.Sqrt(weights[i])
			}
			p := problem{x: products, moments: linear.NewMoments(nil, products, scaled)}
			fitted := make([]float64, k+1)
			for i := range fitted {
				var three []float64
				for _, lambda := range []float64{0.0001, 0.001, 0.01} {
					beta := p.design(lambda/float64(k), 0).solver.Solve(p.moments.Cross(x.Dims, 0, x.Dims))
					three = append(three, p.moments.Mean[x.Dims]+floats.Dot(beta, x.Row(i))-floats.Dot(beta, p.moments.Mean[:x.Dims]))
				}
				slices.Sort(three)
				fitted[i] = three[1]
			}
			return fitted
		}
		plain, corrected := oracle.Records(t, fmt.Sprintf("rabc/obs%d.ridge.tsv", n+1)), oracle.Records(t, fmt.Sprintf("rabc/obs%d.ridge-hcorr.tsv", n+1))
		for j, name := range oracle.Parameters {
			column := table.Column(j)
			median := numeric.NewMargin(column, nil, false).Quantile(0.5)
			deviations := make([]float64, len(column))
			for i, v := range column {
				deviations[i] = math.Abs(v - median)
			}
			mad, y, logs := 1.4826*numeric.NewMargin(deviations, nil, false).Quantile(0.5), make([]float64, k), make([]float64, k)
			for i, r := range rows {
				y[i] = column[r.Row] / mad
			}
			m := fit(y)
			for i := range y {
				logs[i] = math.Log((y[i] - m[i]) * (y[i] - m[i]))
			}
			v := fit(logs)
			for i := range y {
				oracle.Close(t, name, mad*(m[k]+y[i]-m[i]), plain[i].Number(name), 1e-8)
				oracle.Close(t, name+" with hcorr", mad*(m[k]+(y[i]-m[i])*math.Exp((v[k]-v[i])/2)), corrected[i].Number(name), 1e-8)
			}
		}
	}
}

// cloud returns rows in which y = x₀ + noise of sd 0.1, and the other columns are noise.
func cloud(rows, dims int, seed uint64) (x, y linear.Points) {
	rng := random.New(seed)
	x, y = linear.NewPoints(rows, dims), linear.NewPoints(rows, 1)
	for i := range rows {
		for j := range dims {
			x.Row(i)[j] = rng.Normal()
		}
		y.Row(i)[0] = x.Row(i)[0] + 0.1*rng.Normal()
	}
	return x, y
}

func TestConstantAndCollinearColumnsChangeNothing(t *testing.T) {
	x, y := cloud(200, 2, 1)
	wide := linear.NewPoints(200, 5)
	for i := range 200 {
		a, b := x.Row(i)[0], x.Row(i)[1]
		copy(wide.Row(i), []float64{7, a, a - 2*b, b, a})
	}
	weights := linear.Repeat(1, 200)
	for _, o := range []Options{{}, {Guarded: true}, {Heteroscedastic: true}} {
		want, got := Adjust(x, y, weights, []float64{0.5, 1}, o), Adjust(wide, y, weights, []float64{7, 0.5, -1.5, 1, 0.5}, o)
		if !floats.EqualApprox(got.Columns[0], want.Columns[0], 1e-9) {
			t.Errorf("%+v: redundant columns moved the draws", o)
		}
	}
}

// Two statistics nearly coincide in every row, and their small difference carries the parameter.
// Observed data in which they differ greatly sends a plain regression far off, with no loss of confidence.
func TestGuardDoesNotExtrapolate(t *testing.T) {
	x, y := cloud(500, 2, 2)
	for i := range 500 {
		x.Row(i)[0] = x.Row(i)[1] + 0.01*x.Row(i)[0]
	}
	weights, target := linear.Repeat(1, 500), []float64{0.5, 0}
	if mean, sd := stat.MeanStdDev(Adjust(x, y, weights, target, Options{}).Columns[0], nil); mean < 40 || sd > 0.2 {
		t.Fatalf("the plain fit gives %.2f ± %.2f; the case no longer extrapolates", mean, sd)
	}
	guarded := Adjust(x, y, weights, target, Options{Guarded: true})
	if mean, sd := stat.MeanStdDev(guarded.Columns[0], nil); !guarded.Outside || math.Abs(mean) > 1.5 || sd < 0.9 {
		t.Errorf("guarded: %.2f ± %.2f, outside %v; want nearly the unadjusted 0 ± 1", mean, sd, guarded.Outside)
	}
	inside := Adjust(x, y, weights, []float64{0.01, 0}, Options{Guarded: true})
	if mean, sd := stat.MeanStdDev(inside.Columns[0], nil); inside.Outside || math.Abs(mean-1) > 0.05 || sd > 0.12 {
		t.Errorf("inside the rows: %.2f ± %.2f, want 1 ± 0.1", mean, sd)
	}
}

// With 40 statistics of noise on 60 rows, and a parameter that none informs, least squares has a
// squared error of about 40/19 at a new point. The ridge should remove most of it.
func TestRidgeShrinksNoise(t *testing.T) {
	var plain, ridge float64
	for seed := range uint64(30) {
		x, _ := cloud(61, 40, seed)
		_, y := cloud(60, 1, seed+100)
		centre := func(o Options) float64 {
			return stat.Mean(Adjust(x.Slice(0, 60), y, linear.Repeat(1, 60), x.Row(60), o).Columns[0], nil)
		}
		plain, ridge = plain+math.Pow(centre(Options{}), 2), ridge+math.Pow(centre(Options{Ridge: true}), 2)
	}
	if ridge > plain/4 {
		t.Errorf("squared error %.2f with the ridge and %.2f without", ridge/30, plain/30)
	}
}
