package engine

import (
	"context"
	"errors"

	"github.com/cypherframe/cypherframe/connectors/ipc"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/frame"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/files/content"
)

// pieceFiles is the part of graph.Files that the work folder needs.
type pieceFiles interface {
	Pieces(context.Context, graph.Table) ([]graph.Piece, error)
	Read(context.Context, graph.Table, graph.Piece) (*frame.Stream, error)
	Write(ctx context.Context, name string, rows *frame.Stream) (warnings []string, err error)
}

func filesFor(opts Options, in storage.FileSystem) pieceFiles {
	if opts.Files != nil {
		return opts.Files
	}
	return arrowFiles{in}
}

// arrowFiles serves a job that has no Options.Files. Its files and checksums are those of file.Files.
type arrowFiles struct{ storage storage.FileSystem }

func (f arrowFiles) Pieces(ctx context.Context, t graph.Table) ([]graph.Piece, error) {
	file, err := f.storage.Open(ctx, t.File)
	if err != nil {
		return nil, err
	}
	sum, err := content.Checksum(ctx, file, file.Size())
	return []graph.Piece{{Checksum: content.Sum(sum)}}, errors.Join(err, file.Close())
}

func (f arrowFiles) Read(ctx context.Context, t graph.Table, _ graph.Piece) (*frame.Stream, error) {
	return ipc.Open(ctx, t.File, ipc.ReadOptions{Storage: f.storage})
}

func (f arrowFiles) Write(ctx context.Context, name string, rows *frame.Stream) ([]string, error) {
	return nil, ipc.Write(ctx, name, rows, ipc.WriteOptions{Storage: f.storage})
}
