package mapping

import (
	"errors"

	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/streaming"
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
	source := streaming.Producer(rows)
	if err := kept.Fill(source.Next, dates.Add); err != nil {
		return errors.Join(err, kept.Close())
	}
	source.Next = kept.Next
	source.Close = kept.Close
	again, err := frame.NewStream(source)
	if err != nil {
		return err
	}
	*rows = *again
	return dates.Settle()
}
