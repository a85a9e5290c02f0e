package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/s3/manager"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/xitongsys/parquet-go-source/s3v2"

	"github.com/cypherframe/cypherframe/connectors/storage"
)

// An object has at most 10,000 parts, so these allow 156 GiB.
const partBytes, partsAtOnce = 16 << 20, 2

// Create starts an upload. Until Commit there is no object, and an older one stays as it is.
func (s *Store) Create(ctx context.Context, name string) (storage.Writer, error) {
	o, err := parse(name)
	if err != nil {
		return nil, err
	}
	if o.key == "" || strings.HasSuffix(o.key, "/") {
		return nil, fmt.Errorf("create %s: add the name of a file", name)
	}
	// This finds a wrong key or bucket before any work. Some stores would create the bucket. A
	// writer need not have the right to list.
	_, err = s.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{
		Bucket: &o.bucket, Prefix: &o.key, MaxKeys: aws.Int32(1),
	})
	if err != nil && code(err) != "AccessDenied" {
		return nil, failed("create", o, err)
	}
	ctx, cancel := context.WithCancel(ctx)
	configure := []func(*manager.Uploader){func(u *manager.Uploader) { //nolint:staticcheck // the writer uses it
		u.PartSize = partBytes
		u.Concurrency = partsAtOnce
		u.RequestChecksumCalculation = s.client.Options().RequestChecksumCalculation
	}}
	handle, err := s3v2.NewS3FileWriterWithClient(ctx, abortingClient{s.client}, o.bucket, o.key, configure)
	if err != nil {
		cancel()
		return nil, failed("create", o, err)
	}
	return &upload{object: o, handle: handle, cancel: cancel}, nil
}

// abortingClient removes the parts of an upload even though its context is cancelled. Left, they
// would be paid for and never seen.
type abortingClient struct{ *s3.Client }

func (t abortingClient) AbortMultipartUpload(
	ctx context.Context, in *s3.AbortMultipartUploadInput, opts ...func(*s3.Options),
) (*s3.AbortMultipartUploadOutput, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	return t.Client.AbortMultipartUpload(ctx, in, opts...)
}

type upload struct {
	object
	handle io.WriteCloser
	cancel context.CancelFunc
	closed bool
	// err is the outcome, which only the handle's first Close tells.
	err error
}

var errAborted = errors.New("the upload was abandoned")

func (u *upload) Write(p []byte) (int, error) {
	n, err := u.handle.Write(p)
	if err != nil {
		u.cancel()
		return n, cmp.Or(u.Commit(), err)
	}
	return n, nil
}

func (u *upload) Commit() error {
	if !u.closed {
		u.closed = true
		u.err = failed("write", u.object, u.handle.Close())
		u.cancel()
	}
	return u.err
}

// Abort cancels first: to close the handle is to publish whatever was written.
func (u *upload) Abort() error {
	u.cancel()
	if !u.closed {
		_ = u.Commit() // it tells of the cancellation
		u.err = failed("write", u.object, errAborted)
	}
	return nil
}

// MakeFolder has nothing to make: a folder is there while it has objects.
func (*Store) MakeFolder(_ context.Context, name string) error {
	_, err := parse(name)
	return err
}

// Remove deletes an object.
func (s *Store) Remove(ctx context.Context, name string) error {
	o, err := parse(name)
	if err != nil {
		return err
	}
	_, err = s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &o.bucket, Key: &o.key})
	return failed("remove", o, err)
}
