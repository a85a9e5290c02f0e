package csv

import (
	"errors"
	"fmt"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// place is a line of a file.
type place struct {
	file string
	line int
}

func (p place) String() string { return fmt.Sprintf("%s, line %d", value.Printable(p.file), p.line) }

// lineError is a fault in a file's text. Its column is 0 where the whole row is at fault.
type lineError struct {
	line, column int
	why          string
}

func (e *lineError) Error() string {
	if e.column == 0 {
		return fmt.Sprintf("line %d: %s", e.line, e.why)
	}
	return fmt.Sprintf("line %d, column %d: %s", e.line, e.column, e.why)
}

func errorAt(line, column int, format string, args ...any) error {
	return &lineError{line: line, column: column, why: fmt.Sprintf(format, args...)}
}

func isLineError(err error) bool { return errors.As(err, new(*lineError)) }

// inFile puts the file's name before an error.
func inFile(name string, err error) error {
	if err == nil {
		return nil
	}
	if isLineError(err) {
		return fmt.Errorf("%s, %w", value.Printable(name), err)
	}
	return fmt.Errorf("%s: %w", value.Printable(name), err)
}
