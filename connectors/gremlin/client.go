package gremlin

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/coder/websocket"
	"github.com/google/uuid"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/retry"
)

// This file speaks the protocol: one request at a time on each connection.

const (
	typedV3   = "application/vnd.gremlin-v3.0+json"
	typedV2   = "application/vnd.gremlin-v2.0+json"
	untypedV1 = "application/vnd.gremlin-v1.0+json;types=false"
	// maxMessage is far above 64 usual elements, and above any one of Cosmos DB.
	maxMessage = 32 << 20
)

type client struct {
	Options
	endpoint
	mime     string
	throttle *throttle

	mu   sync.Mutex // guards idle
	idle []*websocket.Conn
}

// request is a script. All that comes from a user or from the graph is in its bindings.
type request struct {
	script   string
	bindings map[string]any
	// restart is called before each attempt, and must forget what an earlier one gave to each.
	restart func() error
	each    func(item any) error
	// divisible is set if the caller can ask for less. Throttling or a lost connection that keeps
	// coming back then counts as too much.
	divisible bool
}

// open finds a format that the server speaks. It does not retry a connection, so that a wrong address shows at once.
func (c *client) open(ctx context.Context) (err error) {
	formats := []string{typedV3, typedV2, untypedV1}
	if c.cosmos { // it wants to be asked in this one, and answers without types
		formats = []string{typedV2}
	}
	for _, c.mime = range formats {
		conn, failure := c.dial(ctx)
		if failure != nil {
			return failure
		}
		c.idle = append(c.idle, conn)
		err = c.ask(ctx, request{script: "g.V().limit(1).count()"})
		if !errors.Is(err, errNotGraphSON) {
			return err
		}
	}
	return fmt.Errorf("%w: add a GraphSON serializer to its configuration", err)
}

func (c *client) dial(ctx context.Context) (*websocket.Conn, error) {
	limited, cancel := context.WithTimeout(ctx, c.ConnectTimeout)
	defer cancel()
	conn, _, err := websocket.Dial(limited, c.url, &websocket.DialOptions{HTTPClient: &http.Client{
		Transport: &http.Transport{TLSClientConfig: c.tls, DisableKeepAlives: true},
		// The login is for this host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}})
	if err != nil {
		return nil, c.unreachable(err)
	}
	conn.SetReadLimit(maxMessage)
	return conn, nil
}

// Close ends the connections.
func (c *client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.idle {
		_ = conn.CloseNow() // nothing is under way
	}
	c.idle = nil
	return nil
}

// ask repeats a request until it has been answered whole.
func (c *client) ask(ctx context.Context, r request) error {
	const mostFailures = 4
	failures := 0
	return retry.Do(ctx, c.RetryTime, func(err error) bool {
		if isAmbiguous(err) {
			failures++
			return !r.divisible || failures < mostFailures
		}
		return errors.Is(err, errTransient)
	}, func() error {
		if r.restart != nil {
			if err := r.restart(); err != nil {
				return err
			}
		}
		if err := c.throttle.acquire(ctx); err != nil {
			return err
		}
		err := c.attempt(ctx, r)
		c.throttle.release(err == nil)
		return err
	})
}

func (c *client) attempt(ctx context.Context, r request) (err error) {
	var conn *websocket.Conn
	c.mu.Lock()
	if last := len(c.idle) - 1; last >= 0 {
		conn = c.idle[last]
		c.idle = c.idle[:last]
	}
	c.mu.Unlock()
	if conn == nil {
		if conn, err = c.dial(ctx); err != nil {
			return diag.Errorf(errTransient, "%w", err)
		}
	}
	// After any other failure, more of the reply may be on its way.
	err = c.exchange(ctx, conn, r)
	if err != nil && !errors.Is(err, errThrottled) {
		_ = conn.CloseNow()
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = append(c.idle, conn)
	return err
}

func (c *client) exchange(ctx context.Context, conn *websocket.Conn, r request) error {
	id := uuid.NewString()
	op := "eval"
	loggedIn := false
	args := map[string]any{"gremlin": r.script, "language": "gremlin-groovy"}
	if len(r.bindings) > 0 {
		args["bindings"] = r.bindings
	}
	if !c.cosmos && c.graph != "" {
		args["aliases"] = map[string]string{"g": c.graph}
	}
	for {
		var body []byte
		if args != nil {
			// It is all text.
			body, _ = json.Marshal(map[string]any{"requestId": id, "op": op, "processor": "", "args": args})
		}
		answer, err := c.transfer(ctx, conn, body)
		args = nil
		if err != nil {
			return err
		}
		if answer.id != id && answer.id != "" {
			return diag.Errorf(errTransient, "the server answered another request")
		}
		c.throttle.spend(answer.charge)
		switch {
		case answer.code == http.StatusProxyAuthRequired && !loggedIn && c.password != "":
			op = "authentication"
			loggedIn = true
			args = map[string]any{
				"sasl": base64.StdEncoding.EncodeToString([]byte("\x00" + c.user + "\x00" + c.password)),
			}
			continue
		case answer.code == http.StatusTooManyRequests:
			c.throttle.backOff(answer.wait)
			return c.statusError(answer)
		case answer.code != http.StatusOK && answer.code != http.StatusNoContent &&
			answer.code != http.StatusPartialContent:
			return c.statusError(answer)
		}
		for i := 0; i < len(answer.items) && r.each != nil; i++ {
			if err := r.each(answer.items[i]); err != nil {
				return err
			}
		}
		if answer.code != http.StatusPartialContent {
			return nil
		}
	}
}

// transfer sends a body, if there is one, and takes the next message.
func (c *client) transfer(ctx context.Context, conn *websocket.Conn, body []byte) (_ *reply, err error) {
	limited, cancel := context.WithTimeout(ctx, c.TransactionTimeout)
	defer cancel()
	if body != nil {
		err = conn.Write(limited, websocket.MessageBinary,
			append(append([]byte{byte(len(c.mime))}, c.mime...), body...))
	}
	if err == nil {
		_, body, err = conn.Read(limited)
	}
	switch {
	case err == nil:
		return decodeReply(body)
	case limited.Err() != nil:
		return nil, diag.Errorf(errTooLarge, "the server was silent for %s", c.TransactionTimeout)
	case errors.Is(err, websocket.ErrMessageTooBig):
		return nil, diag.Errorf(errTooLarge, "a reply is larger than %d MiB", maxMessage>>20)
	}
	return nil, diag.Errorf(errLost, "the connection was lost: %w", err)
}
