package schema

// Mode says what a write does with each row.
type Mode string

// The modes. The zero value is Merge.
const (
	Merge  Mode = "merge"  // update the entity with the row's key, or create it
	Create Mode = "create" // always create
	Update Mode = "update" // update; a row that matches nothing is a bad row
	Delete Mode = "delete" // delete; a row that matches nothing is filtered out
)

// Nulls says what a null does to a stored value.
type Nulls string

// The zero value is KeepOnNull.
const (
	KeepOnNull   Nulls = "keep"
	RemoveOnNull Nulls = "remove"
)

// Endpoints says how a relationship finds its nodes.
type Endpoints string

// The zero value is MatchEndpoints.
const (
	MatchEndpoints Endpoints = "match" // they must exist
	MergeEndpoints Endpoints = "merge" // they are merged first, with their properties
)

// Replace says which stored relationships a write removes.
type Replace string

// The zero value is ReplaceNone.
const (
	ReplaceNone   Replace = "none"
	ReplaceSource Replace = "source" // each source node's others of the type, to the target's label
	ReplaceTarget Replace = "target" // each target node's others of the type, from the source's label
)

// Spring adds what Spring Data Neo4j expects to find on an entity.
type Spring struct {
	// Alias is the class name or @TypeAlias that versions 2 and 3 look for in the property __type__.
	Alias string `json:"alias"`
	// Parents are the labels of a node's parent classes and interfaces.
	Parents []string `json:"parents"`
	// Version names the @Version property. A new entity gets 0, unless a column gives it, and a
	// stored one keeps its own.
	Version string `json:"version"`
}

// Key identifies an entity by one property or several.
type Key []KeyPart

// KeyPart takes a key property from a column. Either name may be left out if it
// follows from the other. In updates and deletes, and for matched endpoints,
// the property may be "<elementId>".
type KeyPart struct {
	Property string
	Column   string
}

// NodeMapping turns each row of a table into a node.
type NodeMapping struct {
	// Labels go on every node. The first one and the key identify the node.
	Labels []string `json:"labels"`
	// LabelColumn holds one more label, or a list of them.
	LabelColumn string `json:"label_column"`
	Key         Key    `json:"key"`
	// Ref, in a pipeline, is a column by which the job's relationships find
	// these nodes. It is not stored, and the nodes need neither key nor label.
	Ref  string `json:"ref"`
	Mode Mode   `json:"mode" jsonschema:"enum=merge,enum=create,enum=update,enum=delete"`
	// Detach lets Delete remove nodes that have relationships, and those too.
	Detach bool `json:"detach"`
	// Distinct makes a node of each different key, from its first row, and filters out the other
	// rows and those with a null in the key. It stores only the columns that the mapping names.
	Distinct bool `json:"distinct"`

	// Columns, if set, are the only ones stored under their own names. By
	// default that is every column that the mapping does not otherwise use. An empty list is none.
	Columns []string `json:"columns" file:"empty"`
	// Exclude names columns not to store.
	Exclude []string `json:"exclude"`
	// Properties stores columns under other names: property to column.
	Properties map[string]string `json:"properties"`
	// Constants are properties with one value for all rows.
	Constants map[string]any `json:"constants" file:"env"`
	// CreateOnly names the properties that are set only on new entities.
	CreateOnly []string `json:"create_only"`
	Nulls      Nulls    `json:"nulls" jsonschema:"enum=keep,enum=remove"`
	Spring     Spring   `json:"spring"`
}

// Endpoint finds the node at one end of a relationship.
type Endpoint struct {
	Label string `json:"label"`
	Key   Key    `json:"key"`
	// Ref, in place of a label and a key, is a column that holds the Ref of a node of the same pipeline.
	Ref string `json:"ref"`
	// Properties maps property to column, for MergeEndpoints. Columns that start
	// with "source." or "target." need no entry.
	Properties map[string]string `json:"properties"`
}

// RelationshipMapping turns each row of a table into a relationship.
type RelationshipMapping struct {
	// Type is the type of every relationship, or TypeColumn holds each one's.
	Type       string `json:"type"`
	TypeColumn string `json:"type_column"`
	// Source and Target may be left out where the key is "<elementId>".
	Source Endpoint `json:"source"`
	Target Endpoint `json:"target"`
	// Key tells apart the relationships of one type between the same two nodes. Without it, Merge keeps one.
	Key  Key  `json:"key"`
	Mode Mode `json:"mode" jsonschema:"enum=merge,enum=create,enum=update,enum=delete"`
	// KeepParallel makes Merge keep the rows that nothing tells apart, or whose key is null, instead of folding
	// or rejecting them. A pipeline matches them by their content, and a single write creates them.
	KeepParallel bool      `json:"keep_parallel"`
	Endpoints    Endpoints `json:"endpoints" jsonschema:"enum=match,enum=merge"`
	Replace      Replace   `json:"replace" jsonschema:"enum=none,enum=source,enum=target"`
	// Optional filters out the rows with a null in the key of an end, which are otherwise bad rows.
	// Replace still counts them.
	Optional bool `json:"optional"`

	// The rest are as in NodeMapping. The prefix "rel." is dropped from a column's name.

	Columns    []string          `json:"columns" file:"empty"`
	Exclude    []string          `json:"exclude"`
	Properties map[string]string `json:"properties"`
	Constants  map[string]any    `json:"constants" file:"env"`
	CreateOnly []string          `json:"create_only"`
	Nulls      Nulls             `json:"nulls" jsonschema:"enum=keep,enum=remove"`
	Spring     Spring            `json:"spring"`
}
