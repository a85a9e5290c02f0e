package csv

import (
	"slices"

	"github.com/cypherframe/cypherframe/connectors/internal/partition"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/schema"
)

// This file reads the columns that hold keys. The survey has all that it takes, so no cell is looked at again.

// stream gives the rows. Its keys can be named until it is read.
func (t table) stream(profiles []profile, warnings []string) (*frame.Stream, error) {
	t.schema = schemaOf(t.columns)
	reading := t
	producer := frame.Producer{Schema: t.schema, Next: reading.next, Close: reading.closeFile, Warnings: warnings}
	var files []partition.File
	for _, p := range t.parts {
		files = append(files, partition.File{Name: p.name, Rows: p.rows})
		producer.Rows += p.rows
	}
	producer.AsKeys = func(kinds map[string]schema.Kind) (*frame.Stream, error) {
		keyed := t
		rest := slices.Clone(warnings)
		keyed.columns = slices.Clone(t.columns)
		for i, c := range t.columns {
			kind, isKey := kinds[c.name]
			if !isKey || c.surplus || !profiles[c.at].undeclared() {
				continue
			}
			inferred := c.columnPlan
			if c.inferred != nil {
				inferred = *c.inferred
			}
			v := profiles[c.at].asKey(inferred, kind)
			keyed.columns[i] = newColumnReader(c.name, c.at, v)
			keyed.columns[i].inferred = &inferred
			rest = lists.Without(rest, c.warnings...)
			rest = append(rest, v.warnings...)
		}
		return keyed.stream(profiles, rest)
	}
	return frame.NewStream(partition.Add(producer, t.partitions, files))
}

// asKey revises what inference has made of a column. As a float, 1.10 would be the key 1.1.
func (p *profile) asKey(v columnPlan, wish schema.Kind) columnPlan {
	// The spaces around a number are no part of it.
	text := columnPlan{as: column.TextType, trims: v.as.Kind != schema.KindString}
	switch {
	case v.as.Kind == schema.KindNull:
		return v
	case wish == schema.KindString, p.zeroClash != "":
		return text
	case wish == schema.KindInteger && p.integersAsText():
		return columnPlan{as: schema.Type{Kind: schema.KindInteger}}
	case v.as.Kind != schema.KindFloat, wish == schema.KindFloat:
		return v
	case !p.codes[v.reading].notWhole && !p.forms[v.reading][notFinite] &&
		(wish == schema.KindInteger || !p.forms[v.reading][wholeNumber]):
		// pandas writes integers so where their column has a null.
		return columnPlan{as: schema.Type{Kind: schema.KindInteger}, reading: v.reading, warnings: v.warnings}
	}
	return text
}
