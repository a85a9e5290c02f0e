package glob

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/cypherframe/cypherframe/internal/base/diag"
)

// This file tells the tables of a data lake. Their folders keep the files of deleted and outdated rows,
// so a listing must not pass for the table.

// DeltaLog is the folder that tells which files make a Delta Lake table.
const DeltaLog = "_delta_log"

// Delta is the error of List for a name that stands for a Delta Lake table, or for a part of one.
// It has what a reader of the log needs.
type Delta struct {
	// Root is the table's folder, and ends in a slash.
	Root string
	Log  []Entry

	below    string // the way from Root to the folder that was named
	patterns []string
}

func (d *Delta) Error() string {
	return d.Root + " is a Delta Lake table, which can only be read, and only as Parquet"
}

func (d *Delta) Unwrap() error { return ErrLayout }

// Selects tells whether the name stands for a file, whose path is given from Root.
func (d *Delta) Selects(file string) bool {
	if d.patterns == nil {
		return strings.HasPrefix(file, d.below)
	}
	return !errors.Is(listAlone(d.below, d.patterns, file), fs.ErrNotExist)
}

// ExportHint is the way out for a table that cannot be read from its files.
const ExportHint = "export it to plain Parquet, as with Spark's " +
	`spark.read.format(%q).load(TABLE).write.parquet(FOLDER), and name that folder`

func unsupportedTable(folder, product, format string) error {
	return diag.Errorf(ErrLayout, "%s belongs to %s table, whose files also hold deleted and outdated rows: "+
		ExportHint, folder, product, format)
}

// check gives an error if the files that a walk finds in a folder are those of a lake table.
func (w *walk) check(folder string, entries []Entry) error {
	err := w.lake(folder, entries)
	if err == nil && folder == w.root {
		return w.checkParents(folder)
	}
	if _, ok := errors.AsType[*Delta](err); ok && folder != w.root {
		return diag.Errorf(ErrLayout, "%s reaches into the Delta Lake table %s, "+
			"whose files also hold deleted and outdated rows: name that folder alone", w.name, folder)
	}
	return err
}

// lake gives an error if the entries show that their folder is a lake table's.
func (w *walk) lake(folder string, entries []Entry) error {
	// A Delta table can have the metadata of the others too.
	if slices.Contains(entries, Entry{Name: DeltaLog, Folder: true}) {
		log, err := w.read(folder + DeltaLog + "/")
		if err != nil {
			return err
		}
		return &Delta{Root: folder, Log: log}
	}
	if slices.ContainsFunc(entries, isHudiMarker) {
		return unsupportedTable(folder, "a Hudi", "hudi")
	}
	if slices.Contains(entries, Entry{Name: "_spark_metadata", Folder: true}) {
		return diag.Errorf(ErrLayout, "%s is the output of a Spark stream, whose files also hold the rows of batches "+
			"that failed: export it, as with spark.read.parquet(TABLE).write.parquet(FOLDER)", folder)
	}
	if slices.Contains(entries, Entry{Name: "metadata", Folder: true}) {
		return w.iceberg(folder)
	}
	return nil
}

// isHudiMarker tells the folder of a table's timeline, and the file that marks each of its partitions.
func isHudiMarker(e Entry) bool {
	return e.Name == ".hoodie" || strings.HasPrefix(e.Name, ".hoodie_partition_metadata")
}

func (w *walk) iceberg(folder string) error {
	entries, err := w.peek(folder + "metadata/")
	for _, e := range entries {
		if strings.HasSuffix(strings.TrimSuffix(e.Name, ".gz"), ".metadata.json") {
			return unsupportedTable(folder, "an Iceberg", "iceberg")
		}
	}
	return err
}

// peek lists a folder that the user has not named, and so may have no right to.
func (w *walk) peek(folder string) ([]Entry, error) {
	entries, err := w.read(folder)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return entries, err
}

// checkParents gives an error if a folder is a partition, or the data folder, of a lake table.
// It does not list the folders above, which can be huge.
func (w *walk) checkParents(folder string) error {
	if !strings.Contains(folder, "://") {
		folder = resolved(folder+".") + "/"
	}
	for above := folder; ; {
		var name string
		above, name = path.Split(strings.TrimSuffix(above, "/"))
		if strings.HasSuffix(above, "://") || name != "data" && !strings.Contains(name, "=") {
			return nil
		}
		if name == "data" {
			return w.iceberg(above)
		}
		log, err := w.peek(above + DeltaLog + "/")
		if err != nil {
			return err
		}
		if len(log) > 0 {
			return &Delta{Root: above, Log: log, below: folder[len(above):]}
		}
	}
}

// holdsData tells whether a glob has matched files of the kinds that lake tables are made of.
func holdsData(files []string) bool {
	return slices.ContainsFunc(files, func(name string) bool {
		return slices.Contains([]string{".parquet", ".orc", ".avro"}, path.Ext(name))
	})
}
