package promises

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/cypherframe/cypherframe/connectors/bulk"
	"github.com/cypherframe/cypherframe/connectors/file"
	"github.com/cypherframe/cypherframe/connectors/graphfile"
	"github.com/cypherframe/cypherframe/connectors/sqldb"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/neo"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsync"
)

// format is one kind of stored data. Both functions get a folder of their own.
type format struct {
	// store makes a sample with today's code.
	store func(t *testing.T, folder string)
	// open goes on from a sample. It gives the product's error, and fails the test on a wrong result.
	open func(t *testing.T, folder string) error
	// versioned are the files of the sample that each have a version that open must look at.
	versioned []string
}

// version is raised with that of any format. The earlier samples stay.
const version = "v1"

var versionMark = regexp.MustCompile(`(\bversion\\?"?: ?(?:\{"integer":")?)1\b`)

func TestStoredDataKeepsOpening(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(formats)) {
		f, latest := formats[name], filepath.Join(Root(), "tests/promises/testdata", version, name)
		if _, err := os.Stat(latest); err != nil && *Record {
			t.Run(name+"/store", func(t *testing.T) {
				folder := t.TempDir()
				f.store(t, folder)
				OK(t, os.CopyFS(latest, os.DirFS(folder)))
			})
		}
		copied := func(t *testing.T, sample string) string {
			folder := t.TempDir()
			OK(t, os.CopyFS(folder, os.DirFS(sample)))
			return folder
		}
		for _, sample := range Must(filepath.Glob("testdata/v*/" + name)) {
			t.Run(sample, func(t *testing.T) { OK(t, f.open(t, copied(t, sample))) })
		}
		for _, part := range f.versioned {
			t.Run(name+"/a later "+part, func(t *testing.T) {
				folder := copied(t, latest)
				save(t, folder+"/"+part, versionMark.ReplaceAllString(load(folder+"/"+part), "${1}99"))
				Fails(t, f.open(t, folder), "has version 99", "use a later cypherframe")
			})
		}
	}
}

func load(name string) string { return string(Must(os.ReadFile(name))) }

func save(t *testing.T, name, text string) { OK(t, os.WriteFile(name, []byte(text), 0o644)) }

func at(url string) graph.Location { return graph.Location{URL: url} }

func options(t *testing.T) pipeline.Options {
	return pipeline.Options{Files: file.Files{}, WorkDir: t.TempDir(), Connectors: map[string]graph.Connector{
		"": graphfile.Connector(graphfile.Options{}), "bulk": bulk.Connector(),
		"sqlite": sqldb.Connector(sqldb.Options{}),
	}}
}

// saveNodes writes a line for each node that matches, with its labels and its exact properties.
func saveNodes(t *testing.T, g *testgraph.Graph, match, name string) {
	var text string
	for _, row := range g.Raw(t, match+" RETURN labels(n), properties(n) ORDER BY id(n)") {
		text += value.Tagged(Must(new(neo.Decoder).Decode(row))) + "\n"
	}
	save(t, name, text)
}

// restoreNodes gives the nodes rising ids, which a server that reuses ids would not. An index gives
// equal values in that order.
func restoreNodes(t *testing.T, g *testgraph.Graph, name string) {
	lines := slices.Collect(strings.Lines(load(name)))
	for i, row := range g.Raw(t,
		fmt.Sprintf("UNWIND range(1, %d) AS i CREATE (n) RETURN id(n) AS id ORDER BY id", len(lines))) {
		node := Must(value.ParseTagged(lines[i])).([]any)
		OK(t, g.DB.Exec(t.Context(), "MATCH (n) WHERE id(n) = $id SET n = $properties, n"+
			neo.Labels(neo.Strings(node[0])...), map[string]any{"id": row[0], "properties": node[1]}))
	}
}

// kafkaRecord is what a sample keeps of one.
type kafkaRecord struct {
	Partition          int32
	Key, Value, Header string
}

func saveRecords(t *testing.T, all []*kgo.Record, name string) {
	var text string
	for _, r := range all {
		kept := kafkaRecord{Partition: r.Partition, Key: string(r.Key), Value: string(r.Value)}
		for _, h := range r.Headers {
			Equal(t, h.Key, "cypherframe")
			kept.Header = string(h.Value)
		}
		text += string(Must(json.Marshal(kept))) + "\n"
	}
	save(t, name, text)
}

func restoreRecords(t *testing.T, topic *testsync.Topic, suffix string, partitions int32, policy, name string) {
	topic.Create(suffix, partitions, map[string]*string{"cleanup.policy": &policy})
	client := Must(kgo.NewClient(kgo.SeedBrokers(Must(url.Parse(topic.URL)).Host),
		kgo.RecordPartitioner(kgo.ManualPartitioner())))
	defer client.Close()
	for line := range strings.Lines(load(name)) {
		var kept kafkaRecord
		OK(t, json.Unmarshal([]byte(line), &kept))
		r := &kgo.Record{
			Topic: topic.Name + suffix, Partition: kept.Partition, Key: []byte(kept.Key), Value: []byte(kept.Value),
		}
		if kept.Header != "" {
			r.Headers = []kgo.RecordHeader{{Key: "cypherframe", Value: []byte(kept.Header)}}
		}
		OK(t, client.ProduceSync(t.Context(), r).FirstErr())
	}
}
