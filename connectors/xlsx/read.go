// Package xlsx reads and writes Excel workbooks. A sheet is a table, whose cells keep their own types.
// The rules are in docs/reference/excel.md.
package xlsx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/csv"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/fileio"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/internal/streaming"
	"github.com/cypherframe/cypherframe/schema"
)

// inMemory is how much of each kind of scratch data stays off the disk.
const inMemory = 16 << 20

// ReadOptions are the options of Open.
type ReadOptions struct {
	// Storage holds the files. Nil takes paths and https://.
	Storage storage.FileSystem
	// Sheet is a sheet's name, or its number from 1. Empty is the only one that has data.
	Sheet string
	// Table has the options that a sheet shares with CSV, such as HeaderLine, Null and Cast.
	// Its Storage is ignored, and so are those for splitting and decoding text.
	Table csv.ReadOptions
	// WorkDir holds the cells while they are read. Empty is the system's temporary folder.
	WorkDir string
}

// Open reads a sheet of a workbook, or of each in a folder or a glob, as one table.
func Open(ctx context.Context, name string, opts ReadOptions) (*frame.Stream, error) {
	files, name := fileio.Locate(opts.Storage, name)
	// With no mark, the cells' own 1.234 could be taken for thousands.
	opts.Table.Decimal = cmp.Or(opts.Table.Decimal, '.')
	s := &sheets{FileSystem: files, opts: opts, kept: spill.NewFile(opts.WorkDir, inMemory), byName: map[string]*grid{}}
	opts.Table.Storage = s
	rows, err := csv.Open(ctx, name, opts.Table)
	if err != nil {
		return nil, errors.Join(err, s.kept.Close())
	}
	return s.stream(rows)
}

// Sheets names the sheets of one workbook that have data.
func Sheets(ctx context.Context, name string, opts ReadOptions) (shown, hidden []string, _ error) {
	files, name := fileio.Locate(opts.Storage, name)
	file, err := files.Open(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	var found [2][]sheet
	b, err := openBook(ctx, file, opts)
	if err == nil {
		found[0], found[1], err = b.filled()
		err = errors.Join(err, b.close())
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", value.Printable(name), err)
	}
	nameOf := func(s sheet) string { return s.Name }
	return value.MapList(found[0], nameOf), value.MapList(found[1], nameOf), nil
}

// stream adds the workbooks' warnings to their rows, and frees their cells when the last stream of them is closed.
func (s *sheets) stream(rows *frame.Stream) (*frame.Stream, error) {
	s.streams++
	p := streaming.Producer(rows)
	p.Warnings = slices.Concat(s.warnings, p.Warnings)
	p.AsKeys = func(kinds map[string]schema.Kind) (*frame.Stream, error) {
		typed, err := rows.AsKeys(kinds)
		if err != nil {
			return nil, err
		}
		rows = nil // it is closed, or else it is the new stream's
		return s.stream(typed)
	}
	p.Close = func() error {
		s.streams--
		if s.streams > 0 {
			return rows.Close()
		}
		return errors.Join(rows.Close(), s.kept.Close())
	}
	return frame.NewStream(p)
}

// sheets opens each workbook as the grid of its chosen sheet, which it unpacks once.
type sheets struct {
	storage.FileSystem
	opts     ReadOptions
	kept     *spill.File
	byName   map[string]*grid
	warnings []string
	streams  int
}

// List leaves out the lock file that Excel keeps beside an open workbook.
func (s *sheets) List(ctx context.Context, name string) ([]string, error) {
	names, err := s.FileSystem.List(ctx, name)
	if len(names) < 2 {
		return names, err
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return strings.HasPrefix(name[strings.LastIndexAny(name, `/\`)+1:], "~$")
	}), err
}

func (s *sheets) Open(ctx context.Context, name string) (storage.File, error) {
	if known := s.byName[name]; known != nil {
		return known, nil
	}
	file, err := s.FileSystem.Open(ctx, name)
	if err != nil || name == s.opts.Table.HeaderFile && !strings.HasSuffix(name, "."+content.Workbook) {
		return file, err
	}
	found, warnings, err := s.unpack(ctx, file)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, fmt.Errorf("%s: %w", value.Printable(name), err)
	}
	for _, text := range warnings {
		s.warnings = append(s.warnings, value.Printable(name)+": "+text)
	}
	s.byName[name] = found
	return found, nil
}

func (s *sheets) unpack(ctx context.Context, file storage.File) (_ *grid, warnings []string, err error) {
	b, err := openBook(ctx, file, s.opts)
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, b.close()) }()
	chosen, warnings, err := b.choose(s.opts.Sheet)
	if err != nil {
		return nil, nil, err
	}
	r := &sheetReader{book: b, grid: grid{types: b.types}, kept: s.kept}
	start := s.kept.Size()
	if err := r.read(chosen); err != nil {
		return nil, nil, fmt.Errorf("sheet %q: %w", chosen.Name, err)
	}
	found := r.grid // without the reader, which holds the book
	found.SectionReader, err = s.kept.Section(start, s.kept.Size()-start)
	return &found, append(warnings, r.warnings()...), err
}
