// Package mapping turns the rows of a table into nodes and relationships, or into rejects. It needs no server.
//
// A Tally opens a Table, to which a mapping is then bound. As the Tally reads, the bound mapping gives each row
// either as bytes, for a write to sort, or as an Element.
package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/schema"
)

// ErrFiltered is given for a row that is neither good nor bad.
var ErrFiltered = errors.New("the mapping leaves the row out")

// ErrMapping is as in package write.
var ErrMapping = errors.New("invalid mapping")

var errRefAlone = errors.New("a ref links the tables of a pipeline: a single write needs a key")

// Choose checks a setting against its choices, of which the first is the default.
func Choose[S ~string](name string, setting *S, choices ...S) error {
	*setting = cmp.Or(*setting, choices[0])
	if !slices.Contains(choices, *setting) {
		return fmt.Errorf("%s must be one of %q, not %q", name, choices, *setting)
	}
	return nil
}

func checkLabel(label string) error {
	if label == neo.LedgerLabel {
		return fmt.Errorf("the label %s is kept for cypherframe's own nodes", label)
	}
	if err := neo.CheckName(label); err != nil {
		return fmt.Errorf("label or type: %w", err)
	}
	return nil
}

func checkMode(mode *schema.Mode) error {
	return Choose("mode", mode, schema.Merge, schema.Create, schema.Update, schema.Delete)
}

// Creates tells whether a mode may make an entity.
func Creates(mode schema.Mode) bool { return mode == schema.Merge || mode == schema.Create }

// tokenColumn finds a column of labels or types.
func tokenColumn(t *Table, name, purpose string, lists bool) (*Input, error) {
	in, err := t.use(name, purpose)
	if err != nil {
		return nil, err
	}
	kind := in.Type.Kind
	if kind == schema.KindList && lists {
		kind = in.Type.Elem.Kind
	}
	if kind != schema.KindString && kind != schema.KindNull {
		return nil, fmt.Errorf("%s: column %q is %s, not string: add %s",
			purpose, name, in.Type, diag.Cast.SetKey(name, "string"))
	}
	return in, nil
}
