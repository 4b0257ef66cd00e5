package finding

// What the sequential method finds.
var (
	ModelDiscrepancy = define("model-discrepancy",
		"No values of the parameters reproduce the data. The likelihood's variance was multiplied by {factor}, and raised further "+
			"for the statistics that misfit, so the intervals are wider. They describe the closest fit, which may be biased.",
		"Look at the statistics that misfit, and try a model that can produce them.")
	LikelihoodFailed = define("likelihood-failed",
		"On whole simulated data sets the emulated likelihood failed, so the posterior is from rejection ABC on {data_sets} of them, "+
			"drawn around the region found and from the whole prior.", compareWithTable)
	LikelihoodWidened = define("likelihood-widened",
		"On whole simulated data sets the emulated likelihood was too narrow, so its variance was multiplied by {factor}.", compareWithTable)
	SimulationsCapped = define("simulations-capped",
		"The simulations vouch for only {resolved} of the {loci} loci, which widens the intervals and weakens the test of fit.",
		"Raise inference.simulations, or leave it out.")
	LociCorrelated = define("loci-correlated",
		"Neighbouring loci are correlated, so the {loci} loci were counted as {independent} independent ones.",
		"The intervals allow for it; loci that lie farther apart would say more each.")
)

const compareWithTable = "Compare the result with a table method."
