package demography

import (
	"cmp"
	"math"
	"unicode"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/format/document"
	"github.com/demeflow/demeflow/shared/model/expression"
)

// The limits of a graph.
const (
	MaxDemes      = 1000
	MaxMigrations = 10_000 // counting each direction
	MaxPulses     = 1000
)

type number = *expression.Setting

// A Template is a graph whose numbers are expressions. Its structure is checked and its defaults
// are filled in; what depends on the numbers waits for [Template.Resolve]. It is safe for concurrent use.
type Template struct {
	description, timeUnits string
	generationTime         number
	doi                    []string
	demes                  []deme
	migrations             []migration
	pulses                 []pulse
	arrivals               [][]int // for each deme, the migrations into it
	epochs                 int
	free                   []number // the numbers that depend on a draw
}

type deme struct {
	node              *document.Node
	name, description string
	startTime         number
	ancestors         []int
	proportions       []number
	epochs            []epoch
}

func (d *deme) endTime() number { return d.epochs[len(d.epochs)-1].endTime }

type epoch struct {
	node                        *document.Node
	endTime, startSize, endSize number
	sizeFunction                SizeFunction // empty where the sizes decide
	selfingRate, cloningRate    number
}

type migration struct {
	node                     *document.Node
	source, dest             int
	startTime, endTime, rate number // a nil time is set by the demes' lives
}

type pulse struct {
	node        *document.Node
	sources     []int
	proportions []number
	dest        int
	time        number
}

// Read reads a plain Demes file.
func Read(name string, text []byte) (*Graph, error) {
	root, err := document.Parse(name, text)
	if err != nil {
		return nil, err
	}
	var r document.Reader
	t := Compile(&r, root, &expression.Scope{})
	if r.Err != nil {
		return nil, r.Err
	}
	g, violation := t.Resolve(nil)
	if violation != nil {
		return nil, violation.Err()
	}
	return g, nil
}

// Names lists the demes.
func (t *Template) Names() []string {
	names := make([]string, len(t.demes))
	for i, d := range t.demes {
		names[i] = d.name
	}
	return names
}

// TimeUnits returns the units of the graph's times.
func (t *Template) TimeUnits() string { return t.timeUnits }

// A compiler reads one graph.
type compiler struct {
	*document.Reader
	*Template
	scope *expression.Scope
	index map[string]int
}

// Compile reads a graph whose expressions use the names of scope. After a mistake, which it leaves
// in r, the template must not be used.
func Compile(r *document.Reader, n *document.Node, scope *expression.Scope) *Template {
	c := compiler{Reader: r, Template: &Template{}, scope: scope, index: map[string]int{}}
	c.Keys(n, "description", "doi", "metadata", "time_units", "generation_time", "defaults", "demes", "migrations", "pulses")
	c.readHeader(n)

	defaults := n.Get("defaults")
	c.Keys(defaults, "deme", "epoch", "migration", "pulse")
	c.Keys(defaults.Get("deme"), "description", "ancestors", "proportions", "start_time")
	demeDefaults, epochDefaults := c.demeFields(defaults.Get("deme")), c.epochFields(defaults.Get("epoch"))
	migrationDefaults, pulseDefaults := c.migrationFields(defaults.Get("migration")), c.pulseFields(defaults.Get("pulse"))

	demes := c.Need(n, "demes", "a list of demes, each with a name and epochs")
	c.each(c.nonEmpty(demes, "deme"), MaxDemes, func(item *document.Node) { c.readDeme(item, demeDefaults, epochDefaults) })
	c.arrivals = make([][]int, len(c.demes))
	c.each(c.List(n.Get("migrations")), MaxMigrations, func(item *document.Node) { c.readMigration(item, migrationDefaults) })
	c.each(c.List(n.Get("pulses")), MaxPulses, func(item *document.Node) { c.readPulse(item, pulseDefaults) })

	if r.Err == nil && len(c.free) == 0 {
		if _, v := c.Resolve(nil); v != nil {
			r.Err = v.Err()
		}
	}
	return c.Template
}

func (c *compiler) each(items []*document.Node, limit int, read func(*document.Node)) {
	if len(items) > limit {
		c.Fail(items[limit], "more than the limit of %d in this list; make the model smaller", limit)
	}
	for _, item := range items {
		if c.Err == nil {
			read(item)
		}
	}
}

func (c *compiler) nonEmpty(n *document.Node, what string) []*document.Node {
	items := c.List(n)
	if n != nil && len(items) == 0 {
		c.Fail(n, "the list is empty; give at least one %s", what)
	}
	return items
}

