package parquetfile

import (
	"bytes"
	"encoding/base64"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/cypherframe/cypherframe/internal/files/arrowschema"
	"github.com/cypherframe/cypherframe/schema"
)

// arrowSchemaKey holds, in the footer, what Parquet's types cannot say: zones, durations and field metadata.
const arrowSchemaKey = "ARROW:schema"

func encodeArrowSchema(s *arrow.Schema) (string, error) {
	var stream bytes.Buffer
	if err := ipc.NewWriter(&stream, ipc.WithSchema(s)).Close(); err != nil {
		return "", err
	}
	const endOfStream = 8
	return base64.StdEncoding.EncodeToString(stream.Bytes()[:stream.Len()-endOfStream]), nil
}

// hint is one field of the stored Arrow schema.
type hint = arrowschema.Field

// hintKinds are the values of arrowschema.Field.Kind that can stand behind each kind of column.
var hintKinds = map[schema.Kind][]byte{
	schema.KindNull:          {1},
	schema.KindBoolean:       {6},
	schema.KindInteger:       {2},
	schema.KindFloat:         {3},
	schema.KindString:        {5, 7, 15, 20, 24},
	schema.KindBytes:         {4, 15, 19, 23},
	schema.KindDate:          {8},
	schema.KindLocalTime:     {9},
	schema.KindLocalDateTime: {arrowschema.Timestamp},
	schema.KindDateTime:      {arrowschema.Timestamp},
	schema.KindDuration:      {13, arrowschema.Duration},
	schema.KindTime:          {13},
	schema.KindPoint:         {13},
	schema.KindMap:           {13, 17},
	schema.KindList:          {12, 16, 21, 25, 26},
}

// hinted adds to a field what the hint knows, unless the hint is for another type.
func hinted(field arrow.Field, h hint) arrow.Field {
	if t, ok := field.Type.(*arrow.TimestampType); ok && t.TimeZone != "" && h.Zone != "" {
		field.Type = &arrow.TimestampType{Unit: t.Unit, TimeZone: h.Zone}
	}
	if h.Kind == arrowschema.Duration && field.Type.ID() == arrow.INT64 {
		field.Type = &arrow.DurationType{Unit: h.Unit}
	}
	if c, err := schema.ColumnOf(field); err == nil && slices.Contains(hintKinds[c.Type.Kind], h.Kind) {
		field.Metadata = h.Metadata
	}
	return field
}

// decodeArrowSchema gives a hint whose children are the columns.
func decodeArrowSchema(text string) (hint, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil || text == "" {
		return hint{}, err
	}
	// Before the message come a marker, except in old files, and a length.
	data = bytes.TrimPrefix(data, []byte{0xff, 0xff, 0xff, 0xff})
	return arrowschema.FromMessage(data[min(len(data), 4):])
}
