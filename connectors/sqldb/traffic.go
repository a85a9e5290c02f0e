package sqldb

import (
	"context"
	"net"
	"sync/atomic"
)

// This file tells a stuck connection from a slow query, while the server answers others.

// traffic counts the reads and writes of one connection to a server.
type traffic struct {
	// waiting counts the reads and writes under way, and completed those that have ended.
	waiting, completed atomic.Int64
	session            atomic.Pointer[session]
}

// session is a connection as its server knows it. It is empty if the server does not tell.
type session struct{ server, id string }

// sessions are a dialect's statements about them.
type sessions struct {
	// own gives a name for the server, and the session's id.
	own string
	// working takes an id. It gives that name, and 1 if the session is at work, or 0 if it is gone
	// or waits for its client.
	working string
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// dial makes connections whose reads and writes are counted.
func (t *traffic) dial(inner dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		c, err := inner(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return countedConn{c, t}, nil
	}
}

type countedConn struct {
	net.Conn
	traffic *traffic
}

func (c countedConn) Read(p []byte) (int, error)  { return c.traffic.wait(c.Conn.Read, p) }
func (c countedConn) Write(p []byte) (int, error) { return c.traffic.wait(c.Conn.Write, p) }

func (t *traffic) wait(move func([]byte) (int, error), p []byte) (int, error) {
	t.waiting.Add(1)
	defer t.waiting.Add(-1)
	defer t.completed.Add(1)
	return move(p)
}

// identify learns a connection's session, and gives its server's name if there is one. It follows begin, since only
// then has a pooler settled on a session.
func (s *server) identify(ctx context.Context, c conn) (name string) {
	wire := c.traffic()
	if wire == nil {
		return ""
	}
	found := new(session)
	rows, _ := queryText(ctx, c, s.sessions.own) // a server that only resembles ours may refuse
	if len(rows) == 1 {
		name = rows[0][0]
		own := session{name, rows[0][1]}
		working, known := s.isWorking(ctx, c, own)
		if working && known { // one that cannot see itself at work cannot be judged
			found = &own
		}
	}
	wire.session.Store(found)
	return name
}

// isWorking asks about a session. Behind a load balancer the question may reach another server, which does not know.
func (s *server) isWorking(ctx context.Context, c conn, of session) (working, known bool) {
	rows, _ := queryText(ctx, c, s.sessions.working, of.id)
	if len(rows) != 1 || rows[0][0] != of.server {
		return false, false
	}
	return rows[0][1] != "0", true
}

// stuck tells whether a connection has waited since the last look for a server that is not working for it.
func (s *server) stuck(ctx context.Context, probe conn, wire *traffic, lastCompleted *int64) bool {
	completed := wire.completed.Load()
	still := completed == *lastCompleted && wire.waiting.Load() > 0
	*lastCompleted = completed
	own := wire.session.Load()
	if !still || own == nil { // before it has one, it runs nothing slow
		return still
	}
	working, known := s.isWorking(ctx, probe, *own)
	return known && !working
}
