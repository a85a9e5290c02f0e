package fileio_test

import (
	"context"
	"io"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/fileio"
	"github.com/cypherframe/cypherframe/internal/files/remote"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// failing is a store whose reads give these errors in turn, and then the file.
type failing struct {
	storage.FileSystem
	errs []error
}

func (f *failing) Open(ctx context.Context, _ string) (storage.File, error) {
	return &remote.File{Context: ctx, Bytes: 3, Fetch: func(_ context.Context, p []byte, _ int64) (err error) {
		if len(f.errs) > 0 {
			err, f.errs = f.errs[0], f.errs[1:]
		}
		copy(p, "new")
		return err
	}}, nil
}

func TestAFileThatIsReplacedAsItIsOpenedIsOpenedAgain(t *testing.T) {
	var text []byte
	read := func(in io.Reader) (err error) {
		text, err = io.ReadAll(in)
		return err
	}
	OK(t, fileio.ReadFile(t.Context(), &failing{errs: []error{remote.ErrChanged, remote.ErrChanged}}, "marker", read))
	Equal(t, string(text), "new")

	Fails(t, fileio.ReadFile(t.Context(), &failing{errs: []error{remote.Status(403)}}, "marker", read), "marker", "403")
}
