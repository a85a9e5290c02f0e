package parquetfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/parquet-go/parquet-go/format"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/pandas"
)

// part is one open file of a table.
type part struct {
	ctx      context.Context
	name     string
	file     storage.File
	footer   *footer
	checksum uint32 // of the footer

	names     []string         // of all its columns
	columns   map[string]*node // those that are wanted
	index     *pandas.Index    // a column that is only in the metadata
	metadata  arrow.Metadata
	warnings  []string
	cutsNanos bool // the column being laid out has INT96 values that no unit holds
}

// source is where the parts of a table are, and what is wanted of them.
type source struct {
	ctx    context.Context
	files  storage.FileSystem
	wanted map[string]bool // empty for all the columns

	declared declared
}

func (s source) open(name string) (*part, error) {
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	file, err := s.files.Open(s.ctx, name)
	if err != nil {
		return nil, err
	}
	p := &part{ctx: s.ctx, name: name, file: file, columns: map[string]*node{}}
	if err := p.describe(s); err != nil {
		return nil, errors.Join(fmt.Errorf("read %s: %w", name, err), file.Close())
	}
	return p, nil
}

// describe fills in what the footer tells.
func (p *part) describe(s source) (err error) {
	defer recoverAs(&err, damage)
	data, err := footerBytes(p.file)
	if err != nil {
		return err
	}
	p.checksum = crc32.ChecksumIEEE(data)
	if p.footer, err = parseFooter(data); err != nil {
		return err
	}
	root, err := parseElements(p.footer)
	if err != nil {
		return err
	}
	hints, err := decodeArrowSchema(p.footer.lookup(arrowSchemaKey))
	if err != nil {
		p.warn("the Arrow schema in %s is damaged, so its datetimes are given in UTC and its metadata is lost", p.name)
	}
	p.metadata = hints.Metadata
	for _, e := range root.children {
		h := hints.Named(e.Name)
		field, listed := s.declared[strings.ToLower(e.Name)]
		if listed {
			e.Name = field.Name
		} else if s.declared != nil {
			continue // such as the ids by which a writer tracks rows
		}
		p.names = append(p.names, e.Name)
		if len(s.wanted) > 0 && !s.wanted[e.Name] {
			continue
		}
		if len(p.columns) == limit.Columns {
			return fmt.Errorf("it has more than %s: choose some with %s", value.Count(limit.Columns, "column"),
				diag.Columns)
		}
		if err := p.addColumn(e, h); err != nil {
			return fmt.Errorf("column %q: %w", e.Name, err)
		}
		if n := p.columns[e.Name]; listed {
			n.field = conform(n.field, field)
		}
	}
	if s.declared != nil {
		p.metadata = arrow.Metadata{} // it tells of one write, not of the table
	} else {
		p.findIndex()
	}
	return nil
}

func (p *part) findIndex() {
	entry, _ := p.metadata.GetValue(pandas.Key)
	index := pandas.Parse(cmp.Or(p.footer.lookup(pandas.Key), entry), p.names)
	if index.IsCustom() {
		p.metadata = pandas.Without(p.metadata)
	}
	index, warnings := index.Fit(p.name, p.footer.Rows)
	p.index = index
	p.warnings = append(p.warnings, warnings...)
	if index.IsCustom() {
		p.names = append(p.names, index.Name)
	}
}

func (p *part) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

func (p *part) addColumn(e *element, h hint) error {
	if p.columns[e.Name] != nil {
		return errors.New("two columns have this name: rename one, or leave them out")
	}
	p.cutsNanos = false
	n, err := p.layout(e, levels{}, h)
	if err != nil {
		return err
	}
	if p.cutsNanos {
		p.warn("column %q of %s has nanoseconds beside a year outside 1678 to 2261, which no one Arrow type holds: "+
			"it is cut to microseconds", e.Name, p.name)
	}
	p.columns[e.Name] = n
	return nil
}

// checkChunks finds before the first row what would fail halfway.
func (p *part) checkChunks(l *leaf, at levels) error {
	for _, group := range p.footer.Groups {
		c := group.Chunks[l.chunk].Chunk
		if c.Type != l.physical {
			return damaged("the schema has %s, and a row group %s", l.physical, c.Type)
		}
		if c.Entries < group.Rows || c.Entries > group.Rows && (at.rep == 0 || group.Rows == 0) {
			return damaged("it has %d values in a row group of %d rows", c.Entries, group.Rows)
		}
		if codecs[c.Codec] == nil && c.Codec != format.Lz4 && c.Codec != format.Lz4Raw {
			return fmt.Errorf("it is compressed with %s, which cannot be read: "+
				"write the file again with zstd or snappy", c.Codec)
		}
	}
	return nil
}
