package fileio

import (
	"context"
	"errors"

	"github.com/cypherframe/cypherframe/connectors/storage"
)

// signed refuses a name in a cloud that had a signature, which no message may show.
type signed struct{}

var errSigned = errors.New("the name of a file in a cloud cannot hold a signature: " +
	"read it by its https:// address or, for az://, set AZURE_STORAGE_SAS_TOKEN")

func (signed) Open(context.Context, string) (storage.File, error)     { return nil, errSigned }
func (signed) Create(context.Context, string) (storage.Writer, error) { return nil, errSigned }
func (signed) List(context.Context, string) ([]string, error)         { return nil, errSigned }
func (signed) MakeFolder(context.Context, string) error               { return errSigned }
func (signed) Remove(context.Context, string) error                   { return errSigned }
