package lake

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/fileio"
	"github.com/cypherframe/cypherframe/internal/files/glob"
)

// action is a line of a commit, or a row of a checkpoint. The other kinds do not change what a reader sees.
type action struct {
	Add, Remove, Sidecar *file
	MetaData             *metadata
	Protocol             *protocol
}

type file struct {
	Path             string
	PartitionValues  map[string]string
	ModificationTime int64
	DeletionVector   vector
}

type vector struct {
	StorageType, PathOrInlineDv string
	Offset                      int64
}

// fileID has the vector, since one commit can remove a file and add it with another vector, in either order.
type fileID struct {
	path   string
	vector vector
}

type metadata struct {
	Format           struct{ Provider string }
	SchemaString     string
	PartitionColumns []string
	Configuration    map[string]string
}

type protocol struct {
	MinReaderVersion int
	ReaderFeatures   []string
}

// entry is a commit, or one of the parts of a checkpoint.
type entry struct {
	version int64
	parts   int // 0 for a commit
}

var logName = regexp.MustCompile(
	`^(\d{20})\.(?:json|(checkpoint)\.(?:parquet|\d{10}\.(\d{10})\.parquet|[[:xdigit:]-]{36}\.(?:json|parquet)))$`)

func parseName(name string) (e entry, ok bool) {
	m := logName.FindStringSubmatch(name)
	if m == nil {
		return e, false
	}
	if m[2] != "" {
		e.parts, _ = strconv.Atoi(m[3])
		e.parts = max(e.parts, 1)
	}
	version, err := strconv.ParseInt(m[1], 10, 64)
	e.version = version
	return e, err == nil
}

// replay is the state of a table, as far as its log has been read.
type replay struct {
	ctx   context.Context
	files storage.FileSystem
	open  Opener
	log   string

	version  int64
	protocol *protocol
	metadata *metadata
	live     map[fileID]*file
	sidecars []string
}

// run reads the last checkpoint that has all its parts, and the commits after it.
func (r *replay) run(log []glob.Entry) error {
	names := map[entry][]string{}
	start := entry{version: -1}
	last := int64(-1)
	for _, found := range log {
		e, ok := parseName(found.Name)
		if !ok {
			continue
		}
		names[e] = append(names[e], found.Name)
		last = max(last, e.version)
		if len(names[e]) == e.parts && e.version > start.version {
			start = e
		}
	}
	if last < 0 {
		return fmt.Errorf("%s has no commit: wait for its writer, or copy the table again", glob.DeltaLog)
	}
	err := r.checkpoint(names[start][:start.parts])
	for r.version = start.version; r.version < last && err == nil; r.version++ {
		commit := names[entry{version: r.version + 1}]
		if commit == nil {
			return fmt.Errorf("its log lacks version %d: copy the table again, with all of %s", r.version+1,
				glob.DeltaLog)
		}
		err = r.read(commit[0], r.apply)
	}
	return err
}

func (r *replay) checkpoint(parts []string) error {
	apply := func(a action) error {
		a.Remove = nil // only a note for whoever cleans up
		return r.apply(a)
	}
	for _, name := range parts {
		err := r.read(name, apply)
		if err != nil {
			return err
		}
	}
	for _, name := range r.sidecars {
		err := r.read("_sidecars/"+name, apply)
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *replay) apply(a action) error {
	for _, f := range []*file{a.Add, a.Remove, a.Sidecar} {
		if f == nil {
			continue
		}
		plain, err := url.PathUnescape(f.Path)
		if err != nil || plain == "" {
			return fmt.Errorf("the log is damaged: %q is not a path", f.Path)
		}
		f.Path = path.Clean(plain)
	}
	if a.Remove != nil {
		id := fileID{a.Remove.Path, a.Remove.DeletionVector}
		if r.live[id] == nil && leavesFolder(id.path) { // it may be another name of a live file
			return errLeavesFolder
		}
		delete(r.live, id)
	}
	if a.Add != nil {
		r.live[fileID{a.Add.Path, a.Add.DeletionVector}] = a.Add
	}
	if a.Sidecar != nil {
		r.sidecars = append(r.sidecars, path.Base(a.Sidecar.Path))
	}
	r.metadata = cmp.Or(a.MetaData, r.metadata)
	r.protocol = cmp.Or(a.Protocol, r.protocol)
	return nil
}

var absolute = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]*:)?[/\\]`)

// leavesFolder tells a path that leaves the table's folder. To follow it would let a log name any file or host.
func leavesFolder(name string) bool {
	return absolute.MatchString(name) || slices.Contains(strings.Split(strings.ReplaceAll(name, `\`, "/"), "/"), "..")
}

const longestAction = 64 << 20

func (r *replay) read(name string, apply func(action) error) error {
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	decode := func(text []byte) error {
		var a action
		err := json.Unmarshal(text, &a)
		if err != nil {
			return fmt.Errorf("%s in its log is damaged (%w): copy the table again", name, err)
		}
		return apply(a)
	}
	if !strings.HasSuffix(name, ".json") {
		return r.readRows(name, decode)
	}
	return fileio.ReadFile(r.ctx, r.files, r.log+name, func(text io.Reader) error {
		lines := bufio.NewScanner(text)
		lines.Buffer(nil, longestAction)
		for lines.Scan() && lines.Err() == nil {
			if len(bytes.TrimSpace(lines.Bytes())) == 0 {
				continue
			}
			err := decode(lines.Bytes())
			if err != nil {
				return err
			}
		}
		if errors.Is(lines.Err(), bufio.ErrTooLong) {
			return unsupported(fmt.Sprintf("a line of more than %d MiB in %s", longestAction>>20, name))
		}
		return lines.Err()
	})
}

// readRows gives each row of a checkpoint as the line that a commit would have.
func (r *replay) readRows(name string, decode func([]byte) error) error {
	rows, err := r.open(r.log + name)
	if err != nil {
		return err
	}
	kinds := slices.DeleteFunc(column.Names(rows.ArrowSchema()), func(kind string) bool {
		return !slices.Contains([]string{"add", "sidecar", "metaData", "protocol"}, kind)
	})
	rows, err = rows.Select(kinds...)
	if err != nil {
		return fmt.Errorf("%s in its log is damaged (%w): copy the table again", name, err)
	}
	return rows.EachRow(func(row *frame.Row) error {
		cells := row.Map()
		if add, ok := cells["add"].(map[string]any); ok { // these are large, or have values that JSON has not
			delete(add, "stats")
			delete(add, "stats_parsed")
			delete(add, "partitionValues_parsed")
		}
		text, err := json.Marshal(cells)
		if err != nil {
			return err
		}
		return decode(text)
	})
}
