package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// A server whose write fails gives its stream up, and even a purge writes. So a server that must outlast a full disk is
// given a limit short of it, and keeps a file that it can give back when another program takes the rest.
const (
	mostMargin  = 64 << 20 // left free on the disk; an eighth of a small one
	mostReserve = 4 << 20  // in that file; a sixteenth of a small disk
	reserveFile = "reserve"
	measureDisk = 250 * time.Millisecond
	// restartPause keeps a disk that stays full from costing a start of the server at each write.
	restartPause = time.Second
)

// outlastFullDisk keeps the server's limit at what the disk allows, and starts the server again after a write has failed.
func (e *Embedded) outlastFullDisk(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(measureDisk):
			e.limit(e.server.Load(), true)
		case <-e.filled:
			e.options.Log.Warn("the disk is full; runs wait until there is room", "store", e.options.Store)
			e.stop()
			for err := e.startOnReserve(); err != nil; err = e.startOnReserve() {
				e.options.Log.Warn("the broker cannot start again yet", "error", err)
				if Sleep(ctx, 5*restartPause) != nil {
					return
				}
			}
			_ = Sleep(ctx, restartPause)
		}
	}
}

func (e *Embedded) startOnReserve() error {
	_ = os.Remove(filepath.Join(e.options.Store, reserveFile)) // It may have been given back already.
	return e.start(false)
}

// limit lets the server store as much more as the disk has room for. Without the reserve, which it may try to make, that is nothing.
func (e *Embedded) limit(s *server.Server, mayReserve bool) {
	free, size, err := diskSpace(e.options.Store)
	if err != nil {
		return // A failed write will tell.
	}
	room, reserve := free-min(mostMargin, size/8), filepath.Join(e.options.Store, reserveFile)
	if _, err := os.Stat(reserve); err != nil {
		bytes := min(mostReserve, size/16)
		room -= bytes
		if !mayReserve || room <= 0 || writeReserve(reserve, bytes) != nil {
			room = 0
		}
	}
	account := s.GlobalAccount()
	limits := server.JetStreamAccountLimits{MaxMemory: -1, MaxStreams: -1, MaxConsumers: -1, MaxAckPending: -1,
		MaxStore: max(1, int64(account.JetStreamUsage().Store)+room)}
	_ = account.UpdateJetStreamLimits(map[string]server.JetStreamAccountLimits{"": limits}) // It fails for a server that is stopping.
}

// writeReserve writes twice the bytes that it keeps: a quota does not show in the disk's free space, and there must be room beside them.
func writeReserve(path string, bytes int64) error {
	noise := make([]byte, 2*bytes)
	_, _ = rand.Read(noise) // Zeros would take no room on a disk that compresses.
	err := os.WriteFile(path, noise, 0o600)
	if err == nil {
		err = os.Truncate(path, bytes)
	}
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
