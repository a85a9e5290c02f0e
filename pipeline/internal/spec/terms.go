package spec

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/diag"
)

// This file rewords the advice of other packages. It names flags, where a pipeline has keys.

var MappingFlags = strings.NewReplacer(
	"with --key, or use --mode create", "with key, or use mode: create",
	"give --source and --source-key", "give both",
	"give --target and --target-key", "give both",
	"--endpoints merge", "endpoints: merge",
	"with --property", "in properties",
	"--detach goes with --mode delete", "detach goes with mode: delete",
	"--replace", "replace",
	"; a key is written property=column", "; a key is written {property: column}",
)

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

// castFlag matches the flag for a cast, and its value. It also matches quoted text, which is the user's.
var castFlag = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\B--cast\b(?: '([^']+)=([^'=]*)')?`)

// InTableTerms names the keys of a table in place of the options for a file.
func InTableTerms(text string) string {
	return castFlag.ReplaceAllStringFunc(diag.Respell(text, asTableKey), func(found string) string {
		switch parts := castFlag.FindStringSubmatch(found); {
		case found[0] == '"':
			return found
		case parts[1] != "":
			return asTableKey(diag.Cast.SetKey(parts[1], parts[2]))
		}
		return asTableKey(diag.Setting{Option: diag.Cast})
	})
}

// reworded is an error in the terms of a table.
type reworded struct{ error }

func (e reworded) Error() string { return InTableTerms(e.error.Error()) }
func (e reworded) Unwrap() error { return e.error }

func Reword(err error) error {
	if err == nil || InTableTerms(err.Error()) == err.Error() {
		return err
	}
	return reworded{err}
}
