package bolt_test

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/connectors/bolt"
	"github.com/cypherframe/cypherframe/read"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
)

func TestMain(m *testing.M) { Main(m) }

func open(t *testing.T, c bolt.Config) (*bolt.DB, error) {
	db, err := bolt.Open(t.Context(), c)
	t.Cleanup(func() { OK(t, db.Close()) })
	return db, err
}

func host(g *testgraph.Graph) string { return Must(url.Parse(g.URL)).Host }

func TestRoutingAndDatabase(t *testing.T) {
	t.Parallel()
	testgraph.Each(t, func(t *testing.T, g *testgraph.Graph) {
		routed := strings.Replace(g.URL, "bolt://", "neo4j://", 1)
		db, err := open(t, bolt.Config{URL: routed + "/cypherframetest"})
		OK(t, err)
		Equal(t, db.Database(), "cypherframetest")
		Equal(t, strings.HasPrefix(db.Version(), strings.TrimPrefix(g.Server, "neo4j-")+"."), true)
		OK(t, db.Exec(t.Context(), g.Name("CREATE (:Seen@ {at: $at})"), map[string]any{"at": time.Second}))
		Equal(t, Must(read.Nodes(t.Context(), db, read.NodeQuery{Labels: g.Labels("Seen@")})).Len(), 1)

		for _, address := range []string{g.URL, routed} {
			_, err = open(t, bolt.Config{URL: address, Database: "nowhere"})
			Fails(t, err, `"nowhere"`)
			Equal(t, errors.Is(err, bolt.ErrDatabase), true)
		}
	})
}

// It runs alone, since the server locks out a user after a few wrong passwords.
func TestLogin(t *testing.T) {
	g := testgraph.On(t, testgraph.Neo4j5)
	for _, scheme := range []string{"bolt://", "neo4j://"} {
		_, err := open(t, bolt.Config{URL: scheme + host(g), Password: "test-password"})
		OK(t, err)
		for phrase, c := range map[string]bolt.Config{
			"with that password": {Password: "s3cret"}, "needs a password": {},
			"refused by": {BearerToken: "s3cret"}, "refused": {KerberosTicket: "s3cret"},
		} {
			c.URL = scheme + host(g)
			_, err := open(t, c)
			Fails(t, err, phrase)
			Equal(t, errors.Is(err, bolt.ErrLogin), true)
			Equal(t, strings.Contains(fmt.Sprintf("%v %v %+v %#v", err, c, c, c), "s3cret"), false)
		}
	}
}

// Community accepts neither, so this shows only what is sent, to a server that checks nothing.
func TestTokensAreSent(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j4)
	for scheme, c := range map[string]bolt.Config{
		"bearer": {BearerToken: "the-token"}, "kerberos": {KerberosTicket: "the-token"},
	} {
		sent := make(chan bool, 10)
		g.Through(t, testgraph.Faults{Request: func(m testgraph.Message) testgraph.Action {
			if m.Has(scheme) && m.Has("the-token") {
				sent <- true
			}
			return testgraph.Pass
		}}, c)
		Equal(t, len(sent), 1)
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	authority := filepath.Join(Services(t, "path", g.Server), "certificates", "ca.crt")
	with := func(g *testgraph.Graph, scheme, file string) error {
		_, err := open(t, bolt.Config{URL: strings.Replace(g.URL, "bolt", scheme, 1), CAFile: file})
		return err
	}
	OK(t, with(g, "bolt+s", authority))
	OK(t, with(g, "neo4j+s", authority))
	OK(t, with(g, "bolt+ssc", ""))
	Fails(t, with(g, "bolt+s", ""), "not trusted", "Config.CAFile")
	Fails(t, with(g, "bolt", authority), "no effect")
	Fails(t, with(g, "bolt+s", "bolt.go"), "no certificate")
	Fails(t, with(testgraph.On(t, testgraph.Neo4j4), "bolt+ssc", ""), "use bolt://")
}

