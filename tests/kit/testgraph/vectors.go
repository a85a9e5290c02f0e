package testgraph

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/packstream"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// Community cannot store a vector. For Hosted.StoresVectors it keeps each as a list of texts, such as
// ['VECTOR', 'INT8', '1', '2'], which the proxy turns back into a vector.

var vectorCall = regexp.MustCompile(`vector\((\$\w+\[i\]), size\(\S+\), (\w+)\)`)

// asTexts still has the server make the vector, so that it checks the call.
func asTexts(cypher string) string {
	return vectorCall.ReplaceAllString(cypher, "['VECTOR', '$2'] + [_item IN ${1}[..size($0)] | toString(_item)]")
}

func withVectors(record Message) Message {
	body := bytes.Replace(record.body(), text("record-aligned-1.1"), text("block-block-1.1"), 1)
	if !record.Has("\x86VECTOR") {
		return chunked(body)
	}
	r := packstream.NewReader(body[2:])
	return chunked(body[:2], packstream.Append(nil, toVectors(r.Value())))
}

func toVectors(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for name, item := range v {
			v[name] = toVectors(item)
		}
	case []any:
		if len(v) < 2 || v[0] != "VECTOR" {
			return value.MapList(v, toVectors)
		}
		itemType := strings.ToLower(v[1].(string))
		list := testenv.Must(schema.ParseType(strings.TrimRight(itemType, "0123456789") + "[]"))
		vector, _ := value.VectorOf(itemType, testenv.Must(value.Cast(v[2:], list)).([]any))
		return vector
	}
	return v
}
