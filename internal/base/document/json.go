package document

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadJSON fills a struct from another tool's file. As those do, it takes comments,
// a comma too many, and keys in any letter case. A key that it does not know, or meets twice, is a warning.
func ReadJSON(name string, into any) (warnings []string, _ error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	decoded := transform.NewReader(file, unicode.BOMOverride(encoding.UTF8Validator))
	text, err := io.ReadAll(io.LimitReader(decoded, MaxBytes+1))
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return nil, fmt.Errorf("%s is not in UTF-8: save it again in that encoding", name)
	case err != nil:
		return nil, err
	case len(text) > MaxBytes:
		return nil, fmt.Errorf("%s is larger than %d MiB", name, MaxBytes>>20)
	case bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > mostBrackets:
		return nil, fmt.Errorf("%s has more than %d lists and objects", name, mostBrackets)
	}
	tree, err := hujson.Parse(append(text, '\n'))
	if err != nil {
		return nil, fmt.Errorf("%s is not valid JSON, which has straight double quotes around names and text: %s",
			name, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	tree.Standardize() // which keeps each byte's place
	text = tree.Pack()
	for v := range tree.All() {
		object, _ := v.Value.(*hujson.Object)
		met := map[string]bool{}
		for i := 0; object != nil && i < len(object.Members); i++ {
			key := object.Members[i].Name.Value.(hujson.Literal).String()
			if met[key] {
				warnings = append(warnings,
					fmt.Sprintf("%s has the key %q twice in one object, and the first has no effect", name, key))
			}
			met[key] = true
		}
	}
	if err := json.Unmarshal(text, into); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			wanted := map[reflect.Kind]string{
				reflect.Slice: "a list in [ ]", reflect.String: "text in quotes", reflect.Bool: "true or false",
			}[wrong.Type.Kind()]
			return nil, fmt.Errorf("%s:%d: %s must be %s", name, 1+bytes.Count(text[:wrong.Offset], []byte("\n")),
				cmp.Or(wrong.Field, "the file"), cmp.Or(wanted, "an object in { }"))
		}
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	strict := json.NewDecoder(bytes.NewReader(text))
	strict.DisallowUnknownFields()
	if err := strict.Decode(reflect.New(reflect.TypeOf(into).Elem()).Interface()); err != nil {
		warnings = append(warnings,
			fmt.Sprintf("%s has the %s, which has no effect", name, strings.TrimPrefix(err.Error(), "json: ")))
	}
	return warnings, nil
}

// mostBrackets bounds the depth to which the parser recurses.
const mostBrackets = 100_000