func (c *compiler) readHeader(n *document.Node) {
	c.description = c.Text(n.Get("description"))
	for _, item := range c.List(n.Get("doi")) {
		c.doi = append(c.doi, c.Text(item))
	}
	c.Entries(n.Get("metadata"))
	c.timeUnits = c.Text(c.Need(n, "time_units", "time_units: generations, or years with a generation_time"))
	given := n.Get("generation_time")
	if units := n.Get("time_units"); units != nil && c.timeUnits != "generations" && given == nil {
		c.Fail(units, `%s is not exactly "generations", and generation_time is missing; write generations, or add the length of one in these units`, units)
	}
	c.generationTime = cmp.Or(c.number(given, expression.Positive), literal(n, "1", 1))
	if c.timeUnits == "generations" && !(c.generationTime.Constant() && c.generationTime.Eval(nil) == 1) {
		c.Fail(given, "must be 1 when time_units is generations; remove it, or write time_units: years")
	}
}

func (c *compiler) number(n *document.Node, allowed expression.Range) number {
	x := c.scope.Setting(c.Reader, n, allowed)
	if x != nil && !x.Constant() {
		c.free = append(c.free, x)
	}
	return x
}

// literal is a default, placed at the node that left it out.
func literal(n *document.Node, text string, value float64) number {
	return &expression.Setting{Expr: expression.Literal(text, value), Node: n}
}

// proportions returns nil only when there is no node.
func (c *compiler) proportions(n *document.Node) []number {
	if n == nil {
		return nil
	}
	shares, fixed := []number{}, 0.0
	for _, item := range c.List(n) {
		x := c.number(item, expression.PositiveShare)
		if shares = append(shares, x); x != nil && x.Constant() {
			fixed += x.Eval(nil)
		}
	}
	if fixed > 1+tolerance {
		c.Fail(n, "the proportions add up to %s; they must add up to at most 1", expression.Show(fixed))
	}
	return shares
}

// name checks that a node, if there is one, could name a deme.
func (c *compiler) name(n *document.Node) *document.Node {
	if text := c.Text(n); n != nil && !IsName(text) {
		c.Fail(n, "%s cannot name a deme; use letters, digits and _, and start with a letter", n)
	}
	return n
}

func (c *compiler) names(n *document.Node) *document.Node {
	for _, item := range c.List(n) {
		c.name(item)
	}
	return n
}

// IsName reports whether a word can name a deme. The specification asks for a Python identifier.
func IsName(word string) bool {
	for i, r := range word {
		start := r == '_' || unicode.In(r, unicode.L, unicode.Nl)
		if !start && (i == 0 || !unicode.In(r, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc)) {
			return false
		}
	}
	return word != ""
}

// find returns the demes that the nodes name, which must all differ.
func (c *compiler) find(nodes ...*document.Node) []int {
	found, seen := make([]int, len(nodes)), map[int]bool{}
	for i, n := range nodes {
		index, ok := c.index[n.Text]
		switch {
		case c.Err != nil:
		case !ok && len(c.demes) == 0:
			c.Fail(n, "no deme %s is defined above; list ancestors before their descendants", n)
		case !ok:
			c.Fail(n, "no deme %s is defined above; the nearest is %q, and ancestors are listed before their descendants",
				n, fault.Nearest(n.Text, c.Names()))
		case seen[index]:
			c.Fail(n, "deme %s is named twice here; name different demes", n)
		}
		found[i], seen[index] = index, true
	}
	return found
}

type demeFields struct {
	description, ancestors *document.Node
	proportions            []number
	startTime              number
}

func (c *compiler) demeFields(n *document.Node) demeFields {
	c.Text(n.Get("description"))
	return demeFields{
		description: n.Get("description"),
		ancestors:   c.names(n.Get("ancestors")),
		proportions: c.proportions(n.Get("proportions")),
		startTime:   c.number(n.Get("start_time"), expression.PositiveOrInfinite),
	}
}

func (c *compiler) readDeme(n *document.Node, defaults demeFields, epochDefaults epoch) {
	c.Keys(n, "name", "description", "ancestors", "proportions", "start_time", "epochs", "defaults")
	c.Keys(n.Get("defaults"), "epoch")
	name, own := c.name(c.Need(n, "name", "the deme's name")), c.demeFields(n)
	d := deme{
		node: n, name: c.Text(name), description: c.Text(cmp.Or(own.description, defaults.description)),
		startTime: cmp.Or(own.startTime, defaults.startTime), proportions: own.proportions,
		ancestors: c.find(c.List(cmp.Or(own.ancestors, defaults.ancestors))...),
	}
	if first, ok := c.index[d.name]; ok {
		c.Fail(name, "there is already a deme %s, on line %d; give each deme its own name", name, c.demes[first].node.Line)
	}
	if d.proportions == nil {
		d.proportions = defaults.proportions
	}
	d.epochs = c.readEpochs(n, c.epochFields(n.Get("defaults", "epoch")).over(epochDefaults))
	if c.Err == nil {
		c.completeAncestry(&d)
	}
	c.index[d.name] = len(c.demes)
	c.demes, c.epochs = append(c.demes, d), c.epochs+len(d.epochs)
}

