package exact

import "golang.org/x/sys/cpu"

var vectors = cpu.X86.HasAVX2 && cpu.X86.HasFMA

//go:noescape
func advanceAVX2(older, newer, sum, along []lanes, belows []below, t *groupTerm)

//go:noescape
func addMovesAVX2(dst []lanes, moves []move, t *groupTerm)

//go:noescape
func addTermsAVX2(dst, src []lanes, terms []term, rate *lanes)

//go:noescape
func addSourceAVX2(dst []lanes, terms []term, rate *lanes)

//go:noescape
func toCountsAVX2(dst, src []lanes, matrix []float64, n, lines int)

//go:noescape
func pairStepAVX2(rows []pairRow, links []link, lengths []int32, t *pairTerm)

func advance(older, newer, sum, along []lanes, belows []below, t *groupTerm) {
	if vectors {
		advanceAVX2(older, newer, sum, along, belows, t)
	} else {
		advanceGo(older, newer, sum, along, belows, t)
	}
}

func addMoves(dst []lanes, moves []move, t *groupTerm) {
	if vectors {
		addMovesAVX2(dst, moves, t)
	} else {
		addMovesGo(dst, moves, t)
	}
}

func addTerms(dst, src []lanes, terms []term, rate *lanes) {
	if vectors {
		addTermsAVX2(dst, src, terms, rate)
	} else {
		addTermsGo(dst, src, terms, rate)
	}
}

func addSource(dst []lanes, terms []term, rate *lanes) {
	if vectors {
		addSourceAVX2(dst, terms, rate)
	} else {
		addSourceGo(dst, terms, rate)
	}
}

func toCounts(dst, src []lanes, matrix []float64, n int) {
	if vectors {
		toCountsAVX2(dst, src, matrix, n, len(src)/(n+1))
	} else {
		toCountsGo(dst, src, matrix, n)
	}
}

func pairStep(rows []pairRow, links []link, lengths []int32, t *pairTerm) {
	if vectors {
		pairStepAVX2(rows, links, lengths, t)
	} else {
		pairStepGo(rows, links, lengths, t)
	}
}
