package graph

// Export says how an export folder holds a graph. The zero value gives Parquet files, and suits any target.
type Export struct {
	// Format is parquet or csv.
	Format string `json:"format" jsonschema:"enum=parquet,enum=csv"`
	// EndKeys gives, by label, the properties that a relationship's row repeats of its ends. A label with no
	// entry has those of its key or of its first uniqueness constraint, and one with an empty list has none.
	EndKeys map[string][]string `json:"end_keys"`
	// DenseIDs numbers the nodes of each label from 0. The folder then has a file for each label, and one for
	// each type between two labels.
	DenseIDs bool `json:"dense_ids"`
	// DenseLabels are the labels to prefer, in order, for a node that has several. After them comes the most common.
	// They imply DenseIDs.
	DenseLabels []string `json:"dense_labels"`
}

// IsZero tells that nothing is asked for.
func (e Export) IsZero() bool {
	return e.Format == "" && !e.DenseIDs && len(e.EndKeys)+len(e.DenseLabels) == 0
}
