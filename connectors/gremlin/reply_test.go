package gremlin

import (
	"strings"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// FuzzReply takes a message all the way to Arrow: it gives an error, or a row for each item.
func FuzzReply(f *testing.F) {
	for _, data := range []string{
		`null`, `[{"id":"a","label":"b","type":"vertex","properties":{"p":[{"id":"a|p","value":3},{"id":"x",` +
			`"value":3.5,"properties":{"lang":"no"}}]}}]`,
		`[{"id":"e","label":"k","type":"edge","inV":"b","outV":1,"properties":{"since":1e999,"m":{"a":[null]}}}]`,
		`[{"edge":{"id":"e","inV":"b","outV":"a"},"source":["p"],"target":[]}]`,
		`{"@type":"g:List","@value":[{"@type":"g:Vertex","@value":{"id":{"@type":"g:UUID","@value":"x"},` +
			`"properties":{"p":[{"@type":"g:VertexProperty","@value":{"value":{"@type":"g:Date","@value":1}}}]}}}]}`,
		`[{"@type":"g:Edge","@value":{"id":{"@type":"j:Id","@value":{"r":"1"}},"inV":1,"outV":2,` +
			`"properties":{"p":{"@type":"g:Property","@value":{"key":"p","value":{"@type":"gx:BigDecimal",` +
			`"@value":1e-999999999}}},` +
			`"q":{"@type":"g:Map","@value":[1,{"@type":"gx:ZonedDateTime",` +
			`"@value":"2024-01-02T03:04+01:00[Europe/Oslo]"}]}}}}]`,
	} {
		f.Add(`{"requestId":"1","status":{"code":200,"attributes":{"x-ms-retry-after-ms":"00:00:01.25",` +
			`"x-ms-request-charge":1.5}},"result":{"data":` + data + `}}`)
	}
	f.Fuzz(func(t *testing.T, message string) {
		for kind := range 4 {
			reply, err := decodeReply([]byte(message))
			if err != nil {
				return
			}
			r := &pieceReader{
				edges:        kind&1 != 0,
				partitionKey: strings.Repeat("p", kind/2),
				rows:         spill.NewFile("", 1<<30),
				multiValued:  map[string]bool{},
				seen:         map[string]bool{},
				warnings:     map[string]bool{},
			}
			var added, got int64
			for _, item := range reply.items {
				if r.add(item) == nil {
					added++
				}
			}
			OK(t, r.chunks(t.Context(), func(chunk column.Chunk) error {
				got += chunk.Record.NumRows()
				return nil
			}))
			Equal(t, got, added)
		}
	})
}

func TestTheTimeToWait(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"00:00:01.2500000": 1250 * time.Millisecond,
		"00:01:02":         62 * time.Second,
		"250":              250 * time.Millisecond,
		"":                 0,
		"-5":               0,
	} {
		Equal(t, parseWait(text), want)
	}
}

func TestThrottlingHalvesTheRequestsAtOnce(t *testing.T) {
	p := newThrottle(4)
	p.backOff(0)
	Equal(t, int(p.allowed), 2)
	for range 100 {
		OK(t, p.acquire(t.Context()))
		p.release(true)
	}
	Equal(t, int(p.allowed), 4)
}

func TestTheAddressOfALocation(t *testing.T) {
	for location, want := range map[string]string{
		"cosmos://acme/db/g": "wss://acme.gremlin.cosmos.azure.com/ /dbs/db/colls/g",
		"COSMOS://acme.gremlin.cosmosdb.azure.com:443/dbs/db/colls/g/": "wss://acme.gremlin.cosmosdb.azure.com:443/ " +
			"/dbs/db/colls/g",
		"cosmos://localhost:8901/db/g?tls=false": "ws://localhost:8901/ /dbs/db/colls/g",
		"gremlin://host":                         "ws://host:8182/gremlin ",
		"gremlin+s://me@[::1]:1/gremlin":         "wss://[::1]:1/gremlin me",
	} {
		e := Must(parseEndpoint(graph.Location{URL: location}))
		Equal(t, e.url+" "+e.user, want)
	}
	_, err := parseEndpoint(graph.Location{URL: "cosmos://acme.documents.azure.com:443/db/g"})
	Fails(t, err, "cosmos://acme/db/g")
}
