package sqldb_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/internal/naming"
	"github.com/cypherframe/cypherframe/connectors/sqldb"
	"github.com/cypherframe/cypherframe/internal/base/lists"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testgraph"
	"github.com/cypherframe/cypherframe/tests/kit/testsql"
)

// chinook has every column of every table. One that was a foreign key is followed by the type that it has become.
var chinook = map[string]string{
	"Album": "AlbumId Title ArtistId:HAS_ARTIST", "Artist": "ArtistId Name", "Genre": "GenreId Name",
	"MediaType": "MediaTypeId Name", "Playlist": "PlaylistId Name",
	"Customer": "CustomerId FirstName LastName Company Address City State Country PostalCode Phone Fax Email " +
		"SupportRepId:HAS_SUPPORT_REP",
	"Employee": "EmployeeId LastName FirstName Title ReportsTo:REPORTS_TO BirthDate HireDate Address City State " +
		"Country PostalCode Phone Fax Email",
	"Invoice": "InvoiceId CustomerId:HAS_CUSTOMER InvoiceDate BillingAddress BillingCity BillingState " +
		"BillingCountry BillingPostalCode Total",
	"InvoiceLine": "InvoiceLineId InvoiceId:HAS_INVOICE TrackId:HAS_TRACK UnitPrice Quantity",
	"Track": "TrackId Name AlbumId:HAS_ALBUM MediaTypeId:HAS_MEDIA_TYPE GenreId:HAS_GENRE Composer Milliseconds " +
		"Bytes UnitPrice",
}

func TestChinookJoinedBackGivesItsRows(t *testing.T) {
	Long(t)
	testsql.Each(t, func(t *testing.T, db *testsql.DB) {
		g := testgraph.Whole(t, testgraph.Neo4j5)
		back := testsql.New(t, db.Server)
		opts := options(t, sqldb.Options{PieceRows: 5000})
		Must(pipeline.Copy(t.Context(), between(db.Chinook().URL, g.URL), opts))
		report := Must(pipeline.Copy(t.Context(), between(g.URL, back.URL), opts))
		Equal(t, report.Warnings, nil)
		verified(t, between(g.URL, back.URL), opts)
		verified(t, between(db.URL, back.URL), opts)

		name := func(camel string) string {
			if db.Kind == testsql.Postgres {
				return strings.Join(naming.Words(camel), "_")
			}
			return camel
		}
		same := func(table, query string) int {
			want := lists.Sorted(db.Query(fmt.Sprintf("SELECT * FROM %q", name(table))))
			got := lists.Sorted(back.Query(query))
			for i := range got { // MySQL shows all the digits that a column has room for
				got[i] = strings.ReplaceAll(got[i], ":00.000000", ":00")
			}
			Equal(t, got, want)
			return len(got)
		}
		rows := same("PlaylistTrack",
			fmt.Sprintf(`SELECT "source_%s", "target_%s" FROM "PLAYLIST_TRACK"`, name("PlaylistId"), name("TrackId")))
		for table, columns := range chinook {
			var cells []string
			from := fmt.Sprintf("%q n", table)
			for c := range strings.FieldsSeq(columns) {
				c, link, isLink := strings.Cut(c, ":")
				if !isLink {
					cells = append(cells, fmt.Sprintf("n.%q", name(c)))
					continue
				}
				if slices.Contains([]string{"ReportsTo", "SupportRepId"}, c) {
					c = "EmployeeId"
				}
				cells = append(cells, fmt.Sprintf(`%q."target_%s"`, link, name(c)))
				from += fmt.Sprintf(` LEFT JOIN %q ON %[1]q."source_%s" = n.%[2]q`, link, name(table+"Id"))
			}
			rows += same(table, "SELECT "+strings.Join(cells, ", ")+" FROM "+from)
		}
		Equal(t, rows, 15_607)
	})
}
