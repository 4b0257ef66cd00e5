// Package contracts defines what the services say to each other: subjects, streams and msgpack
// messages. docs/cluster/contract.md describes the same things for programs in other languages.
package contracts

import (
	"fmt"
	"regexp"
	"strings"
)

// Schema is the version of the messages, the subjects and the broker's store.
const Schema = 1

// Limits on what travels.
const (
	// MaxInline is the largest body of a message. It fits a server's default max_payload of 1 MiB.
	// A larger body goes to the object store, and the message names it in [ObjectHeader].
	MaxInline = 1000 << 10
	// MaxInlinePayload is the largest payload that every job repeats. Fetching an object takes as long as sending this much.
	MaxInlinePayload = 16 << 10
	// MaxBody is the largest body of all.
	MaxBody = 1 << 30
	// MaxDraws is the largest number of draws in a job, and of pieces in a [Vectors].
	MaxDraws = 4096
)

// Headers of a message.
const (
	ObjectHeader = "Demeflow-Object"
	// These two are added to a message that is set aside.
	SubjectHeader = "Demeflow-Subject"
	ReasonHeader  = "Demeflow-Reason"
)

// The buckets. An object's name starts with its run and a slash.
const (
	ObjectBucket = "demeflow-objects"
	LeaseBucket  = "demeflow-leases"
)

// A Retention says how long a stream keeps a message.
type Retention int

// The retentions.
const (
	UntilDone   Retention = iota // a work queue, which refuses more when it is full
	UntilPurged                  // a log
	First                        // the first message on each subject; later ones are refused
	Latest                       // the last message on each subject
	Recent                       // the newest messages that fit
)

// A Stream holds the subjects that start with its prefix.
type Stream struct {
	Name      string
	Prefix    string
	Retention Retention
	Memory    bool   // for what can be made again
	MaxBytes  int64  // 0 for no limit but the server's
	Consumer  string // of a work queue: the role that takes from it
}

// The streams.
var (
	Runs      = Stream{Name: "DEMEFLOW_RUNS", Prefix: "demeflow.run.", Retention: First}
	States    = Stream{Name: "DEMEFLOW_STATES", Prefix: "demeflow.state.", Retention: Latest, Memory: true}
	Jobs      = Stream{Name: "DEMEFLOW_JOBS", Prefix: "demeflow.jobs.", Memory: true, MaxBytes: 64 << 20, Consumer: "simulator"}
	Simulated = Stream{Name: "DEMEFLOW_GENOTYPES", Prefix: "demeflow.genotypes.", Memory: true, MaxBytes: 64 << 20, Consumer: "statistics"}
	Summed    = Stream{Name: "DEMEFLOW_VECTORS", Prefix: "demeflow.vectors.", Retention: UntilPurged}
	Rejected  = Stream{Name: "DEMEFLOW_REJECTED", Prefix: "demeflow.rejected.", Retention: Recent, MaxBytes: 16 << 20}
)

// Streams returns every stream.
func Streams() []Stream { return []Stream{Runs, States, Jobs, Simulated, Summed, Rejected} }

// Subject returns a subject of the stream, given the run and what follows it.
func (s Stream) Subject(run, rest string) string { return s.Prefix + run + "." + rest }

// Split is the inverse of Subject.
func (s Stream) Split(subject string) (run, rest string) {
	run, rest, _ = strings.Cut(strings.TrimPrefix(subject, s.Prefix), ".")
	return run, rest
}

// The last tokens of the subjects in [Runs] and [States].
const (
	SubmissionToken = "submission"
	OutcomeToken    = "outcome"
	StageToken      = "stage"
	StatusToken     = "status"
)

// EventPrefix replaces the prefix of [Runs] in the empty message that announces a stored one.
const EventPrefix = "demeflow.event."

// LedgerSubject carries a run's [Ledger] from its estimator to its sampler. It is not stored.
func LedgerSubject(run string) string { return "demeflow.ledger." + run }

// AskSubject carries the sampler's [Ask]. It is not stored.
func AskSubject(run string) string { return "demeflow.ask." + run }

// Roles returns the services' names, in the order in which work passes through them.
func Roles() []string { return []string{"sampler", "simulator", "statistics", "estimator"} }

// Room is announced, as a role is, by a service that waits for room in the store.
const Room = "store"

// PresenceSubject is answered by the processes that have a role, or that wait for [Room].
func PresenceSubject(what string) string { return "demeflow.present." + what }

// Token names a job in the subjects of the work queues, which so tell a sampler what is in flight.
func (t Ticket) Token() string { return fmt.Sprintf("%d-%d-%d", t.Stage, t.First, t.End) }

// ParseToken is the inverse of [Ticket.Token].
func ParseToken(token string) (stage int, span Span, ok bool) {
	_, err := fmt.Sscanf(token, "%d-%d-%d", &stage, &span.First, &span.End)
	return stage, span, err == nil && span.valid()
}

var runName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// ValidRun reports whether a run's name is safe in a subject, a key, a label and a path.
func ValidRun(run string) bool { return runName.MatchString(run) }
