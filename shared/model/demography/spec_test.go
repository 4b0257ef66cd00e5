package demography_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/model/demography"
	"github.com/demeflow/demeflow/shared/testkit"
)

func specFiles(t *testing.T, pattern string, want int) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(testkit.Data(t, "demes_spec"), pattern))
	if err != nil || len(files) != want {
		t.Fatalf("%s matches %d files, want %d (%v)", pattern, len(files), want, err)
	}
	return files
}

func read(t *testing.T, path string) (*demography.Graph, error) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return demography.Read("model", text)
}

func TestValidModelsAreReadAndWrittenBack(t *testing.T) {
	for _, file := range specFiles(t, "test-cases/valid/*.yaml", 258) {
		g, err := read(t, file)
		if err != nil {
			t.Errorf("%s: %v", filepath.Base(file), err)
			continue
		}
		if again, err := demography.Read("written", g.YAML()); err != nil || !reflect.DeepEqual(g, again) {
			t.Errorf("%s changes when written and read (%v):\n%s", filepath.Base(file), err, g.YAML())
		}
	}
}

// machineForm spells a graph as the specification's resolved JSON does, without metadata.
func machineForm(t *testing.T, g *demography.Graph) any {
	t.Helper()
	type object = map[string]any
	time := func(x float64) any {
		if math.IsInf(x, 1) {
			return "Infinity"
		}
		return x
	}
	names := func(indexes []int) []string {
		list := []string{}
		for _, i := range indexes {
			list = append(list, g.Demes[i].Name)
		}
		return list
	}
	demes, migrations, pulses := []object{}, []object{}, []object{}
	for _, d := range g.Demes {
		var epochs []object
		for _, e := range d.Epochs {
			epochs = append(epochs, object{
				"end_time": e.EndTime, "start_size": e.StartSize, "end_size": e.EndSize,
				"size_function": e.SizeFunction, "selfing_rate": e.SelfingRate, "cloning_rate": e.CloningRate,
			})
		}
		demes = append(demes, object{
			"name": d.Name, "description": d.Description, "start_time": time(d.StartTime),
			"ancestors": names(d.Ancestors), "proportions": d.Proportions, "epochs": epochs,
		})
	}
	for _, m := range g.Migrations {
		migrations = append(migrations, object{
			"source": g.Demes[m.Source].Name, "dest": g.Demes[m.Dest].Name, "rate": m.Rate,
			"start_time": time(m.StartTime), "end_time": m.EndTime,
		})
	}
	for _, p := range g.Pulses {
		pulses = append(pulses, object{"sources": names(p.Sources), "dest": g.Demes[p.Dest].Name, "time": p.Time, "proportions": p.Proportions})
	}
	text, err := json.Marshal(object{
		"description": g.Description, "time_units": g.TimeUnits, "generation_time": g.GenerationTime,
		"doi": append([]string{}, g.DOI...), "demes": demes, "migrations": migrations, "pulses": pulses,
	})
	if err != nil {
		t.Fatal(err)
	}
	return decode(t, text)
}

func decode(t *testing.T, text []byte) any {
	t.Helper()
	var form map[string]any
	if err := json.Unmarshal(text, &form); err != nil {
		t.Fatal(err)
	}
	delete(form, "metadata")
	return form
}

func TestExamplesResolveToTheirGivenForm(t *testing.T) {
	for _, file := range specFiles(t, "examples/*.resolved.json", 18) {
		given, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, source := range []string{strings.TrimSuffix(file, "resolved.json") + "yaml", file} {
			g, err := read(t, source)
			if err != nil {
				t.Fatal(err)
			}
			if got, want := machineForm(t, g), decode(t, given); !reflect.DeepEqual(got, want) {
				t.Errorf("%s resolves to\n%v\nwant\n%v", filepath.Base(source), got, want)
			}
		}
	}
}

