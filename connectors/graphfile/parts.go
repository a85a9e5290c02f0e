package graphfile

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/glob"
)

// This file finds the plain files that are the parts of one table.

var (
	// sparkPart finds where a file's name goes on past that of its table.
	sparkPart  = regexp.MustCompile(`(/[^/]*=[^/]*)+/[^/]*$|/part-\d+[^/]*$`)
	partitions = regexp.MustCompile(`(/[^/]*=[^/]*)+$`)
)

// fileSet is a file, a folder or a glob that is read as one table.
type fileSet struct{ name, title string }

// tablesOfParts gives the table of each file that is a part. No table has a file that the user has not named.
func (in *input) tablesOfParts(ctx context.Context) (map[string]fileSet, error) {
	if in.isFile() {
		return nil, nil
	}
	top, patterns := in.top()
	names := namesOf(in.of(plainTable))
	byFolder := map[string][]string{}
	for _, name := range names {
		rest := "/" + strings.TrimPrefix(slashed(name), slashed(top)+"/")
		if at := sparkPart.FindStringIndex(rest); at != nil {
			folder := top + rest[1:at[0]+1]
			byFolder[folder] = append(byFolder[folder], name)
		}
	}
	tables := map[string]fileSet{}
	for _, folder := range lists.SortedKeys(byFolder) {
		parts := byFolder[folder]
		if folder == top && len(parts) < len(names) && !slices.ContainsFunc(parts, inPartition(top)) {
			continue // they stand among other tables
		}
		name, err := in.nameOfParts(ctx, folder, patterns, parts)
		if err != nil {
			return nil, err
		}
		for _, part := range parts {
			tables[part] = fileSet{name, titleOfFolder(folder)}
		}
	}
	return tables, nil
}

func slashed(name string) string { return path.Clean(filepath.ToSlash(name)) }

func inPartition(top string) func(string) bool {
	return func(name string) bool { return path.Dir(slashed(name)) != slashed(top) }
}

// top gives the folder that the user has named, or the one where a glob starts, and the patterns below that.
func (in *input) top() (folder string, patterns []string) {
	folder = strings.TrimRight(filepath.ToSlash(in.root), "/") + "/"
	isOutside := func(m member) bool { return !strings.HasPrefix(slashed(m.name), slashed(folder)+"/") }
	if slices.ContainsFunc(in.members, isOutside) {
		return glob.Root(filepath.ToSlash(in.root))
	}
	return folder, nil
}

func titleOfFolder(folder string) string {
	if whole, err := filepath.Abs(folder); err == nil && !strings.Contains(folder, "://") {
		folder = whole
	}
	return stem(partitions.ReplaceAllString(slashed(folder), ""))
}

// nameOfParts gives the folder, or else a glob in it, that has exactly those files.
func (in *input) nameOfParts(ctx context.Context, folder string, patterns, parts []string) (string, error) {
	tails := []string{""}
	for i := range patterns {
		tails = append(tails, strings.Join(patterns[i:], "/"))
	}
	want := lists.Sorted(value.MapList(parts, slashed))
	for _, tail := range append(tails, "part-*", "*=*") {
		name := strings.TrimSuffix(folder+tail, "/")
		found, err := in.files.List(ctx, name)
		if err == nil && slices.Equal(lists.Sorted(value.MapList(found, slashed)), want) {
			return name, nil
		}
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
	}
	return "", fmt.Errorf("%s and the files like it are the parts of a table, but its folder has other files too: "+
		"move those, or name the parts with a glob in a pipeline file", value.Printable(parts[0]))
}
