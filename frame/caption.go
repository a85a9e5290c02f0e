package frame

import (
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// caption gives the text by which a person would know a node. Names of properties match in any case and spelling.
func caption(properties map[string]any, labels []string, chosen string) string {
	if v := properties[chosen]; v != nil && chosen != "" {
		return cellText(v)
	}
	plain := func(name string) string {
		return strings.ToLower(strings.NewReplacer("_", "", " ", "", "-", "", "~", "").Replace(name))
	}
	texts := map[string]string{}
	var names, words []string
	for _, key := range lists.SortedKeys(properties) {
		switch v := properties[key].(type) {
		case nil, []any, map[string]any, []byte, value.Vector, bool:
		default:
			if column.Reserved(key) || v == "" {
				continue
			}
			texts[plain(key)] = cellText(v)
			names = append(names, plain(key))
			if _, isText := v.(string); isText {
				words = append(words, plain(key))
			}
		}
	}
	if full := strings.TrimSpace(texts["firstname"] + " " + texts["lastname"]); full != "" && texts["name"] == "" {
		return full
	}
	own := func(suffix string) []string {
		return value.MapList(labels, func(label string) string { return plain(label) + suffix })
	}
	ending := func(suffix string) []string {
		return lists.Keep(names, func(name string) bool { return strings.HasSuffix(name, suffix) })
	}
	for _, name := range slices.Concat([]string{"name"}, own("name"), []string{"title", "fullname", "displayname"},
		[]string{"username", "label", "caption", "code"}, own(""), ending("name"), ending("title"),
		[]string{"email", "id", "key"}, own("id"), words, names) {
		if text := texts[name]; text != "" {
			if len(labels) > 0 && !slices.Contains(words, name) { // a bare number says little
				return labels[0] + " " + text
			}
			return text
		}
	}
	return ":" + strings.Join(labels, ":")
}
