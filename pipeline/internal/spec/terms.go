package spec

import (
	"fmt"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/mapping"
)

// This file spells the options that other packages' messages name as the keys of a pipeline file.

// tableKeys gives the key of a table for each option of a file.
var tableKeys = map[diag.Option]string{
	diag.Cast: "cast", diag.ReadCast: "cast", diag.QueryCast: "cast",
	diag.Null: "null", diag.Decimal: "decimal", diag.DateOrder: "date_order",
	diag.Delimiter: "delimiter", diag.Separator: "delimiter", diag.Quotes: "quotes", diag.Encoding: "encoding",
	diag.HeaderLine: "header_line", diag.HeaderFile: "header_file", diag.NoHeader: "no_header", diag.Names: "names",
	diag.Member: "member", diag.Sheet: "sheet", diag.InputFormat: "format",
	diag.Verbatim: "verbatim", diag.PlainHeadings: "plain_headings",
}

// asTableKey spells a setting as YAML, or gives "" if a table has no key for it.
func asTableKey(s diag.Setting) string {
	key := tableKeys[s.Option]
	switch {
	case key == "":
		return ""
	case s.Option == diag.NoHeader, s.Option == diag.Verbatim, s.Option == diag.PlainHeadings:
		return key + ": true"
	case s.Value == nil:
		return "the key " + key
	case s.Key != "":
		return fmt.Sprintf("%s: {%s: %v}", key, s.Key, s.Value)
	case s.Option == diag.Null, s.Option == diag.Decimal: // bare, NULL and a comma would be YAML's own
		return fmt.Sprintf("%s: %q", key, s.Value)
	case s.Option == diag.Member:
		return fmt.Sprintf("%s: '%v'", key, s.Value)
	}
	return fmt.Sprintf("%s: %v", key, s.Value)
}

// InTableTerms names the keys of a table in place of the options for a file.
func InTableTerms(text string) string { return diag.Respell(text, asTableKey) }

// entryKeys gives the key of an entry of nodes or relationships for each option of a mapping.
var entryKeys = map[diag.Option]string{
	diag.Key: "key", diag.RelationshipKey: "key", diag.Mode: "mode", diag.Detach: "detach",
	diag.LabelColumn: "label_column", diag.Properties: "properties",
	diag.Type: "type", diag.Endpoints: "endpoints", diag.Replace: "replace",
	diag.SourceLabel: "label", diag.SourceKey: "key", diag.TargetLabel: "label", diag.TargetKey: "key",
}

// asEntryKey spells a setting as YAML, or gives "" if an entry has no key for it.
func asEntryKey(s diag.Setting) string {
	key := entryKeys[s.Option]
	if key == "" || s.Value == nil {
		return key
	}
	if property, column, isPair := strings.Cut(fmt.Sprint(s.Value), "="); isPair {
		return fmt.Sprintf("%s: {%s: %s}", key, property, column)
	}
	return fmt.Sprintf("%s: %v", key, s.Value)
}

// InEntryTerms gives the text of a mapping's error, with the keys of an entry in place of its options.
func InEntryTerms(err error) string {
	text := diag.Respell(err.Error(), asEntryKey)
	return strings.ReplaceAll(text, mapping.KeyHint, "; a key is written {property: column}")
}

// Reword puts an error in the terms of a table.
func Reword(err error) error {
	if err == nil || InTableTerms(err.Error()) == err.Error() {
		return err
	}
	return diag.Errorf(err, "%s", InTableTerms(err.Error()))
}
