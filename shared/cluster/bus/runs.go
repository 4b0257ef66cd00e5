package bus

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/fault"
)

// Runs returns every submitted run, and for each whether it is still open.
func (b *Bus) Runs(ctx context.Context) (map[string]bool, error) {
	// In this order, an outcome that moves from memory to the disk meanwhile is not missed.
	held, err := b.subjects(ctx, contracts.States.Name, contracts.States.Subject("*", contracts.OutcomeToken))
	if err != nil {
		return nil, err
	}
	contents, err := b.Contents(ctx, contracts.Runs)
	runs := map[string]bool{}
	for subject := range contents.Subjects {
		if run, rest := contracts.Runs.Split(subject); rest == contracts.SubmissionToken && contracts.ValidRun(run) {
			outcomes := contents.Subjects[contracts.Runs.Subject(run, contracts.OutcomeToken)]
			runs[run] = outcomes+held.Subjects[contracts.States.Subject(run, contracts.OutcomeToken)] == 0
		}
	}
	return runs, err
}

// Submit starts a run, and reports whether it had to. A run of that name that is open or done
// stands; one that failed or was cancelled starts again.
func (b *Bus) Submit[I any](ctx context.Context, run, name string, input I, tables [][]byte) (started bool, err error) {
	outcome, err := b.Outcome(ctx, run)
	if err != nil {
		return false, err
	}
	if _, err = b.Last(ctx, contracts.Runs, run, contracts.SubmissionToken); err != nil && !errors.Is(err, ErrAbsent) {
		return false, err
	} else if err == nil && (outcome == nil || outcome.State == contracts.Done) {
		return false, nil
	}
	if outcome != nil {
		if err := b.Delete(ctx, run); err != nil {
			return false, err
		}
	}
	return true, b.start(ctx, run, name, input, tables)
}

func (b *Bus) start[I any](ctx context.Context, run, name string, input I, tables [][]byte) (err error) {
	s := contracts.Submission[I]{Input: input}
	defer func() {
		if errors.Is(err, ErrFull) { // The submission was refused, so nothing names its tables.
			for _, object := range s.Tables {
				err = errors.Join(err, b.Remove(ctx, object, time.Time{}))
			}
		}
	}()
	for _, table := range tables {
		object, err := b.Put(ctx, run, "table", table)
		if err != nil {
			return err
		}
		s.Tables = append(s.Tables, object)
	}
	body := contracts.Append(nil, &s)
	if err := contracts.Screen(body, &s); err != nil {
		return fault.Usage("the analysis and its data are too large: %w; use fewer loci or samples", err)
	}
	if _, err := b.Last(ctx, contracts.States, run, contracts.StatusToken); !errors.Is(err, errNoStream) {
		if err := b.SetStatus(ctx, run, &contracts.Status{Name: name}); err != nil {
			return err
		}
	}
	if err := b.Publish(ctx, contracts.Runs, run, contracts.SubmissionToken, body); !errors.Is(err, ErrExists) {
		return err
	}
	return nil // By a retry, or by another user at the same moment.
}

// Status returns a run's latest status, which is empty when the broker has none.
func (b *Bus) Status(ctx context.Context, run string) (*contracts.Status, time.Time, error) {
	var status contracts.Status
	when, err := b.Read(ctx, contracts.States, run, contracts.StatusToken, &status)
	if errors.Is(err, ErrAbsent) || contracts.IsRejection(err) {
		return &contracts.Status{}, time.Time{}, nil
	}
	return &status, when, err
}

// SetStatus replaces a run's status.
func (b *Bus) SetStatus(ctx context.Context, run string, status *contracts.Status) error {
	return b.Publish(ctx, contracts.States, run, contracts.StatusToken, contracts.Append(nil, status))
}

// Outcome returns how a run ended, or nil.
func (b *Bus) Outcome(ctx context.Context, run string) (*contracts.Outcome, error) {
	outcome, _, err := b.Ended(ctx, run)
	return outcome, err
}

// Ended returns a run's outcome, or nil, and when it was stored.
func (b *Bus) Ended(ctx context.Context, run string) (*contracts.Outcome, time.Time, error) {
	// The disk is asked last, as in Runs, and its outcome stands.
	held, err := b.Last(ctx, contracts.States, run, contracts.OutcomeToken)
	if err != nil && !errors.Is(err, ErrAbsent) {
		return nil, time.Time{}, err
	}
	e, err := b.Last(ctx, contracts.Runs, run, contracts.OutcomeToken)
	if errors.Is(err, ErrAbsent) && held.Subject != "" {
		e, err = held, nil
	}
	var outcome contracts.Outcome
	if err == nil {
		err = b.Open(ctx, e, &outcome)
	}
	switch {
	case errors.Is(err, ErrAbsent):
		return nil, time.Time{}, nil
	case contracts.IsRejection(err):
		return &contracts.Outcome{State: contracts.Failed, Error: "its outcome cannot be read: " + err.Error()}, e.Time, nil
	}
	return &outcome, e.Time, err
}

