package graphfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/glob"
)

// This file reads the importer's own arguments, from an @file, a script or a README. It runs nothing.

var (
	comment      = regexp.MustCompile(`(?m)(^|[ \t])#.*$`)
	continuation = regexp.MustCompile("[\\\\^`]\r?\n")
	word         = regexp.MustCompile(`(?:"[^"\n]*"|'[^'\n]*'|\S)+`)
	quotedPart   = regexp.MustCompile(`"[^"\n]*"|'[^'\n]*'`)
)

// flag is an argument, with the word that may be its setting.
type flag struct {
	name, setting string
}

func (f flag) isGroup() bool {
	kind, _, _ := strings.Cut(f.name, ":")
	return kind == "nodes" || kind == "relationships"
}

func splitFlags(text string) (flags []flag) {
	text = continuation.ReplaceAllString(comment.ReplaceAllString(text, ""), " ")
	words := value.MapList(word.FindAllString(text, -1), func(w string) string {
		return quotedPart.ReplaceAllStringFunc(w, func(quoted string) string { return quoted[1 : len(quoted)-1] })
	})
	for i, w := range words {
		name, isFlag := strings.CutPrefix(w, "--")
		last := len(flags) - 1
		switch {
		case isFlag:
			name, setting, _ := strings.Cut(name, "=")
			flags = append(flags, flag{name, setting})
		case last >= 0 && words[i-1] == "--"+flags[last].name:
			flags[last].setting = w
		case last >= 0 && flags[last].isGroup() && strings.HasSuffix(words[i-1], flags[last].setting) &&
			file.FormatOf(strings.TrimRight(w, "`;")) == file.CSV:
			flags = append(flags, flag{flags[last].name, w})
		}
	}
	return flags
}

func openArguments(ctx context.Context, in *input, name string) (reader, error) {
	text, err := in.whole(ctx, name)
	if err != nil {
		return nil, err
	}
	commands := lists.Keep(importerName.Split(comment.ReplaceAllString(string(text), ""), -1), nodesFlag.MatchString)
	if len(commands) > 1 {
		return nil, fmt.Errorf("%s has several commands of the importer: put the arguments of one in import.args",
			value.Printable(name))
	}
	f := newCSVFiles(in)
	f.Delimiter = ','
	f.oneLine = true
	in.used = []string{name}
	flags := splitFlags(string(text))
	finder := &finder{in: in, folder: strings.TrimSuffix(name, base(name))}
	for _, given := range flags {
		if given.name == "path-pattern-style" {
			finder.style = given.setting
		}
	}
	for _, given := range flags {
		if given.isGroup() {
			err = f.addGroup(ctx, finder, given)
		} else {
			err = f.set(given)
		}
		if err != nil {
			return nil, fmt.Errorf("%s, the argument %s: %w", value.Printable(name), value.Brief(given.name), err)
		}
	}
	if len(f.groups) == 0 {
		return nil, fmt.Errorf("%s has the importer's arguments only in comments", value.Printable(name))
	}
	if err := f.readHeaders(ctx); err != nil {
		return nil, err
	}
	return f.read, f.restoreNames(ctx, finder.folder)
}

// set passes over the options that do not change the graph.
func (s *settings) set(f flag) (err error) {
	switches := map[string]*bool{
		"legacy-style-quoting": &s.Backslash, "ignore-empty-strings": &s.emptyIsNull, "trim-strings": &s.trim,
		"ignore-extra-columns": &s.extraColumns, "auto-skip-subsequent-headers": &s.skipHeaders,
		"skip-duplicate-nodes": &s.skipDuplicates, "ignore-duplicate-nodes": &s.skipDuplicates,
		"skip-bad-relationships": &s.skipDangling, "ignore-missing-nodes": &s.skipDangling,
	}
	on := !strings.EqualFold(f.setting, "false")
	if target := switches[f.name]; target != nil {
		*target = on
	}
	var c rune
	switch setting := strings.ToLower(f.setting); f.name {
	case "normalize-types":
		s.keepWidths = !on
	case "multiline-fields":
		s.oneLine = !on
	case "input-encoding":
		s.encoding = f.setting
	case "id-type":
		s.idType = map[string]string{"string": "string", "integer": "long", "actual": "long"}[setting]
		if s.idType == "" {
			return fmt.Errorf("it is string, integer or actual, and not %s", value.Brief(f.setting))
		}
	case "input-type":
		if setting != "csv" {
			return errors.New("only the importer's CSV is read: map its Parquet files in a pipeline file")
		}
	case "delimiter":
		s.Delimiter, err = character(f.setting)
	case "array-delimiter":
		c, err = character(f.setting)
		s.arrayDelimiter = string(c)
	case "vector-delimiter":
		c, err = character(f.setting)
		s.vectorDelimiter = string(c)
	case "quote":
		if c, err = character(f.setting); c > '~' {
			return errors.New("the quote must be an ASCII character")
		}
		s.Quote = byte(c)
	}
	return err
}

