package graphfile

import (
	"regexp"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file finds the types that a format has turned into text.

// lostTypes is a set of those that a property's texts may have had.
type lostTypes int

const (
	// Lists and points are restored where all the texts of a column are such, since JSON shows what it is.
	lostLists lostTypes = 1 << iota
	lostPoints
	// The others stay text, and a plan advises a cast.
	lostTimes
	lostNumbers
)

// profile is what the values of one column have in common.
type profile struct {
	lost  lostTypes
	count int64
	lists int64
	// seems is the type that they all look like, or "".
	seems   string
	lastRow int64
}

const (
	seemsList  = "list"
	seemsPoint = "point"
)

func (p *profile) add(v any) {
	p.count++
	if _, isList := v.([]any); isList {
		p.lists++
	}
	if p.lost == 0 || p.count > 1 && p.seems == "" {
		return
	}
	own := p.lost.guess(v)
	switch {
	case p.count == 1:
		p.seems = own
	case own == "integer" && p.seems == "float", own == "float" && p.seems == "integer":
		p.seems = "float"
	case own != p.seems:
		p.seems = ""
	}
}

// restores tells that the column's texts are JSON.
func (p *profile) restores() bool { return p.seems == seemsList || p.seems == seemsPoint }

// These take only Java's own spelling, so a code such as 007 is no number.
var (
	javaInteger = regexp.MustCompile(`^(0|-?[1-9]\d{0,17})$`)
	javaFloat   = regexp.MustCompile(`^(-?(0|[1-9]\d*)\.\d+(E-?\d+)?|NaN|-?Infinity)$`)
	timeKinds   = []schema.Kind{
		schema.KindDate, schema.KindLocalDateTime, schema.KindDateTime, schema.KindLocalTime, schema.KindTime,
		schema.KindDuration,
	}
)

func (lost lostTypes) guess(v any) string {
	if list, ok := v.([]any); ok && len(list) > 0 {
		items := profile{lost: lost & lostTimes}
		for _, item := range list {
			items.add(item)
		}
		if items.seems != "" {
			return items.seems + "[]"
		}
	}
	text, _ := v.(string)
	switch {
	case text == "":
		return ""
	case lost&lostLists != 0 && text[0] == '[' && restore(text) != nil:
		return seemsList
	case lost&lostPoints != 0 && text[0] == '{' && restore(text) != nil:
		return seemsPoint
	case lost&lostNumbers == 0:
	case javaInteger.MatchString(text):
		return "integer"
	case javaFloat.MatchString(text):
		return "float"
	case text == "true" || text == "false":
		return "boolean"
	}
	for _, kind := range timeKinds {
		if _, ok := value.Parse(text, kind); ok && lost&lostTimes != 0 && !strings.Contains(text, " ") {
			return kind.String()
		}
	}
	return ""
}

// restore gives the list or the point that APOC has written as JSON, or nil.
func restore(text string) any {
	v, err := value.ParseJSON(text)
	if err != nil {
		return nil
	}
	v = withPoints(v)
	if value.KindOf(v) == schema.KindMap || value.Check(v) != nil || value.Storable(v) != nil {
		return nil
	}
	return v
}

// withPoints makes points of the objects that are such, alone or in a list.
func withPoints(v any) any {
	switch v := v.(type) {
	case []any:
		return value.MapList(v, withPoints)
	case map[string]any:
		if point, ok := value.Parse(value.Text(v), schema.KindPoint); ok && v["crs"] != nil {
			return point
		}
	}
	return v
}
