package offline

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/internal/resolve"
	"github.com/cypherframe/cypherframe/schema"
)

// cause is why a record is bad. It is put in words once its row is read again.
type cause struct {
	kind byte
	// key is a key's number, or for an end its side.
	key int
	// other is the number of a record, or for an end what it has found.
	other int64
}

const (
	duplicate = iota
	tooLong
	foldedIntoBad
	matchesSeveral
	badEnd
)

func (c cause) encode() []byte {
	return spill.AppendInt(binary.AppendUvarint([]byte{c.kind}, uint64(c.key)), c.other)
}

func (l *load) markBad(p *part, number int64, why []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.bad.Has(number) {
		return nil
	}
	l.bad.Add(number)
	if p.ofEnds { // its relationship will lack that end, and tell
		return nil
	}
	p.rejected++
	return l.causes.Add(encodeInt(number), why)
}

// describeKey spells a key's values, and names the column of the first.
func describeKey(e *mapping.Element, key []string) (values, column string) {
	var parts []string
	for _, name := range key {
		if at := slices.IndexFunc(e.Properties, func(p mapping.Property) bool { return p.Name == name }); at >= 0 {
			parts = append(parts, name+" = "+value.Brief(e.Properties[at].Value))
			column = cmp.Or(column, e.Properties[at].Column)
		} else { // a later row with its key has given it
			parts = append(parts, "its "+name)
		}
	}
	return strings.Join(parts, " and "), column
}

func (l *load) explain(p *part, e *mapping.Element, why value.Reader) graph.Reject {
	kind, why := why[0], why[1:]
	key := why.Count()
	other := spill.Int(why)
	if kind == badEnd {
		end := [...]*mapping.Element{e.Source, e.Target}[key]
		r := p.step.Relationships
		if end.Ref != nil {
			column := [...]string{r.Source.Ref, r.Target.Ref}[key]
			return mapping.Reject(graph.RejectUnmatched, column, "%s", resolve.RefCause(other, end.Ref))
		}
		values, column := describeKey(end, end.Key)
		cause := resolve.KeyCause(other, end.Tokens[0]+" node", values)
		return mapping.Reject(graph.RejectUnmatched, column, "%s", cause)
	}
	if kind == matchesSeveral {
		return mapping.Reject(graph.RejectUnmatched, "",
			"it matches more than one relationship of an earlier entry: give it the key that tells them apart")
	}
	k := l.keys.all[key]
	values, column := describeKey(e, k.given)
	if kind == tooLong {
		return mapping.Reject(graph.RejectInvalid, column,
			"%s is too long for the index of the %s", values, k.constraint())
	}
	first := partOf(l.parts(), other)
	row := fmt.Sprint("row ", other-first.base)
	if first.ofEnds {
		row = fmt.Sprint("an end in row ", (other-first.base+1)/2)
	}
	if first.step.Table != p.step.Table {
		row += " of table " + first.step.Table
	}
	if kind == foldedIntoBad {
		return mapping.Reject(graph.RejectConflict, "",
			"it has the key of %s, and together they break a constraint", row)
	}
	return mapping.Reject(graph.RejectConflict, column, "%s has %s too, against the %s", row, values, k.constraint())
}

func (k *key) constraint() schema.Constraint {
	if k.relationship {
		return schema.Constraint{Type: k.token, Properties: k.given}
	}
	return schema.Constraint{Label: k.token, Properties: k.given}
}

// reject reads again the tables that have bad rows, and deals with those as a write does.
func (l *load) reject(ctx context.Context) error {
	next, err := l.causes.Sorted()
	if err != nil {
		return err
	}
	for _, p := range l.ownParts() {
		clean := p.report.Rejected+p.rejected == 0
		if clean && l.Rejects == nil {
			continue
		}
		rows, err := l.Open(ctx, p.step.Table)
		if err != nil {
			return err
		} else if clean { // the caller still hears that there are none
			rows = rows.Head(0)
		}
		s := l.newStager(p)
		opts := mapping.Options{MaxRejects: l.MaxRejects, WorkDir: l.WorkDir, DryRun: l.dryRun}
		if l.Rejects != nil {
			opts.Rejects = func(ctx context.Context, rows *frame.Stream) error { return l.Rejects(ctx, p.step, rows) }
		}
		report, err := mapping.Render(ctx, rows, p.step, opts, func(e *mapping.Element) error {
			if err := s.encode(e); err != nil || !l.bad.Has(p.base+e.Row) {
				return err
			}
			_, why, err := next()
			if err == io.EOF { //nolint:errorlint // a cut file wraps it
				return fmt.Errorf("the cause of row %d is lost", e.Row)
			} else if err != nil {
				return err
			}
			return l.explain(p, e, why)
		})
		if err != nil {
			l.Ended(p.step, report)
			return fmt.Errorf("table %s, as %s: %w", p.step.Table, p.step, err)
		} else if !clean {
			p.report = report
		}
	}
	return nil
}

// account tells what became of each step's rows, once they are in the files.
func (l *load) account(took time.Duration) {
	for _, p := range l.ownParts() {
		r := p.report
		r.Written = p.written + p.matched
		r.Folded = p.folded
		r.Seconds = took.Seconds()
		if p.step.Nodes != nil && p.step.Nodes.Distinct {
			r.Filtered += r.Folded
			r.Folded = 0
		} else if r.Folded > 0 {
			r.Warnings = append(r.Warnings, resolve.FoldWarning(r.Folded))
		}
		r.NotAttempted = r.Read - r.Written - r.Folded - r.Filtered - r.Rejected
		if p.step.Nodes != nil {
			r.NodesCreated = p.written
		} else {
			r.RelationshipsCreated = p.written
		}
		if p.merged != nil {
			r.NodesCreated = p.merged.written
		}
		l.Ended(p.step, r)
	}
}
