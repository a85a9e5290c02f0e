package csv

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/cypherframe/cypherframe/internal/fileio"
)

// Dialect is how a file is split, for Scan.
type Dialect struct {
	// Delimiter is a comma unless set.
	Delimiter rune
	// Quote is " unless set.
	Quote byte
	// Backslash lets \" stand for a quote inside quotes, as "" does.
	Backslash bool
}

// Cell is one field of a row.
type Cell struct {
	Text   string
	Quoted bool
}

// Scan gives each row of one file as text, and guesses nothing. It is for a format that has its own headings or types.
// Of the options it uses Storage and Encoding. It reuses the slice of cells, and a blank line is one empty cell.
func Scan(ctx context.Context, name string, d Dialect, opts ReadOptions, each func(line int, row []Cell) error) error {
	files, name := fileio.Locate(opts.Storage, name)
	checked, err := ReadOptions{Encoding: opts.Encoding}.check()
	if err != nil {
		return err
	}
	file, err := files.Open(ctx, name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	l := layout{delimiter: string(cmp.Or(d.Delimiter, ',')), quotes: doubledQuotes}
	if d.Backslash {
		l.quotes = eitherQuotes
	}
	s, err := newScanner(ctx, file, checked.encoding, l)
	if err != nil {
		return inFile(name, err)
	}
	s.quote = cmp.Or(d.Quote, '"')
	s.fixed = true
	var row []Cell
	for {
		if err := s.next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return inFile(name, err)
		}
		row = row[:0]
		for _, c := range s.cells {
			row = append(row, Cell{c.text, c.quoted})
		}
		if err := each(s.line, row); err != nil {
			return err
		}
	}
}
