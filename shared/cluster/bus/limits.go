package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/demeflow/demeflow/contracts"
	"github.com/demeflow/demeflow/shared/fault"
)

// The server's codes for the limits that it enforces, from its jetstream_errors_generated.go.
const (
	errAccountFull   jetstream.ErrorCode = 10002 // a message would pass the account's limit
	errNoPeers       jetstream.ErrorCode = 10005 // no node can take a stream; the text says why
	errServerFull    jetstream.ErrorCode = 10023 // the server has passed max_file_store or max_memory_store
	errMaxConsumers  jetstream.ErrorCode = 10026
	errMaxStreams    jetstream.ErrorCode = 10027
	errReserveMemory jetstream.ErrorCode = 10028 // a stream's max_bytes cannot be reserved
	errReserveStore  jetstream.ErrorCode = 10047
	errReplicas      jetstream.ErrorCode = 10074 // more than one copy, without a cluster
	errStorage       jetstream.ErrorCode = 10077 // a stream refuses a message; the text says why
)

// ErrFull says that the broker has no room for a message until runs are cancelled or deleted.
var ErrFull = errors.New("the broker's store is full")

func code(err error) jetstream.ErrorCode {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		return api.ErrorCode
	}
	return 0
}

func refused(err error, why string) bool {
	return code(err) == errStorage && strings.Contains(err.Error(), why)
}

// noRoom reports whether a limit of the stream, the account or the server refused a message.
func noRoom(err error) bool {
	return refused(err, "maximum bytes exceeded") || code(err) == errAccountFull || code(err) == errServerFull
}

// unreserved reports whether a stream was refused for its size.
func unreserved(err error) bool {
	c := code(err)
	return c == errReserveMemory || c == errReserveStore || (c == errNoPeers && strings.Contains(err.Error(), "insufficient storage"))
}

const (
	headerRoom = 4 << 10 // kept free for headers, which count towards a server's max_payload
	// minPayload holds a ledger's costs with some hundreds of its spans, and the copy of a message that is set aside.
	minPayload = 32 << 10
)

// Inline returns the largest body that fits in one of this broker's messages.
func (b *Bus) Inline() int { return min(contracts.MaxInline, int(b.conn.MaxPayload())-headerRoom) }

func (b *Bus) checkPayload() error {
	if size := b.conn.MaxPayload(); size < minPayload {
		return fault.Usage("%s has a max_payload of %d bytes, and demeflow needs %d; raise it for the server and the account",
			b, size, minPayload)
	}
	return nil
}

// assumedStore is shared out when an account requires a size for each stream, and nothing says how much there is.
const assumedStore = 16 << 30

// A part is a stream's share of the store, in hundredths, and the most that it has a use for.
type part struct{ share, most int64 }

// parts divides a store. Results gather among the objects, and open runs' vectors are several times their results.
var parts = map[string]part{
	objectStream:            {share: 45},
	contracts.Summed.Name:   {share: 35},
	contracts.Runs.Name:     {share: 7},
	contracts.Rejected.Name: {1, contracts.Rejected.MaxBytes},
	// These are in memory if the account has any, and their shares are then eight times as large.
	contracts.Jobs.Name:      {4, contracts.Jobs.MaxBytes},
	contracts.Simulated.Name: {4, contracts.Simulated.MaxBytes},
	contracts.States.Name:    {3, 64 << 20},
	leaseStream:              {1, 1 << 20},
}

// A budget is what one copy of the streams may take. Its limits are 0 where there are none.
type budget struct {
	store, memory             int64
	storeStream, memoryStream int64 // for any one stream
	diskOnly                  bool
	sized                     bool // every stream gets a max_bytes
}

// account returns the use and the limits that apply to streams of so many copies, both for all the copies together.
func (b *Bus) account(ctx context.Context, copies int) (jetstream.Tier, error) {
	info, err := b.js.AccountInfo(ctx)
	if err != nil {
		return jetstream.Tier{}, err
	}
	if len(info.Tiers) == 0 {
		return info.Tier, nil
	}
	tier, ok := info.Tiers[fmt.Sprint("R", copies)]
	if !ok {
		return tier, fault.Usage("the account on %s has no storage for streams of %d copies; change --replicas", b, copies)
	}
	tier.Limits.MaxStore *= int64(copies)
	tier.Limits.MaxMemory *= int64(copies)
	return tier, nil
}

