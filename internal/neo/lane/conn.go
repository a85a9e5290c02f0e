// Package lane is a small Bolt client that only reads. It hands each record on as the bytes that the server sent, so
// that they can go straight into Arrow arrays. The driver remains the connection for all else, and its errors are the
// ones that this package gives.
package lane

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net"
	"slices"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/internal/base/packstream"
)

// The tags of messages.
const (
	hello   = 0x01
	goodbye = 0x02
	run     = 0x10
	begin   = 0x11
	commit  = 0x12
	pull    = 0x3f
	logon   = 0x6a
	success = 0x70
	record  = 0x71
	failure = 0x7f
)

// handshake is Bolt's mark, and an offer of the versions 6.0, 5.4 down to 5.0, and 4.4.
// The later versions of 5 add nothing that a read needs.
const handshake = "\x60\x60\xb0\x17" + "\x00\x00\x00\x06" + "\x00\x04\x04\x05" + "\x00\x00\x04\x04" + "\x00\x00\x00\x00"

// ErrRefused tells that the server will not take the lane's connections, whatever it does with the driver's.
var ErrRefused = errors.New("the server refuses the connection")

// conn is one connection. After any failure it is closed, so it needs no RESET.
type conn struct {
	socket net.Conn
	// secured is the socket, within TLS if that is used.
	secured net.Conn
	in      *bufio.Reader
	opened  time.Time
	// silence is how long the server may send nothing, if it has said so.
	silence time.Duration
	// out holds the messages that are yet to be sent, and message is the one being received.
	out     []byte
	message Record
}

func lost(err error) error { return &neo4j.ConnectivityError{Inner: err} }

func (c Config) dial(ctx context.Context, address string) (_ *conn, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, lost(err)
	}
	opened := &conn{socket: socket, secured: socket, opened: time.Now()}
	opened.in = bufio.NewReaderSize(opened, 128<<10)
	if c.TLS != nil {
		config := c.TLS.Clone()
		config.ServerName, _, _ = net.SplitHostPort(address)
		opened.secured = tls.Client(socket, config)
	}
	return opened, opened.during(ctx, func() error { return opened.greet(c) })
}

// during runs work until the context ends. It closes the connection unless it gives nil.
func (c *conn) during(ctx context.Context, work func() error) error {
	stop := context.AfterFunc(ctx, c.drop)
	err := work()
	if !stop() {
		return lost(context.Cause(ctx))
	}
	if err != nil {
		c.drop()
	}
	return err
}

// drop hangs up, which makes the server end the transaction.
func (c *conn) drop() { _ = c.socket.Close() }

// close takes leave first. An idle socket has room for that, so it cannot block.
func (c *conn) close() {
	c.send(goodbye)
	_ = c.flush() // nothing depends on it
	c.drop()
}

func (c *conn) greet(config Config) error {
	c.out = append(c.out, handshake...)
	if err := c.flush(); err != nil {
		return err
	}
	var version [4]byte
	if _, err := io.ReadFull(c.in, version[:]); err != nil {
		return lost(err)
	}
	major, minor := version[3], version[2]
	if major < 4 || major > 6 {
		return ErrRefused
	}
	extra := map[string]any{"user_agent": config.Agent, "bolt_agent": map[string]any{"product": config.Agent}}
	if config.Routing != nil {
		extra["routing"] = config.Routing
	}
	if major == 4 {
		extra["patch_bolt"] = []any{"utc"} // for the datetimes of version 5
	}
	separateLogin := major > 5 || major == 5 && minor > 0
	if separateLogin {
		c.send(hello, extra)
		c.send(logon, config.Login)
	} else {
		maps.Copy(extra, config.Login)
		c.send(hello, extra)
	}
	if err := c.flush(); err != nil {
		return err
	}
	answer, err := c.answer(nil)
	if err == nil && separateLogin {
		_, err = c.answer(nil)
	}
	refusal, refused := errors.AsType[*neo4j.Neo4jError](err)
	if refused && !refusal.IsRetriable() || err == nil && major == 4 && answer["patch_bolt"] == nil {
		return ErrRefused
	}
	hints, _ := answer["hints"].(map[string]any)
	seconds, _ := hints["connection.recv_timeout_seconds"].(int64)
	c.silence = time.Duration(seconds) * time.Second
	return err
}

// send adds a message to those that flush sends.
func (c *conn) send(tag byte, fields ...any) {
	body := packstream.AppendStruct(nil, tag, len(fields))
	for _, field := range fields {
		body = packstream.Append(body, field)
	}
	for chunk := range slices.Chunk(body, math.MaxUint16) {
		c.out = append(binary.BigEndian.AppendUint16(c.out, uint16(len(chunk))), chunk...)
	}
	c.out = append(c.out, 0, 0)
}

func (c *conn) flush() error {
	_, err := c.secured.Write(c.out)
	c.out = nil
	if err != nil {
		return lost(err)
	}
	return nil
}

// Read fills the buffer, so the deadline is renewed once for many records.
func (c *conn) Read(into []byte) (int, error) {
	if c.silence > 0 {
		_ = c.socket.SetReadDeadline(time.Now().Add(c.silence)) // a closed socket fails the read too
	}
	return c.secured.Read(into)
}

// answer gives the summary of the next request, after it has given each of that request's records to a function.
func (c *conn) answer(each func(*Record) error) (map[string]any, error) {
	for m := &c.message; ; {
		if err := m.start(c.in); err != nil {
			return nil, err
		}
		tag, _ := m.Struct()
		if tag != record || each == nil {
			return m.summary(tag)
		}
		m.Fields = m.List()
		if err := cmp.Or(m.Err(), each(m), m.Err()); err != nil {
			return nil, err
		}
	}
}

func (m *Record) summary(tag byte) (map[string]any, error) {
	if err := m.Await(); err != nil {
		return nil, err
	}
	fields, _ := m.Value().(map[string]any)
	text := func(name string) string {
		s, _ := fields[name].(string)
		return s
	}
	switch {
	case m.Err() != nil:
		return nil, m.Err()
	case tag == success:
		return fields, nil
	case tag == failure:
		return nil, &neo4j.Neo4jError{
			Code: cmp.Or(text("neo4j_code"), text("code")), Msg: text("message"), GqlStatus: text("gql_status"),
		}
	}
	return nil, fmt.Errorf("%w: it has the unexpected tag %#x", packstream.ErrMalformed, tag)
}
