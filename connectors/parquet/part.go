package parquet

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/storage"
)

// part is one file of a table. It is closed between the reading of its footer
// and of its rows, since a table can have more parts than a process has files.
type part struct {
	name     string
	checksum uint32 // of the footer
	rows     int64
	groups   []rowGroup
	names    []string         // of all its columns
	columns  map[string]*node // those that are wanted
	warnings []string
}

// partReader is what it takes to make a part.
type partReader struct {
	ctx       context.Context
	file      storage.File
	footer    *footer
	cutsNanos bool // the current column has INT96 values that no unit holds
}

func openPart(ctx context.Context, files storage.FileSystem, name string, wanted func(string) bool) (*part, error) {
	file, err := files.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	p, err := (&partReader{ctx: ctx, file: file}).read(name, wanted)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	return p, nil
}

func (p *partReader) read(name string, wanted func(string) bool) (_ *part, err error) {
	defer guard(&err, damage)
	data, err := footerBytes(p.file)
	if err != nil {
		return nil, err
	}
	if p.footer, err = parseFooter(data); err != nil {
		return nil, err
	}
	root, err := parseElements(p.footer)
	if err != nil {
		return nil, err
	}
	out := &part{name: name, checksum: crc32.ChecksumIEEE(data), rows: p.footer.Rows, groups: p.footer.Groups, columns: map[string]*node{}}
	hints := decodeArrowSchema(p.footer.lookup(arrowSchemaKey))
	for _, e := range root.children {
		if out.names = append(out.names, e.Name); !wanted(e.Name) {
			continue
		}
		if out.columns[e.Name] != nil {
			return nil, fmt.Errorf("two columns are named %q: rename one, or leave them out", e.Name)
		}
		p.cutsNanos = false
		n, err := p.layout(e, levels{}, hints.named(e.Name))
		if err == nil {
			err = p.checkChunks(n)
		}
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", e.Name, err)
		}
		if out.columns[e.Name] = n; p.cutsNanos {
			out.warnings = append(out.warnings, fmt.Sprintf(
				"column %q of %s has nanoseconds beside a year outside 1678 to 2261, which no one Arrow type holds: it is cut to microseconds", e.Name, name))
		}
	}
	return out, nil
}

// checkChunks finds before the first row what would fail halfway.
func (p *partReader) checkChunks(n *node) error {
	for _, l := range n.leaves() {
		for _, group := range p.footer.Groups {
			c := group.Chunks[l.leaf.chunk].Chunk
			if c.Type != l.leaf.physical {
				return damaged("the schema has %s, and a row group %s", l.leaf.physical, c.Type)
			}
			if c.Entries < group.Rows || c.Entries > group.Rows && (l.rep == 0 || group.Rows == 0) {
				return damaged("it has %d values in a row group of %d rows", c.Entries, group.Rows)
			}
			if err := checkCodec(c.Codec); err != nil {
				return err
			}
		}
	}
	return nil
}

// reopen gives the file, if it is still the one that the part describes.
func (p *part) reopen(ctx context.Context, files storage.FileSystem) (storage.File, error) {
	file, err := files.Open(ctx, p.name)
	if err != nil {
		return nil, err
	}
	data, err := footerBytes(file)
	if err == nil && crc32.ChecksumIEEE(data) != p.checksum {
		err = errors.New("the file has changed since it was opened: read it again")
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("read %s: %w", p.name, err), file.Close())
	}
	return file, nil
}

// partitionWarnings tells of values that are only in the names of folders, as
// Hive and Spark leave them. A folder that all the parts share tells no rows apart.
func partitionWarnings(parts []*part, columns []string) []string {
	var warnings []string
	folders := func(p *part) []string { return strings.Split(filepath.ToSlash(filepath.Dir(p.name)), "/") }
	for _, folder := range folders(parts[0]) {
		key, _, found := strings.Cut(folder, "=")
		if found && !slices.Contains(columns, key) && slices.ContainsFunc(parts, func(p *part) bool { return !slices.Contains(folders(p), folder) }) {
			warnings = append(warnings, fmt.Sprintf("%q is only in the names of folders, such as %s, and is not read as a column", key, folder))
		}
	}
	return warnings
}
