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

func withS3[T any](ctx context.Context, l *lazyS3, work func(storage.FileSystem) (T, error)) (result T, _ error) {
	l.once.Do(func() { l.store, l.err = s3.FromEnv(ctx) })
	if l.err != nil {
		return result, l.err
	}
	return work(l.store)
}

func (l *lazyS3) Open(ctx context.Context, name string) (storage.File, error) {
	return withS3(ctx, l, func(store storage.FileSystem) (storage.File, error) { return store.Open(ctx, name) })
}

func (l *lazyS3) Create(ctx context.Context, name string) (storage.Writer, error) {
	return withS3(ctx, l, func(store storage.FileSystem) (storage.Writer, error) { return store.Create(ctx, name) })
}

func (l *lazyS3) List(ctx context.Context, name string) ([]string, error) {
	return withS3(ctx, l, func(store storage.FileSystem) ([]string, error) { return store.List(ctx, name) })
}

func (l *lazyS3) MakeFolder(ctx context.Context, name string) error {
	_, err := withS3(ctx, l, func(store storage.FileSystem) (any, error) { return nil, store.MakeFolder(ctx, name) })
	return err
}

func (l *lazyS3) Remove(ctx context.Context, name string) error {
	_, err := withS3(ctx, l, func(store storage.FileSystem) (any, error) { return nil, store.Remove(ctx, name) })
	return err
}

func everyStorage() storage.Schemes { return storage.Schemes{"s3": &lazyS3{}} }
