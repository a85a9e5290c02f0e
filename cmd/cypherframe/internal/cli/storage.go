package cli

import (
	"context"
	"sync"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/connectors/storage/azure"
	"github.com/cypherframe/cypherframe/connectors/storage/gcs"
	"github.com/cypherframe/cypherframe/connectors/storage/s3"
)

// lazyStore reads a cloud's settings once a name needs them, so that a fault in them stops no other work.
type lazyStore struct {
	fromEnv func(context.Context) (storage.FileSystem, error)
	once    sync.Once
	store   storage.FileSystem
	err     error
}

func (l *lazyStore) load(ctx context.Context) error {
	l.once.Do(func() { l.store, l.err = l.fromEnv(ctx) })
	return l.err
}

func (l *lazyStore) Open(ctx context.Context, name string) (storage.File, error) {
	if err := l.load(ctx); err != nil {
		return nil, err
	}
	return l.store.Open(ctx, name)
}

func (l *lazyStore) Create(ctx context.Context, name string) (storage.Writer, error) {
	if err := l.load(ctx); err != nil {
		return nil, err
	}
	return l.store.Create(ctx, name)
}

func (l *lazyStore) List(ctx context.Context, name string) ([]string, error) {
	if err := l.load(ctx); err != nil {
		return nil, err
	}
	return l.store.List(ctx, name)
}

func (l *lazyStore) MakeFolder(ctx context.Context, name string) error {
	if err := l.load(ctx); err != nil {
		return err
	}
	return l.store.MakeFolder(ctx, name)
}

func (l *lazyStore) Remove(ctx context.Context, name string) error {
	if err := l.load(ctx); err != nil {
		return err
	}
	return l.store.Remove(ctx, name)
}

func lazily[S storage.FileSystem](fromEnv func(context.Context) (S, error)) *lazyStore {
	return &lazyStore{fromEnv: func(ctx context.Context) (storage.FileSystem, error) { return fromEnv(ctx) }}
}

func everyStorage() storage.Schemes {
	return storage.Schemes{"s3": lazily(s3.FromEnv), "gs": lazily(gcs.FromEnv), "az": lazily(azure.FromEnv)}
}
