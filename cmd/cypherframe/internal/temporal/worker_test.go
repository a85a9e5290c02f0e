package temporal

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"flag"
	"log/slog"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"testing"

	enums "go.temporal.io/api/enums/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestMain(m *testing.M) { Main(m) }

var (
	longStage = flag.Int("tasks", tasksInHistory+5, "the tasks of TestAHistoryStaysSmall")
)

type holdCheck = func(context.Context) error

type doer func(ctx context.Context, task int, held holdCheck) error

func (d doer) Do(ctx context.Context, task int, _ func(int64), held holdCheck) error {
	return d(ctx, task, held)
}

func (doer) Close() error { return nil }

var errPassing = errors.New("passing")

// runStages runs a job of one stage on the real server, and gives the histories of both, oldest first.
func runStages(
	t *testing.T, tasks int, do func(ctx context.Context, c *Client, id string, task int, held holdCheck) error,
) (histories []*historypb.History, failure error) {
	id := "test-" + rand.Text()[:8]
	c := Must(Dial(t.Context(), Temporal(t), id))
	defer c.Close()
	ctx, stop := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	defer serving.Wait()
	defer stop()
	serving.Go(func() {
		_ = c.Serve(ctx, Work{
			Lead: func(ctx context.Context, _ Job, lead *Lead) error {
				return lead.Spread(ctx, "stage", tasks, 20, func(int, int64) {})
			},
			Open: func(context.Context, Job, string) (pipeline.Stage, error) {
				return doer(func(ctx context.Context, task int, held holdCheck) error {
					return do(ctx, c, id, task, held)
				}), nil
			},
			Retryable: func(err error) bool {
				return errors.Is(err, errPassing)
			}, Hide: func(text string) string { return text }, Log: func(string, ...any) {}, Tasks: 20,
		}, func() {})
	})
	OK(t, c.Start(ctx, id, Job{File: "job.json"}))
	Equal(t, errors.Is(c.Start(ctx, id, Job{}), ErrRunning), true)
	failure = Must(c.Await(ctx, Must(c.Status(ctx, id)), func(graph.Progress) {}, func() {}))
	history := func(id, run string) *historypb.History {
		h := &historypb.History{}
		for events := c.temporal.GetWorkflowHistory(ctx, id, run, false,
			enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			h.Events = append(h.Events, Must(events.Next()))
		}
		return h
	}
	histories = append(histories, history(id, ""))
	for run := Must(c.describe(ctx, stageID(id), "")).GetWorkflowExecutionInfo().GetFirstRunId(); run != ""; {
		h := history(stageID(id), run)
		histories = append(histories, h)
		run = h.Events[len(h.Events)-1].GetWorkflowExecutionContinuedAsNewEventAttributes().GetNewExecutionRunId()
	}
	return histories, failure
}

// keep never replaces a history, since jobs that an earlier release has started still have such ones.
func keep(t *testing.T, name string, histories []*historypb.History) {
	for i, kind := range []string{"job", "stage"} {
		if file := filepath.Join("testdata", kind+"-"+name+".json"); *Record && len(Must(filepath.Glob(file))) == 0 {
			text := Must(temporalproto.CustomJSONMarshalOptions{}.Marshal(histories[i]))
			OK(t, os.WriteFile(file, regexp.MustCompile(`("identity": ?|"name": ?)"[^"]*[@:][^"]*"`).ReplaceAll(text,
				[]byte(`$1"worker"`)), 0o644))
		}
	}
}

// A longer stage only has more histories, each like the first of this one.
func TestAHistoryStaysSmall(t *testing.T) {
	Long(t)
	var done sync.Map
	histories, failure := runStages(t, *longStage,
		func(_ context.Context, _ *Client, _ string, task int, _ holdCheck) error {
			done.Store(task, true)
			return nil
		})
	OK(t, failure)
	for task := range *longStage {
		_, ran := done.Load(task)
		Equal(t, ran, true)
	}
	Equal(t, len(histories), 2+(*longStage-1)/tasksInHistory)
	for _, h := range histories {
		t.Log(len(h.Events), "events,", proto.Size(h), "bytes")
		Equal(t, len(h.Events) < 10_240 && proto.Size(h) < 10<<20, true)
	}
}

