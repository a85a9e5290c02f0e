package s3

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/xitongsys/parquet-go-source/s3v2"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/connectors/storage/internal/objects"
	"github.com/cypherframe/cypherframe/internal/files/glob"
	"github.com/cypherframe/cypherframe/internal/files/remote"
)

// Open reads an object by ranges. If the object is replaced meanwhile, the next read fails.
func (s *Store) Open(ctx context.Context, name string) (storage.File, error) {
	o, err := parse(name)
	if err != nil {
		return nil, err
	}
	head, err := s.head(ctx, o)
	if err != nil {
		return nil, failed("open", o, err)
	}
	return &remote.File{
		Context: ctx, Bytes: aws.ToInt64(head.ContentLength),
		Fetch: func(ctx context.Context, p []byte, offset int64) error {
			// A handle serves one goroutine, and unless told otherwise asks for up to 4 GiB.
			handle, err := s3v2.NewS3FileReaderWithParams(ctx, s3v2.S3FileReaderParams{
				Bucket: o.bucket, Key: o.key, S3Client: pinned{s.client, head}, MinRequestSize: 1,
			})
			if err != nil {
				return err
			}
			_, err = handle.Seek(offset, io.SeekStart)
			if err == nil {
				_, err = io.ReadFull(handle, p)
			}
			return errors.Join(explain(err), handle.Close())
		},
	}, nil
}

func (s *Store) head(ctx context.Context, o object) (*s3.HeadObjectOutput, error) {
	if o.key == "" || strings.HasSuffix(o.key, "/") {
		return nil, fs.ErrNotExist
	}
	return s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &o.bucket, Key: &o.key})
}

// pinned reads one version of an object. Without it, a replaced object gives mixed bytes and no error.
type pinned struct {
	*s3.Client
	head *s3.HeadObjectOutput
}

func (p pinned) HeadObject(context.Context, *s3.HeadObjectInput, ...func(*s3.Options)) (*s3.HeadObjectOutput, error) {
	return p.head, nil
}

func (p pinned) GetObject(
	ctx context.Context, in *s3.GetObjectInput, opts ...func(*s3.Options),
) (*s3.GetObjectOutput, error) {
	in.IfMatch = p.head.ETag
	out, err := p.Client.GetObject(ctx, in, opts...)
	if err == nil && aws.ToInt64(out.ContentLength) == 0 { // on which the handle would ask again for ever
		return nil, errors.Join(remote.ErrChanged, out.Body.Close())
	}
	return out, err
}

// List takes the slashes in keys for folders.
func (s *Store) List(ctx context.Context, name string) ([]string, error) {
	o, err := parse(name)
	if err != nil {
		return nil, err
	}
	_, absent := s.head(ctx, o)
	return objects.List(name, failed("open", o, absent), func(name string) ([]glob.Entry, error) {
		inner, _ := parse(name) // it starts as the first name does
		return s.entries(ctx, inner)
	})
}

func (s *Store) entries(ctx context.Context, o object) (entries []glob.Entry, _ error) {
	pages := s3.NewListObjectsV2Paginator(s.client,
		&s3.ListObjectsV2Input{Bucket: &o.bucket, Prefix: &o.key, Delimiter: aws.String("/")})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, failed("list", o, err)
		}
		for _, file := range page.Contents {
			if name := strings.TrimPrefix(aws.ToString(file.Key), o.key); name != "" { // that one marks the folder
				entries = append(entries, glob.Entry{Name: name})
			}
		}
		for _, inner := range page.CommonPrefixes {
			entries = append(entries, glob.Entry{
				Name: strings.TrimSuffix(strings.TrimPrefix(aws.ToString(inner.Prefix), o.key), "/"), Folder: true,
			})
		}
	}
	return entries, nil
}
