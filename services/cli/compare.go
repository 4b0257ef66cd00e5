package cli

import (
	"fmt"
	"io"
	"maps"

	"github.com/demeflow/demeflow/shared/output/comparison"
	"github.com/demeflow/demeflow/shared/output/folder"
	"github.com/demeflow/demeflow/shared/output/report"
)

type compareCommand struct {
	Dirs []string `arg:"" name:"dir" help:"The folders of two or more results."`
	Out  string   `placeholder:"DIR" help:"The folder for the table and the page (default: only print)."`
}

func (c *compareCommand) Run(console Console) error {
	runs, err := comparison.Load(c.Dirs)
	if err != nil {
		return err
	}
	compared := comparison.New(runs)
	if c.Out != "" {
		if err := c.write(compared); err != nil {
			return err
		}
	}
	if _, err := io.WriteString(console.Out, printable(compared.Text())); err != nil || c.Out == "" {
		return err
	}
	_, err = fmt.Fprintf(console.Err, "\nThe table and the page are in %s\n", c.Out)
	return err
}

func (c *compareCommand) write(compared *comparison.Comparison) error {
	files, err := compared.Files()
	if err != nil {
		return err
	}
	page, err := report.Comparison(compared)
	if err != nil {
		return err
	}
	maps.Copy(files, page)
	files[folder.RecordFile] = folder.Record{Command: "compare"}.Encode()
	out, err := folder.Open(c.Out)
	if err != nil {
		return err
	}
	defer out.Close()
	return out.Write(files)
}
