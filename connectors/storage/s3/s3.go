// Package s3 keeps files in Amazon S3, or in a store with its API, under names such as s3://bucket/key.
//
// It is a package of its own so that other programs need not compile the AWS SDK.
package s3

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/files/remote"
)

// Config says where the store is, and who asks.
type Config struct {
	// Endpoint is the URL of a store other than Amazon's.
	Endpoint string
	// Region is "us-east-1" unless set.
	Region string
	// Without an AccessKey, requests are anonymous.
	AccessKey, SecretKey, SessionToken string
}

// Format shows no secret, whatever the verb.
func (c Config) Format(out fmt.State, _ rune) {
	_, _ = fmt.Fprintf(out, "{Endpoint:%s Region:%s}", address.Shown(c.Endpoint), c.Region)
}

// MarshalJSON gives *** for each key.
func (c Config) MarshalJSON() ([]byte, error) {
	type fields Config
	c.Endpoint = address.Shown(c.Endpoint)
	c.AccessKey = address.Stars(c.AccessKey)
	c.SecretKey = address.Stars(c.SecretKey)
	c.SessionToken = address.Stars(c.SessionToken)
	return json.Marshal(fields(c))
}

// Store is a storage.FileSystem for names that start with s3://. It is safe for concurrent use.
type Store struct{ client *s3.Client }

// Format shows none of the keys that the store holds.
func (Store) Format(out fmt.State, verb rune) { address.PrintAs(out, verb, "s3.Store") }

var _ storage.FileSystem = (*Store)(nil)

// New makes a store from the configuration alone.
func New(c Config) *Store {
	settings := aws.Config{Region: c.Region, Credentials: aws.AnonymousCredentials{}}
	if c.Endpoint != "" {
		settings.BaseEndpoint = &c.Endpoint
	}
	if c.AccessKey != "" {
		settings.Credentials = credentials.NewStaticCredentialsProvider(c.AccessKey, c.SecretKey, c.SessionToken)
	}
	return fromConfig(settings)
}

// FromEnv makes a store as the AWS tools do: from AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY,
// AWS_REGION, AWS_ENDPOINT_URL, AWS_PROFILE and the rest, the files in ~/.aws, or the machine's role.
func FromEnv(ctx context.Context) (*Store, error) {
	settings, err := config.LoadDefaultConfig(ctx, config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("read the AWS settings: %w", err)
	}
	return fromConfig(settings), nil
}

func fromConfig(settings aws.Config) *Store {
	return &Store{s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Region = cmp.Or(o.Region, "us-east-1")
		o.Logger = logging.Nop{}
		// Other stores seldom have a host name for each bucket, or know Amazon's newer checksums.
		o.UsePathStyle = o.BaseEndpoint != nil
		if o.UsePathStyle {
			o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		}
		if client, ok := o.HTTPClient.(*awshttp.BuildableClient); ok {
			o.HTTPClient = client.WithTransportOptions(func(t *http.Transport) {
				t.ResponseHeaderTimeout = remote.Silence
			})
		}
	})}
}

// object is a place in the store.
type object struct{ bucket, key string }

func (o object) String() string { return "s3://" + o.bucket + "/" + o.key }

// parse takes the key as it is: it is not a URL's path.
func parse(name string) (object, error) {
	scheme, rest, _ := strings.Cut(name, "://")
	bucket, key, _ := strings.Cut(rest, "/")
	switch {
	// A key may have a /.
	case strings.Contains(bucket, "@"), strings.Contains(bucket, ":") && strings.Contains(key, "@"),
		address.Signed(name):
		return object{}, errors.New("an s3:// name cannot hold keys: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	case !strings.EqualFold(scheme, "s3") || bucket == "" || strings.ContainsAny(bucket, "*?[:"):
		return object{}, fmt.Errorf("%s is not of the form s3://BUCKET/KEY; for another host, set AWS_ENDPOINT_URL",
			address.Shown(name))
	}
	return object{bucket, key}, nil
}

func code(err error) string {
	if refused, ok := errors.AsType[smithy.APIError](err); ok {
		return refused.ErrorCode()
	}
	return ""
}

var (
	errNoBucket = errors.New("the bucket does not exist: check its name, or create it")
	errDenied   = diag.Errorf(fs.ErrPermission,
		"access is denied: check the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and their rights")
)

// explain says what to do about the store's answer.
func explain(err error) error {
	answer, answered := errors.AsType[*awshttp.ResponseError](err)
	if answered && answer.Response != nil && answer.Response.Response != nil {
		switch region := answer.Response.Header.Get("X-Amz-Bucket-Region"); answer.HTTPStatusCode() {
		case http.StatusNotFound:
			if code(err) == "NoSuchBucket" {
				return errNoBucket
			}
			return fs.ErrNotExist
		case http.StatusForbidden:
			return fmt.Errorf("%w (%s)", errDenied, code(err))
		case http.StatusPreconditionFailed:
			return remote.ErrChanged
		case http.StatusMovedPermanently, http.StatusBadRequest:
			if region != "" {
				return fmt.Errorf("the bucket is in the region %s: set AWS_REGION to that (%s)", region, code(err))
			}
		}
	}
	if err != nil && strings.Contains(err.Error(), "get credentials") { // the SDK has no type for this
		return fmt.Errorf("set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE; "+
			"a public file needs neither under its https:// address: %w", err)
	}
	return err
}

func failed(action string, o object, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: action, Path: o.String(), Err: explain(err)}
}
