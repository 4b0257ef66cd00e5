// Command demeflow infers demographic history from a VCF by a search over models or by Approximate Bayesian Computation.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/demeflow/demeflow/services/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal drains; a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Main(ctx, os.Args[1:], cli.Console{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
