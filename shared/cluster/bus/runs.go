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
	contents, err := b.Contents(ctx, contracts.Runs)
	runs := map[string]bool{}
	for subject := range contents.Subjects {
		if run, rest := contracts.Runs.Split(subject); rest == contracts.SubmissionToken && contracts.ValidRun(run) {
			runs[run] = contents.Subjects[contracts.Runs.Subject(run, contracts.OutcomeToken)] == 0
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
	s := contracts.Submission[I]{Input: input}
	for _, table := range tables {
		object, err := b.Put(ctx, run, "table", table)
		if err != nil {
			return false, err
		}
		s.Tables = append(s.Tables, object)
	}
	body := contracts.Append(nil, &s)
	if err := contracts.Screen(body, &s); err != nil {
		return false, fault.Usage("the analysis and its data are too large: %w; use fewer loci or samples", err)
	}
	if err := b.SetStatus(ctx, run, &contracts.Status{Name: name}); err != nil {
		return false, err
	}
	if err := b.Publish(ctx, contracts.Runs, run, contracts.SubmissionToken, body); !errors.Is(err, ErrExists) {
		return err == nil, err
	}
	return true, nil // By a retry, or by another user at the same moment.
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
	var outcome contracts.Outcome
	_, err := b.Read(ctx, contracts.Runs, run, contracts.OutcomeToken, &outcome)
	switch {
	case errors.Is(err, ErrAbsent):
		return nil, nil
	case contracts.IsRejection(err):
		return &contracts.Outcome{State: contracts.Failed, Error: "its outcome cannot be read: " + err.Error()}, nil
	}
	return &outcome, err
}

// Stamp returns the stamp of a run's submission, or [ErrAbsent].
func (b *Bus) Stamp(ctx context.Context, run string) (int64, error) {
	e, err := b.Last(ctx, contracts.Runs, run, contracts.SubmissionToken)
	return e.Time.UnixNano(), err
}

// End gives a run its outcome. It returns [ErrExists] if the run has one, and [ErrAbsent] if the
// submission with that stamp has been deleted.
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
	outcome.Name, outcome.Error = status.Name, clip(outcome.Error, keptText)
	return b.Publish(ctx, contracts.Runs, run, contracts.OutcomeToken, contracts.Append(nil, &outcome))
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

// Delete removes a run and all that belongs to it. The submission and outcome go last, together,
// so that an interrupted deletion can be repeated and never reopens the run.
func (b *Bus) Delete(ctx context.Context, run string) error {
	objects, err := b.Objects(ctx)
	if err != nil {
		return err
	}
	for _, name := range objects[run] {
		if err := b.Remove(ctx, name, time.Time{}); err != nil {
			return err
		}
	}
	return b.Purge(ctx, run, contracts.Jobs, contracts.Simulated, contracts.Summed, contracts.States, contracts.Runs)
}