// The files' names say what is wrong with them. Each family must be refused for that.
var reasons = map[string]string{
	"bad_ancestors":                      `\.ancestors\S*: |no ancestors`,
	"bad_ancestry_proportions":           `\.proportions\S*: |ancestors and \d proportions`,
	"bad_cloning_rate":                   `\.cloning_rate: `,
	"bad_data_dict":                      `must be a mapping|time_units is missing`,
	"bad_deme_description":               `\]\.description: `,
	"bad_deme_end_time":                  `\.end_time: `,
	"bad_deme_name":                      `\.name: `,
	"bad_deme_start_time":                `\.start_time: `,
	"bad_deme_start_time_wrt_ancestors":  `while its ancestors exist|start_time is missing|no ancestors`,
	"bad_demelevel_defaults":             `\]\.defaults\S*: (found|unknown key)`,
	"bad_demelevel_defaults_epoch":       `\]\.defaults\.epoch\.\w+: `,
	"bad_demes":                          `demes is missing|demes(\[\d\])?: found|name is missing|start_size is missing|\.ancestors\S*: `,
	"bad_description":                    ` description: `,
	"bad_doi":                            ` doi\S*: `,
	"bad_end_size":                       `\.end_size: `,
	"bad_epochs":                         `\.epochs(\[\d\])?: `,
	"bad_generation_time":                ` generation_time: `,
	"bad_migration_demes":                `migrations\[\d\]\.demes\S*: |both its demes exist`,
	"bad_migration_rate":                 `\.rate: `,
	"bad_migration_rates_sum":            `migration rates into A add up`,
	"bad_migration_source_dest":          `migrations\[\d\]\.(source|dest): |both its demes exist`,
	"bad_migration_start_end_times":      `migrations\[\d\]\.(start|end)_time: |the migration (starts|ends)`,
	"bad_migration_time":                 `before the migration ends`,
	"bad_migrations":                     ` migrations\S*: `,
	"bad_pulse_proportion":               `pulses\[\d\]\.proportions\S*: `,
	"bad_pulse_proportions_list":         `pulses\[\d\]\.proportions\S*: |sources and \d proportions`,
	"bad_pulse_source_dest":              `pulses\[\d\]\.(sources|dest)\S*: `,
	"bad_pulse_time":                     `pulses\[\d\]\.time: |pulse must happen`,
	"bad_pulses":                         ` pulses\S*: `,
	"bad_selfing_rate":                   `\.selfing_rate: `,
	"bad_size":                           `_size: the value is`,
	"bad_size_function":                  `size_function: `,
	"bad_start_size":                     `\.start_size: `,
	"bad_time_units":                     ` time_units: `,
	"bad_toplevel":                       `time_units is missing|unknown key`,
	"bad_toplevel_defaults":              ` defaults\S*: (found|unknown key)`,
	"bad_toplevel_defaults_deme":         ` defaults\.deme\.\S+: `,
	"bad_toplevel_defaults_epoch":        ` defaults\.epoch\.\S+: `,
	"bad_toplevel_defaults_migration":    ` defaults\.migration\.\S+: `,
	"bad_toplevel_defaults_pulse":        ` defaults\.pulse\.\S+: `,
	"bad_toplevel_metadata":              ` metadata: `,
	"deme_end_time":                      `the epoch ends at`,
	"duplicate_ancestors":                `\.ancestors\[2\]: .* named twice`,
	"duplicate_deme":                     `already a deme`,
	"empty_file":                         `found nothing`,
	"incompatible_selfing_cloning_rates": `\.selfing_rate: the value is`,
	"invalid_fields":                     `unknown key|a key must be a plain word`,
	"invalid_yaml":                       `unknown key|must be a mapping`,
	"missing_demes":                      `demes is missing|demes: the list is empty`,
	"missing_generation_time":            `generation_time is missing`,
	"missing_time_units":                 `time_units is missing`,
	"overlapping_migrations":             `must not overlap`,
	"pulse_proportions_sum":              `pulses\[1\]\.proportions: .* add up to`,
	"unsupported_null_migration":         `migrations\[\d\]\.\w+: found nothing`,
}

func TestInvalidModelsAreRefusedForTheirOwnReason(t *testing.T) {
	suffix := regexp.MustCompile(`(_\d+)?\.yaml$`)
	for _, file := range specFiles(t, "test-cases/invalid/*.yaml", 508) {
		reason, ok := reasons[suffix.ReplaceAllString(filepath.Base(file), "")]
		_, err := read(t, file)
		if !ok || !fault.IsInput(err) || !regexp.MustCompile(reason).MatchString(err.Error()) {
			t.Errorf("%s: got %v, want %q", filepath.Base(file), err, reason)
		}
	}
}
