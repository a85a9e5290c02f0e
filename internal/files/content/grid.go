package content

// Grid is a file whose cells are split and typed already, as a sheet's are. The CSV reader takes one in place of text,
// so that both have the same rules for headers, titles, nulls and casts.
type Grid interface {
	// Rows starts at the top. Its result gives each row that holds something, all of one length, and then io.EOF.
	Rows() func() (number int, cells []Cell, err error)
	// Types gives the types that the file declares, by column name. It is empty unless we wrote the file.
	Types() map[string]string
}

// Cell is a cell of a Grid. The zero value is an empty one.
type Cell struct {
	Text string
	Kind CellKind
}

// CellKind is what a cell is, where its text would not tell.
type CellKind uint8

// The kinds. A plain cell is a number, a boolean, a date or a time, as value.Text spells it.
const (
	PlainCell CellKind = iota
	TextCell
	DurationCell
)
