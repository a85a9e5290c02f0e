package kafka_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/connectors/cdc"
	"github.com/cypherframe/cypherframe/connectors/kafka"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// The Streams plugin and the connector cannot run here, so these records follow their source code.

func streams(tx int, op, payload, types string) string {
	return fmt.Sprintf(
		`{"meta": {"timestamp": 1709631000000, "username": "ops", "txId": %d, "txEventId": 0, "txEventsCount": 1,
			"operation": %q, "source": {"hostname": "a"}},
		"payload": {%s}, "schema": {"properties": {%s}, "constraints": [{"label": "Port", "properties": ["code"],
		"type": "UNIQUE"}]}}`, tx, op, payload, types)
}

// image takes properties, and after a space any labels other than Port.
func image(text string) string {
	if text == "" {
		return "null"
	}
	properties, labels, _ := strings.Cut(text, "} ")
	return fmt.Sprintf(`{"properties": %s}, "labels": %s}`, strings.TrimSuffix(properties, "}"),
		cmp.Or(labels, `["Port"]`))
}

func port(tx int, op, id, before, after string, types ...string) string {
	return streams(tx, op, fmt.Sprintf(`"id": %q, "type": "node", "before": %s, "after": %s`, id, image(before),
		image(after)), strings.Join(types, ","))
}

// sails is between two ports whose ids are their codes.
func sails(tx int, op, id string, to int, before, after string, types ...string) string {
	end := func(n int) string { return fmt.Sprintf(`{"id": "%d", "labels": ["Port"], "ids": {"code": %[1]d}}`, n) }
	wrap := func(properties string) string {
		return map[bool]string{true: "null", false: `{"properties": ` + properties + `}`}[properties == ""]
	}
	return streams(tx, op,
		fmt.Sprintf(`"id": %q, "type": "relationship", "label": "SAILS", "start": %s, "end": %s, "before": `+
			`%s, "after": %s`,
			id, end(1), end(to), wrap(before), wrap(after)), strings.Join(types, ","))
}

func TestWhatTheOldSinksGotWrong(t *testing.T) {
	Long(t)
	records := []string{
		port(1, "created", "1", "", `{"code": 1, "old": true}`), port(1, "created", "2", "", `{"code": 2}`),
		port(1, "created", "3", "", `{"code": 3}`),
		sails(2, "created", "1", 2, "", `{"on": "2024-03-05"}`, `"on": "LocalDate"`),
		sails(2, "created", "2", 2, "", `{}`), sails(2, "created", "3", 2, "", `{}`),
		sails(3, "created", "4", 3, "", `{}`),
		// A node goes before its relationships, and then its id and its key come back.
		port(4, "deleted", "3", `{"code": 3}`, ""), sails(4, "deleted", "4", 3, `{}`, ""),
		port(5, "created", "3", "", `{"code": 3, "again": true}`),
		sails(6, "updated", "1", 2, `{"on": "2024-03-05"}`, `{"h": 2.0}`, `"h": "Double"`),
		sails(6, "deleted", "2", 2, `{}`, ""),
		// The plugin's labels from before are wrong when several change.
		port(7, "updated", "1", `{"code": 1, "old": true} ["Port", "C", "Port", "B"]`,
			`{"code": 10} ["Port", "B", "C"]`),
		port(8, "updated", "1", `{"code": 10} ["D", "Port", "B", "C"]`, `{"code": 10} ["Port", "C", "D"]`),
	}
	for _, batch := range []int{1, 100} {
		eachStrategy(t, func(t *testing.T, c *consumer) {
			c.topic.Send(0, records...)
			c.read.BatchSize = batch
			report := c.consume()
			Equal(t, report.Warnings, nil)
			Equal(t, report.Transactions, 8)
			Must(cdc.Cleanup(t.Context(), c.to.DB))
			c.to.Has(t, "MATCH (n) UNWIND labels(n) AS label WITH n, label ORDER BY label "+
				"WITH n, collect(label) AS labels RETURN labels, properties(n) ORDER BY n.code",
				row{row{"Port"}, object{"code": 2}}, row{row{"Port"}, object{"code": 3, "again": true}},
				row{row{"C", "D", "Port"}, object{"code": 10}})
			c.to.Has(t, "MATCH (a)-[r]->(b) RETURN a.code, properties(r), b.code ORDER BY r.h",
				row{10, object{"h": 2.0}, 2}, row{10, object{}, 2})
		})
	}
}

func TestTheTypesOfStreams(t *testing.T) {
	c := newConsumer(t, cdc.SourceID)
	c.topic.Send(0, port(1, "created", "1", "",
		`{"f": 1.0E10, "nan": "NaN", "i": 9007199254740993, "b": "AP8=", "t": "09:30+02:00",
			"z": "2024-03-05T09:30+01:00[Europe/Oslo]", "days": ["+12345-01-01"],
		"text": "2024-03-05", "at": {"crs": "wgs-84", "latitude": 10.5, "longitude": 59.5, "height": null}}`,
		`"f": "Double", "nan": "Float", "i": "Long", "b": "byte[]", "t": "OffsetTime", "z": "ZonedDateTime", "days": `+
			`"LocalDate[]", "text": "String", "at": "PointValue"`))
	_, err := c.try()
	Fails(t, err, "offset 0", `SourceOptions.Coordinates = "swapped"`)
	c.read.Coordinates = kafka.Swapped
	c.consume()
	c.to.Has(t, "MATCH (n:Port) RETURN n.f, isNaN(n.nan), n.i, n.b, n.t, n.z, n.days = [date('+12345-01-01')], "+
		"n.text, n.at.latitude",
		row{
			1e10, true, 9007199254740993, []byte{0, 255},
			schema.Time{Clock: schema.LocalTime(570 * time.Minute), Offset: 7200},
			time.Date(2024, 3, 5, 9, 30, 0, 0, Must(value.Location("Europe/Oslo"))), true, "2024-03-05", 59.5,
		})
}

