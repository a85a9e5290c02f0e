package storage_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cypherframe/cypherframe/change"
	changes "github.com/cypherframe/cypherframe/connectors/folder"
	"github.com/cypherframe/cypherframe/connectors/parquet"
	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/connectors/storage/azure"
	"github.com/cypherframe/cypherframe/connectors/storage/gcs"
	"github.com/cypherframe/cypherframe/connectors/storage/s3"
	"github.com/cypherframe/cypherframe/frame"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"golang.org/x/sync/errgroup"
)

// cloud is one of the stores that must all pass these tests.
type cloud struct {
	scheme  string
	fromEnv func(context.Context) (storage.FileSystem, error)
	// variable names the endpoint.
	variable string
}

var clouds = []cloud{
	{"s3", func(ctx context.Context) (storage.FileSystem, error) { return s3.FromEnv(ctx) }, "AWS_ENDPOINT_URL"},
	{"gs", func(ctx context.Context) (storage.FileSystem, error) { return gcs.FromEnv(ctx) }, "STORAGE_EMULATOR_HOST"},
	{
		"az", func(ctx context.Context) (storage.FileSystem, error) { return azure.FromEnv(ctx) },
		"AZURE_STORAGE_SERVICE_ENDPOINT",
	},
}

func eachCloud(t *testing.T, test func(*testing.T, cloud)) {
	for _, c := range clouds {
		t.Run(c.scheme, func(t *testing.T) { test(t, c) })
	}
}

// watched reaches the real store through a proxy, which shows each answer to watch, and ends with the test.
func (c cloud) watched(t *testing.T, watch func(*http.Response) error) (storage.FileSystem, string) {
	endpoint, folder := Cloud(t, c.scheme)
	target := Must(url.Parse(endpoint))
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: target.Scheme, Host: target.Host})
	transport := &http.Transport{DisableKeepAlives: true}
	proxy.Transport, proxy.ModifyResponse = transport, watch
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	t.Setenv(c.variable, server.URL+target.Path)
	return Must(c.fromEnv(t.Context())), folder
}

func upload(ctx context.Context, store storage.FileSystem, name string, data []byte, failure error) error {
	return storage.WriteFile(ctx, store, name, func(w io.Writer) error {
		_, err := w.Write(data)
		return errors.Join(err, failure)
	})
}

func get(t *testing.T, store storage.FileSystem, name string) []byte {
	file := Must(store.Open(t.Context(), name))
	data := make([]byte, file.Size()+1)
	n, err := file.ReadAt(data, 0)
	Equal(t, errors.Is(err, io.EOF), true)
	return data[:n]
}

func TestAnObjectIsReplacedWholeOrNotAtAll(t *testing.T) {
	Long(t)
	eachCloud(t, func(t *testing.T, c cloud) {
		var begun, ended atomic.Int64
		store, folder := c.watched(t, func(answer *http.Response) error {
			switch r, query := answer.Request, answer.Request.URL.Query(); {
			case query.Has("uploads"), query.Get("uploadType") == "resumable" && !query.Has("upload_id"):
				begun.Add(1)
			case r.Method != http.MethodDelete:
			case query.Has("upload_id"), query.Has("uploadId") && answer.StatusCode < 300:
				ended.Add(1)
			}
			return nil
		})
		name := folder + "/a b+%é#&;=,'(!).bin"
		large := make([]byte, 50<<20)
		Must(rand.NewChaCha8([32]byte{}).Read(large))
		OK(t, upload(t.Context(), store, name, nil, nil))
		for _, data := range [][]byte{[]byte("half"), large} {
			Fails(t, upload(t.Context(), store, name, data, errors.New("the source broke")), "the source broke")
			ctx, cancel := context.WithCancel(t.Context())
			w := Must(store.Create(ctx, name))
			Must(w.Write(data))
			cancel()
			Fails(t, w.Commit(), "cancel")
			Fails(t, w.Commit(), "cancel")
			Equal(t, len(get(t, store, name)), 0)
		}
		if c.scheme != "az" { // which has no call to begin or to abandon an upload
			Equal(t, [2]int64{begun.Load(), ended.Load()}, [2]int64{2, 2})
		}

		for _, size := range []int{16 << 20, 32<<20 + 1} { // one whole part, and a last one of a byte
			OK(t, upload(t.Context(), store, name, large[:size], nil))
			Equal(t, bytes.Equal(get(t, store, name), large[:size]), true)
		}
		open := Must(store.Open(t.Context(), name))
		OK(t, upload(t.Context(), store, name, []byte("another"), nil))
		_, err := open.ReadAt(make([]byte, 4), 0)
		Fails(t, err, "has changed")
		OK(t, store.Remove(t.Context(), name))
		OK(t, store.Remove(t.Context(), name))
		_, err = store.Open(t.Context(), name)
		Equal(t, errors.Is(err, fs.ErrNotExist), true)
	})
}