// Stamp returns the stamp of a run's submission, or [ErrAbsent].
func (b *Bus) Stamp(ctx context.Context, run string) (int64, error) {
	e, err := b.Last(ctx, contracts.Runs, run, contracts.SubmissionToken)
	return e.Time.UnixNano(), err
}

// End gives a run its outcome. It returns [ErrExists] if the run has one, and [ErrAbsent] if the
// submission with that stamp has been deleted.
//
// Stopping a run is how room is made, so it needs none: a full store leaves that outcome in memory, until [Bus.Settle].
func (b *Bus) End(ctx context.Context, run string, stamp int64, outcome contracts.Outcome) error {
	status, _, err := b.Status(ctx, run)
	if err != nil {
		return err
	}
	if current, err := b.Stamp(ctx, run); err != nil {
		return err
	} else if current != stamp {
		return ErrAbsent
	}
	if earlier, err := b.Outcome(ctx, run); err != nil {
		return err
	} else if earlier != nil {
		return ErrExists
	}
	outcome.Name, outcome.Error = status.Name, clip(outcome.Error, keptText)
	body := contracts.Append(nil, &outcome)
	if outcome.State == contracts.Done {
		return b.Publish(ctx, contracts.Runs, run, contracts.OutcomeToken, body)
	}
	err = b.Publish(context.WithValue(ctx, noWaiting{}, true), contracts.Runs, run, contracts.OutcomeToken, body)
	if errors.Is(err, ErrFull) {
		err = b.Publish(ctx, contracts.States, run, contracts.OutcomeToken, body)
		_ = b.conn.Publish(contracts.EventPrefix+run+"."+contracts.OutcomeToken, nil) // Listeners also look for themselves.
	}
	return err
}

// Settle moves an ended run's outcome to the disk if it is in memory, and then removes all that the run has there.
// It returns [ErrFull] if there is still no room.
func (b *Bus) Settle(ctx context.Context, run string) error {
	held, err := b.Last(ctx, contracts.States, run, contracts.OutcomeToken)
	if err == nil {
		err = b.Publish(context.WithValue(ctx, noWaiting{}, true), contracts.Runs, run, contracts.OutcomeToken, held.data)
	}
	if err != nil && !isAny(err, ErrAbsent, ErrExists) {
		return err
	}
	return b.Purge(ctx, run, contracts.States)
}

// PutFiles stores a run's results, for its outcome.
func (b *Bus) PutFiles(ctx context.Context, run string, files map[string][]byte) ([]contracts.File, error) {
	var stored []contracts.File
	for _, path := range slices.Sorted(maps.Keys(files)) {
		object, err := b.Put(ctx, run, path, files[path])
		if err != nil {
			return nil, err
		}
		stored = append(stored, contracts.File{Path: path, Object: object})
	}
	return stored, nil
}

// Files returns the contents of results, by path.
func (b *Bus) Files(ctx context.Context, stored []contracts.File) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, file := range stored {
		data, err := b.Get(ctx, file.Object, math.MaxInt64)
		if err != nil {
			return nil, fmt.Errorf("fetch %q: %w", file.Path, err)
		}
		files[file.Path] = data
	}
	return files, nil
}

// Delete removes a run and all that belongs to it, and overwrites its genotypes. It stores nothing. The submission
// goes late, so that an interrupted deletion can be repeated, and the outcome last, so that the run never opens again.
func (b *Bus) Delete(ctx context.Context, run string) error {
	if err := b.Purge(ctx, run, contracts.Jobs, contracts.Simulated, contracts.Summed); err != nil {
		return err
	}
	objects, err := b.Objects(ctx)
	if err != nil {
		return err
	}
	for _, name := range objects[run] {
		if err := b.Remove(ctx, name, time.Time{}); err != nil {
			return err
		}
	}
	if err := b.erase(ctx, contracts.Runs.Name, contracts.Runs.Subject(run, contracts.SubmissionToken)); err != nil {
		return err
	}
	return b.Purge(ctx, run, contracts.States, contracts.Runs)
}
