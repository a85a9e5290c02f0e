package spec

import (
	"regexp"
	"strings"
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

// tableFlag matches a flag that is a key of a table, and its value. It also matches quoted text, which is the user's.
var tableFlag = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\B--(cast|null|decimal|date-order|delimiter|quotes|encoding|` +
	`header-line|header-file|no-header|names|member|sheet|input-format|verbatim|plain-headings)\b` +
	`(?: ('[^']*'|"[.,]"|=|(?:\d+|NULL|dmy|spaces|comma|none|double|backslash|windows-1252|utf-16le|` +
	`csv|jsonl|xlsx|parquet|arrow)\b))?`)

// InTableTerms names the keys of a table in place of the flags for a file.
func InTableTerms(text string) string {
	return tableFlag.ReplaceAllStringFunc(text, func(found string) string {
		parts := tableFlag.FindStringSubmatch(found)
		key, setting := strings.ReplaceAll(strings.TrimPrefix(parts[1], "input-"), "-", "_"), parts[2]
		switch {
		case key == "":
			return found
		case key == "no_header", key == "verbatim", key == "plain_headings":
			return key + ": true"
		case setting == "":
			return "the key " + key
		case key == "null": // bare, NULL would be YAML's own
			return `null: "` + setting + `"`
		}
		if at := strings.LastIndexByte(setting, '='); key == "cast" && at > 0 {
			return "cast: {" + setting[1:at] + ": " + setting[at+1:len(setting)-1] + "}"
		}
		return key + ": " + setting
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
