package glob

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// Partition is a column whose values are in the names of folders, as in year=2024.
type Partition struct {
	schema.Column
	// Values has one for each file.
	Values map[string]any
}

// Partitions gives the columns in the folders between a table's name and its files.
func Partitions(name string, files []string) (partitions []Partition) {
	root, _ := Root(filepath.ToSlash(name))
	for _, file := range files {
		below, ok := strings.CutPrefix(filepath.ToSlash(file), root)
		if !ok { // the name's own wildcards stand for themselves
			continue
		}
		folders := strings.Split(below, "/")
		for _, folder := range folders[:len(folders)-1] {
			key, text, found := strings.Cut(folder, "=")
			key = unescape(key)
			if !found {
				continue
			}
			at := slices.IndexFunc(partitions, func(p Partition) bool { return p.Name == key })
			if at < 0 {
				at = len(partitions)
				partitions = append(partitions, Partition{Column: schema.Column{Name: key}, Values: map[string]any{}})
			}
			if text != "__HIVE_DEFAULT_PARTITION__" {
				partitions[at].Values[file] = unescape(text)
			}
		}
	}
	for i := range partitions {
		partitions[i].infer()
	}
	return partitions
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// infer takes a type only if it spells each value as the folder does, so that 007 stays a string.
func (p *Partition) infer() {
	for _, kind := range []schema.Kind{schema.KindInteger, schema.KindFloat, schema.KindDate, schema.KindBoolean} {
		typed := map[string]any{}
		for file, text := range p.Values {
			if v, ok := value.Parse(text.(string), kind); ok && value.Text(v) == text {
				typed[file] = v
			}
		}
		if len(typed) == len(p.Values) && len(typed) > 0 {
			p.Type.Kind = kind
			p.Values = typed
			return
		}
	}
	p.Type.Kind = schema.KindString
}