func TestTheConnectorsEvents(t *testing.T) {
	one, two := `{"type": "I64", "I64": 1, "S": null}`, `{"type": "I64", "I64": 2}`
	node := func(id, op, code, before, after string) string {
		return fmt.Sprintf(`{"elementId": "4:db:%s", "eventType": "NODE", "operation": %q, "labels": ["Port"], `+
			`"keys": {"Port": [{"code": %s}]}, "state": {"before": %s, "after": %s}}`, id, op, code, before, after)
	}
	whole := func(tx int, mode, event string) string {
		return fmt.Sprintf(`{"id": "x", "txId": %d, "seq": 0, "metadata": {"captureMode": %q, "txCommitTime": `+
			`{"type": "TZDT", "TZDT": "2024-03-05T09:30:00Z"}}, "event": %s}`, tx, mode, event)
	}
	link := func(op, before, after string) string {
		return fmt.Sprintf(
			`{"elementId": "5:db:1", "eventType": "RELATIONSHIP", "operation": %q, "type": "SAILS", "keys": [],
				"state": {"before": %s, "after": %s},
			"start": {"elementId": "4:db:1", "labels": ["Port"], "keys": {"Port": [{"code": %s}]}},
			"end": {"elementId": "4:db:2", "labels": ["Port"],
			"keys": {"Port": [{"code": 2}]}}}`, op, before, after, one)
	}
	eachStrategy(t, func(t *testing.T, c *consumer) {
		c.topic.Send(0,
			whole(1, "FULL", node("1", "CREATE", one, "null", `{"labels": ["Port", "Old"], "properties": {"code": `+one+
				`, "gone": `+two+`, "f": {"type": "F64", "F64": 2},
				"days": {"type": "LTLD", "LTLD": ["1970-01-02"]},
				"d": {"type": "TD", "TD": {"months": 1, "days": 2, "seconds": 3, "nanoseconds": 4}},
				"p": {"type": "SP", "SP": {"dimension": 2, "srid": 7203, "x": 1.0, "y": 2.5, "z": null}}}}`)),
			`{"schema": {"type": "struct"}, "payload": `+whole(2, "FULL",
				node("2", "CREATE", "2", "null", `{"labels": ["Port"], "properties": {"code": 2, "none": null}}`))+`}`,
			whole(3, "DIFF", node("1", "UPDATE", one, `{"labels": ["Old"], "properties": {"gone": `+two+`}}`,
				`{"labels": ["New"], "properties": {"n": `+two+`}}`)),
			link("CREATE", "null", `{"properties": {"h": 1, "kept": true}}`),
			link("UPDATE", `{"properties": {"h": 1}}`, `{"properties": {"h": 2}}`))
		Equal(t, c.consume().Warnings, nil)
		Must(cdc.Cleanup(t.Context(), c.to.DB))
		c.to.Has(t, "MATCH (a:Port&New&!Old)-[r]->(b) RETURN properties(a), properties(r), properties(b)", row{
			object{
				"code": 1,
				"n":    2,
				"f":    2.0,
				"days": row{schema.Date(1)},
				"d":    schema.Duration{Months: 1, Days: 2, Seconds: 3, Nanos: 4},
				"p":    schema.Point{SRID: 7203, X: 1, Y: 2.5},
			},
			object{"h": 2, "kept": true}, object{"code": 2},
		})
	})
}

func TestBadRecords(t *testing.T) {
	c := newConsumer(t, cdc.Schema)
	bad := [][2]string{
		{"{", "not JSON"}, {`{"a": 1}`, "neither an event"}, {"", "tombstone"},
		{"\x00\x00\x00\x00\x01", "schema registry"}, {"\xff", "not UTF-8"},
		{
			port(2, "created", "2", "", `{"code": 2, "d": {"units": ["MONTHS"]}}`, `"d": "DurationValue"`),
			"without its amounts",
		},
		{port(3, "created", "3", "", `{"code": "x"}`, `"code": "Long"`), `"x" is no Long`},
		{port(4, "created", "4", "", `{"code": 4, "l": [1, "a"]}`), "mixes integer and string"},
		{port(5, "created", "5", "", `{"n": 1} ["Buoy"]`), "no uniqueness constraint"},
		{sails(6, "created", "1", 99, "", `{}`), `no node with the key of its end, {"code":99}`},
	}
	c.topic.Send(0, port(1, "created", "1", "", `{"code": 1}`))
	for _, one := range bad {
		c.topic.Send(0, one[0])
	}
	c.topic.Send(0, port(7, "created", "7", "", `{"code": 7}`))
	_, err := c.try()
	Fails(t, err, "topic "+c.topic.Name+", offset 1: the record is not JSON")

	c.Rejects = Must(kafka.DeadLetters(t.Context(), c.topic.Location, c.topic.Name+"-dead"))
	Equal(t, c.consume().Rejected, int64(len(bad)))
	Equal(t, c.consume().Rejected, 0)
	c.to.Has(t, "MATCH (p:Port) RETURN p.code ORDER BY p.code", row{1}, row{7})
	letters := c.topic.Records("-dead")
	for i, one := range bad {
		Equal(t, string(letters[i].Value), one[0])
		Says(t, []string{string(letters[i].Headers[0].Value)}, one[1])
		Equal(t, string(letters[i].Headers[1].Value), fmt.Sprintf("topic %s, offset %d", c.topic.Name, i+1))
	}
}
