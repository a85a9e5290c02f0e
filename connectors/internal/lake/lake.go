// Package lake reads the log of a Delta Lake table, which tells its columns and which of its files count.
package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/files/content"
	"github.com/cypherframe/cypherframe/internal/files/glob"
)

// Table is one version of a Delta Lake table.
type Table struct {
	Version    string
	Fields     []arrow.Field
	Partitions []glob.Partition
	// Checksum stands for what the log adds to the files: the schema and the values of the partitions.
	Checksum string
}

// Opener streams one Parquet file. Checkpoints are such files, and that package imports this one.
type Opener func(name string) (*frame.Stream, error)

// Is tells whether an error of List means that the name stands for a Delta Lake table, or a part of one.
func Is(err error) bool { return errors.As(err, new(*glob.Delta)) }

// List is that of the file system. For a Delta Lake table it gives the current files, oldest first, and the table.
func List(ctx context.Context, files storage.FileSystem, name string, open Opener) ([]string, *Table, error) {
	paths, err := files.List(ctx, name)
	found, ok := errors.AsType[*glob.Delta](err)
	if !ok {
		return paths, nil, err
	}
	r := replay{ctx: ctx, files: files, open: open, log: found.Root + glob.DeltaLog + "/", live: map[fileID]*file{}}
	var table *Table
	err = r.run(found.Log)
	if err == nil {
		paths, table, err = r.table(found)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("read the Delta Lake table %s: %w", found.Root, err)
	}
	return paths, table, nil
}

// At gives a file system in which a table has no version after the given one.
func At(files storage.FileSystem, version string) storage.FileSystem { return pinned{files, version} }

type pinned struct {
	storage.FileSystem
	version string
}

func (p pinned) List(ctx context.Context, name string) ([]string, error) {
	paths, err := p.FileSystem.List(ctx, name)
	found, ok := errors.AsType[*glob.Delta](err)
	if !ok {
		return paths, err
	}
	last, _ := strconv.ParseInt(p.version, 10, 64)
	kept := false
	found.Log = slices.DeleteFunc(found.Log, func(e glob.Entry) bool {
		entry, ok := parseName(e.Name)
		kept = kept || ok && entry.version == last
		return entry.version > last
	})
	if !kept {
		return nil, fmt.Errorf("the Delta Lake table %s no longer has version %d, with which the job began: "+
			"start the job anew", found.Root, last)
	}
	return nil, found
}

func unsupported(feature string) error {
	return fmt.Errorf("it uses %s, which cypherframe does not read: "+glob.ExportHint, feature, "delta")
}

var errLeavesFolder = unsupported("files outside its folder, as a shallow clone does")

// harmless are the features for readers that are read, or that are refused only where a table makes use of them.
var harmless = []string{
	"timestampNtz", "v2Checkpoint", "vacuumProtocolCheck", "columnMapping", "deletionVectors",
	"typeWidening", "typeWidening-preview",
	"variantType", "variantType-preview", "variantShredding", "variantShredding-preview",
}

func (r *replay) checkFeatures() error {
	if r.protocol == nil || r.metadata == nil {
		return errors.New("its log lacks the protocol or the schema: copy the table again, with all of " +
			glob.DeltaLog)
	}
	if r.protocol.MinReaderVersion > 3 {
		return unsupported(fmt.Sprintf("version %d of the protocol for readers", r.protocol.MinReaderVersion))
	}
	for _, feature := range r.protocol.ReaderFeatures {
		if !slices.Contains(harmless, feature) {
			return unsupported(fmt.Sprintf("the feature %q", feature))
		}
	}
	mode := r.metadata.Configuration["delta.columnMapping.mode"]
	if mode != "" && !strings.EqualFold(mode, "none") {
		return unsupported("column mapping (columnMapping)")
	}
	if provider := r.metadata.Format.Provider; provider != "" && !strings.EqualFold(provider, "parquet") {
		return unsupported(fmt.Sprintf("the file format %q", provider))
	}
	return nil
}

// selected gives the live files that a name stands for. A checkpoint loses the order of commits, but not the times.
func (r *replay) selected(found *glob.Delta) (files []*file, _ error) {
	for _, f := range r.live {
		switch {
		case leavesFolder(f.Path):
			return nil, errLeavesFolder
		case !found.Selects(f.Path):
		case f.DeletionVector != vector{}:
			return nil, fmt.Errorf("%w; or have Spark apply them, with REORG TABLE ... APPLY (PURGE)",
				unsupported("deletion vectors (deletionVectors)"))
		default:
			files = append(files, f)
		}
	}
	slices.SortFunc(files, func(a, b *file) int {
		return cmp.Or(cmp.Compare(a.ModificationTime, b.ModificationTime), cmp.Compare(a.Path, b.Path))
	})
	return files, nil
}

func (r *replay) table(found *glob.Delta) (paths []string, _ *Table, _ error) {
	err := r.checkFeatures()
	if err != nil {
		return nil, nil, err
	}
	files, err := r.selected(found)
	if err != nil {
		return nil, nil, err
	}
	for _, f := range files {
		paths = append(paths, found.Root+f.Path)
	}
	t := &Table{Version: strconv.FormatInt(r.version, 10)}
	t.Fields, err = parseSchema(r.metadata.SchemaString)
	if err != nil {
		return nil, nil, err
	}
	facts := []string{r.metadata.SchemaString}
	for _, name := range r.metadata.PartitionColumns {
		p, err := partition(name, t.Fields, found.Root, files)
		if err != nil {
			return nil, nil, fmt.Errorf("partition column %q: %w", name, err)
		}
		t.Partitions = append(t.Partitions, p)
		for _, path := range paths {
			facts = append(facts, value.Tagged(p.Values[path]))
		}
	}
	t.Checksum = content.Sum(facts...)
	return paths, t, nil
}
