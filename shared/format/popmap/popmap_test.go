package popmap

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/fault"
)

var samples, demes = []string{"a1", "a2", "b 1"}, []string{"north", "south"}

func TestMapsAsPeopleSaveThem(t *testing.T) {
	for name, text := range map[string]string{
		"clean":          "a1\tnorth\na2\tnorth\nb 1\tsouth\n",
		"header":         "sample\tpopulation\r\na1\tnorth\r\na2\tnorth\r\nb 1\tsouth",
		"old Mac":        "a1,north\ra2,north\rb 1,south\r",
		"semicolons":     "Birds of 2020\n\nid;lat;pop\na1;1,5;north\n;;\na2;2,5;north\nb 1;3,5;south\n",
		"R":              "\"\",\"id\",\"pop\"\n\"1\",\"a1\",\"north\"\n\"2\",\"a2\",\"north\"\n\"3\",\"b 1\",\"south\"\n",
		"spaces":         "# samples\n a1   north \na2 north\n\"b 1\" south\n",
		"aligned":        "a1\t\tnorth\na2 \t\tnorth\nb 1\tsouth\n",
		"Stacks' groups": "a1\tnorth\tx\na2\tnorth\tx\nb 1\tsouth\tx\n",
		"reversed":       "north\ta1\nnorth\ta2\nsouth\tb 1\n",
		"repeated":       "a1\tnorth\na2\tnorth\na1\tnorth\nb 1\tsouth\n",
	} {
		for _, demes := range [][]string{demes, nil} {
			m, err := Read(strings.NewReader(text), "map", samples, demes)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			var got []string
			for _, e := range m.Entries {
				got = append(got, e.Sample+"="+e.Population)
			}
			if fmt.Sprint(got) != "[a1=north a2=north b 1=south]" || len(m.Others) > 0 {
				t.Errorf("%s: got %v, and others %v", name, got, m.Others)
			}
		}
	}
}

func TestDemesChooseBetweenColumns(t *testing.T) {
	const text = "id,population,pop\na1,forest,north\nzz,forest,north\n"
	m, err := Read(strings.NewReader(text), "map", samples, demes)
	if err != nil || !slices.Equal(m.Entries, []Entry{{"a1", "north", 2}}) || !slices.Equal(m.Others, []string{"zz"}) {
		t.Errorf("got %v, %v", m, err)
	}
	if _, err := Read(strings.NewReader(text), "map", samples, nil); err == nil ||
		!strings.Contains(err.Error(), "map:2: columns 2 (forest) and 3 (north)") {
		t.Errorf("without demes, got %v", err)
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"a1\tnorth\na1\tsouth\n": `map:2: sample "a1" is in population "south" here and in "north" on line 1`,
		"a1\tnorth\na2\n":        `map:2: sample "a2" has no population`,
		"A1\tnorth\na2\tnorth\n": `map:1: sample "A1" is not in the VCF, which has "a1"`,
		"x\tnorth\n":             "names none of the VCF's samples",
		"PK\x03\x04\x00\x00":     "map:1: is not plain text",
	} {
		if _, err := Read(strings.NewReader(text), "map", samples, demes); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDemeName(t *testing.T) {
	for label, want := range map[string]string{"north": "north", "2": "pop2", "North Island": "North_Island", "Åland": "Åland"} {
		if got := DemeName(label); got != want {
			t.Errorf("%q is %q, want %q", label, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("id,pop\r\n\"a1\",north\na2\t\tsouth\tx\n", true)
	f.Fuzz(func(t *testing.T, text string, withVCF bool) {
		var known []string
		if withVCF {
			known = samples
		}
		m, err := Read(strings.NewReader(text), "map", known, demes)
		if err != nil {
			if !fault.IsInput(err) {
				t.Fatal(err)
			}
			return
		}
		seen := map[string]bool{}
		for _, e := range m.Entries {
			if seen[e.Sample] || e.Population == "" || withVCF && !slices.Contains(samples, e.Sample) {
				t.Fatalf("entry %v", e)
			}
			seen[e.Sample] = true
		}
	})
}
