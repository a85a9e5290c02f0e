package gremlin_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"

	"github.com/cypherframe/cypherframe/graph"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func serve(t *testing.T, secure bool, handle func(context.Context, *websocket.Conn)) *httptest.Server {
	ctx, cancel := context.WithCancel(context.Background())
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, err := websocket.Accept(w, r, nil); err == nil {
			conn.SetReadLimit(-1)
			handle(ctx, conn)
			_ = conn.CloseNow()
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	if secure {
		server.StartTLS()
	} else {
		server.Start()
	}
	t.Cleanup(func() {
		cancel()
		server.Close()
	})
	return server
}

// speakingOnly makes the real server seem to have one serializer. Like any, it answers an unknown type in GraphBinary.
func speakingOnly(t *testing.T, address, version string) string {
	u := Must(url.Parse(address))
	upstream := "ws://" + u.Host + "/gremlin"
	u.Host = serve(t, false, func(ctx context.Context, client *websocket.Conn) {
		server, _, err := websocket.Dial(ctx, upstream, nil)
		if err != nil {
			return
		}
		defer func() { _ = server.CloseNow() }()
		server.SetReadLimit(-1)
		relay := func(from, to *websocket.Conn) {
			for kind, message, err := from.Read(ctx); err == nil; kind, message, err = from.Read(ctx) {
				if from == client && !strings.Contains(string(message[:message[0]]), version) {
					message[1] = '?'
				}
				_ = to.Write(ctx, kind, message)
			}
		}
		go relay(server, client)
		relay(client, server)
	}).Listener.Addr().String()
	return u.String()
}

// document is a vertex or an edge of the mock. An edge has ends.
type document struct {
	id, label  string
	partition  any
	properties object
	out, in    *document
}

// cosmos answers as Microsoft's documentation says that Cosmos DB does. It knows only the steps in script.
type cosmos struct {
	at        graph.Location
	documents []*document
	// flat names properties that have the partition key's kind of id. The first is that key.
	flat []string
	// fault, if set, may spoil the answer to a script, which has so many items. It is called under the lock.
	fault func(script string, items int) *fault

	mu    sync.Mutex
	units int
	pages int
}

// fault comes after the first chunk, if there are several.
type fault struct {
	code       int
	attributes object
	drop, hang bool
	// skip loses the first item, and says nothing.
	skip bool
}

const accountKey = "a2V5/+=="

func newCosmos(t *testing.T, documents ...*document) *cosmos {
	c := &cosmos{documents: documents, flat: []string{"pk"}}
	server := serve(t, true, c.converse)
	c.at = graph.Location{
		URL: "cosmos://" + server.Listener.Addr().String() + "/fleet/boats", Password: accountKey,
		CAFile: save(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))),
	}
	return c
}

func (c *cosmos) converse(ctx context.Context, conn *websocket.Conn) {
	type request struct {
		RequestID, Op string
		Args          struct {
			Gremlin, Sasl string
			Bindings      map[string]string
		}
	}
	var pending request
	send := func(code int, attributes object, data any) {
		status := object{"code": code, "message": "", "attributes": attributes}
		if code > 300 && code != 407 {
			attributes["x-ms-status-code"] = code
			attributes["x-ms-activity-id"] = "0000-1111"
			status["code"] = 500
			status["message"] = "\r\n\nActivityId : 0000-1111\nExceptionMessage : no"
		}
		_ = conn.Write(ctx, websocket.MessageText,
			Must(json.Marshal(object{
				"requestId": pending.RequestID, "status": status, "result": object{"data": data, "meta": object{}},
			})))
	}
	for loggedIn := false; ; {
		kind, message, err := conn.Read(ctx)
		body, known := strings.CutPrefix(string(message), "!application/vnd.gremlin-v2.0+json")
		var r request
		if err != nil || kind != websocket.MessageBinary || !known || json.Unmarshal([]byte(body), &r) != nil {
			return
		}
		if r.Op == "authentication" && r.RequestID == pending.RequestID {
			login := strings.Split(string(Must(base64.StdEncoding.DecodeString(r.Args.Sasl))), "\x00")
			loggedIn = login[2] == accountKey && login[1] == "/dbs/fleet/colls/boats"
			if !loggedIn {
				send(map[bool]int{true: 404, false: 401}[login[2] == accountKey], object{}, nil)
				continue
			}
		} else if pending = r; !loggedIn {
			send(407, object{"x-ms-status-code": 407}, nil)
			continue
		}
		items, spoilt := c.answer(pending.Args.Gremlin, pending.Args.Bindings)
		const chunk = 4
		for first := true; ; first = false {
			switch last := len(items) <= chunk; {
			case spoilt != nil && !spoilt.skip && (last || !first):
				if spoilt.hang {
					_, _, _ = conn.Read(ctx)
				}
				if spoilt.drop || spoilt.hang {
					return
				}
				send(spoilt.code, c.charge(spoilt.attributes), nil)
			case len(items) == 0:
				send(204, c.charge(nil), nil)
			case last:
				send(200, c.charge(nil), items)
			default:
				send(206, c.charge(nil), items[:chunk])
				items = items[chunk:]
				continue
			}
			break
		}
	}
}

