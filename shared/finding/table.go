package finding

// What the table estimators find.
var (
	OutsideSimulations = define("outside-simulations",
		"The observed statistics lie outside those of the nearest simulations, so the estimate was held back from extrapolating "+
			"and its intervals were widened.",
		"Check the model's fit and the priors' ranges.")
	Unadjusted = define("draws-unadjusted",
		"{dropped} of {draws} adjusted draws left the prior or broke a constraint, so the accepted rows are given unadjusted.", widenPrior)
	DrawsDropped = define("draws-dropped",
		"{dropped} of {draws} adjusted draws left the prior or broke a constraint and were left out.", widenPrior)
	StatisticsUndefined = define("statistics-undefined",
		"Undefined in the observed data but not in the simulations, so of no use: {statistics}.",
		"Check that every population has calls, and that the filters leave variable sites.")
	StatisticsImpossible = define("statistics-impossible",
		"Constant or never defined in the simulations, yet the observed data have another value, which the model does not produce: {statistics}.",
		"Check that the simulations have the data's samples and filters.")
)

const widenPrior = "The data may call for values that the prior excludes; widen it if they are possible."