// character also takes the importer's codes, such as \9 and U+0009.
func character(text string) (rune, error) {
	for prefix, radix := range map[string]int{"U+": 16, `\u`: 16, `\`: 10} {
		code, isCode := strings.CutPrefix(text, prefix)
		if n, err := strconv.ParseUint(code, radix, 16); isCode && err == nil {
			return rune(n), nil
		}
	}
	return value.Character(text)
}

func (f *csvFiles) addGroup(ctx context.Context, finder *finder, given flag) error {
	kind, tokens, _ := strings.Cut(given.name, ":")
	files := strings.TrimRight(given.setting, "`;")
	if before, after, found := strings.Cut(files, "="); found && !strings.Contains(before, "/") {
		tokens, files = before, after
	}
	if strings.ContainsAny(tokens, "$%") {
		return fmt.Errorf("%s has a variable of the shell: write its value there", value.Brief(tokens))
	}
	g := &group{relationships: kind == "relationships"}
	if g.tokens = lists.Without(strings.Split(tokens, ":"), ""); g.relationships && tokens != "" {
		g.tokens = []string{tokens}
	}
	for pattern := range strings.SplitSeq(files, ",") {
		found, err := finder.find(ctx, pattern)
		if err != nil {
			return err
		}
		g.files = append(g.files, found...)
	}
	f.groups = append(f.groups, g)
	f.in.used = append(f.in.used, g.files...)
	return nil
}

// finder looks for the files that a mapping names. Its paths are those of another machine, or start from
// another folder, so it tries each tail of them. It looks only in the mapping's own folder, and below that.
type finder struct {
	in     *input
	folder string
	style  string
}

func (f *finder) find(ctx context.Context, pattern string) ([]string, error) {
	parts := strings.Split(pattern, "/")
	for i := range parts {
		tail := path.Join(parts[i:]...)
		if !filepath.IsLocal(tail) {
			continue
		}
		found, err := f.match(ctx, tail)
		if len(found) == 0 && err == nil {
			continue
		}
		if filepath.IsLocal(pattern) && path.Clean(pattern) != tail && !strings.ContainsAny(pattern, "$%:") {
			f.in.warnings = append(f.in.warnings, fmt.Sprintf("there is no %s, so %s is read in its place",
				value.Brief(pattern), value.Brief(tail)))
		}
		return found, err
	}
	return nil, fmt.Errorf("there is no file %s in %s or below it: keep the files beside the one that names them",
		value.Brief(pattern), value.Printable(path.Clean(f.folder+".")))
}

func (f *finder) match(ctx context.Context, tail string) ([]string, error) {
	if opened, err := f.in.files.Open(ctx, f.folder+tail); err == nil {
		return []string{f.folder + tail}, opened.Close()
	}
	folder, pattern := path.Split(tail)
	if f.style == "none" {
		return nil, nil
	}
	names, err := f.in.files.List(ctx, f.folder+folder+"**/*")
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, glob.ErrLayout) {
		return nil, nil
	}
	expression, invalid := regexp.Compile("^(?:" + pattern + ")$")
	names = lists.Keep(names, func(name string) bool {
		if filepath.Clean(name) != filepath.Clean(f.folder+folder+base(name)) {
			return false
		}
		matches, _ := path.Match(pattern, base(name)) // a bad glob matches nothing
		return f.style == "glob" && matches || f.style != "glob" && invalid == nil && expression.MatchString(base(name))
	})
	sortByNumbers(names)
	return names, err
}

// renamed finds the statement by which the script in our own bulk: folder gives a property its name.
var renamed = regexp.MustCompile("(?s)SET n\\.`((?:[^`]|``)*)` = n\\.(_cypherframe_[0-9a-f]{16}) ")

// restoreNames puts back the names that the importer cannot read, and tells of the rest of that script.
func (f *csvFiles) restoreNames(ctx context.Context, folder string) error {
	script, err := f.in.whole(ctx, folder+"schema.cypher")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	f.in.used = append(f.in.used, folder+"schema.cypher")
	names := map[string]string{}
	for _, found := range renamed.FindAllStringSubmatch(string(script), -1) {
		names[found[2]] = strings.NewReplacer("``", "`", `\u005C`, `\`).Replace(found[1])
	}
	for _, g := range f.groups {
		for i, h := range g.headings {
			g.headings[i].Name = cmp.Or(names[h.Name], h.Name)
		}
	}
	if strings.Contains(string(script), "\nCREATE ") {
		f.in.warnings = append(f.in.warnings, "the constraints and indexes in schema.cypher are not made: "+
			"run that script after the copy")
	}
	return err
}
