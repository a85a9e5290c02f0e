package sqldb

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// syntax is how a database spells what the others spell otherwise.
type syntax struct {
	quoteMark string
	// numbered is set where parameters are $1, $2, and not question marks.
	numbered bool
	// rowValues is set where (a, b) > (1, 2) uses an index.
	rowValues bool
	// dynamicTypes is set where any column holds any type. Only there does text come as a string, apart from bytes.
	dynamicTypes bool
	// asStored is put before a column, to get and compare its value as it is stored.
	asStored string
	// tokens finds the parameters, and the texts and comments that hide them.
	tokens *regexp.Regexp
	// more, if set, gives the length of the rest of a token whose end no pattern can find.
	more func(token, after string) int
	// size spells about the bytes that a column's value takes in an index of Neo4j.
	size func(f *field, ref string) string
	// sessions is for a database that has a server.
	sessions sessions
}

// tokens adds what all databases have to one's own patterns, which come first. What is left open runs to the end.
func tokens(own ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?s)` + strings.Join(own, "|") + `|'[^']*'?|"[^"]*"?|/\*.*?(?:\*/|$)|@+[\pL\pN_]+`)
}

const backticks = "`[^`]*`?"

func (y *syntax) quote(name string) string {
	return y.quoteMark + strings.ReplaceAll(name, y.quoteMark, y.quoteMark+y.quoteMark) + y.quoteMark
}

func (y *syntax) from(t *table) string {
	name := y.quote(t.schema) + "." + y.quote(t.name)
	if t.only {
		return "ONLY " + name
	}
	return name
}

// refs spells columns with their table, so that no name is taken for a result's.
func (y *syntax) refs(t *table, fields []*field) (all []string) {
	for _, f := range fields {
		all = append(all, y.quote(t.name)+"."+y.quote(f.name))
	}
	return all
}

// statement gathers the conditions of a query, and their values.
type statement struct {
	*syntax
	conditions []string
	args       []any
}

// bind gives the mark for a value. Marks must be used in the order in which they are given.
func (q *statement) bind(v any) string {
	q.args = append(q.args, v)
	if q.numbered {
		return fmt.Sprint("$", len(q.args))
	}
	return "?"
}

// bindValue is bind for a Neo4j value. A list gives a mark for each item.
func (q *statement) bindValue(v any) string {
	switch v := v.(type) {
	case nil, bool, int64, float64, string, []byte:
		return q.bind(v)
	case []any:
		return cmp.Or(marks(v, q.bindValue), "NULL")
	}
	// Every connection is in UTC.
	if at, ok := value.Instant(v); ok && value.KindOf(v) != schema.KindDate {
		return q.bind(at.UTC().Format("2006-01-02 15:04:05.999999"))
	}
	return q.bind(value.Text(v))
}

// marks binds each of some values.
func marks(values []any, bind func(any) string) string {
	return strings.Join(value.MapList(values, bind), ", ")
}

// expand puts marks in the place of each @name that is a parameter.
func (q *statement) expand(sql string, params map[string]any) (_ string, failure error) {
	used := map[string]bool{}
	var out strings.Builder
	for at := q.tokens.FindStringIndex(sql); at != nil; at = q.tokens.FindStringIndex(sql) {
		start, end := at[0], at[1]
		name, marked := strings.CutPrefix(sql[start:end], "@")
		if given, known := params[name]; marked && known {
			v, err := value.FromGo(given)
			used[name] = true
			if err != nil {
				failure = fmt.Errorf("the parameter %s: %w", name, err)
			}
			out.WriteString(sql[:start] + q.bindValue(v))
		} else {
			if q.more != nil {
				end += q.more(sql[start:end], sql[end:])
			}
			out.WriteString(sql[:end])
		}
		sql = sql[end:]
	}
	for name := range params {
		if !used[name] {
			failure = fmt.Errorf("the parameter %s is not used: write it as @%[1]s", name)
		}
	}
	// The line end closes a comment.
	return strings.TrimRight(out.String()+sql, "; \t\r\n") + "\n", failure
}

// compare adds that a key, of several columns, is > or <= some values.
func (q *statement) compare(key []string, operator string, values []any) {
	if len(values) == 0 {
		return
	}
	key = key[:len(values)]
	if len(key) > 1 && q.rowValues {
		q.conditions = append(q.conditions,
			fmt.Sprintf("(%s) %s (%s)", strings.Join(key, ", "), operator, marks(values, q.bind)))
		return
	}
	condition := ""
	last := len(key) - 1
	for i, name := range key[:last] {
		condition += fmt.Sprintf("(%s %s %s OR %[1]s = %[4]s AND ", name, operator[:1], q.bind(values[i]),
			q.bind(values[i]))
	}
	q.conditions = append(q.conditions,
		fmt.Sprintf("%s%s %s %s%s", condition, key[last], operator, q.bind(values[last]), strings.Repeat(")", last)))
}

func (q *statement) where() string {
	if len(q.conditions) == 0 {
		return ""
	}
	return " WHERE (" + strings.Join(q.conditions, ") AND (") + ")"
}
