//go:build !amd64

package exact

var advance, sumAlong, addTerms, addSource, toCounts = advanceGo, sumAlongGo, addTermsGo, addSourceGo, toCountsGo
