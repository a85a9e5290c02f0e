package offline

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/internal/base/spill"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/internal/mapping"
	"github.com/cypherframe/cypherframe/schema"
)

// key is the properties by which something looks for the entities of a label or a type.
type key struct {
	number int
	// token is empty for refs, and for relationships whose types come from a column.
	token string
	// given has the properties in the mapping's order, and properties in that of their names.
	given, properties []string
	relationship      bool
	// withEnds is set where only the relationships between the same two nodes are compared.
	withEnds bool
	// unique is set where a second entity with the same values is a bad row, and declared where the
	// mapping has that constraint.
	unique, declared bool
	// shared is set where two good nodes have the same values.
	shared bool
	// ranked is the part whose ranks find every node with this key, if there is one.
	ranked *part
}

// keys holds every key of a job.
type keys struct {
	mu  sync.Mutex
	all []*key
	// byToken holds the keys that a column of labels or types has to do with, for nodes and for relationships.
	byToken [2][][]*key
}

func (ks *keys) add(k key) *key {
	ks.mu.Lock()
	defer ks.mu.Unlock()
	k.given, k.properties = slices.Clone(k.given), lists.Sorted(k.given)
	at := slices.IndexFunc(ks.all, func(other *key) bool { return other.token == k.token && other.like(&k) })
	if at < 0 {
		at = len(ks.all)
		k.number = at
		ks.all = append(ks.all, &k)
	}
	ks.all[at].unique = ks.all[at].unique || k.unique
	return ks.all[at]
}

func (k *key) like(other *key) bool {
	return k.relationship == other.relationship && k.withEnds == other.withEnds &&
		slices.Equal(k.properties, other.properties)
}

// declare starts with the key of refs.
func (ks *keys) declare(constraints []schema.Constraint) {
	ks.add(key{})
	for _, c := range constraints {
		if c.Unique() {
			ks.add(key{
				token: c.Label + c.Type, given: c.Properties, relationship: c.Type != "", unique: true, declared: true,
			})
		}
	}
}

// ofStep notes the key of a step's rows, if they have one. Merging holds it if they merge by it, and is never nil.
func (ks *keys) ofStep(s graph.Step, e *mapping.Element) (k *key, merging []*key) {
	merges := s.Mode() == schema.Merge
	if s.Nodes != nil {
		k = ks.add(key{token: e.Tokens[0], given: e.Key, unique: true})
	} else if merges = merges && !s.Relationships.KeepParallel; merges {
		k = ks.add(key{token: s.Relationships.Type, given: e.Key, relationship: true, withEnds: true})
	}
	if !merges {
		return k, []*key{}
	}
	return k, []*key{k}
}

func (ks *keys) ofEnd(end *mapping.Element, merged bool) *key {
	if end.Ref != nil {
		return ks.add(key{})
	}
	return ks.add(key{token: end.Tokens[0], given: end.Key, unique: merged})
}

func (ks *keys) share(number int) {
	ks.mu.Lock()
	defer ks.mu.Unlock()
	ks.all[number].shared = true
}

// bind comes once all keys and columns are known.
func (ks *keys) bind(columns *dictionary) {
	for i := range ks.byToken {
		ks.byToken[i] = make([][]*key, len(columns.all))
		for id, c := range columns.all {
			for _, k := range ks.all[1:] {
				applies := c.role == token && k.relationship == (i == 1) && cmp.Or(k.token, c.name) == c.name
				if applies && !slices.ContainsFunc(ks.byToken[i][id], k.like) {
					ks.byToken[i][id] = append(ks.byToken[i][id], k)
				}
			}
		}
	}
}

// keyHash is the hash of a key's values. Two of 128 bits do not meet by chance.
type keyHash xxh3.Uint128

const (
	hashBuckets = 256
	entryBytes  = 24
	// rowBits is the room for a row, or for a record's number.
	rowBits = 42
)

