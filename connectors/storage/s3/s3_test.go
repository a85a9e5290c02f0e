package s3_test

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
	"github.com/cypherframe/cypherframe/connectors/storage/s3"
	"github.com/cypherframe/cypherframe/frame"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"golang.org/x/sync/errgroup"
)

func TestMain(m *testing.M) { Main(m) }

// watched reaches the real store through a proxy, which shows each answer to watch, and ends with the test.
func watched(t *testing.T, watch func(*http.Response) error) (*s3.Store, string) {
	endpoint, folder := S3(t)
	proxy := httputil.NewSingleHostReverseProxy(Must(url.Parse(endpoint)))
	transport := &http.Transport{DisableKeepAlives: true}
	proxy.Transport, proxy.ModifyResponse = transport, watch
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	return Must(s3.FromEnv(t.Context())), folder
}

func put(ctx context.Context, store *s3.Store, name string, data []byte, failure error) error {
	return storage.WriteFile(ctx, store, name, func(w io.Writer) error {
		_, err := w.Write(data)
		return errors.Join(err, failure)
	})
}

func get(t *testing.T, store *s3.Store, name string) []byte {
	file := Must(store.Open(t.Context(), name))
	data := make([]byte, file.Size()+1)
	n, err := file.ReadAt(data, 0)
	Equal(t, errors.Is(err, io.EOF), true)
	return data[:n]
}

func TestAnObjectIsReplacedWholeOrNotAtAll(t *testing.T) {
	var begun, ended atomic.Int64
	store, folder := watched(t, func(answer *http.Response) error {
		if query := answer.Request.URL.Query(); query.Has("uploads") {
			begun.Add(1)
		} else if query.Has("uploadId") && !query.Has("partNumber") && answer.StatusCode < 300 {
			ended.Add(1)
		}
		return nil
	})
	name := folder + "/a b+%é.bin"
	large := make([]byte, 70<<20)
	Must(rand.NewChaCha8([32]byte{}).Read(large))
	OK(t, put(t.Context(), store, name, nil, nil))
	for _, data := range [][]byte{[]byte("half"), large} {
		Fails(t, put(t.Context(), store, name, data, errors.New("the source broke")), "the source broke")
		ctx, cancel := context.WithCancel(t.Context())
		w := Must(store.Create(ctx, name))
		Must(w.Write(data))
		cancel()
		Fails(t, w.Commit(), "cancel")
		Fails(t, w.Commit(), "cancel")
		Equal(t, len(get(t, store, name)), 0)
	}
	Equal(t, [2]int64{begun.Load(), ended.Load()}, [2]int64{2, 2})

	OK(t, put(t.Context(), store, name, large[:20<<20], nil))
	Equal(t, bytes.Equal(get(t, store, name), large[:20<<20]), true)
	open := Must(store.Open(t.Context(), name))
	OK(t, put(t.Context(), store, name, []byte("another"), nil))
	_, err := open.ReadAt(make([]byte, 4), 0)
	Fails(t, err, "has changed")
	OK(t, store.Remove(t.Context(), name))
	_, err = store.Open(t.Context(), name)
	Equal(t, errors.Is(err, fs.ErrNotExist), true)
}

func TestListingsHavePagesAndGlobs(t *testing.T) {
	store, folder := watched(t, nil)
	names := []string{"t/_SUCCESS", "t/year=1/a.x", "t/year=2/b.x", "t/year=2/c.y", "t2/d.x", "p[1]/e.x"}
	for i := range 1001 {
		names = append(names, fmt.Sprintf("many/%04d", i))
	}
	var group errgroup.Group
	group.SetLimit(8)
	for _, name := range names {
		group.Go(func() error { return put(t.Context(), store, folder+"/"+name, []byte("x"), nil) })
	}
	OK(t, group.Wait())
	for glob, want := range map[string][]string{
		"t":       names[1:4],
		"t/":      names[1:4],
		"t/*/*.x": names[1:3],
		"t?/**":   names[4:5],
		"t2/d.x":  names[4:5],
		"p[1]":    names[5:6],
		"many":    names[6:],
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
}

func TestOnlyTheColumnsInUseAreFetched(t *testing.T) {
	var fetched atomic.Int64
	store, folder := watched(t, func(answer *http.Response) error {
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
}

func TestABrokenReadIsTriedAgain(t *testing.T) {
	var reads atomic.Int64
	store, folder := watched(t, func(answer *http.Response) error {
		if answer.StatusCode == http.StatusPartialContent && reads.Add(1) == 1 {
			answer.Body = struct {
				io.Reader
				io.Closer
			}{io.LimitReader(answer.Body, 3), answer.Body}
		}
		return nil
	})
	OK(t, put(t.Context(), store, folder+"/a", []byte("the text"), nil))
	Equal(t, string(get(t, store, folder+"/a")), "the text")
	Equal(t, reads.Load(), 2)
}

func TestFaultsSayWhatToDo(t *testing.T) {
	store, folder := watched(t, nil)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	stranger := Must(s3.FromEnv(t.Context()))
	Fails(t, put(t.Context(), stranger, folder+"/a", nil, nil), folder+"/a", "AWS_SECRET_ACCESS_KEY")
	_, err := stranger.List(t.Context(), folder+"/a")
	Fails(t, err, "access is denied")
	Fails(t, put(t.Context(), store, "s3://no-such-bucket/a", nil, nil), "the bucket does not exist")
	_, err = store.List(t.Context(), "s3://no-such-bucket/a")
	Fails(t, err, "the bucket does not exist")
	_, err = store.List(t.Context(), "s3://*/a")
	Fails(t, err, "s3://BUCKET/KEY")
	_, err = parquet.Open(t.Context(), folder, parquet.ReadOptions{})
	Fails(t, err, "s3.FromEnv")

	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
		w.WriteHeader(http.StatusMovedPermanently)
	}))
	defer elsewhere.Close()
	config := s3.Config{Endpoint: elsewhere.URL, AccessKey: "a", SecretKey: "s3cret"}
	_, err = s3.New(config).List(t.Context(), folder+"/a")
	Fails(t, err, "eu-north-1", "AWS_REGION")
	Equal(t, strings.Contains(fmt.Sprintf("%v %#v", config, config), "s3cret"), false)
}

func TestASyncWaitsOutAnOutageOfTheStore(t *testing.T) {
	var lost atomic.Bool
	store, path := watched(t, func(answer *http.Response) error {
		if r := answer.Request; r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, ".parquet") && lost.Load() {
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
}
