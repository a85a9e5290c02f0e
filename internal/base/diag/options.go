package diag

// Jobs: packages write and pipeline.
const (
	Resume            Option = "Options.Resume"
	Restart           Option = "Options.Restart"
	Rejects           Option = "Options.Rejects"
	WorkDir           Option = "Options.WorkDir"
	Cast              Option = "Options.Cast"
	Constraints       Option = "Options.Constraints"
	AllowUnmatched    Option = "Options.AllowUnmatched"
	Cluster           Option = "Options.Cluster"
	Job               Option = "Cleanup.jobs"
	Merge             Option = "Transfer.Merge"
	Tables            Option = "Selection.Tables"
	Labels            Option = "Selection.Labels"
	Types             Option = "Selection.Types"
	ExcludeProperties Option = "Selection.ExcludeProperties"
)

// DenseLabels is for an export folder.
const DenseLabels Option = "Export.DenseLabels"

// Mirrors.
const (
	Mirror            Option = "Transfer.Mirror"
	DryRun            Option = "Options.DryRun"
	Scope             Option = "Mirror.Scope"
	RelationshipScope Option = "Mirror.RelationshipScope"
	MaxDeletes        Option = "Mirror.MaxDeletes"
	MirrorDetach      Option = "Mirror.Detach"
	MarkLabel         Option = "Mirror.MarkLabel"
	MarkProperty      Option = "Mirror.MarkProperty"
)

// Mappings: package schema.
const (
	Key             Option = "NodeMapping.Key"
	Mode            Option = "NodeMapping.Mode"
	Detach          Option = "NodeMapping.Detach"
	LabelColumn     Option = "NodeMapping.LabelColumn"
	Properties      Option = "NodeMapping.Properties"
	Type            Option = "RelationshipMapping.Type"
	RelationshipKey Option = "RelationshipMapping.Key"
	Endpoints       Option = "RelationshipMapping.Endpoints"
	Replace         Option = "RelationshipMapping.Replace"
	SourceLabel     Option = "Source.Label"
	SourceKey       Option = "Source.Key"
	TargetLabel     Option = "Target.Label"
	TargetKey       Option = "Target.Key"
)

// Reading from Neo4j: packages read and bolt.
const (
	Exact        Option = "NodeQuery.Exact"
	QueryCast    Option = "NodeQuery.Cast"
	QueryColumns Option = "NodeQuery.Columns"
	CAFile       Option = "Config.CAFile"
)

// Reading files.
const (
	InputFormat Option = "ReadOptions.Format"
	Columns     Option = "ReadOptions.Columns"
	Member      Option = "ReadOptions.Member"
	Sheet       Option = "ReadOptions.Sheet"
	ReadCast    Option = "ReadOptions.Cast"
	Delimiter   Option = "ReadOptions.Delimiter"
	Separator   Option = "ReadOptions.Separator"
	Quotes      Option = "ReadOptions.Quotes"
	Decimal     Option = "ReadOptions.Decimal"
	DateOrder   Option = "ReadOptions.DateOrder"
	Encoding    Option = "ReadOptions.Encoding"
	HeaderLine  Option = "ReadOptions.HeaderLine"
	NoHeader    Option = "ReadOptions.NoHeader"
	Names       Option = "ReadOptions.Names"
	HeaderFile  Option = "ReadOptions.HeaderFile"
	Null        Option = "ReadOptions.Null"
)

// Writing files.
const (
	OutputFormat  Option = "WriteOptions.Format"
	WriteExact    Option = "WriteOptions.Exact"
	Verbatim      Option = "WriteOptions.Verbatim"
	Spreadsheet   Option = "WriteOptions.Spreadsheet"
	PlainHeadings Option = "WriteOptions.PlainHeadings"
)

// Sync: packages change, cdc and kafka.
const (
	NoCopy         Option = "Options.NoCopy"
	Repair         Option = "Options.Repair"
	Capture        Option = "SourceOptions.Capture"
	BatchSize      Option = "SourceOptions.BatchSize"
	Coordinates    Option = "SourceOptions.Coordinates"
	Strategy       Option = "SinkOptions.Strategy"
	SinkMerge      Option = "SinkOptions.Merge"
	MarkerLabel    Option = "Marker.Label"
	MarkerProperty Option = "Marker.Property"
	SinkLabels     Option = "SinkOptions.Labels"
	SinkTypes      Option = "SinkOptions.Types"
	Routes         Option = "SinkOptions.Routes"
)

// Packages sqldb, gremlin, graphfile and search.
const (
	LabelProperty Option = "Options.LabelProperty"
	TypeProperty  Option = "Options.TypeProperty"
	FloatDecimals Option = "Options.FloatDecimals"
	Overwrite     Option = "Options.Overwrite"
	IDProperty    Option = "Options.IDProperty"
	MappingsFile  Option = "Options.MappingsFile"
	VerifyRepair  Option = "VerifyOptions.Repair"
)