func TestListingsHavePagesAndGlobs(t *testing.T) {
	Long(t)
	eachCloud(t, func(t *testing.T, c cloud) {
		store, folder := c.watched(t, nil)
		names := []string{
			"t/_SUCCESS", "t/year=1/a.x", "t/year=2/b.x", "t/year=2/c.y", "t2/d.x", "p[1]/e.x", "a b+&é/f.x",
		}
		for i := range 1001 {
			names = append(names, fmt.Sprintf("many/%04d", i))
		}
		var group errgroup.Group
		group.SetLimit(8)
		for _, name := range names {
			group.Go(func() error { return upload(t.Context(), store, folder+"/"+name, []byte("x"), nil) })
		}
		OK(t, group.Wait())
		for glob, want := range map[string][]string{
			"t":       names[1:4],
			"t/":      names[1:4],
			"t/*/*.x": names[1:3],
			"t?/**":   names[4:5],
			"t2/d.x":  names[4:5],
			"p[1]":    names[5:6],
			"a b+&é":  names[6:7],
			"many":    names[7:],
		} {
			Equal(t, strings.ReplaceAll(fmt.Sprint(Must(store.List(t.Context(), folder+"/"+glob))), folder+"/", ""),
				fmt.Sprint(want))
		}
		for glob, want := range map[string]string{
			"/t/*/*.z": "no file matches", "/absent.x": "no file matches", "": "holds the folder",
		} {
			_, err := store.List(t.Context(), folder+glob)
			Fails(t, err, want)
		}
	})
}

func TestOnlyTheColumnsInUseAreFetched(t *testing.T) {
	eachCloud(t, func(t *testing.T, c cloud) {
		var fetched atomic.Int64
		store, folder := c.watched(t, func(answer *http.Response) error {
			if answer.StatusCode == http.StatusPartialContent {
				fetched.Add(answer.ContentLength)
			}
			return nil
		})
		ids := make([]int, 2000)
		noise := make([][]byte, 2000)
		random := rand.NewChaCha8([32]byte{})
		for i := range ids {
			ids[i], noise[i] = i, make([]byte, 2000)
			Must(random.Read(noise[i]))
		}
		f := Must(frame.FromColumns([]string{"id", "noise"}, ids, noise))
		OK(t, parquet.Write(t.Context(), folder, f.Stream(), parquet.WriteOptions{Storage: store, PartBytes: 1 << 20}))
		Equal(t, len(Must(store.List(t.Context(), folder))) > 1, true)
		rows := Must(Must(parquet.Open(t.Context(), folder, parquet.ReadOptions{Storage: store})).Select("id"))
		SameTable(t, Must(rows.Collect()), Must(f.Select("id")))
		Equal(t, fetched.Load() < 40_000, true)
		SameTable(t, Must(Must(parquet.Open(t.Context(), folder, parquet.ReadOptions{Storage: store})).Collect()), f)
		Equal(t, fetched.Load() > 4_000_000, true)
	})
}

func TestABrokenReadIsTriedAgain(t *testing.T) {
	eachCloud(t, func(t *testing.T, c cloud) {
		var reads atomic.Int64
		store, folder := c.watched(t, func(answer *http.Response) error {
			if answer.StatusCode == http.StatusPartialContent && reads.Add(1) == 1 {
				answer.Body = struct {
					io.Reader
					io.Closer
				}{io.LimitReader(answer.Body, 3), answer.Body}
			}
			return nil
		})
		OK(t, upload(t.Context(), store, folder+"/a", []byte("the text"), nil))
		Equal(t, string(get(t, store, folder+"/a")), "the text")
		Equal(t, reads.Load(), 2)
	})
}