func (c *compiler) completeAncestry(d *deme) {
	switch len(d.ancestors) {
	case 0:
		d.startTime = cmp.Or(d.startTime, literal(d.node, "infinity", math.Inf(1)))
		if !d.startTime.Constant() || !math.IsInf(d.startTime.Eval(nil), 1) {
			c.Fail(d.startTime.Node, "%s has a finite start_time but no ancestors; add its ancestors, or remove start_time", d.name)
		}
	case 1:
		parent := &c.demes[d.ancestors[0]]
		if end := parent.endTime(); d.startTime == nil && end.Constant() && end.Eval(nil) == 0 {
			c.Fail(d.node, "start_time is missing, and %s lives to the present; add the time at which %s branches off, or an end_time for %[1]s", parent.name, d.name)
		}
		d.startTime = cmp.Or(d.startTime, parent.endTime())
		if d.proportions == nil {
			d.proportions = []number{literal(d.node, "1", 1)}
		}
	default:
		if d.startTime == nil {
			c.Fail(d.node, "start_time is missing; a deme with several ancestors needs the time at which they mix")
		}
	}
	if len(d.proportions) != len(d.ancestors) {
		c.Fail(cmp.Or(d.node.Get("proportions"), d.node), "%s has %d ancestors and %d proportions; give one proportion for each ancestor",
			d.name, len(d.ancestors), len(d.proportions))
	}
}

func (c *compiler) epochFields(n *document.Node) epoch {
	c.Keys(n, "end_time", "start_size", "end_size", "size_function", "selfing_rate", "cloning_rate")
	return epoch{
		node:         n,
		endTime:      c.number(n.Get("end_time"), expression.NonNegative),
		startSize:    c.number(n.Get("start_size"), expression.Positive),
		endSize:      c.number(n.Get("end_size"), expression.Positive),
		sizeFunction: SizeFunction(c.Choice(n.Get("size_function"), string(Constant), string(Exponential), string(Linear))),
		selfingRate:  c.number(n.Get("selfing_rate"), expression.Share),
		cloningRate:  c.number(n.Get("cloning_rate"), expression.Share),
	}
}

func (e epoch) over(defaults epoch) epoch {
	e.endTime, e.sizeFunction = cmp.Or(e.endTime, defaults.endTime), cmp.Or(e.sizeFunction, defaults.sizeFunction)
	e.startSize, e.endSize = cmp.Or(e.startSize, defaults.startSize), cmp.Or(e.endSize, defaults.endSize)
	e.selfingRate, e.cloningRate = cmp.Or(e.selfingRate, defaults.selfingRate), cmp.Or(e.cloningRate, defaults.cloningRate)
	return e
}

func (c *compiler) readEpochs(deme *document.Node, defaults epoch) []epoch {
	items := c.nonEmpty(deme.Get("epochs"), "epoch")
	if len(items) == 0 {
		items = []*document.Node{nil}
	}
	epochs := make([]epoch, len(items))
	for i, item := range items {
		e := c.epochFields(item).over(defaults)
		e.node = cmp.Or(item, deme)
		zero := literal(e.node, "0", 0)
		if e.endTime == nil && i < len(items)-1 {
			c.Fail(e.node, "end_time is missing; every epoch but the last needs one, and epochs go from oldest to youngest")
		}
		if i > 0 {
			e.startSize = cmp.Or(e.startSize, epochs[i-1].endSize)
		}
		e.startSize, e.endSize = cmp.Or(e.startSize, e.endSize), cmp.Or(e.endSize, e.startSize)
		if e.startSize == nil {
			c.Fail(e.node, "start_size is missing; a deme's first epoch needs a size, as in epochs: [{start_size: 1000}]")
		}
		e.endTime, e.selfingRate, e.cloningRate = cmp.Or(e.endTime, zero), cmp.Or(e.selfingRate, zero), cmp.Or(e.cloningRate, zero)
		epochs[i] = e
	}
	return epochs
}
