package bolt

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"strings"
	"time"

	"github.com/cypherframe/cypherframe/internal/neo"
)

// This file tells a busy server from a wrong address, when a first connection fails.

// prober judges the failures of one Open.
type prober struct {
	host    string
	tls     *tls.Config
	timeout time.Duration
	// found is set once something at the address has behaved as a busy server does.
	found bool
	// firstHangUp is when the address first ended a connection without a word.
	firstHangUp time.Time
}

// hangUpPatience is short, since a port of another protocol, or one that needs TLS, hangs up too.
const hangUpPatience = 3 * time.Second

// busy tells whether a later attempt may succeed. The driver flattens the causes of a failed connection into text.
func (d *prober) busy(ctx context.Context, err error) bool {
	text := err.Error()
	switch {
	case neo.Code(err) != "":
		d.found = neo.Transient(err)
	case strings.Contains(text, "Neo.TransientError."):
		d.found = true
	case d.found:
	case timedOut(text):
		accepted, _ := d.probe(ctx, 0)
		d.found = accepted
	case hungUp(text):
		_, d.found = d.probe(ctx, min(d.timeout, hangUpPatience))
		if d.firstHangUp.IsZero() {
			d.firstHangUp = time.Now()
		}
		return d.found || time.Since(d.firstHangUp) < hangUpPatience
	}
	return d.found
}

func timedOut(text string) bool {
	return strings.Contains(text, "deadline") || strings.Contains(strings.ToLower(text), "timeout")
}

func hungUp(text string) bool {
	return strings.Contains(text, "EOF") || strings.Contains(text, "reset") || strings.Contains(text, "broken pipe")
}

// handshake is Bolt's mark, and an offer of the versions 5.0 and 4.4.
const handshake = "\x60\x60\xb0\x17" + "\x00\x00\x00\x05" + "\x00\x00\x04\x04" + "\x00\x00\x00\x00\x00\x00\x00\x00"

// probe tells whether the address takes a connection and, within the wait, answers as Bolt does. It sends no login.
func (d *prober) probe(ctx context.Context, wait time.Duration) (accepted, bolt bool) {
	conn, err := (&net.Dialer{Timeout: min(d.timeout, hangUpPatience)}).DialContext(ctx, "tcp", d.host)
	if err != nil {
		return false, false
	}
	defer func() { _ = conn.Close() }() // it has told all there is
	_ = conn.SetDeadline(time.Now().Add(wait))
	if d.tls != nil {
		config := d.tls.Clone()
		config.ServerName, _, _ = net.SplitHostPort(d.host)
		conn = tls.Client(conn, config)
	}
	var version [4]byte
	_, err = io.WriteString(conn, handshake)
	if err == nil {
		_, err = io.ReadFull(conn, version[:])
	}
	return true, err == nil && version[0] == 0 && version[1] == 0
}
