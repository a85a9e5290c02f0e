// Package folder keeps a whole graph as a folder of Parquet or CSV files and their mapping, graph.yaml.
//
// That file is data: it can hold no statement, no variable, no path outside
// the folder and no mapping that deletes. docs/guides/copying.md has the format.
package folder

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/document"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/fileio"
	names "github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/schema"
)

const (
	version       = 2
	parquetFormat = "parquet"
	manifestName  = "graph.yaml"
	checksumKey   = "checksum: "
)

// Connector opens folders in a file system. Nil takes paths and https://.
func Connector(files storage.FileSystem) graph.Connector {
	return graph.Connector{
		Source: func(ctx context.Context, at graph.Location) (graph.Source, error) {
			s := &source{folder: newFolder(files, at.URL)}
			return s, s.load(ctx)
		},
		Target: func(ctx context.Context, at graph.Location) (graph.Target, error) {
			f := newFolder(files, at.URL)
			if f.fileLike {
				if begun, _ := f.text(ctx, marker); begun == nil { // an export that has begun can be resumed
					return nil, f.errFileLike()
				}
			}
			return f, nil
		},
	}
}

type folder struct {
	files storage.FileSystem
	root  string
	// fileLike is set if the name promises a file.
	fileLike bool
}

func newFolder(files storage.FileSystem, path string) *folder {
	located, name := fileio.Locate(files, path)
	return &folder{files: located, root: strings.TrimRight(name, `/\`), fileLike: fileEnding.MatchString(name)}
}

// Close has nothing to free.
func (*folder) Close() error { return nil }

func (f *folder) path(name string) string { return f.root + "/" + name }

// manifest is graph.yaml.
type manifest struct {
	Version int               `json:"version" jsonschema:"required"`
	Tables  map[string]stored `json:"tables"`
	graph.Mapping
	FromSQL bool `json:"from_sql"`
}

// stored is the file of one table.
type stored struct {
	File   string `json:"file" jsonschema:"required"`
	Rows   int64  `json:"rows"`
	SHA256 string `json:"sha256" jsonschema:"required"`
	// Columns are those of a CSV file.
	Columns []storedColumn `json:"columns"`
	// Added names the keys of the ends. Only the marker has it.
	Added []string `json:"added"`
}

// versionFor gives the first version that can describe the tables, so that earlier releases open all that they can.
func versionFor(tables map[string]stored) int {
	for _, table := range tables {
		if strings.HasSuffix(table.File, csvEnding) || len(table.Added) > 0 {
			return version
		}
	}
	return 1
}

// text gives nil if there is no such file.
func (f *folder) text(ctx context.Context, name string) (text []byte, _ error) {
	err := fileio.ReadFile(ctx, f.files, f.path(name), func(in io.Reader) (err error) {
		text, err = io.ReadAll(io.LimitReader(in, document.MaxBytes+1))
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

// save ends a file with the checksum of its other lines.
func (f *folder) save(ctx context.Context, name string, content any) error {
	text, err := document.Encode(content, false)
	if err != nil {
		return err
	}
	if len(text)+len(checksumKey)+2*sha256.Size >= document.MaxBytes {
		return fmt.Errorf("%s would be larger than the limit of %d MiB: copy a part of the graph, or export as Parquet",
			f.path(name), document.MaxBytes>>20)
	}
	return storage.WriteFile(ctx, f.files, f.path(name), func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "%s%s%x\n", text, checksumKey, sha256.Sum256(text))
		return err
	})
}

// decode is the reverse of save. It takes the line ends of any system.
func (f *folder) decode(name string, text []byte, into any) error {
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	var head struct {
		Version int `json:"version"`
	}
	if _, _, fault := document.Decode(text, &head, nil); fault == nil && head.Version > version {
		return limit.Newer(f.path(name), head.Version, version)
	}
	at := bytes.LastIndex(text, []byte("\n"+checksumKey)) + 1
	if strings.TrimSpace(string(text[at:])) != fmt.Sprintf("%s%x", checksumKey, sha256.Sum256(text[:at])) {
		return fmt.Errorf("%s has been altered or cut short: export again; to load it with another mapping, "+
			"edit what plan prints", f.path(name))
	}
	_, faults, fault := document.Decode(text[:at], into, nil)
	if fault != nil {
		faults = append(faults, *fault)
	}
	if len(faults) > 0 {
		return fmt.Errorf("%s, line %d: %s", f.path(name), faults[0].Line, faults[0].Message)
	}
	return nil
}

// destructive finds the entries of a mapping that a folder may not hold.
func destructive(m *graph.Mapping) (faults []graph.Fault) {
	for _, s := range m.Steps() {
		erases := s.Nodes != nil && s.Nodes.Nulls == schema.RemoveOnNull
		if r := s.Relationships; r != nil {
			erases = r.Nulls == schema.RemoveOnNull || r.Replace != "" && r.Replace != schema.ReplaceNone
		}
		if erases || s.Mode() == schema.Delete {
			faults = append(faults, graph.Fault{
				Path: s.Path, Message: "an export folder holds no mapping that deletes, replaces or removes",
			})
		}
	}
	return faults
}

const marker = names.Incomplete
