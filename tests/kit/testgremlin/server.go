// Package testgremlin fills the real Gremlin Server, for tests and benchmarks.
package testgremlin

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// Server is one of the server's two graphs, g or other. Only one package uses each.
type Server struct {
	URL string
	t   testing.TB
}

// New gives an empty graph.
func New(t testing.TB, source string) *Server {
	t.Helper()
	if !strings.Contains(testenv.Services(t, "status", "gremlin"), "running") {
		testenv.Missing(t, "Gremlin Server is not running: run make test, or scripts/services.sh start gremlin")
	}
	s := &Server{URL: testenv.Services(t, "url", "gremlin") + "/" + source, t: t}
	s.Run("g.getGraph().clear()", nil)
	return s
}

// Run runs a Groovy script.
func (s *Server) Run(script string, bindings map[string]any) {
	s.t.Helper()
	testenv.OK(s.t, Run(s.t.Context(), s.URL, script, bindings))
}

// AirRoutes loads the small graph of that data set.
func (s *Server) AirRoutes() *Server {
	s.t.Helper()
	s.Run("g.io(file).with(IO.reader, IO.graphml).read().iterate()",
		map[string]any{"file": testenv.Data(s.t, "air-routes/small.graphml")})
	return s
}

// Run runs a Groovy script on the traversal source that a location names.
func Run(ctx context.Context, location, script string, bindings map[string]any) error {
	at := testenv.Must(url.Parse(location))
	conn, _, err := websocket.Dial(ctx, "ws://"+at.Host+"/gremlin", nil)
	if err != nil {
		return err
	}
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(-1)
	send := func(op string, args map[string]any) error {
		return conn.Write(ctx, websocket.MessageText,
			testenv.Must(json.Marshal(map[string]any{
				"requestId": "00000000-0000-4000-8000-000000000000", "op": op, "processor": "", "args": args,
			})))
	}
	args := map[string]any{"gremlin": script, "aliases": map[string]string{"g": at.Path[1:]}}
	if bindings != nil {
		args["bindings"] = bindings
	}
	for err = send("eval", args); err == nil; {
		var message []byte
		var reply struct {
			Status struct {
				Code    int
				Message string
			}
		}
		if _, message, err = conn.Read(ctx); err != nil {
			break
		}
		err = json.Unmarshal(message, &reply)
		switch reply.Status.Code {
		case 200, 204:
			return nil
		case 206:
		case 407:
			password, _ := at.User.Password()
			err = send("authentication", map[string]any{
				"sasl": base64.StdEncoding.EncodeToString([]byte("\x00" + at.User.Username() + "\x00" + password)),
			})
		default:
			err = errors.Join(err, errors.New(reply.Status.Message))
		}
	}
	return err
}
