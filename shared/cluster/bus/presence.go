package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/demeflow/demeflow/contracts"
)

// Announce tells whoever asks that this process has a role, or is waiting for room, until the function that it returns is called.
// It is a subscription, so it needs no storage and ends with the process.
func (b *Bus) Announce(what string) (withdraw func()) {
	subscription, err := b.conn.QueueSubscribe(contracts.PresenceSubject(what), what, func(m *nats.Msg) { _ = m.Respond(nil) })
	if err != nil {
		return func() {} // The connection is closed.
	}
	return func() { _ = subscription.Unsubscribe() }
}

// ask returns nil if a process has announced something, and [nats.ErrNoResponders] if none has.
func (b *Bus) ask(ctx context.Context, what string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, err := b.conn.RequestWithContext(ctx, contracts.PresenceSubject(what), nil)
	return err
}

// Lacking returns what keeps the open runs waiting: the roles that no replica has, and [contracts.Room].
func (b *Bus) Lacking(ctx context.Context) ([]string, error) {
	var lacking []string
	for _, role := range contracts.Roles() {
		if !errors.Is(b.ask(ctx, role), nats.ErrNoResponders) {
			continue
		}
		if role == contracts.Simulated.Consumer { // Simulators may do its work, and then leave it no genotypes.
			queued, err := b.Contents(ctx, contracts.Simulated)
			if err != nil {
				return nil, err
			} else if queued.Messages == 0 {
				continue
			}
		}
		lacking = append(lacking, role)
	}
	if b.ask(ctx, contracts.Room) == nil {
		lacking = append(lacking, contracts.Room)
	}
	return lacking, nil
}
