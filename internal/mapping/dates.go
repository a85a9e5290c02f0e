package mapping

import (
	"errors"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/schema"
)

// settleDates adds to the casts the order of day and month that each text column shows.
// That takes every row, so it reads the stream, and puts one with the same rows in its place.
func settleDates(rows *frame.Stream, casts map[string]schema.Type, workDir string) error {
	dates := column.NewDateSurvey(rows.ArrowSchema(), casts)
	if dates == nil {
		return nil
	}
	kept := spill.NewRecords(workDir, 32<<20)
	err := kept.Fill(func() (arrow.Record, error) {
		f, err := rows.Next()
		if err != nil {
			return nil, err
		}
		return f.Records()[0], nil
	}, dates.Add)
	if err != nil {
		return errors.Join(err, kept.Close())
	}
	again, err := frame.NewStream(frame.Producer{
		Schema: rows.ArrowSchema(), Rows: rows.Rows(), Warnings: rows.Warnings(), Next: kept.Next, Close: kept.Close,
	})
	if err != nil {
		return err
	}
	*rows = *again
	return dates.Settle()
}
