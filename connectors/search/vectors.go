package search

import (
	"context"
	"encoding/json"
	"math"
	"net/http"
	"slices"
	"strings"
)

// This file is for Elasticsearch 9.2 and Serverless, which keep a vector out of _source, and rebuild it from 32 bits.

// A list of floats of such a length is mapped as a vector unasked.
const shortestVector, longestVector = 128, 4096

// vectors tells which fields of an index are declared as vectors. Nil is for a server that rebuilds none.
type vectors map[string]bool

// vectorsOf follows a scroll, which has found out whether the server knows of them.
func (c *client) vectorsOf(ctx context.Context, index string) (vectors, error) {
	if c.keepsSource.Load() {
		return nil, nil
	}
	var reply struct {
		Fields map[string]map[string]json.RawMessage
	}
	err := c.do(ctx, http.MethodGet, pathOf(index)+"/_field_caps?fields=*", nil, &reply)
	if status := statusOf(err); err != nil && status != http.StatusNotFound && status != http.StatusForbidden {
		return nil, err
	}
	found := vectors{}
	for name, types := range reply.Fields {
		found[name] = types["dense_vector"] != nil
	}
	return found, nil
}

// normalize gives the server's value with each vector that is ours, as near as it can keep it, replaced by ours.
func (v vectors) normalize(path string, want, got any) any {
	switch got := got.(type) {
	case map[string]any:
		own, _ := want.(map[string]any)
		for name, inner := range got {
			got[name] = v.normalize(strings.TrimPrefix(path+"."+name, "."), own[name], inner)
		}
	case []any:
		own, _ := want.([]any)
		if v.isVector(path, got) && slices.EqualFunc(own, got, near) {
			return want
		}
		for i := range min(len(own), len(got)) {
			got[i] = v.normalize(path, own[i], got[i])
		}
	}
	return got
}

func (v vectors) isVector(path string, list []any) bool {
	if len(list) < shortestVector || len(list) > longestVector {
		return v[path]
	}
	first, _ := list[0].(json.Number)
	return v[path] || strings.ContainsAny(string(first), ".eE")
}

// near allows for a few roundings to 32 bits: under cosine similarity, the server also divides by the length and back.
func near(want, got any) bool {
	wanted, _ := want.(json.Number)
	found, _ := got.(json.Number)
	a, errA := wanted.Float64()
	b, errB := found.Float64()
	return errA == nil && errB == nil && math.Abs(a-b) <= math.Abs(a)*0x1p-21+0x1p-126
}
