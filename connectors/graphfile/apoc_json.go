package graphfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// apocEntities is a file of apoc.export.json.all or its kin, in any of the four layouts.
type apocEntities struct {
	in   *input
	name string
	// withEnds is set once a relationship has an end that lacks an entry of its own.
	withEnds bool

	text    *bounded
	decoder *jsontext.Decoder
	entity  entity
	// properties is reused, to decode those of each entry.
	properties jsontext.Decoder
}

type apocNode struct {
	Type       string         `json:"type"`
	ID         jsontext.Value `json:"id"`
	Labels     []string       `json:"labels"`
	Properties jsontext.Value `json:"properties"`
}

type apocEntry struct {
	apocNode
	Label string   `json:"label"`
	Start apocNode `json:"start"`
	End   apocNode `json:"end"`
}

func (a *apocEntities) read(ctx context.Context, s *stage) error {
	s.lost = func(bool, string) lostTypes { return lostTimes }
	if !a.withEnds {
		s.onDangling = func() error {
			a.withEnds = true
			return errAgain
		}
	}
	head, err := a.in.head(ctx, a.name, 1<<10)
	if err != nil {
		return err
	}
	return a.in.withText(ctx, a.name, func(text io.Reader) error {
		a.text = &bounded{Reader: text}
		// The decoder would otherwise remember every id that is a key.
		a.decoder = jsontext.NewDecoder(a.text, jsontext.AllowDuplicateNames(true))
		depth := 0
		if wrapperSign.Match(head) {
			depth = 2
		} else if bytes.HasPrefix(bytes.TrimSpace(head), []byte("[")) {
			depth = 1
		}
		return a.walk(ctx, s, depth)
	})
}

// walk takes each object at that depth for an entry.
func (a *apocEntities) walk(ctx context.Context, s *stage, depth int) error {
	for ctx.Err() == nil {
		a.text.reset()
		kind := a.decoder.PeekKind()
		container, tokens := a.decoder.StackIndex(a.decoder.StackDepth())
		isName := container == '{' && tokens%2 == 0
		if a.decoder.StackDepth() < depth || isName || kind == ']' || kind == 0 {
			if _, err := a.decoder.ReadToken(); err == io.EOF { //nolint:errorlint // only a bare io.EOF is the end
				return nil
			} else if err != nil {
				return a.explain(err)
			}
			continue
		}
		text, err := a.decoder.ReadValue()
		if err != nil {
			return a.explain(err)
		}
		after := bytes.Count(a.decoder.UnreadBuffer(), []byte("\n")) + bytes.Count(text, []byte("\n"))
		if err := a.add(place{a.name, a.text.lines - after + 1}, text, s); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (a *apocEntities) explain(err error) error {
	unread := a.decoder.UnreadBuffer()
	if bad, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		unread = unread[min(max(bad.ByteOffset-a.decoder.InputOffset(), 0), int64(len(unread))):]
		err = fmt.Errorf("it is not valid JSON: %w", bad.Err)
		if errors.Is(bad.Err, io.ErrUnexpectedEOF) {
			err = errors.New("the file ends within an entry: it is cut short; get a new copy")
		}
	} else if errors.Is(err, errLong) {
		err = errLong
	}
	return place{a.name, a.text.lines - bytes.Count(unread, []byte("\n")) + 1}.errorf("%w", err)
}

func (a *apocEntities) add(at place, text []byte, s *stage) error {
	var entry apocEntry
	err := json.Unmarshal(text, &entry, json.RejectUnknownMembers(true))
	if err != nil || entry.Type != "node" && entry.Type != "relationship" {
		return at.errorf("%s is not a node or a relationship as APOC writes one: export with apoc.export.json.all "+
			"or .data, or load the result of a query as a table", value.Brief(string(text)))
	}
	if entry.Type == "node" {
		return a.addNode(at, entry.apocNode, false, s)
	}
	for _, end := range []apocNode{entry.Start, entry.End} {
		if a.withEnds && len(end.ID) > 0 {
			if err := a.addNode(at, end, true, s); err != nil {
				return err
			}
		}
	}
	e := &a.entity
	e.start(at, true)
	e.tokens = append(e.tokens, entry.Label)
	e.ends = [2]ref{entry.Start.ref(), entry.End.ref()}
	a.setProperties(e, entry.Properties)
	return s.add(e)
}

func (n apocNode) ref() ref { return ref{id: string(bytes.Trim(n.ID, `"`))} }

func (a *apocEntities) addNode(at place, n apocNode, implied bool, s *stage) error {
	e := &a.entity
	e.start(at, false)
	e.ref, e.identified, e.implied = n.ref(), len(n.ID) > 0, implied
	e.tokens = append(e.tokens, n.Labels...)
	a.setProperties(e, n.Properties)
	return s.add(e)
}

// setProperties takes valid JSON, so its decoder cannot fail.
func (a *apocEntities) setProperties(e *entity, object jsontext.Value) {
	if kind := object.Kind(); kind != '{' {
		if kind != 0 && kind != 'n' {
			e.fail("its properties are not an object")
		}
		return
	}
	d := &a.properties
	d.Reset(bytes.NewBuffer(object), jsontext.AllowDuplicateNames(true))
	_, _ = d.ReadToken()
	for d.PeekKind() == '"' {
		token, _ := d.ReadToken()
		name := token.String()
		switch d.PeekKind() {
		case '"':
			token, _ = d.ReadToken()
			e.set(name, "", token.String(), nil)
		case '0':
			token, _ = d.ReadToken()
			e.set(name, token.String(), value.JSONNumber(token.String()), nil)
		default:
			text, _ := d.ReadValue()
			v, err := jsonValue(string(text))
			e.set(name, string(text), v, err)
		}
	}
}

func jsonValue(text string) (any, error) {
	if text == "true" || text == "false" {
		return text == "true", nil
	}
	if err := value.CheckItems(text, ""); err != nil {
		return nil, err
	}
	v, err := value.ParseJSON(text)
	if v = withPoints(v); value.KindOf(v) == schema.KindMap {
		return nil, errors.New("it is an object, and no point, so Neo4j cannot store it")
	}
	list, _ := v.([]any)
	if slices.ContainsFunc(list, func(item any) bool { return value.KindOf(item) == schema.KindFloat }) {
		// JSON has NaN and the infinities as text.
		v, err = value.Cast(v, listOf(schema.KindFloat))
	}
	return v, cmp.Or(err, value.Storable(v))
}

func listOf(kind schema.Kind) schema.Type {
	return schema.Type{Kind: schema.KindList, Elem: &schema.Type{Kind: kind}}
}
