package testgraph

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// Hosted makes a Community server look like Aura. It has Aura's agent string and no triggers, spreads the ids of
// relationships as the block format does, and routes to three members, of which one at a time takes writes.
type Hosted struct {
	// URL has the scheme neo4j, and the server's login.
	URL string
	// Moves counts the changes of leader, and Refusals the writes that have gone to another member.
	Moves, Refusals atomic.Int64
	// SilentRouter has the first member ignore requests for the routing table, and Unanswered counts those.
	SilentRouter atomic.Bool
	Unanswered   atomic.Int64
	// DenseIDs leaves the statements as they are, to show what the proxy itself costs.
	DenseIDs atomic.Bool
	// GraphType shows each constraint as a part of one.
	GraphType atomic.Bool
	// StoresVectors has a server of 2026 pose as one with the block format.
	StoresVectors atomic.Bool
	// RouteSeconds is how long a table holds, below 128.
	RouteSeconds atomic.Int64

	proxy   proxy
	members []string
	commits atomic.Int64
}

// commitsPerLeader is few, so that even a small job meets several moves.
const commitsPerLeader = 7

// Hosted puts the graph behind such a cluster, until the test ends.
func (g *Graph) Hosted(t testing.TB, faults Faults) *Hosted {
	h := NewHosted(t.Context(), g.URL, faults)
	t.Cleanup(h.proxy.close)
	return h
}

// NewHosted is for a program, whose end closes it.
func NewHosted(ctx context.Context, server string, faults Faults) *Hosted {
	address := testenv.Must(url.Parse(server))
	h := &Hosted{proxy: proxy{server: address.Host, faults: faults}}
	h.RouteSeconds.Store(10)
	for member := range 3 {
		h.members = append(h.members, h.proxy.listen(ctx, func() (request, answer edit) {
			c := &hostedConn{Hosted: h, member: member}
			return c.request, c.answer
		}))
	}
	address.Scheme, address.Host = "neo4j", h.members[2] // the driver asks the routers in order, and this address last
	h.URL = address.String()
	return h
}

func (h *Hosted) leader() int { return int(h.Moves.Load()) % len(h.members) }

// hostedConn is one connection to a member.
type hostedConn struct {
	*Hosted
	member        int
	open, writing bool // of the transaction
}

// The server refuses this statement, and so gets into the state that a refusal for want of a leader leaves.
const notLeader = "NOT_A_LEADER"

// The tags of Bolt's messages.
const (
	tagReset    = 0x0f
	tagRun      = 0x10
	tagRollback = 0x13
	tagRoute    = 0x66
	tagSuccess  = 0x70
	tagFailure  = 0x7f
)

func (c *hostedConn) request(m Message) Message {
	reads := func() bool { return m.Has("\x84mode\x81r") }
	switch {
	case m.IsBegin():
		c.open, c.writing = true, !reads()
	case m.is(tagRoute) && c.member == 0 && c.SilentRouter.Load():
		c.Unanswered.Add(1)
		return nil
	case m.is(tagRun):
		if !c.open {
			c.writing = !reads()
		}
		if c.writing && c.member != c.leader() {
			return c.refuse()
		}
		if c.DenseIDs.Load() {
			return m
		}
		cypher, rest := cutText(m.body()[2:])
		if c.StoresVectors.Load() {
			cypher = asTexts(cypher)
		}
		return chunked([]byte{0xb3, tagRun}, text(asHosted(cypher)), rest)
	case m.IsCommit():
		c.open = false
		if c.writing && c.member != c.leader() {
			return c.refuse()
		}
		if c.writing && c.commits.Add(1)%commitsPerLeader == 0 {
			c.Moves.Add(1)
		}
	case m.is(tagRollback), m.is(tagReset):
		c.open = false
	}
	return m
}

func (c *hostedConn) refuse() Message {
	c.Refusals.Add(1)
	return chunked([]byte{0xb3, tagRun}, text(notLeader), []byte{0xa0, 0xa0})
}

