package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestTheCommittedDashboardsAreCurrent(t *testing.T) {
	dir := t.TempDir()
	if err := write(dir); err != nil {
		t.Fatal(err)
	}
	committed, _ := filepath.Glob("../dashboards/*")
	if len(committed) != len(boards()) {
		t.Errorf("there are %d dashboards, and files %v", len(boards()), committed)
	}
	for _, path := range committed {
		got, _ := os.ReadFile(path)
		want, err := os.ReadFile(filepath.Join(dir, filepath.Base(path)))
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is out of date; run go generate ./deploy/...", path)
		}
	}
}
