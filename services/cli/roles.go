package cli

import (
	"context"
	"io"
	"log/slog"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/services/estimator"
	"github.com/demeflow/demeflow/services/sampler"
	"github.com/demeflow/demeflow/services/simulator"
	"github.com/demeflow/demeflow/services/statistics"
	"github.com/demeflow/demeflow/shared/cluster/worker"
)

var allRoles = contracts.Roles()

// Messages are short-lived and the heap is small, so the collector would run every few of them. This raises its target.
// Made before any other, its pages are never touched.
var ballast = make([]byte, 24<<20)

// lastWait is how long services may take to stop, beyond their drain. One block of loci cannot be interrupted, and may take minutes.
const lastWait = 5 * time.Second

// serveRoles runs services side by side until ctx ends or one of them fails.
func serveRoles(ctx context.Context, env worker.Env, roles []string, withStatistics bool) error {
	services := map[string]func(context.Context, worker.Env) error{
		"sampler": sampler.Run, "simulator": simulator.Run, "statistics": statistics.Run, "estimator": estimator.Run,
	}
	if withStatistics || slices.Contains(roles, "statistics") {
		sinks := statistics.NewSink
		if !withStatistics {
			sinks = simulator.Shortcut(sinks)
		}
		services["simulator"] = func(ctx context.Context, env worker.Env) error { return simulator.RunInto(ctx, env, sinks) }
	}
	defer runtime.KeepAlive(ballast)
	env.Studies = new(worker.Studies)
	told := ctx
	group, ctx := errgroup.WithContext(told)
	for _, role := range roles {
		context.AfterFunc(ctx, env.Bus.Announce(role))
		group.Go(func() error { return services[role](ctx, env) })
	}
	stopped := make(chan error, 1)
	go func() { stopped <- group.Wait() }()
	<-ctx.Done()
	select {
	case err := <-stopped:
		return err
	case <-time.After(env.Drain + lastWait): // The broker gives the job to another worker.
		if told.Err() != nil {
			return nil
		}
		return context.Cause(ctx)
	}
}

// limitThreads holds the whole process to so many threads at once, whatever its roles and with
// its broker and garbage collector, until the function that it returns is called.
func limitThreads(threads int) (restore func()) {
	before := runtime.GOMAXPROCS(0)
	if threads == before {
		return func() {}
	}
	runtime.GOMAXPROCS(threads)
	return func() { runtime.GOMAXPROCS(before) }
}

// warnings returns the log of a user's command.
func warnings(w io.Writer) *slog.Logger {
	return slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: slog.LevelWarn}))
}
