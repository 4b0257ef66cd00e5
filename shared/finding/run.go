package finding

// What any run or validation finds.
var (
	PoorFit = define("poor-fit",
		"The model fits poorly (p = {p_value}), so the estimates describe its nearest approach to the data "+
			"and may be wrong by more than their intervals.", tryAnotherModel)
	NoModelFits = define("no-model-fits",
		"None of the models fits well (p = {p_value}), so the probabilities only rank them, "+
			"and the estimates may be wrong by more than their intervals.", tryAnotherModel)
	StatisticsMisfit = define("statistics-misfit",
		"The fitted model does not reproduce {statistics}.",
		"The report's section on the fit shows in which direction each one is off.")
	AgainstLowerBound = define("against-lower-bound",
		"{parameter}: The prior's lower bound of {bound} cuts the posterior off.", "Lower it if smaller values are possible.")
	AgainstUpperBound = define("against-upper-bound",
		"{parameter}: The prior's upper bound of {bound} cuts the posterior off.", "Raise it if larger values are possible.")
	SettingUnused = define("setting-unused", "{key} is unused: the method {method} {because}.", "Remove the key.")
	Submitted     = define("submitted-warning", "{warning}", "")

	PodsFailed = define("pods-failed",
		"{failed} of {pods} test data sets gave no posterior and are left out of the scores. The first was number {first}: {error}.",
		"Narrow the priors to values that give usable data.")
	Undercoverage = define("undercoverage",
		"The 95% intervals of {parameter} hold the truth only {percent}% of the time.", "Try more simulations, or another method.")
	NoSharedParameter = define("no-shared-parameter",
		"No parameter of the test data has the name of one in the analysis, so only the goodness of fit is assessed.",
		"Give the parameters that mean the same the same names in both files.")
)

const tryAnotherModel = "Check the data's filters, and try a model that can produce the statistics that misfit."

// What the composite likelihood finds.
var (
	NotConverged = define("not-converged",
		"Only one of {starts} starts reached the maximum, so a higher one may lie elsewhere.",
		"Narrow the priors around the estimates, and compare another seed.")
)

// What a search finds.
var (
	Discrepancy = define("histories-misfit",
		"No history fits the data to within its noise, so the intervals were widened {factor} times to allow for what is missing.",
		"The report's residuals show where the histories fail.")
	FeatureMissing = define("feature-missing",
		"The data ask for {feature}, which the model lacks (probability {probability}).",
		"Report the robust intervals, or run {file}, which adds it.")
	SizesExplain = define("size-change-explains",
		"A change of size explains the data as well as the model {winner} does: the model {model} with {features}.",
		"Do not report {winner} as shown. Compare it with {file}, or run a search.")
	ChoiceUnsure = define("choice-unsure",
		"The spectrum alone supports the model {model} about as well as {winner}.",
		"The choice rests on other statistics; check that the fit reproduces them.")
	NoNeighbours = define("no-neighbours",
		"No neighbouring models were fitted, so nothing shows how the estimates depend on the model: {cause}.",
		"Compare the results of other plausible models by hand.")
)
