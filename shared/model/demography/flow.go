package demography

import (
	"cmp"

	"github.com/demeflow/demeflow/shared/format/document"
	"github.com/demeflow/demeflow/shared/model/expression"
)

type migrationFields struct {
	demes, source, dest      *document.Node
	startTime, endTime, rate number
}

func (c *compiler) migrationFields(n *document.Node) migrationFields {
	c.Keys(n, "source", "dest", "demes", "rate", "start_time", "end_time")
	return migrationFields{
		demes: c.names(n.Get("demes")), source: c.name(n.Get("source")), dest: c.name(n.Get("dest")),
		startTime: c.number(n.Get("start_time"), expression.PositiveOrInfinite),
		endTime:   c.number(n.Get("end_time"), expression.NonNegative),
		rate:      c.number(n.Get("rate"), expression.Share),
	}
}

func (c *compiler) readMigration(n *document.Node, defaults migrationFields) {
	own := c.migrationFields(n)
	m := migration{
		node: n, rate: cmp.Or(own.rate, defaults.rate),
		startTime: cmp.Or(own.startTime, defaults.startTime), endTime: cmp.Or(own.endTime, defaults.endTime),
	}
	if m.rate == nil {
		c.Fail(n, "rate is missing; add the share of dest that comes from source in each generation")
	}
	add := func(source, dest int) {
		if len(c.migrations) == MaxMigrations {
			c.Fail(n, "more than the limit of %d migrations, counting each direction; make the model smaller", MaxMigrations)
		}
		if c.Err == nil {
			m.source, m.dest = source, dest
			c.arrivals[dest] = append(c.arrivals[dest], len(c.migrations))
			c.migrations = append(c.migrations, m)
		}
	}
	demes, source, dest := cmp.Or(own.demes, defaults.demes), cmp.Or(own.source, defaults.source), cmp.Or(own.dest, defaults.dest)
	switch {
	case demes == nil && source != nil && dest != nil:
		pair := c.find(source, dest)
		add(pair[0], pair[1])
	case demes == nil || source != nil || dest != nil:
		c.Fail(n, "the migration's demes are unclear; give either source and dest, or demes for the same rate in both directions")
	case len(demes.Items) < 2:
		c.Fail(demes, "has %d demes; a symmetric migration needs two or more", len(demes.Items))
	default:
		group := c.find(demes.Items...)
		for i := 0; i < len(group) && c.Err == nil; i++ {
			for _, other := range group[i+1:] {
				add(group[i], other)
				add(other, group[i])
			}
		}
	}
}

type pulseFields struct {
	sources, dest *document.Node
	proportions   []number
	time          number
}

func (c *compiler) pulseFields(n *document.Node) pulseFields {
	c.Keys(n, "sources", "dest", "proportions", "time")
	c.nonEmpty(n.Get("sources"), "deme")
	c.nonEmpty(n.Get("proportions"), "proportion")
	return pulseFields{
		sources: c.names(n.Get("sources")), dest: c.name(n.Get("dest")),
		proportions: c.proportions(n.Get("proportions")), time: c.number(n.Get("time"), expression.Positive),
	}
}

func (c *compiler) readPulse(n *document.Node, defaults pulseFields) {
	own := c.pulseFields(n)
	p := pulse{node: n, time: cmp.Or(own.time, defaults.time), proportions: own.proportions}
	if p.proportions == nil {
		p.proportions = defaults.proportions
	}
	sources, dest := cmp.Or(own.sources, defaults.sources), cmp.Or(own.dest, defaults.dest)
	switch {
	case c.Err != nil:
	case sources == nil:
		c.Need(n, "sources", "the list of demes that the migrants come from")
	case dest == nil:
		c.Need(n, "dest", "the deme that receives the migrants")
	case p.time == nil:
		c.Need(n, "time", "the time of the pulse")
	case p.proportions == nil:
		c.Need(n, "proportions", "the share of dest that each source replaces")
	case len(p.proportions) != len(sources.Items):
		c.Fail(n, "the pulse has %d sources and %d proportions; give one proportion for each source", len(sources.Items), len(p.proportions))
	default:
		found := c.find(append([]*document.Node{dest}, sources.Items...)...)
		p.dest, p.sources = found[0], found[1:]
		c.pulses = append(c.pulses, p)
	}
}
