package estimator

import (
	"context"
	"strconv"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/cluster/bus"
)

// A feed reads a run's vectors. One lasts through all the stages, since a search has hundreds of short ones, and
// starting to read costs a NATS cluster a vote.
type feed struct {
	entries chan bus.Entry
	failed  chan error
	stop    context.CancelFunc
	whole   bool // it reads every stage's vectors, and not only the current one's
	behind  bool // more are stored than it has passed on
	// ahead says that an earlier estimator went further than this stage, whose gaps had to be filled first. The
	// next stage then gets a feed of its own, so that the whole store is not read again for each.
	ahead bool
}

// follow makes the feed ready for the current stage.
func (r *run) follow(ctx context.Context) {
	last := r.feed
	if last != nil && last.whole && !last.ahead {
		return
	}
	f := &feed{entries: make(chan bus.Entry, 16), failed: make(chan error, 1), whole: last == nil || !last.ahead, behind: true}
	if last != nil {
		last.stop()
	}
	ctx, f.stop = context.WithCancel(ctx)
	stages := strconv.Itoa(r.step.Stage)
	if f.whole {
		stages = "*"
	}
	run := r.step.Run
	go func() { f.failed <- r.env.Bus.Follow(ctx, contracts.Summed, run, stages, f.entries) }()
	r.feed = f
}

// passed reports whether a subject is of a stage before this one.
func passed(subject string, stage int) bool {
	_, token := contracts.Summed.Split(subject)
	number, err := strconv.Atoi(token)
	return err == nil && number < stage
}
