package testgraph

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/packstream"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// Message is one Bolt message, in the chunks that carry it.
type Message []byte

func (m Message) is(tag byte) bool { return len(m) > 3 && m[3] == tag }

// IsBegin tells a BEGIN.
func (m Message) IsBegin() bool { return m.is(0x11) }

// IsRun tells a RUN.
func (m Message) IsRun() bool { return m.is(tagRun) }

// Statement gives that of a RUN, and its parameters.
func (m Message) Statement() (string, map[string]any) {
	r := packstream.NewReader(m.body()[2:])
	return string(r.Bytes()), r.Value().(map[string]any)
}

// IsCommit tells a COMMIT.
func (m Message) IsCommit() bool { return m.is(0x12) }

// IsRecord tells a RECORD.
func (m Message) IsRecord() bool { return m.is(0x71) }

// Has tells whether the message holds the text, as a RUN holds its statement.
func (m Message) Has(text string) bool { return bytes.Contains(m, []byte(text)) }

// Action is what a proxy does with a message.
type Action int

// The actions. Hold and Halve are for a server's messages, and the last three for a client's.
const (
	Pass       Action = iota
	Cut               // end the connection instead
	Hold              // pass on nothing more, and keep the connection
	Halve             // pass on its first half, and end the connection
	LoseAnswer        // pass it on, and end the connection instead of answering
	Overtake          // end the client's connection, and pass it on a moment later
	Strand            // end the client's connection instead, and keep the server's
)

// Faults decide on each message. The calls are one at a time, and may use the server meanwhile.
type Faults struct {
	Request func(Message) Action
	Answer  func(Message) Action
}

// Proxy listens on 127.0.0.1 until the test ends, passes Bolt on to a server, and gives its own address.
func Proxy(t testing.TB, server string, faults Faults) string {
	p := &proxy{server: server, faults: faults}
	address := p.listen(t.Context(), func() (request, answer edit) { return unchanged, unchanged })
	t.Cleanup(p.close)
	return address
}

type proxy struct {
	server    string
	faults    Faults
	running   sync.WaitGroup
	deciding  sync.Mutex
	listeners []net.Listener
}

// close waits until the clients have hung up.
func (p *proxy) close() {
	for _, listener := range p.listeners {
		_ = listener.Close()
	}
	p.running.Wait()
}

func (p *proxy) decide(fault func(Message) Action, m Message) Action {
	if fault == nil {
		return Pass
	}
	p.deciding.Lock()
	defer p.deciding.Unlock()
	return fault(m)
}

// An edit gives the message to pass on.
type edit func(Message) Message

func unchanged(m Message) Message { return m }

// listen opens a port. It asks for the edits of each connection's requests and answers.
func (p *proxy) listen(ctx context.Context, connected func() (request, answer edit)) string {
	listener := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))
	p.listeners = append(p.listeners, listener)
	p.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			upstream, err := net.Dial("tcp", p.server)
			if err != nil { // the server is down
				_ = client.Close()
				continue
			}
			request, answer := connected()
			p.running.Go(func() { p.relay(ctx, client, upstream, request, answer) })
		}
	})
	return listener.Addr().String()
}

func (p *proxy) relay(ctx context.Context, client, server net.Conn, request, answer edit) {
	hangUp := func() { _, _ = client.Close(), server.Close() }
	defer hangUp()
	greeting := make([]byte, 20)
	if _, err := io.ReadFull(client, greeting); err != nil {
		return
	}
	// Without the offer of a longer handshake, all that follows the server's four bytes is messages.
	_, _ = server.Write(bytes.Replace(greeting, []byte{0, 0, 1, 0xff}, make([]byte, 4), 1))
	_, _ = io.CopyN(client, server, 4)

	var lose atomic.Bool
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		defer hangUp()
		messages(server, func(m Message) bool {
			action := p.decide(p.faults.Answer, m)
			if action == Hold {
				_, _ = io.Copy(io.Discard, server)
			}
			if action == Halve {
				_, _ = client.Write(m[:len(m)/2])
			}
			if lose.Load() || action != Pass {
				return false
			}
			_, err := client.Write(answer(m))
			return err == nil
		})
	}()
	messages(client, func(m Message) bool {
		action := p.decide(p.faults.Request, m)
		if action == Strand {
			_ = client.Close()
			<-ctx.Done()
		}
		if action == Cut || action == Strand {
			return false
		}
		if action == Overtake {
			_ = client.Close()
			time.Sleep(300 * time.Millisecond)
		}
		lose.Store(action != Pass)
		_, err := server.Write(request(m))
		if action != Pass {
			<-answered
		}
		return err == nil
	})
	hangUp()
	<-answered
}

// messages calls each until it gives false, or the connection ends.
func messages(from io.Reader, each func(Message) bool) {
	reader := bufio.NewReader(from)
	var m bytes.Buffer
	for {
		if _, err := io.CopyN(&m, reader, 2); err != nil {
			return
		}
		size := binary.BigEndian.Uint16(m.Bytes()[m.Len()-2:])
		if _, err := io.CopyN(&m, reader, int64(size)); err != nil {
			return
		}
		if size == 0 {
			if !each(m.Bytes()) {
				return
			}
			m.Reset()
		}
	}
}