func TestWrongAddress(t *testing.T) {
	silent := Must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { OK(t, silent.Close()) }()
	web := httptest.NewUnstartedServer(nil)
	web.Config.ConnState = func(c net.Conn, state http.ConnState) {
		if state == http.StateNew { // Neo4j's web server does not wait for a whole line, as Go's would
			_, _ = c.Write([]byte("HTTP/1.1 400 Bad Request\r\n\r\n"))
		}
	}
	web.Start()
	defer web.Close()
	closed := Must(net.Listen("tcp", "127.0.0.1:0"))
	OK(t, closed.Close())
	for phrase, listener := range map[string]net.Listener{
		"is running": closed, "HTTP port": web.Listener, "no answer within 500ms": silent,
	} {
		for _, scheme := range []string{"bolt://", "neo4j://"} {
			_, err := open(t, bolt.Config{
				URL:            scheme + "u:s3cret@" + listener.Addr().String(),
				ConnectTimeout: 500 * time.Millisecond,
				RetryTime:      time.Millisecond,
			})
			Fails(t, err, phrase, listener.Addr().String())
			Equal(t, errors.Is(err, bolt.ErrAddress) && !strings.Contains(err.Error(), "s3cret"), true)
		}
	}
}

func TestABusyServerIsWaitedFor(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	for _, action := range []testgraph.Action{testgraph.Hold, testgraph.Cut} {
		left := 3
		g.Through(t, testgraph.Faults{Answer: func(testgraph.Message) testgraph.Action {
			if left == 0 {
				return testgraph.Pass
			}
			left--
			return action
		}}, bolt.Config{ConnectTimeout: time.Second})
	}
}

// With an hour to retry, these end only if they are not retried for it.
func TestWhatIsWrongIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	closed := Must(net.Listen("tcp", "127.0.0.1:0"))
	OK(t, closed.Close())
	rude := httptest.NewUnstartedServer(nil)
	rude.Config.ConnState = func(c net.Conn, _ http.ConnState) { _ = c.Close() }
	rude.Start()
	defer rude.Close()
	for address, want := range map[string]error{
		"bolt://" + closed.Addr().String(): bolt.ErrAddress, "neo4j://" + closed.Addr().String(): bolt.ErrAddress,
		"bolt://" + rude.Listener.Addr().String(): bolt.ErrAddress, "neo4j://neo4j:wrong@" + host(g): bolt.ErrLogin,
		g.URL + "/nowhere": bolt.ErrDatabase,
	} {
		_, err := open(t, bolt.Config{URL: address, RetryTime: time.Hour})
		Equal(t, errors.Is(err, want), true)
	}
}

func TestInvalidConfig(t *testing.T) {
	t.Parallel()
	for _, address := range []string{
		"127.0.0.1:1", "http://u:s3cret@127.0.0.1:1", "neo4j://u:s3cret/x@127.0.0.1:1",
		"neo4j://u:1#s3cret@127.0.0.1:1", "neo4j://",
	} {
		_, err := open(t, bolt.Config{URL: address})
		Fails(t, err, "URL", "neo4j://")
		Equal(t, strings.Contains(err.Error(), "s3cret"), false)
	}
	_, err := open(t, bolt.Config{URL: "bolt://127.0.0.1:1", Password: "a", BearerToken: "b"})
	Fails(t, err, "only one")
}

func TestOwnDriverStaysOpen(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j4)
	driver := Must(neo4j.NewDriverWithContext(g.URL, neo4j.NoAuth()))
	defer func() { OK(t, driver.Close(t.Context())) }()
	db, err := bolt.FromDriver(t.Context(), driver, "")
	OK(t, err)
	Equal(t, db.Database(), "cypherframetest")
	OK(t, db.Close())
	OK(t, driver.VerifyConnectivity(t.Context()))
}

func TestReadsCarryTheBookmarkOfAWrite(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	carried := make(chan bool, 100)
	db := g.Through(t, testgraph.Faults{Request: func(m testgraph.Message) testgraph.Action {
		if m.Has("bookmarks") {
			carried <- true
		}
		return testgraph.Pass
	}}, bolt.Config{})
	OK(t, db.Exec(t.Context(), g.Name("CREATE (:A@)"), nil))
	before := len(carried)
	Must(read.Query(t.Context(), db, read.CypherQuery{Cypher: "RETURN 1"}))
	Equal(t, len(carried), before+1)
}

func TestTransactionTimeout(t *testing.T) {
	t.Parallel()
	g := testgraph.On(t, testgraph.Neo4j5)
	db := Must(open(t, bolt.Config{URL: g.URL, TransactionTimeout: time.Second}))
	_, err := read.Query(t.Context(), db, read.CypherQuery{
		Cypher: "UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b RETURN sum(a % b)",
	})
	Fails(t, err, "TransactionTimedOut")
}
