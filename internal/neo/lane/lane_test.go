package lane_test

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/internal/base/packstream"
	"github.com/cypherframe/cypherframe/internal/neo/lane"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestMain(m *testing.M) { Main(m) }

// These tests are of faults that no real server makes. Package read tests the lane on real ones.

type object = map[string]any

func message(tag byte, field any) (chunks string) {
	body := packstream.Append(packstream.AppendStruct(nil, tag, 1), field)
	for chunk := range slices.Chunk(body, 60_000) {
		chunks += string(binary.BigEndian.AppendUint16(nil, uint16(len(chunk)))) + string(chunk)
	}
	return chunks + "\x00\x00"
}

func record(fields ...any) string { return message(0x71, fields) }
func failure(code string) string  { return message(0x7f, object{"code": code, "message": "no"}) }

var (
	success = message(0x70, object{})
	// started is the version 5.0, and the answers to HELLO, BEGIN and RUN.
	started = "\x00\x00\x00\x05" + success + success + success
	ended   = success + message(0x70, object{"bookmark": "b"})
)

// server gives every connection the same answers, whatever it asks, and then stays silent.
type server struct {
	*lane.Pool
	address     string
	connections atomic.Int64
}

func serve(t testing.TB, answers string) *server {
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	s := &server{Pool: lane.NewPool(lane.Config{Timeout: 5 * time.Second}), address: listener.Addr().String()}
	var running sync.WaitGroup
	running.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			s.connections.Add(1)
			running.Go(func() {
				_, _ = io.WriteString(conn, answers)
				_, _ = io.Copy(io.Discard, conn)
				_ = conn.Close()
			})
		}
	})
	t.Cleanup(func() {
		s.Close()
		_ = listener.Close()
		running.Wait()
	})
	return s
}

func (s *server) read(ctx context.Context, each func(*lane.Record) error) (string, error) {
	return s.Read(ctx, func() (string, error) { return s.address, nil }, nil, lane.Statement{Each: each})
}

func ignore(*lane.Record) error { return nil }

func TestAHugeRecordIsReadAsItArrives(t *testing.T) {
	item := strings.Repeat("x", 1<<20)
	huge := record(slices.Repeat([]any{item}, 30))
	const keepAlive = "\x00\x00"
	s := serve(t, started+huge+keepAlive+huge+record([]any{item + item + item + item + item})+ended)
	var records, bytes, mostHeld int
	bookmark, err := s.read(t.Context(), func(r *lane.Record) error {
		records++
		for i := r.List(); i > 0 && records != 2; i-- { // what a reader leaves is passed over
			OK(t, r.Await())
			mostHeld = max(mostHeld, len(r.Rest()))
			bytes += len(r.Bytes())
		}
		return nil
	})
	OK(t, err)
	Equal(t, []any{bookmark, records, bytes >> 20, mostHeld < 6<<20}, []any{"b", 3, 35, true})
}

func TestARefusalIsFinalAndAFailureIsNot(t *testing.T) {
	for _, c := range []struct {
		answers string
		refused bool
	}{
		{"\x00\x00\x00\x00", true},
		{"HTTP", true},
		{"\x00\x00\x04\x04" + success, true}, // which has not agreed to the datetimes of version 5
		{"\x00\x00\x04\x05" + success + failure("Neo.ClientError.Security.Unauthorized"), true},
		{"\x00\x00\x00\x05" + failure("Neo.TransientError.Request.NoThreadsAvailable"), false},
		{started + failure("Neo.ClientError.Statement.ArithmeticError"), false},
	} {
		s := serve(t, c.answers)
		for range 2 {
			_, err := s.read(t.Context(), ignore)
			Equal(t, errors.Is(err, lane.ErrRefused), c.refused)
			Equal(t, errors.As(err, new(*neo4j.Neo4jError)), !c.refused)
		}
		Equal(t, s.connections.Load() == 1, c.refused)
	}
}

func TestAConnectionIsUsedAgain(t *testing.T) {
	s := serve(t, started+ended+success+success+ended)
	for range 2 {
		Equal(t, Must(s.read(t.Context(), ignore)), "b")
	}
	Equal(t, s.connections.Load(), 1)
}

func TestSilenceEndsAtACancellationOrTheServersOwnLimit(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := serve(t, started+record(1)).read(ctx, func(*lane.Record) error {
		cancel()
		return nil
	})
	Equal(t, errors.As(err, new(*neo4j.ConnectivityError)), true)

	hinted := message(0x70, object{"hints": object{"connection.recv_timeout_seconds": 1}})
	_, err = serve(t, "\x00\x00\x00\x05"+hinted).read(t.Context(), ignore)
	Fails(t, err, "timeout")
}

func TestAMalformedMessageIsAnError(t *testing.T) {
	for _, bad := range []string{
		message(0x7e, object{}), message(0x71, "no list"), "\x00\x01\xb1\x00\x00",
		"\x00\x08\xb1\x71\x91\xd2\xff\xff\xff\xff\x00\x00", // which claims 4 GiB
	} {
		_, err := serve(t, started+bad).read(t.Context(), func(r *lane.Record) error {
			r.Value()
			return nil
		})
		Fails(t, err, "the server's message")
	}
}
