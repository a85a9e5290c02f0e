package folder_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/folder"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/connectors/storage"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// failing refuses to create one file, by its number.
type failing struct {
	storage.Local
	left int
}

func (f *failing) Create(ctx context.Context, name string) (storage.Writer, error) {
	f.left--
	if f.left == -1 {
		return nil, errors.New("the disk is full")
	}
	return f.Local.Create(ctx, name)
}

func TestChangesAndTheirPositionLandTogether(t *testing.T) {
	batch := func(position string, v any) *change.Batch {
		return &change.Batch{
			Position: position,
			Events: []*change.Event{
				{Op: change.Created, ID: position, After: &change.Image{Properties: map[string]any{"v": v}}},
			},
		}
	}
	for failure, want := range []string{"a", "a", "b"} {
		path := filepath.Join(t.TempDir(), "new")
		session := &change.Session{Source: "one"}
		sink := folder.NewSink(&failing{left: 4 + failure}, path)
		Equal(t, Must(sink.Open(t.Context(), session)), "")
		OK(t, sink.Apply(t.Context(), batch("a", int64(1))))
		Fails(t, sink.Apply(t.Context(), batch("b", int64(2))), "disk is full")

		sink = folder.NewSink(nil, path)
		Equal(t, Must(sink.Open(t.Context(), session)), want)
		OK(t, sink.Apply(t.Context(), batch("c", int64(3))))
		all := Must(Must(parquet.Open(t.Context(), path, parquet.ReadOptions{})).Collect())
		ids, _, _ := all.Strings("id")
		Equal(t, strings.Join(ids, ""), map[string]string{"a": "ac", "b": "abc"}[want])

		_, err := sink.Open(t.Context(), &change.Session{Source: "two"})
		Fails(t, err, "holds the changes of one")
		OK(t, os.Remove(filepath.Join(path, "_sync.json")))
		_, err = sink.Open(t.Context(), session)
		Fails(t, err, "is not empty")
	}
}

func TestAFolderOfOtherFoldersIsNotEmpty(t *testing.T) {
	path := t.TempDir()
	OK(t, errors.Join(os.Mkdir(path+"/photos", 0o755), os.WriteFile(path+"/photos/a.png", nil, 0o644)))
	_, err := folder.NewSink(nil, path).Open(t.Context(), &change.Session{})
	Fails(t, err, "is not empty")
}
