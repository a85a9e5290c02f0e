package folder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/internal/parquetfile"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/content"
	names "github.com/cypherframe/cypherframe/internal/files/glob"
)

type source struct {
	*folder
	manifest
	text []byte
}

func (s *source) load(ctx context.Context) (err error) {
	if unfinished, err := s.folder.text(ctx, marker); err != nil {
		return err
	} else if unfinished != nil {
		return fmt.Errorf("the export in %s is incomplete: let it finish, or run it again with %s", s.root, diag.Resume)
	}
	if s.text, err = s.folder.text(ctx, manifestName); err != nil {
		return err
	} else if s.text == nil {
		if there, err := s.files.List(ctx, s.root); len(there) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist)) {
			return fmt.Errorf("there is nothing at %s: name an export folder, a database's file, or a URL", s.root)
		}
		return fmt.Errorf("%s is not an export folder, or is an incomplete one: it has no %s", s.root, manifestName)
	}
	if err := s.decode(manifestName, s.text, &s.manifest); err != nil {
		return err
	}
	for name, table := range s.Tables {
		if !names.Plain(table.File) {
			return fmt.Errorf("%s: the file of table %s is %s, which is not a plain name within the folder",
				s.path(manifestName), name, value.Brief(table.File))
		}
	}
	for _, fault := range destructive(&s.Mapping) {
		return fmt.Errorf("%s, %s: %s", s.path(manifestName), fault.Path, fault.Message)
	}
	return nil
}

// Describe is as in graph.Source.
func (s *source) Describe(ctx context.Context, part graph.Selection) (*graph.Layout, error) {
	var own manifest // the caller may change it
	if err := s.decode(manifestName, s.text, &own); err != nil {
		return nil, err
	}
	layout := &graph.Layout{Tables: map[string]graph.Table{}, Mapping: own.Mapping, FromSQL: own.FromSQL}
	var properties []string
	for name := range own.Tables {
		layout.Tables[name] = graph.Table{Relation: name}
		if len(part.ExcludeProperties) == 0 {
			continue
		}
		// Pieces tells what is wrong with a file.
		if rows, err := s.Read(ctx, layout.Tables[name], graph.Piece{}); err == nil {
			for _, c := range rows.Columns() {
				properties = append(properties, column.Property(c.Name, column.RelPrefix), column.Unescape(c.Name))
			}
			_ = rows.Close() // nothing was read
		}
	}
	dropAdded(layout)
	if len(part.Labels) > 0 {
		if err := s.splitByLabels(ctx, layout); err != nil {
			return nil, err
		}
	}
	layout.NoteAbsent(part, properties)
	return layout, layout.Narrow(part)
}

// Pieces checks every byte of the table's file.
func (s *source) Pieces(ctx context.Context, t graph.Table) ([]graph.Piece, error) {
	table, ok := s.Tables[t.Relation]
	switch {
	case t.Relation == "" || t.Where != "":
		return nil, errors.New("a table from an export folder is a relation, with no where: add a filter to its steps")
	case !ok:
		return nil, fmt.Errorf("%s has no table %q: it has %s", s.root, t.Relation,
			value.List(lists.SortedKeys(s.Tables)))
	}
	sum, err := s.checksum(ctx, table.File)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the export is incomplete: %s is missing", s.path(table.File))
	case err != nil:
		return nil, err
	case sum != table.SHA256:
		return nil, fmt.Errorf("%s has been altered since the export: its checksum is not the one in %s; "+
			"to load it anyway, name it as a file in what plan prints",
			s.path(table.File), manifestName)
	}
	piece := graph.Piece{Rows: table.Rows, Checksum: sum, InPlace: len(t.Cast) == 0 && t.Params[labelsParam] == nil}
	piece.Divisible = piece.InPlace && !strings.HasSuffix(table.File, csvEnding)
	return []graph.Piece{piece}, nil
}

func (f *folder) checksum(ctx context.Context, name string) (string, error) {
	file, err := f.files.Open(ctx, f.path(name))
	if err != nil {
		return "", err
	}
	sum, err := content.Checksum(ctx, file, file.Size())
	return sum, errors.Join(err, file.Close())
}

// Read is as in graph.Source.
func (s *source) Read(ctx context.Context, t graph.Table, piece graph.Piece) (*frame.Stream, error) {
	rows, err := s.open(ctx, s.Tables[t.Relation], t.Columns, piece)
	if labels := t.Params[labelsParam]; labels != nil && err == nil {
		rows, err = withLabels(rows, labelsOf(labels))
	}
	if err != nil || len(t.Cast) == 0 {
		return rows, err
	}
	return rows.Cast(t.Cast)
}

func (s *source) open(ctx context.Context, table stored, columns []string, piece graph.Piece) (*frame.Stream, error) {
	if !strings.HasSuffix(table.File, csvEnding) {
		return parquetfile.Open(ctx, s.path(table.File), parquetfile.ReadOptions{
			Storage: s.files, Columns: columns, Part: piece.Part, Parts: piece.Parts,
		})
	}
	rows, err := s.openCSV(ctx, table)
	if err != nil || len(columns) == 0 {
		return rows, err
	}
	return rows.Select(columns...)
}
