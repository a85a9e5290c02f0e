package kafka

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
)

// The tags of a note's selection. They are a stored format, and stay as they are whatever the options are called.
const (
	labelsTag = "--labels "
	typesTag  = "--types "
	routeTag  = "--route "
)

// selection gives the options as a note stores them. Equal options give the same text.
func (o SinkOptions) selection() string {
	var items []string
	for tag, names := range map[string][]string{labelsTag: o.Labels, typesTag: o.Types} {
		if len(names) > 0 {
			items = append(items, tag+strings.Join(lists.Sorted(names), ","))
		}
	}
	for name, topic := range o.Routes {
		items = append(items, routeTag+name+"="+topic)
	}
	slices.Sort(items)
	return strings.Join(items, " ")
}

var selectionTag = regexp.MustCompile("(?:^| )(" + labelsTag + "|" + typesTag + "|" + routeTag + ")")

// describeSelection names the options that give a stored selection.
func describeSelection(stored string) string {
	if stored == "" {
		return fmt.Sprintf("no %s, %s or %s", diag.SinkLabels, diag.SinkTypes, diag.Routes)
	}
	var settings []string
	values := selectionTag.Split(stored, -1)[1:]
	for i, tag := range selectionTag.FindAllStringSubmatch(stored, -1) {
		setting := diag.SinkLabels.Set(values[i])
		if tag[1] == typesTag {
			setting.Option = diag.SinkTypes
		} else if at := strings.LastIndex(values[i], "="); tag[1] == routeTag && at >= 0 { // no topic's name has a =
			setting = diag.Routes.SetKey(values[i][:at], values[i][at+1:])
		}
		settings = append(settings, setting.String())
	}
	return strings.Join(settings, " ")
}
