package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/streaming"
)

// optionFlags gives the flag for each option that the library's messages name. A verb formats the value.
var optionFlags = map[diag.Option]string{
	diag.Resume:            "--resume",
	diag.Restart:           "--restart",
	diag.Rejects:           "--rejects",
	diag.WorkDir:           "--work-dir",
	diag.Cast:              "--cast '%v'",
	diag.Constraints:       "--constraints %v",
	diag.AllowUnmatched:    "--allow-unmatched",
	diag.Cluster:           "--temporal",
	diag.Job:               "--job %v",
	diag.Merge:             "--merge",
	diag.Tables:            "--tables '%v'",
	diag.Labels:            "--labels %v",
	diag.Types:             "--types %v",
	diag.ExcludeProperties: "--exclude-properties",

	diag.Mirror:            "--mirror",
	diag.DryRun:            "--dry-run",
	diag.Scope:             "--scope",
	diag.RelationshipScope: "--relationship-scope",
	diag.MaxDeletes:        "--max-deletes %v",
	diag.MirrorDetach:      "--detach",
	diag.MarkLabel:         "--mark-label",
	diag.MarkProperty:      "--mark-property",

	diag.Key:             "--key %v",
	diag.Mode:            "--mode %v",
	diag.Detach:          "--detach",
	diag.LabelColumn:     "--label-column '%v'",
	diag.Properties:      "--property %v",
	diag.Type:            "--type",
	diag.RelationshipKey: "--key %v",
	diag.Endpoints:       "--endpoints %v",
	diag.Replace:         "--replace %v",
	diag.SourceLabel:     "--source",
	diag.SourceKey:       "--source-key",
	diag.TargetLabel:     "--target",
	diag.TargetKey:       "--target-key",

	diag.Exact:        "--exact",
	diag.QueryCast:    "--cast '%v'",
	diag.QueryColumns: "--columns",
	diag.CAFile:       "--ca-file",

	diag.InputFormat: "--input-format %v",
	diag.Columns:     "--columns",
	diag.Member:      "--member '%v'",
	diag.Sheet:       "--sheet",
	diag.ReadCast:    "--cast '%v'",
	diag.Delimiter:   "--delimiter %v",
	diag.Separator:   "--delimiter %v",
	diag.Quotes:      "--quotes %v",
	diag.Decimal:     "--decimal %q",
	diag.DateOrder:   "--date-order %v",
	diag.Encoding:    "--encoding %v",
	diag.HeaderLine:  "--header-line %v",
	diag.NoHeader:    "--no-header",
	diag.Names:       "--names",
	diag.HeaderFile:  "--header-file",
	diag.Null:        "--null %v",

	diag.OutputFormat:  "--format %v",
	diag.WriteExact:    "--exact",
	diag.Verbatim:      "--verbatim",
	diag.Spreadsheet:   "--spreadsheet",
	diag.PlainHeadings: "--plain-headings",

	diag.NoCopy:         "--no-copy",
	diag.Repair:         "--repair",
	diag.Capture:        "--capture %v",
	diag.BatchSize:      "--batch-size",
	diag.Coordinates:    "--coordinates %v",
	diag.Strategy:       "--strategy %v",
	diag.SinkMerge:      "--merge",
	diag.MarkerLabel:    "--id-label %q",
	diag.MarkerProperty: "--id-property %q",
	diag.SinkLabels:     "--labels %v",
	diag.SinkTypes:      "--types %v",
	diag.Routes:         "--route %v",

	diag.FloatDecimals: "--decimals float",
	diag.Overwrite:     "--overwrite",
	diag.LabelProperty: "--label-property",
	diag.TypeProperty:  "--type-property",
	diag.IDProperty:    "--id-property",
	diag.MappingsFile:  "--mappings",
	diag.DenseLabels:   "--dense-labels",
	diag.VerifyRepair:  "--repair",
}

// asFlag spells a setting for the command line, or gives "" if it is none of ours.
func asFlag(s diag.Setting) string {
	format := optionFlags[s.Option]
	flag, _, _ := strings.Cut(format, " ")
	switch {
	case s.Option == diag.HashKey:
		return hashKeyVariable
	case !strings.Contains(format, "%"):
		return format
	case s.Value == nil:
		return flag
	case s.Key != "":
		return fmt.Sprintf(format, fmt.Sprint(s.Key, "=", s.Value))
	}
	return fmt.Sprintf(format, s.Value)
}

// respell puts flags in the place of the library's options.
func respell(text string) string { return diag.Respell(text, asFlag) }

const quoted = `"(?:[^"\\]|\\.)*"`

var (
	jsonString = regexp.MustCompile(quoted)
	// jsonMessages matches the fields of a report that hold messages. Others have the user's own names.
	jsonMessages = regexp.MustCompile(`"(?:error|cause|warnings|notes)":(?:` + quoted + `|\[(?:` + quoted + `,?)+)`)
)

// respellJSON respells the messages in a JSON text, and keeps the order of its keys.
func respellJSON(encoded []byte) []byte { return jsonMessages.ReplaceAllFunc(encoded, respellStrings) }

func respellStrings(encoded []byte) []byte {
	return jsonString.ReplaceAllFunc(encoded, func(literal []byte) []byte {
		var text string
		if json.Unmarshal(literal, &text) != nil || respell(text) == text {
			return literal
		}
		respelled, _ := encodeJSON(respell(text)) // a string cannot fail
		return bytes.TrimSpace(respelled)
	})
}

// respellRows respells the causes in a table of rejected rows. Any other table stays as it is.
func respellRows(rows *frame.Stream) *frame.Stream {
	at, err := column.Find(rows.ArrowSchema(), column.RejectCause)
	if err != nil || rows.ArrowSchema().Field(at).Type.ID() != arrow.STRING {
		return rows
	}
	return streaming.Map(rows, func(record arrow.Record) (arrow.Record, error) {
		causes := column.Values(column.GetAt(record, at), int(record.NumRows()))
		for i, cause := range causes {
			if text, ok := cause.(string); ok {
				causes[i] = respell(text)
			}
		}
		return record.SetColumn(at, column.Build(column.TextType, causes))
	})
}

// respellingFiles respells the rejects files of a pipeline.
type respellingFiles struct{ file.Files }

func (f respellingFiles) Write(ctx context.Context, name string, rows *frame.Stream) ([]string, error) {
	return f.Files.Write(ctx, name, respellRows(rows))
}

// eventRejects takes the events that a target cannot.
type eventRejects = func(context.Context, []change.Reject) error

// respellEvents respells the causes that keep is given.
func respellEvents(keep eventRejects) eventRejects {
	return func(ctx context.Context, rejects []change.Reject) error {
		rejects = slices.Clone(rejects)
		for i := range rejects {
			rejects[i].Cause = respell(rejects[i].Cause)
		}
		return keep(ctx, rejects)
	}
}