func TestOnlyARetryableErrorIsRepeated(t *testing.T) {
	var mu sync.Mutex
	attempts, fault := map[int]int{}, errPassing
	do := func(_ context.Context, _ *Client, _ string, task int, _ holdCheck) error {
		mu.Lock()
		defer mu.Unlock()
		attempts[task]++
		if task == 1 && attempts[task] == 1 {
			return fault
		}
		return nil
	}
	histories, failure := runStages(t, 3, do)
	OK(t, failure)
	Equal(t, attempts[1], 2)
	keep(t, "completed", histories)

	attempts = map[int]int{}
	fault = errors.New("bad input")
	histories, failure = runStages(t, 3, do)
	Fails(t, failure, "bad input")
	Equal(t, attempts[1], 1)
	keep(t, "failed", histories)
}

func TestCancel(t *testing.T) {
	histories, failure := runStages(t, 1, func(ctx context.Context, c *Client, id string, _ int, held holdCheck) error {
		OK(t, c.Cancel(ctx, id))
		<-ctx.Done()
		return errors.Join(ctx.Err(), held(ctx))
	})
	Equal(t, errors.Is(failure, ErrCancelled), true)
	keep(t, "cancelled", histories)
}

func replay(replayer sdk.WorkflowReplayer, file string) error {
	h := Must(client.HistoryFromJSON(bytes.NewReader(Must(os.ReadFile(file))), client.HistoryJSONOptions{}))
	original := workflow.Execution{ID: h.Events[0].GetWorkflowExecutionStartedEventAttributes().GetWorkflowId()}
	return replayer.ReplayWorkflowHistoryWithOptions(log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
		h, sdk.ReplayWorkflowHistoryOptions{OriginalExecution: original})
}

func TestHistoriesReplay(t *testing.T) {
	files := Must(filepath.Glob("testdata/*.json"))
	Equal(t, len(files) >= 6, true)
	for _, file := range files {
		replayer := sdk.NewWorkflowReplayer()
		registerWorkflows(replayer)
		OK(t, replay(replayer, file))
	}
	changed := sdk.NewWorkflowReplayer()
	changed.RegisterWorkflowWithOptions(func(ctx workflow.Context, s stage) error {
		s.AtOnce = 1
		return runStage(ctx, s)
	}, workflow.RegisterOptions{Name: stageWorkflow})
	Fails(t, replay(changed, "testdata/stage-completed.json"), "TMPRL1100")
}

// The dev server has neither TLS nor keys, so this one only tells what it was sent.
func TestTLSAndAPIKey(t *testing.T) {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	server := grpc.NewServer(grpc.Creds(credentials.NewTLS(&tls.Config{Certificates: lender.TLS.Certificates})),
		grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
			sent, _ := metadata.FromIncomingContext(stream.Context())
			return status.Errorf(codes.PermissionDenied, "got %v for %v", sent["authorization"],
				sent["temporal-namespace"])
		}))
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	OK(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o644))
	t.Setenv("TEMPORAL_API_KEY", "key")
	t.Setenv("TEMPORAL_NAMESPACE", "ours")
	t.Setenv("TEMPORAL_TLS_SERVER_CA_CERT_PATH", ca)
	_, err := Dial(t.Context(), listener.Addr().String(), "")
	Fails(t, err, "got [Bearer key]")
}

func TestCancelWithNoWorker(t *testing.T) {
	id := "test-" + rand.Text()[:8]
	c := Must(Dial(t.Context(), Temporal(t), id))
	defer c.Close()
	OK(t, c.Start(t.Context(), id, Job{}))
	OK(t, c.Cancel(t.Context(), id))
	Equal(t, errors.Is(Must(c.Await(t.Context(), Must(c.Status(t.Context(), id)), nil, func() {})), ErrCancelled), true)
}
