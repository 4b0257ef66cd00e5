package sequential

import (
	"flag"
	"os"
	"testing"
)

// seed can be changed to measure the tests' false-alarm rate: go test -seed 7.
var seed uint64

func TestMain(m *testing.M) {
	flag.Uint64Var(&seed, "seed", 1, "seed of the data and the runs")
	os.Exit(m.Run())
}