// deal puts the hash in its bucket, with a number that says who has it.
func (n keyHash) deal(to *spill.Dealer, holder uint64) {
	var entry [entryBytes]byte
	binary.LittleEndian.PutUint64(entry[:], n.Hi)
	binary.LittleEndian.PutUint64(entry[8:], n.Lo)
	binary.LittleEndian.PutUint64(entry[16:], holder)
	to.Add(int(n.Hi%hashBuckets), entry[:])
}

func eachHash[V ~uint64](from *spill.Buckets, bucket int, fn func(keyHash, V)) error {
	return from.Each(bucket, func(entries []byte) error {
		for ; len(entries) > 0; entries = entries[entryBytes:] {
			hash := keyHash{Hi: binary.LittleEndian.Uint64(entries), Lo: binary.LittleEndian.Uint64(entries[8:])}
			fn(hash, V(binary.LittleEndian.Uint64(entries[16:])))
		}
		return nil
	})
}

// hasher hashes the importer's text of a key. Hashes are equal where the bytes of value.AppendKey are.
type hasher struct {
	spelled, text []byte
	exact         bool
}

func (n *hasher) begin(token string) { n.spelled = append(append(n.spelled[:0], token...), 0) }

func (n *hasher) add(property, kind string, text []byte) {
	if list, isFloat := strings.CutPrefix(kind, "double"); isFloat {
		kind, text = "long"+list, keyText(text)
	}
	n.spelled = append(append(append(append(n.spelled, property...), 0), kind...), 0)
	n.spelled = append(binary.AppendUvarint(n.spelled, uint64(len(text))), text...)
}

// keyText respells a float, or a list of floats, in its value.KeyForm.
func keyText(text []byte) (spelled []byte) {
	for item := range bytes.SplitSeq(text, []byte{delimiter}) {
		f, _ := strconv.ParseFloat(string(item), 64) // appendValue spelled it
		if whole, ok := value.KeyForm(f).(int64); ok {
			spelled = strconv.AppendInt(spelled, whole, 10)
		} else {
			spelled = append(spelled, item...)
		}
		spelled = append(spelled, delimiter)
	}
	return spelled[:len(spelled)-1]
}

func (n *hasher) sum() keyHash { return keyHash(xxh3.Hash128(n.spelled)) }

func (n *hasher) addValue(property, from string, v any) (err error) {
	var kind string
	if n.text, kind, err = appendField(n.text[:0], n.exact, v); err != nil {
		return mapping.Reject(graph.RejectInvalid, from, "%w", err)
	}
	n.add(property, kind, n.text)
	return nil
}

func (n *hasher) ofEnd(k *key, end *mapping.Element) (_ keyHash, err error) {
	n.begin(k.token)
	if end.Ref != nil {
		err = n.addValue("", "", end.Ref)
	}
	for _, property := range k.properties {
		if p := &end.Properties[slices.Index(end.Key, property)]; err == nil {
			err = n.addValue(property, p.Column, p.Value)
		}
	}
	return n.sum(), err
}

// ofRecord is false if the record lacks a part of the key. It also gives the bytes of text in the key.
func (n *hasher) ofRecord(
	k *key, token string, r *record, fields []field, columns []column,
) (_ keyHash, size int, ok bool) {
	n.begin(token)
	if k.withEnds {
		n.spelled = append(n.spelled, 0)
		for _, end := range r.ends {
			n.spelled = binary.LittleEndian.AppendUint64(n.spelled, uint64(end))
		}
	}
	for _, name := range k.properties {
		at := slices.IndexFunc(fields, func(f field) bool {
			return columns[f.column].name == name && columns[f.column].role == property
		})
		if at < 0 || columns[fields[at].column].kind == "" {
			return n.sum(), 0, false
		}
		kind := columns[fields[at].column].kind
		n.add(name, kind, fields[at].text)
		if kind == "string" {
			size += len(fields[at].text)
		}
	}
	return n.sum(), size, true
}
