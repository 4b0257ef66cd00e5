package report

import (
	"maps"
	"slices"
	"strings"
)

// references holds each source by the words that cite it.
var references = map[string]string{
	"Beaumont et al. 2002": "Beaumont MA, Zhang W, Balding DJ (2002). Approximate Bayesian computation in population genetics. " +
		"Genetics 162:2025–2035.",
	"Blum & François 2010": "Blum MGB, François O (2010). Non-linear regression models for approximate Bayesian computation. " +
		"Statistics and Computing 20:63–73.",
	"Blum et al. 2013": "Blum MGB, Nunes MA, Prangle D, Sisson SA (2013). A comparative review of dimension reduction methods " +
		"in approximate Bayesian computation. Statistical Science 28:189–208.",
	"Gower et al. 2022": "Gower G, Ragsdale AP, Bisschop G, et al. (2022). Demes: a standard format for demographic models. " +
		"Genetics 222:iyac131.",
	"Hoeting et al. 1999": "Hoeting JA, Madigan D, Raftery AE, Volinsky CT (1999). Bayesian model averaging: a tutorial. " +
		"Statistical Science 14:382–417.",
	"Hudson 1983": "Hudson RR (1983). Properties of a neutral allele model with intragenic recombination. Theoretical " +
		"Population Biology 23:183–201.",
	"Leuenberger & Wegmann 2010": "Leuenberger C, Wegmann D (2010). Bayesian computation and model selection without likelihoods. " +
		"Genetics 184:243–252.",
	"Marjoram & Wall 2006": "Marjoram P, Wall JD (2006). Fast “coalescent” simulation. BMC Genetics 7:16.",
	"Pritchard et al. 1999": "Pritchard JK, Seielstad MT, Perez-Lezaun A, Feldman MW (1999). Population growth of human Y " +
		"chromosomes: a study of Y chromosome microsatellites. Molecular Biology and Evolution 16:1791–1798.",
	"Pudlo et al. 2016": "Pudlo P, Marin J-M, Estoup A, Cornuet J-M, Gautier M, Robert CP (2016). Reliable ABC model choice " +
		"via random forests. Bioinformatics 32:859–866.",
	"Raynal et al. 2019": "Raynal L, Marin J-M, Pudlo P, Ribatet M, Robert CP, Estoup A (2019). ABC random forests for Bayesian " +
		"parameter inference. Bioinformatics 35:1720–1728.",
	"Rodrigues et al. 2018": "Rodrigues GS, Prangle D, Sisson SA (2018). Recalibration: a post-processing method for approximate " +
		"Bayesian computation. Computational Statistics & Data Analysis 126:53–66.",
	"Varin & Vidoni 2005": "Varin C, Vidoni P (2005). A note on composite likelihood inference and model selection. Biometrika " +
		"92:519–528.",
	"Nielsen 2000": "Nielsen R (2000). Estimation of population parameters and recombination rates from single nucleotide " +
		"polymorphisms. Genetics 154:931–942.",
	"Wegmann et al. 2009": "Wegmann D, Leuenberger C, Excoffier L (2009). Efficient approximate Bayesian computation coupled " +
		"with Markov chain Monte Carlo without likelihood. Genetics 182:1207–1218.",
	"Wood 2010": "Wood SN (2010). Statistical inference for noisy nonlinear ecological dynamic systems. Nature " +
		"466:1102–1104.",
}

// cite adds the paragraphs, then the references that they cite, and saves both as plain text.
func (p *page) cite(paragraphs ...prose) {
	var all string
	for _, sentences := range paragraphs {
		text := strings.Join(sentences, " ")
		if text != "" {
			p.add(block{Text: text})
			all += text + "\n\n"
		}
	}
	var cited []string
	for _, key := range slices.Sorted(maps.Keys(references)) {
		if strings.Contains(all, key) {
			cited = append(cited, references[key])
		}
	}
	if len(cited) > 0 {
		p.add(block{Heading: "References", List: cited})
	}
	p.files["methods.txt"] = []byte(all + strings.Join(cited, "\n") + "\n")
}
