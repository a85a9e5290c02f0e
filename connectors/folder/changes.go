package folder

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	names "github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/internal/files/remote"
)

const (
	journalVersion = 1
	// journalName starts as the names do that readers of a folder pass over.
	journalName = "_sync.json"
)

// journal is the position of a folder of changes.
type journal struct {
	Version int    `json:"version"`
	Source  string `json:"source"`
	// Owner is the run that may go on.
	Owner    string `json:"owner"`
	Files    int64  `json:"files"`
	Position string `json:"position"`
	// Next is the position once the next file is there.
	Next string `json:"next,omitempty"`
}

type changes struct {
	*folder
	journal
	// owner is this run, once it has opened the folder.
	owner string
}

// NewSink gives a sink that adds a Parquet file to a folder for each batch, with the columns of change.Table. Nil takes
// paths. The path is the sink's name, so give one that holds from any working folder.
func NewSink(files storage.FileSystem, path string) change.Sink {
	return &changes{folder: newFolder(files, path)}
}

func (c *changes) Name() string { return "the folder " + c.root }

func (c *changes) nextFile() string { return c.path(fmt.Sprintf("changes-%010d.parquet", c.Files+1)) }

// stored gives nil if there is no journal.
func (c *changes) stored(ctx context.Context) (*journal, error) {
	text, err := c.text(ctx, journalName)
	if text == nil || err != nil {
		return nil, err
	}
	found := new(journal)
	switch err := json.Unmarshal(text, found); {
	case found.Version > journalVersion:
		return nil, limit.Newer(c.path(journalName), found.Version, journalVersion)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w", c.path(journalName), err)
	}
	return found, nil
}

// Open claims the folder. After an outage it takes nothing back from a later run.
func (c *changes) Open(ctx context.Context, session *change.Session) (_ string, failure error) {
	defer c.classify(&failure)
	found, err := c.stored(ctx)
	switch {
	case err != nil:
		return "", err
	case found == nil && c.fileLike:
		return "", c.errFileLike()
	case found == nil:
		if _, err := c.files.List(ctx, c.root); err == nil || errors.Is(err, names.ErrLayout) {
			return "", fmt.Errorf("%s is not empty, and has no %s: choose a new folder", c.Name(), journalName)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return "", err
		} else if err := c.files.MakeFolder(ctx, c.root); err != nil {
			return "", err
		}
		found = &journal{}
	case found.Source != session.Source && found.Position+found.Next != "":
		return "", fmt.Errorf("%s holds the changes of %s: choose a new folder", c.Name(), found.Source)
	case c.owner != "" && found.Owner != c.owner:
		return "", change.ErrTakenOver
	}
	c.journal = *found
	if c.Next != "" {
		_, err = c.files.List(ctx, c.nextFile())
		if err == nil {
			c.Files++
			c.Position = c.Next
		} else if !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	c.Version = journalVersion
	c.Source = session.Source
	c.Owner = cmp.Or(c.owner, rand.Text())
	c.Next = ""
	if err := c.save(ctx, func() error { return nil }); err != nil {
		return "", err
	}
	c.owner = c.Owner
	return c.Position, nil
}

// Apply commits by the file's rename. It looks for another owner just before each rename, since a folder has no lock.
func (c *changes) Apply(ctx context.Context, b *change.Batch) (failure error) {
	defer c.classify(&failure)
	hold := func() error {
		found, err := c.stored(context.WithoutCancel(ctx))
		if err == nil && (found == nil || found.Owner != c.owner) {
			return change.ErrTakenOver
		}
		return err
	}
	if len(b.Events) > 0 {
		c.Next = b.Position
		if err := c.save(ctx, hold); err != nil {
			return err
		}
		rows, err := change.Table(ctx, b.Events)
		if err == nil {
			err = parquet.Write(ctx, c.nextFile(), rows,
				parquet.WriteOptions{Storage: &guarded{c.files, io.Discard, hold}})
		}
		if err != nil {
			return err
		}
		c.Files++
	}
	c.Position = b.Position
	c.Next = ""
	return c.save(context.WithoutCancel(ctx), hold)
}

// classify marks an outage, but not at the start, where a wrong address must show at once.
func (c *changes) classify(err *error) {
	if c.owner != "" && remote.Outage(*err) {
		*err = fmt.Errorf("%s is %w: %w", c.Name(), change.ErrUnavailable, *err)
	}
}

func (c *changes) save(ctx context.Context, hold func() error) error {
	return storage.WriteFile(ctx, &guarded{c.files, io.Discard, hold}, c.path(journalName), func(w io.Writer) error {
		return json.NewEncoder(w).Encode(c.journal)
	})
}
