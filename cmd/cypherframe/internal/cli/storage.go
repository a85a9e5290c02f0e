package cli

import (
	"context"
	"sync"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/connectors/storage/s3"
)

// lazyS3 reads the AWS settings once a name needs them, so that a fault in them stops no other work.
type lazyS3 struct {
	once  sync.Once
	store storage.FileSystem
	err   error
}

func (l *lazyS3) load(ctx context.Context) error {
	l.once.Do(func() { l.store, l.err = s3.FromEnv(ctx) })
	return l.err
}

func (l *lazyS3) Open(ctx context.Context, name string) (storage.File, error) {
	if err := l.load(ctx); err != nil {
		return nil, err
	}
	return l.store.Open(ctx, name)
}

func (l *lazyS3) Create(ctx context.Context, name string) (storage.Writer, error) {
	if err := l.load(ctx); err != nil {
		return nil, err
	}
	return l.store.Create(ctx, name)
}

func (l *lazyS3) List(ctx context.Context, name string) ([]string, error) {
	if err := l.load(ctx); err != nil {
		return nil, err
	}
	return l.store.List(ctx, name)
}

func (l *lazyS3) MakeFolder(ctx context.Context, name string) error {
	if err := l.load(ctx); err != nil {
		return err
	}
	return l.store.MakeFolder(ctx, name)
}

func (l *lazyS3) Remove(ctx context.Context, name string) error {
	if err := l.load(ctx); err != nil {
		return err
	}
	return l.store.Remove(ctx, name)
}

func everyStorage() storage.Schemes { return storage.Schemes{"s3": &lazyS3{}} }
