package lane

import (
	"context"
	"crypto/tls"
	"errors"
	"sync"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
)

// Config has the driver's settings.
type Config struct {
	// Routing is the routing context, or nil for a connection to one server.
	Routing map[string]any
	TLS     *tls.Config
	Login   map[string]any
	Agent   string
	// Timeout bounds the opening of a connection.
	Timeout time.Duration
}

// Pool keeps connections between reads. It is safe for concurrent use.
type Pool struct {
	config Config

	mu   sync.Mutex
	idle []*conn
	// off is set by Close, and by a refusal. Each further login would be refused too, and could lock the account.
	off bool
}

// lifetime is how long a connection is given new work. After that the routing table may have changed, and a load
// balancer may have dropped it without a word.
const lifetime = time.Minute

// NewPool opens no connection yet.
func NewPool(c Config) *Pool { return &Pool{config: c} }

// Routes tells whether the server is a member that the driver chooses.
func (p *Pool) Routes() bool { return p.config.Routing != nil }

// Statement is one statement of a transaction.
type Statement struct {
	Cypher string
	Params map[string]any
	// Keys, if set, gets the names of the fields before the first record.
	Keys func([]any) error
	Each func(*Record) error
	// Summary, if set, gets what the server says after the last record.
	Summary func(map[string]any)
}

// Read runs statements in one transaction, which has the given settings, and gives its bookmark. It takes one round
// trip. Member gives the address for a new connection. After ErrRefused, no statement has been sent.
func (p *Pool) Read(
	ctx context.Context, member func() (string, error), settings map[string]any, statements ...Statement,
) (bookmark string, err error) {
	c, err := p.take(ctx, member)
	if err == nil {
		err = c.during(ctx, func() (err error) {
			bookmark, err = c.read(settings, statements)
			return err
		})
	}
	failure, _ := errors.AsType[*neo4j.Neo4jError](err)
	switch {
	case err == nil:
		p.put(c)
	case errors.Is(err, ErrRefused):
		p.Close()
	case failure != nil && failure.IsRetriable(), errors.As(err, new(*neo4j.ConnectivityError)) && ctx.Err() == nil:
		p.closeIdle() // they may lead to the same server
	}
	return bookmark, err
}

func (c *conn) read(settings map[string]any, statements []Statement) (bookmark string, _ error) {
	c.send(begin, settings)
	for _, s := range statements {
		c.send(run, s.Cypher, s.Params, map[string]any{})
		c.send(pull, map[string]any{"n": int64(-1)})
	}
	c.send(commit)
	if err := c.flush(); err != nil {
		return "", err
	}
	if _, err := c.answer(nil); err != nil {
		return "", err
	}
	for _, s := range statements {
		if err := c.result(s); err != nil {
			return "", err
		}
	}
	committed, err := c.answer(nil)
	if err != nil { // the rows have been handed on, and another attempt would hand them on again
		c.opened = time.Time{}
	}
	bookmark, _ = committed["bookmark"].(string)
	return bookmark, nil
}

func (c *conn) result(s Statement) error {
	header, err := c.answer(nil)
	if keys, _ := header["fields"].([]any); err == nil && s.Keys != nil {
		err = s.Keys(keys)
	}
	if err != nil {
		return err
	}
	summary, err := c.answer(s.Each)
	if err == nil && s.Summary != nil {
		s.Summary(summary)
	}
	return err
}

func (p *Pool) take(ctx context.Context, member func() (string, error)) (*conn, error) {
	if c, err := p.takeIdle(); c != nil || err != nil {
		return c, err
	}
	address, err := member()
	if err != nil {
		return nil, err
	}
	return p.config.dial(ctx, address)
}

// takeIdle takes the connection that has waited longest, so that an old one is found and closed.
func (p *Pool) takeIdle() (*conn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.off {
		return nil, ErrRefused
	}
	for len(p.idle) > 0 {
		c := p.idle[0]
		p.idle = p.idle[1:]
		if time.Since(c.opened) < lifetime {
			return c, nil
		}
		c.close()
	}
	return nil, nil
}

func (p *Pool) put(c *conn) {
	if cap(c.message.buffer) > window {
		c.message = Record{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.off {
		c.close()
	} else {
		p.idle = append(p.idle, c)
	}
}

func (p *Pool) closeIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle {
		c.close()
	}
	p.idle = nil
}

// Close ends the idle connections now, and the others after their reads. Later reads give ErrRefused.
func (p *Pool) Close() {
	p.mu.Lock()
	p.off = true
	p.mu.Unlock()
	p.closeIdle()
}
