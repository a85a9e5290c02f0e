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

// lineError is a fault in a file's text, which starts with its place.
type lineError struct{ error }

// errorAt takes the column 0 where the whole row is at fault.
func errorAt(line, column int, format string, args ...any) error {
	why := fmt.Sprintf(format, args...)
	if column == 0 {
		return lineError{fmt.Errorf("line %d: %s", line, why)}
	}
	return lineError{fmt.Errorf("line %d, column %d: %s", line, column, why)}
}

func isLineError(err error) bool { return errors.As(err, new(lineError)) }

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
