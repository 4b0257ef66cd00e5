package result

import "github.com/demeflow/demeflow/shared/numeric"

// FromTable is p.Result(rows).
func FromTable(p interface{ Result(int) Posterior }, rows int) Posterior { return p.Result(rows) }

// Densest is s.Densest(columns).
func Densest(s *numeric.Sample, columns int) []float64 { return s.Densest(columns) }

func distance(from, to float64, log bool) float64 { return numeric.Distance(from, to, log) }
