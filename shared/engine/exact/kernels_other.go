//go:build !amd64

package exact

var advance, addMoves, addTerms, addSource, toCounts, pairStep = advanceGo, addMovesGo, addTermsGo, addSourceGo, toCountsGo, pairStepGo