func TestFaultsSayWhatToDo(t *testing.T) {
	eachCloud(t, func(t *testing.T, c cloud) {
		store, folder := c.watched(t, nil)
		Fails(t, upload(t.Context(), store, c.scheme+"://no-such-bucket/a", nil, nil), "does not exist: check its name")
		Fails(t, upload(t.Context(), store, folder+"/", nil, nil), "add the name of a file")
		for name, want := range map[string]string{
			"no-such-bucket/a": "does not exist: check its name", "*/a": "/KEY", "me:s3cret@lake/a": "cannot hold",
			"lake/a.parquet?sv=1&sig=s3cret": "cannot hold",
		} {
			_, err := parquet.Open(t.Context(), c.scheme+"://"+name, parquet.ReadOptions{Storage: store})
			Fails(t, err, want)
			Equal(t, strings.Contains(err.Error(), "s3cret"), false)
		}
		_, err := parquet.Open(t.Context(), folder, parquet.ReadOptions{})
		Fails(t, err, ".FromEnv")

		// fake-gcs-server takes any login.
		if key := map[string]string{"s3": "AWS_SECRET_ACCESS_KEY", "az": "AZURE_STORAGE_KEY"}[c.scheme]; key != "" {
			t.Setenv(key, "d3Jvbmc=")
			stranger := Must(c.fromEnv(t.Context()))
			Fails(t, upload(t.Context(), stranger, folder+"/a", nil, nil), folder+"/a", "access is denied", key[:4])
			_, err = stranger.List(t.Context(), folder+"/a")
			Fails(t, err, "access is denied")
		}
	})
}

func TestAPartWhoseAnswerIsLostNeverSpoilsAFileInSilence(t *testing.T) {
	Long(t)
	eachCloud(t, func(t *testing.T, c cloud) {
		var parts atomic.Int64
		store, folder := c.watched(t, func(answer *http.Response) error {
			if answer.Request.ContentLength > 1<<20 && parts.Add(1) == 1 {
				return errors.New("the answer is lost")
			}
			return nil
		})
		data := make([]byte, 17<<20)
		Must(rand.NewChaCha8([32]byte{}).Read(data))
		err := upload(t.Context(), store, folder+"/a", data, nil)
		if c.scheme == "gs" { // fake-gcs-server, unlike Google's, appends a repeated part again
			Fails(t, err, "differs from what was sent")
		} else {
			OK(t, err)
			Equal(t, bytes.Equal(get(t, store, folder+"/a"), data), true)
		}
		Equal(t, parts.Load() > 1, true)
		OK(t, store.Remove(t.Context(), folder+"/a"))
	})
}

func TestS3NamesTheRegionOfABucket(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
		w.WriteHeader(http.StatusMovedPermanently)
	}))
	defer elsewhere.Close()
	config := s3.Config{Endpoint: elsewhere.URL, AccessKey: "a", SecretKey: "s3cret"}
	_, err := s3.New(config).List(t.Context(), "s3://lake/a")
	Fails(t, err, "eu-north-1", "AWS_REGION")
	Equal(t, strings.Contains(fmt.Sprintf("%v %#v", config, config), "s3cret"), false)
}

func TestASyncWaitsOutAnOutageOfTheStore(t *testing.T) {
	Long(t)
	eachCloud(t, func(t *testing.T, c cloud) {
		var lost atomic.Bool
		store, path := c.watched(t, func(answer *http.Response) error {
			if r := answer.Request; r.ContentLength > 0 && strings.Contains(r.URL.String(), ".parquet") && lost.Load() {
				return errors.New("the answer is lost")
			}
			return nil
		})
		sink := changes.NewSink(store, path)
		Must(sink.Open(t.Context(), &change.Session{}))
		lost.Store(true)
		err := sink.Apply(t.Context(), &change.Batch{
			Position: "a", Events: []*change.Event{{Op: change.Created, ID: "1", After: &change.Image{}}},
		})
		Equal(t, errors.Is(err, change.ErrUnavailable), true)
		Equal(t, Must(sink.Open(t.Context(), &change.Session{})), "a")
	})
}
