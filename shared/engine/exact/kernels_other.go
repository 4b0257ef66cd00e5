//go:build !amd64

package exact

var advance, sumAlong, addTerms, addSource, toCounts, pairStep = advanceGo, sumAlongGo, addTermsGo, addSourceGo, toCountsGo, pairStepGo
