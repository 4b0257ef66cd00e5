package result

import (
	"encoding/json"
	"math"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/numeric"
)

// The names of the result files.
const (
	ResultFile     = "result.json"
	PosteriorFile  = "posterior.tsv"
	FittedFile     = "fitted.yaml"
	ValidationFile = "validation.json"
	ScoresFile     = "validation.tsv"
	PodsFile       = "pods.tsv"
	TestDataFile   = "test-data.tsv.gz"
)

// WeightColumn heads the last column of posterior.tsv, so no parameter can have the name.
const WeightColumn = "weight"

// Version returns the program's version, which Go derives from the commit that it was built at.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// JSON returns result.json.
func (r Result) JSON() ([]byte, error) {
	r.Format, r.Remarks = Format, r.listed()
	return indent(r)
}

// JSON returns validation.json.
func (v Validation) JSON() ([]byte, error) {
	v.Format, v.Remarks = Format, v.listed()
	return indent(v)
}

func indent(value any) ([]byte, error) {
	text, err := json.MarshalIndent(value, "", "  ")
	return append(text, '\n'), err
}

// Redescribe returns result.json or validation.json with another description and the analysis that holds it,
// or nil if that is its description already. Its other keys stay as they are.
func Redescribe(text []byte, description, analysis string) ([]byte, error) {
	var old, edited Named[json.RawMessage]
	if err := json.Unmarshal(text, &old); err != nil {
		return nil, fault.At(ResultFile, 0, "the file is damaged: %w", err)
	}
	var was string
	if raw, ok := old.Get("description"); ok {
		_ = json.Unmarshal(raw, &was) // Anything but a string is replaced.
	}
	if was == description {
		return nil, nil
	}
	for _, entry := range old {
		switch entry.Name {
		case "description":
			continue
		case "analysis":
			entry.Value, _ = json.Marshal(analysis) // A string always encodes.
		}
		edited = append(edited, entry)
		if entry.Name == "version" && description != "" {
			quoted, _ := json.Marshal(description)
			edited.Add("description", quoted)
		}
	}
	return indent(edited)
}

// Text returns the terminal's view of a run's or a validation's files.
func Text(files map[string][]byte) (string, error) {
	var view interface{ Text() string } = &Result{}
	name := ResultFile
	if files[ValidationFile] != nil {
		view, name = &Validation{}, ValidationFile
	}
	if err := Decode(name, files[name], view); err != nil {
		return "", err
	}
	return view.Text(), nil
}

// Decode reads result.json or validation.json of any format so far.
func Decode(file string, text []byte, into any) error {
	var header struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(text, &header); err == nil && header.Format > Format {
		return fault.At(file, 0, "the file has format %d, and this demeflow reads format %d; use a newer demeflow", header.Format, Format)
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fault.At(file, 0, "the file is damaged: %w", err)
	}
	return nil
}

// PosteriorTSV returns posterior.tsv. Its numbers read back exactly, so it has the summaries of result.json.
func PosteriorTSV(s *numeric.Sample) []byte {
	var text []byte
	for _, name := range s.Names {
		text = append(append(text, Cell(name)...), '\t')
	}
	text = append(text, WeightColumn+"\n"...)
	for i, draw := range s.Draws {
		for _, x := range draw {
			text = append(appendExact(text, x), '\t')
		}
		text = append(appendExact(text, s.Weights[i]), '\n')
	}
	return text
}

// ReadPosterior undoes PosteriorTSV. It returns nil for any other text.
func ReadPosterior(text []byte) *numeric.Sample {
	header, body, _ := strings.Cut(strings.ReplaceAll(string(text), "\r", ""), "\n")
	names := strings.Split(header, "\t")
	last := len(names) - 1
	s := &numeric.Sample{Names: names[:last], Log: make([]bool, last)}
	for line := range strings.Lines(body) {
		var row []float64
		for field := range strings.FieldsSeq(line) {
			x, err := strconv.ParseFloat(strings.Replace(field, "NA", "NaN", 1), 64)
			if err != nil {
				return nil
			}
			row = append(row, x)
		}
		if len(row) != len(names) || names[last] != WeightColumn {
			return nil
		}
		s.Draws, s.Weights = append(s.Draws, row[:last]), append(s.Weights, row[last])
	}
	return s
}

func appendExact(text []byte, x float64) []byte {
	if !numeric.Defined(x) {
		return append(text, "NA"...)
	}
	return strconv.AppendFloat(text, x, 'g', -1, 64)
}

// Cell makes a user's text one cell of a tab-separated table, which no spreadsheet takes for a formula.
func Cell(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if text != "" && strings.ContainsAny(text[:1], `=+-@"`) {
		return "'" + text
	}
	return text
}

// Number writes x to so many significant digits, without an exponent unless it is very large or small.
func Number(x float64, digits int) string {
	text := strconv.FormatFloat(x, 'g', digits, 64)
	if rounded, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(rounded) >= 1 && math.Abs(rounded) < 1e9 {
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	return text
}
