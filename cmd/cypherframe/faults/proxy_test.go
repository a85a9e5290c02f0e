package faults

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// verdict is what becomes of some bytes.
type verdict int

const (
	pass       verdict = iota
	cut                // end the connection instead
	passAndCut         // end it right after them
	swallow            // drop them, and keep the connection
)

// rule decides on the bytes of one direction.
type rule func(chunk []byte) verdict

func always(v verdict) rule { return func([]byte) verdict { return v } }

// link is toxiproxy in front of one server, with a toxic in each direction that asks a rule.
type link struct {
	*toxiproxy.Proxy
	requests, answers atomic.Pointer[rule]
}

// links lets a toxic, which toxiproxy makes from JSON, find its link by name.
var links sync.Map

type ruled struct {
	Link     string `json:"link"`
	Requests bool   `json:"requests"`
}

func init() { toxics.Register("ruled", new(ruled)) }

func (r *ruled) Pipe(stub *toxics.ToxicStub) {
	found, _ := links.Load(r.Link)
	l := found.(*link)
	rules := &l.answers
	if r.Requests {
		rules = &l.requests
	}
	for chunk := range stub.Input {
		if stub.Closed() { // toxiproxy waits until its input is taken
			continue
		}
		v := (*rules.Load())(chunk.Data)
		if v == pass || v == passAndCut {
			_ = stub.WriteOutput(chunk, 5*time.Second) // the other end has gone
		}
		if v == cut || v == passAndCut {
			stub.Close()
		}
	}
	stub.Close()
}

// newLink gives the URL through it.
func newLink(t *testing.T, j job) (*link, string) {
	at := Must(url.Parse(j.upstream))
	listen := "127.0.0.1:0"
	if j.server == "kafka" { // the broker names this address to the clients of that port
		at.Host, listen = "127.0.0.1:19095", "127.0.0.1:19096"
	}
	l := &link{
		Proxy: toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), "faults",
			listen, at.Host),
	}
	l.set(always(pass), always(pass))
	name := rand.Text()
	links.Store(name, l)
	const toxic = `{"type": "ruled", "stream": %q, "attributes": {"link": %q, "requests": %t}}`
	Must(l.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(toxic, "upstream", name, true))))
	Must(l.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(toxic, "downstream", name, false))))
	OK(t, l.Start())
	t.Cleanup(l.Stop)
	at.Host = l.Listen
	return l, at.String()
}

func (l *link) set(requests, answers rule) {
	l.requests.Store(&requests)
	l.answers.Store(&answers)
}

// mend ends every connection, and lets new ones work.
func (l *link) mend() error {
	l.Stop()
	l.set(always(pass), always(pass))
	return l.Start()
}

// These find the requests at which a fault strikes: a commit or, where there is none, a read.

func has(text string) func([]byte) bool {
	return func(chunk []byte) bool { return bytes.Contains(chunk, []byte(text)) }
}

func kafkaRequest(key byte) func([]byte) bool {
	return func(chunk []byte) bool {
		return len(chunk) > 6 && chunk[4] == 0 && chunk[5] == key && has("cypherframe")(chunk)
	}
}

var (
	boltCommit  = has("\x00\x02\xb0\x12")
	kafkaCommit = kafkaRequest(26)
	kafkaFetch  = kafkaRequest(1)
)