func (c *cosmos) charge(more object) object {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.units += 2
	attributes := object{"x-ms-status-code": 200, "x-ms-request-charge": 2.0, "x-ms-total-request-charge": 99.5}
	for name, v := range more {
		attributes[name] = v
	}
	return attributes
}

var script = regexp.MustCompile(`^g\.([VE])\(\)(\.hasLabel\(cfLabel\))?(?:\.has\('id', ` +
	`(gte?)\(cfLow\)\))?(\.has\('id', ` +
	`lt\(cfHigh\)\))?(\.has\(cfKey\)|\.properties\(cfKey\)\.properties\(\))?(?:\.limit\((\d+)\))?` +
	`(|\.count\(\)|\.id\(\)|\.label\(\)\.groupCount\(\)|\.project\('edge', 'source', 'target'\).*)$`)

func (c *cosmos) answer(text string, bound map[string]string) (items []any, spoilt *fault) {
	c.mu.Lock()
	defer c.mu.Unlock()
	m := script.FindStringSubmatch(text)
	if m == nil {
		return nil, &fault{code: 1004}
	}
	found := slices.DeleteFunc(slices.Clone(c.documents), func(d *document) bool {
		return (d.out != nil) != (m[1] == "E") || m[2] != "" && d.label != bound["cfLabel"] ||
			m[3] != "" && d.id < bound["cfLow"] || m[3] == "gt" && d.id == bound["cfLow"] ||
			m[4] != "" && d.id >= bound["cfHigh"] || strings.Contains(m[5], "properties") ||
			m[5] != "" && d.properties[bound["cfKey"]] == nil && bound["cfKey"] != "pk"
	})
	if limit, err := strconv.Atoi(m[6]); err == nil {
		found = found[:min(limit, len(found))]
	}
	counts := map[string]int{}
	for _, d := range found {
		counts[d.label]++
		switch {
		case m[7] == ".id()":
			items = append(items, d.id)
		case m[7] == "":
			items = append(items, c.shape(d))
		case strings.HasPrefix(m[7], ".project"):
			partition := func(end *document) []any {
				if !slices.Contains(c.documents, end) {
					return []any{}
				}
				return []any{end.partition}
			}
			items = append(items, object{"edge": c.shape(d), "source": partition(d.out), "target": partition(d.in)})
		}
	}
	if m[7] == ".count()" {
		items = []any{len(found)}
	} else if strings.HasPrefix(m[7], ".label") {
		items = []any{counts}
	}
	if isPage(text) {
		c.pages++
	}
	if c.fault != nil {
		spoilt = c.fault(text, len(found))
		if spoilt != nil && spoilt.skip {
			items = items[1:]
		}
	}
	return items, spoilt
}

func isPage(script string) bool {
	return !strings.Contains(script, "limit(") && !strings.Contains(strings.ToLower(script), "count()")
}

func (c *cosmos) shape(d *document) object {
	if d.out != nil {
		edge := object{
			"id":        d.id,
			"label":     d.label,
			"type":      "edge",
			"outV":      d.out.id,
			"outVLabel": d.out.label,
			"inV":       d.in.id,
			"inVLabel":  d.in.label,
		}
		if d.properties != nil {
			edge["properties"] = d.properties
		}
		return edge
	}
	properties := object{}
	add := func(name string, v any) {
		values, several := v.([]any)
		if !several {
			values = []any{v}
		}
		var entries []object
		for i, v := range values {
			entries = append(entries, object{"id": fmt.Sprint("guid-", i), "value": v})
			if slices.Contains(c.flat, name) {
				entries[i]["id"] = d.id + "|" + name
			}
		}
		properties[name] = entries
	}
	for name, v := range d.properties {
		add(name, v)
	}
	if d.partition != nil {
		add("pk", d.partition)
	}
	return object{"id": d.id, "label": d.label, "type": "vertex", "properties": properties, "outE": object{}}
}
