package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/demeflow/demeflow/shared/cluster/bus"
	"github.com/demeflow/demeflow/shared/cluster/telemetry"
	"github.com/demeflow/demeflow/shared/cluster/worker"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/inference"
	"github.com/demeflow/demeflow/shared/model/analysis"
	"github.com/demeflow/demeflow/shared/output/folder"
	"github.com/demeflow/demeflow/shared/output/result"
)

// runFlags belong to the commands that take an input through the pipeline.
type runFlags struct {
	Out         string `required:"" placeholder:"DIR" help:"The folder for the results."`
	Metrics     string `placeholder:"HOST:PORT" help:"Serve Prometheus metrics on this loopback address, when there is no --server."`
	brokerFlags `group:"Cluster"`

	source *analysis.Analysis // whose files any analysis among the results must name
	run    string             // all that decides the results, before a claim adds the folder's tables to the input
}

// execute runs an input here or on a cluster, shows its progress, and writes the results to out. It first calls claim,
// which may read large tables, unless out has this build's results for the input.
func (f *runFlags) execute(
	ctx context.Context, console Console, in *inference.Input, out *folder.Folder, threads int, claim func() error,
) (map[string][]byte, error) {
	f.run = in.Name() + " " + buildName()
	if files := out.Finished(f.run); files != nil {
		if changed, err := in.Redescribe(files); err == nil {
			why := "The run is finished already"
			if changed {
				why = "Only the description has changed"
			}
			fmt.Fprintln(console.Err, why+", so the results are kept")
			return files, f.keep(in, files, out)
		}
	}
	if err := claim(); err != nil {
		return nil, err
	}
	if f.Server == "" {
		return f.executeHere(ctx, console, in, out, threads)
	}
	if f.Metrics != "" {
		return nil, fault.Usage("with --server the cluster's services have the metrics; leave out --metrics")
	}
	var files map[string][]byte
	err := f.withCluster(ctx, console, func(b *bus.Bus) (err error) {
		fmt.Fprintf(console.Err, "Run %s on %s\n", in.Name(), bus.Redact(f.Server))
		files, err = complete(ctx, b, newDisplay(console.Err), in)
		if ctx.Err() != nil {
			return fmt.Errorf("interrupted, but the cluster goes on; repeat the command to wait, or use: demeflow cancel %s", in.Name())
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return files, f.keep(in, files, out)
}

// keep writes an input's results to its folder.
func (f *runFlags) keep(in *inference.Input, files map[string][]byte, out *folder.Folder) error {
	if _, err := in.Redescribe(files); err != nil {
		return err
	}
	for name, text := range files {
		if f.source != nil && path.Ext(name) == ".yaml" {
			files[name] = f.source.Relocate(text, filepath.Dir(out.Path(name)))
		}
	}
	return out.WriteRun(f.run, files)
}

// executeHere starts a broker and the four services in this process.
func (f *runFlags) executeHere(
	ctx context.Context, console Console, in *inference.Input, out *folder.Folder, threads int,
) (map[string][]byte, error) {
	defer limitThreads(threads)()
	display := newDisplay(console.Err)
	env := worker.Env{Log: warnings(display), Metrics: telemetry.New(result.Version()), Version: buildName(), Threads: threads, MaxRuns: 1}
	if f.Metrics != "" {
		token := strings.TrimSpace(os.Getenv("DEMEFLOW_METRICS_TOKEN"))
		listener, err := listenForMetrics(f.Metrics, token)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(console.Err, "The metrics and probes are on %s\n", listener.Addr())
		defer env.Metrics.Serve(listener, token, func() bool { return true })()
	}
	// Each run has a store of its own, so a quick look with other settings loses no unfinished work.
	store := filepath.Join(out.Store(), in.Name())
	if err := prepareStore(store, console); err != nil {
		return nil, err
	}
	files, err := completeHere(ctx, env, store, display, in)
	if ctx.Err() != nil && files == nil {
		return nil, errors.New("interrupted; repeat the command to resume")
	}
	if _, ended := errors.AsType[endedError](err); ended {
		return nil, errors.Join(err, removeStore(store))
	} else if err != nil {
		return nil, err
	}
	if err := f.keep(in, files, out); err != nil {
		return nil, fmt.Errorf("%w; mend that and repeat the command: the simulations are kept", err)
	}
	if err := removeStore(store); err != nil {
		return nil, err
	}
	if _, err := os.Stat(out.Store()); err == nil {
		fmt.Fprintf(console.Err, "%s still holds an interrupted run of other settings or another demeflow, and its genotypes. "+
			"Repeat that command with that program, or delete it.\n", out.Store())
	}
	return files, nil
}

func completeHere(ctx context.Context, env worker.Env, store string, display *display, in *inference.Input) (map[string][]byte, error) {
	embedded, ctx, err := bus.Embed(ctx, bus.EmbeddedOptions{Store: store, Log: env.Log})
	if err != nil {
		return nil, err
	}
	defer embedded.Close()
	if env.Bus, err = bus.Connect(ctx, bus.Options{Embedded: embedded, Service: true, Log: env.Log, Metrics: env.Metrics}); err != nil {
		return nil, err
	}
	defer env.Bus.Close()
	ctx, stop := context.WithCancelCause(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		stop(serveRoles(ctx, env, allRoles, false))
	}()
	files, err := complete(ctx, env.Bus, display, in)
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	stop(nil)
	<-stopped
	return files, err
}

// prepareStore leaves a store that is new or this build's. Another build's rows are never taken, and its submission has
// that build's audit of the data.
func prepareStore(store string, console Console) error {
	note := filepath.Join(store, "build")
	if build, _ := os.ReadFile(note); string(build) == buildName() {
		fmt.Fprintln(console.Err, "Resuming an interrupted run")
		return nil
	}
	if _, err := os.Stat(store); err == nil {
		fmt.Fprintln(console.Err, "Another build of demeflow began this run, so it starts afresh")
		if err := removeStore(store); err != nil {
			return err
		}
	}
	err := os.MkdirAll(store, 0o700)
	if err == nil {
		err = folder.WriteSynced(note, []byte(buildName()))
	}
	if err != nil {
		return fmt.Errorf("create the run's store: %w; mend that and repeat the command", err)
	}
	return nil
}

// removeStore renames a store first, so that one that is half removed is never resumed.
func removeStore(store string) error {
	parent := filepath.Dir(store)
	trash := filepath.Join(parent, "removed")
	err := errors.Join(os.RemoveAll(trash), os.Rename(store, trash), os.RemoveAll(trash))
	_ = os.Remove(parent) // It stays if another run is unfinished.
	return err
}

// submit starts an input's run unless the broker has it, and returns its name.
func submit(ctx context.Context, b *bus.Bus, in *inference.Input) (run string, started bool, err error) {
	run = in.Name()
	bare := *in
	bare.Tables = nil
	started, err = b.Submit(ctx, run, filepath.Base(in.Setups[0].File), bare, in.Tables)
	return run, started, err
}

// complete submits an input, follows it, and returns its files.
func complete(ctx context.Context, b *bus.Bus, display *display, in *inference.Input) (map[string][]byte, error) {
	run, _, err := submit(ctx, b, in)
	if err != nil {
		return nil, err
	}
	return follow(ctx, b, display, run)
}
