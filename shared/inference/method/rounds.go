package method

import "github.com/demeflow/demeflow/shared/engine/study"

// Rounds drives several [Stages] side by side, such as one for each model: a round holds the next stage of each.
type Rounds[S Stages] struct {
	All   []S
	Limit int // how many may be under way at once; 0 is no limit
	Round int // counted from 1

	started int
	active  []S
	routes  []route[S] // for each order of the round
}

type route[S Stages] struct {
	to    S
	order int
}

// Next returns the next round's orders, or none when all have ended.
func (r *Rounds[S]) Next() ([]study.Order, error) {
	waiting := r.active
	r.active, r.routes = nil, nil
	r.Round++
	var orders []study.Order
	for len(waiting) > 0 || r.started < len(r.All) && (r.Limit == 0 || len(r.active) < r.Limit) {
		if len(waiting) == 0 {
			waiting = r.All[r.started : r.started+1]
			r.started++
		}
		s := waiting[0]
		waiting = waiting[1:]
		own, err := s.Next()
		if err != nil {
			return nil, err
		}
		if len(own) > 0 {
			r.active = append(r.active, s)
		}
		for i, order := range own {
			orders = append(orders, order)
			r.routes = append(r.routes, route[S]{s, i})
		}
	}
	return orders, nil
}

// Add passes a row on to the one that ordered it.
func (r *Rounds[S]) Add(order int, row study.Row) { r.routes[order].to.Add(r.routes[order].order, row) }
