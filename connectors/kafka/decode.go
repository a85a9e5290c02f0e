package kafka

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/internal/cdcrow"
	"github.com/cypherframe/cypherframe/internal/base/limit"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file tells the formats apart, and reads the values of the current connector.

// message is a record's event. Its extras have a version only if we wrote it.
type message struct {
	*change.Event
	extras
	// ends is set if it is known to be the last of its transaction, and continues if it is known not to be.
	ends, continues bool
}

// newerFormat is the error of a record that is not bad, and so must not be set aside.
type newerFormat struct{ error }

func decode(r *kgo.Record, coordinates Coordinates) (m message, err error) {
	more := extras{Phase: change.Following}
	for _, h := range r.Headers {
		if h.Key == headerName {
			err = json.Unmarshal(h.Value, &more)
			coordinates = Straight
		}
	}
	switch {
	case more.Version > formatVersion:
		return m, newerFormat{limit.Newer("the record", more.Version, formatVersion)}
	case err != nil || more.Phase != change.Following && more.Phase != change.Copying && more.Phase != change.Replaying:
		return m, errors.New("the header " + headerName + " is damaged")
	case r.Value == nil:
		return m, errors.New("the record is a tombstone, which does not tell all of a delete: " +
			"have the source send deletes as events, as with kafka.streams.log.compaction.strategy=delete")
	case len(r.Value) > 4*largestRecord:
		return m, errors.New("the record is larger than 64 MiB")
	case len(r.Value) > 0 && r.Value[0] == 0:
		return m, errors.New("the record is in a schema registry's format: have the connector use JsonConverter")
	case !utf8.Valid(r.Value):
		return m, errors.New("the record is not UTF-8")
	}
	var in streamsEvent
	decoder := json.NewDecoder(bytes.NewReader(r.Value))
	decoder.UseNumber()
	err = decoder.Decode(&in)
	switch {
	case in.Meta == nil || in.Payload == nil:
		m.Event, err = connectorEvent(r.Value)
		m.Phase = change.Following
	case err != nil:
		err = fmt.Errorf("the record is not as Streams writes it: %w", err)
	case len(bytes.TrimSpace(r.Value[decoder.InputOffset():])) > 0:
		err = errors.New("text follows the record's JSON")
	default:
		m, err = in.message(more, coordinates)
	}
	if err == nil {
		m.Origin = origin{r}
	}
	return m, err
}

// connectorEvent takes a change event, or only its entity's, with or without Kafka Connect's envelope.
func connectorEvent(text []byte) (*change.Event, error) {
	parsed, err := value.ParseJSON(string(text))
	if err != nil {
		return nil, fmt.Errorf("the record is not JSON: %w", err)
	}
	row, _ := parsed.(map[string]any)
	if inner, ok := row["payload"].(map[string]any); ok {
		row = inner
	}
	if row["elementId"] != nil {
		row = map[string]any{"event": row}
	} else if row["event"] == nil {
		return nil, errors.New("the record is neither an event of Neo4j Streams nor one of CDC")
	}
	return cdcrow.Event(row, unwrap)
}

// slots are those of the payload mode EXTENDED. A list has an L before its item's.
var slots = map[string]schema.Kind{
	"B":    schema.KindBoolean,
	"I64":  schema.KindInteger,
	"F64":  schema.KindFloat,
	"S":    schema.KindString,
	"BA":   schema.KindBytes,
	"TLD":  schema.KindDate,
	"TLDT": schema.KindLocalDateTime,
	"TLT":  schema.KindLocalTime,
	"TZDT": schema.KindDateTime,
	"ZDT":  schema.KindDateTime,
	"TOT":  schema.KindTime,
	"TD":   schema.KindDuration,
	"SP":   schema.KindPoint,
}

// unwrap also takes the mode COMPACT, in which only durations and points show their types.
func unwrap(v any) (_ any, err error) {
	fields, _ := v.(map[string]any)
	slot, _ := fields["type"].(string)
	kind, inSlot := slots[strings.TrimPrefix(slot, "L")]
	if inSlot {
		v = fields[slot]
		if v == nil {
			return nil, fmt.Errorf("its slot %s is empty", slot)
		}
	}
	items, isList := v.([]any)
	if !isList {
		return unwrapOne(v, kind)
	}
	values := make([]any, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		values[i], err = unwrapOne(items[i], kind)
	}
	return values, err
}

func unwrapOne(given any, kind schema.Kind) (any, error) {
	v := given
	switch raw := given.(type) {
	case string:
		if kind != schema.KindNull && kind != schema.KindString {
			v, _ = value.Parse(raw, kind)
		}
	case int64:
		if kind == schema.KindFloat {
			v = float64(raw)
		}
	case map[string]any:
		v = structure(raw)
	}
	if v == nil && given != nil || kind != schema.KindNull && value.KindOf(v) != kind {
		wanted := kind.String()
		if kind == schema.KindNull {
			wanted = "value of Neo4j's"
		}
		return nil, fmt.Errorf("%s is no %s", value.Brief(given), wanted)
	}
	return v, value.Check(v)
}

// structure gives a duration, a point, or nil.
func structure(fields map[string]any) any {
	ok := true
	number := func(name string) (whole int64, f float64) {
		whole, isWhole := fields[name].(int64)
		f, isFloat := fields[name].(float64)
		ok = ok && (isWhole || isFloat && len(name) == 1)
		return whole, cmp.Or(float64(whole), f)
	}
	var v any
	if fields["srid"] == nil {
		var parts [4]int64
		for i, name := range []string{"months", "days", "seconds", "nanoseconds"} {
			parts[i], _ = number(name)
		}
		v = value.Duration(parts[0], parts[1], parts[2], parts[3])
	} else {
		srid, _ := number("srid")
		p := schema.Point{SRID: int(srid)}
		_, p.X = number("x")
		_, p.Y = number("y")
		if p.HasZ() {
			_, p.Z = number("z")
		}
		v = p
	}
	if !ok {
		return nil
	}
	return v
}
