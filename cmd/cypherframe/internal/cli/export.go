package cli

import (
	"errors"
	"strings"

	"github.com/spf13/pflag"
)

// addExportFlags gives copy and plan the flags for a TO that is an export folder.
func (j *job) addExportFlags(flags *pflag.FlagSet) {
	export := &j.Export
	flags.Func("format", "give an export folder files of the `FORMAT` parquet or csv (default parquet)",
		func(format string) error {
			export.Format = strings.ToLower(format)
			if export.Format != "parquet" && export.Format != "csv" {
				return errors.New("give parquet or csv; any other format goes by the name of TO")
			}
			return nil
		})
	pairFlag(flags, &export.EndKeys, "end-key",
		"repeat `LABEL=A,B` of the ends in an export's relationships (default the label's unique key)",
		func(text string) (string, string, bool) { return strings.Cut(text, "=") },
		func(text string) ([]string, error) {
			if text == "" {
				return []string{}, nil
			}
			return splitNames(text)
		})
	flags.BoolVar(&export.DenseIDs, "dense-ids", false,
		"number the nodes of each label in an export from 0, for PyTorch Geometric and DGL")
	listFlag(flags, &export.DenseLabels, "dense-labels",
		"as --dense-ids, and number a node with several labels under the first of `A,B`")
}