func (c *hostedConn) answer(m Message) Message {
	const server, table = "\x86server", "\xa1\x82rt"
	switch {
	case m.is(tagFailure) && m.Has(notLeader):
		syntax := text("Neo.ClientError.Statement.SyntaxError")
		leader := text("Neo.ClientError.Cluster.NotALeader")
		return chunked(bytes.Replace(m.body(), syntax, leader, 1))
	case c.GraphType.Load() && m.IsRecord():
		return chunked(bytes.Replace(m.body(), text("undesignated"), text("dependent"), 1))
	case c.StoresVectors.Load() && m.IsRecord():
		return withVectors(m)
	case m.is(tagSuccess) && m.Has(table):
		return c.routes()
	case m.is(tagSuccess) && m.Has(server):
		before, after, _ := bytes.Cut(m.body(), []byte(server))
		_, rest := cutText(after)
		return chunked(before, []byte(server), text("Neo4j/5.27-aura"), rest)
	}
	return m
}

func (c *hostedConn) routes() Message {
	role := func(name string, members ...string) []byte {
		entry := slices.Concat([]byte{0xa2}, text("role"), text(name), text("addresses"),
			[]byte{0x90 + byte(len(members))})
		for _, member := range members {
			entry = append(entry, text(member)...)
		}
		return entry
	}
	leader := c.leader()
	followers := slices.Delete(slices.Clone(c.members), leader, leader+1)
	return chunked([]byte{0xb1, tagSuccess, 0xa1}, text("rt"), []byte{0xa3}, text("ttl"),
		[]byte{byte(c.RouteSeconds.Load())},
		text("db"), text(database), text("servers"), []byte{0x93},
		role("WRITE", c.members[leader]), role("READ", followers...), role("ROUTE", c.members...))
}

var relationshipVariable = regexp.MustCompile(`-\[(\w+)`)

// asHosted rewrites a statement so that each id of a relationship is 2^60 or 6·2^60, plus a slot, plus the real one.
func asHosted(cypher string) string {
	const (
		spread = "((1 + 5 * (id(%[1]s) %% 2)) * 1152921504606846976 + (id(%[1]s) %% 7) * 2251799813685248 " +
			"+ id(%[1]s))"
		unspread = "CASE WHEN %[1]s >= 1152921504606846976 THEN %[1]s %% 2251799813685248 ELSE -1 END"
		// operand is a name, a parameter, an item of one, or a call without nested ones.
		operand = `[$\w.]+(?:\[\w+\]|\([^()]*\))*`
	)
	parts := strings.Split(strings.ReplaceAll(cypher, "apoc.trigger.", "apoc.absent."), " UNION ")
	for i, part := range parts {
		var names []string
		for _, match := range relationshipVariable.FindAllStringSubmatch(part, -1) {
			names = append(names, match[1])
		}
		if names == nil {
			continue
		}
		use := regexp.MustCompile(`\bid\((` + strings.Join(names, "|") + `)\)(?: (=|IN) (` + operand + `))?`)
		parts[i] = use.ReplaceAllStringFunc(part, func(found string) string {
			// A seek stays a seek, as it is on the real thing.
			switch match := use.FindStringSubmatch(found); match[2] {
			case "=":
				return "id(" + match[1] + ") = " + fmt.Sprintf(unspread, match[3])
			case "IN":
				return "id(" + match[1] + ") IN [_spread IN " + match[3] + " | " +
					fmt.Sprintf(unspread, "_spread") + "]"
			default:
				return fmt.Sprintf(spread, match[1])
			}
		})
	}
	return strings.Join(parts, " UNION ")
}

// body joins the chunks.
func (m Message) body() (body []byte) {
	for len(m) > 2 {
		end := 2 + int(binary.BigEndian.Uint16(m))
		body, m = append(body, m[2:end]...), m[end:]
	}
	return body
}

func chunked(parts ...[]byte) (m Message) {
	for chunk := range slices.Chunk(slices.Concat(parts...), 1<<16-1) {
		m = append(binary.BigEndian.AppendUint16(m, uint16(len(chunk))), chunk...)
	}
	return append(m, 0, 0)
}

// text is a string in PackStream, in its shortest form, as the server writes it.
func text(s string) []byte {
	switch {
	case len(s) < 16:
		return append([]byte{0x80 + byte(len(s))}, s...)
	case len(s) < 256:
		return append([]byte{0xd0, byte(len(s))}, s...)
	}
	return append(binary.BigEndian.AppendUint32([]byte{0xd2}, uint32(len(s))), s...)
}

func cutText(b []byte) (s string, rest []byte) {
	size, start := int(b[0]&0x0f), 1
	if b[0] >= 0xd0 {
		size, start = 0, 1+1<<(b[0]-0xd0)
		for _, digit := range b[1:start] {
			size = size<<8 | int(digit)
		}
	}
	return string(b[start : start+size]), b[start+size:]
}