func (b *Bus) budget(ctx context.Context, copies int) (budget, error) {
	account, err := b.account(ctx, copies)
	limits := account.Limits
	return budget{
		store:        cmp.Or(b.options.StoreLimit, max(limits.MaxStore, 0)/int64(copies)),
		memory:       max(limits.MaxMemory, 0) / int64(copies),
		storeStream:  max(limits.StoreMaxStreamBytes, 0),
		memoryStream: max(limits.MemoryMaxStreamBytes, 0),
		diskOnly:     limits.MaxMemory == 0,
		// Without memory, only sizes keep a full store from stopping the leases and the statuses.
		sized: b.options.StoreLimit > 0 || limits.MaxBytesRequired || limits.MaxMemory == 0,
	}, err
}

// fit gives a stream a kind of storage and a size that the account allows.
func (b budget) fit(c *jetstream.StreamConfig) {
	if b.diskOnly {
		c.Storage = jetstream.FileStorage
	}
	if !b.sized && c.MaxBytes <= 0 {
		return
	}
	p := parts[c.Name]
	limits := []int64{p.most, b.storeStream, cmp.Or(b.store, assumedStore) / 100 * p.share}
	if c.Storage == jetstream.MemoryStorage {
		limits = []int64{p.most, b.memoryStream, b.memory / 100 * 8 * p.share}
	}
	c.MaxBytes = 0
	for _, limit := range limits {
		if limit > 0 {
			c.MaxBytes = min(cmp.Or(c.MaxBytes, limit), limit)
		}
	}
}

// leastStream holds one message of the largest size.
const leastStream = 1 << 20

// create makes a stream. A server reserves a stream's whole size, and does not say what it has left, so a size that the
// operator did not ask for is halved until it fits.
func (b *Bus) create(ctx context.Context, c jetstream.StreamConfig) error {
	for {
		_, err := b.js.CreateStream(ctx, c)
		if err == nil {
			return nil
		}
		// Another service may just have made it. The server looks for room before it looks at the name.
		if _, missing := b.existing(ctx, c.Name); missing == nil {
			return nil
		}
		asked := b.options.StoreLimit > 0 && c.Storage == jetstream.FileStorage
		if !unreserved(err) || asked || c.MaxBytes < 2*leastStream {
			return err
		}
		c.MaxBytes /= 2
	}
}

// explain turns a refusal that only the broker's operator can mend into the name of the setting.
func (b *Bus) explain(err error) error {
	switch c := code(err); {
	case c == errReplicas:
		return fault.Usage("the server is not a cluster, so it cannot keep %d copies; leave out --replicas", b.options.Replicas)
	case c == errMaxStreams:
		return fault.Usage("the account on %s allows too few streams; demeflow needs %d: raise max_streams", b, len(parts))
	case c == errMaxConsumers:
		return fault.Usage("the account on %s allows too few consumers; raise max_consumers", b)
	case c == errReserveMemory:
		return fault.Usage("%s has too little memory (%w); raise the server's max_memory_store, or the account's max_memory", b, err)
	case unreserved(err):
		return fault.Usage("%s has too little room (%w); lower --store-limit, or raise the server's max_file_store "+
			"or the account's max_file", b, err)
	}
	return err
}

// A Use is the bytes in a part of the store, and its limit, or 0 when that is unknown.
type Use struct{ Bytes, Limit int64 }

// Uses describes what can fill up: the account's store as "all", and the streams that grow, by their jobs.
func (b *Bus) Uses(ctx context.Context) (map[string]Use, error) {
	uses := map[string]Use{}
	err := b.request(ctx, "measure the store", func(ctx context.Context) error {
		copies := 1
		for label, name := range map[string]string{"objects": objectStream, "vectors": contracts.Summed.Name, "runs": contracts.Runs.Name} {
			stream, err := b.js.Stream(ctx, name)
			if err != nil {
				return err
			}
			info := stream.CachedInfo()
			uses[label], copies = Use{int64(info.State.Bytes), max(info.Config.MaxBytes, 0)}, info.Config.Replicas
		}
		account, err := b.account(ctx, copies)
		uses["all"] = Use{int64(account.Store), max(account.Limits.MaxStore, 0)}
		return err
	})
	return uses, err
}
