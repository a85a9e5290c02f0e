package sqldb

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/text/unicode/norm"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

var mySQLForm = &form{
	product: "MySQL", typeOf: mySQLColumnType,
	holdsFloat:  func(f float64) bool { return value.Finite(f) && !isNegativeZero(f) },
	mostColumns: 1017, mostReferences: 56,
	keyBytes: 3072, keySize: func(p *profile) int { return 4 * max(p.characters, leastWidth) },
	fold: mySQLFold, mend: mySQLMend,
	longestName: 64, reservedColumns: []string{"db_row_id", "db_trx_id", "db_roll_ptr", "fts_doc_id"},
	setUp: []string{
		"SET NAMES utf8mb4",
		// Every end has been found, and the tables that are dropped together may refer to each other.
		"SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1, foreign_key_checks = 0, " +
			"sql_select_limit = 18446744073709551615 /*M!100300 , max_statement_time = 0 */",
	},
	relations: `SELECT table_name, table_type = 'BASE TABLE' FROM information_schema.tables WHERE table_schema = ?`,
	dependents: `SELECT referenced_table_name, table_name, table_schema = referenced_table_schema
		FROM information_schema.key_column_usage WHERE referenced_table_schema = ? ORDER BY 1, 2`,
}

func isNegativeZero(f float64) bool { return f == 0 && math.Signbit(f) }

// mySQLFold ignores accents too, as some versions do.
func mySQLFold(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= 0x300 && r <= 0x36F {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFD.String(name))
}

func mySQLMend(name string, ofTable bool) string {
	// A table's name is also a file's, in which any sign takes five bytes.
	const mostSigns, lastOfThreeBytes = 40, 0xFFFF
	signs := 0
	name = strings.Map(func(r rune) rune {
		isSign := r > unicode.MaxASCII || r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
		if isSign {
			signs++
		}
		if r > lastOfThreeBytes || ofTable && isSign && signs > mostSigns {
			return '_'
		}
		return r
	}, name)
	if trimmed := strings.TrimRightFunc(name, unicode.IsSpace); trimmed != name {
		name = trimmed + "_"
	}
	if ofTable && strings.HasPrefix(name, "#") { // the server's own start so
		name = "_" + name[1:]
	}
	return name
}

var mySQLColumnTypes = map[schema.Kind]string{
	schema.KindBoolean: "boolean", schema.KindInteger: "bigint", schema.KindFloat: "double",
	schema.KindBytes: "longblob", schema.KindDate: "date", schema.KindLocalTime: "time(6)",
	schema.KindLocalDateTime: "datetime(6)", schema.KindDateTime: "datetime(6)", // a timestamp ends in 2038
	schema.KindTime: "varchar(64)", schema.KindDuration: "varchar(100)",
}

func mySQLColumnType(c *graphColumn) string {
	switch {
	case c.list && c.kind != schema.KindFloat: // the type json does not keep the last digit of every float
		return "json"
	case c.width > 0 && c.kind == schema.KindString:
		return fmt.Sprintf("varchar(%d)", c.width)
	case c.width > 0 && c.kind == schema.KindBytes:
		return fmt.Sprintf("varbinary(%d)", c.width)
	case c.list || mySQLColumnTypes[c.kind] == "":
		return "longtext"
	}
	return mySQLColumnTypes[c.kind]
}

// askMySQL finds the collation that heeds letter case, accents and spaces at the end, and how tables are named.
func (v *visit) askMySQL(ctx context.Context) error {
	rows, err := queryText(ctx, v.conn, `SELECT collation_name, @@lower_case_table_names
		FROM information_schema.collations
		WHERE collation_name IN ('utf8mb4_0900_bin', 'utf8mb4_nopad_bin') ORDER BY 1 DESC`)
	if err != nil {
		return err
	} else if len(rows) == 0 {
		return errors.New("the server has no collation that tells all texts apart: " +
			"use MySQL 8.0.17 or MariaDB 10.2, or a later one")
	}
	v.tableOptions = " ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE " + rows[0][0]
	v.foldTable = strings.ToLower
	if rows[0][1] == "0" {
		v.foldTable = strings.Clone
	}
	return nil
}

// publish fills tables under other names, since no transaction takes back a new table. One statement renames all.
func (mySQL) publish(ctx context.Context, p *publication) error {
	allowed, err := queryText(ctx, p.conn, "SELECT @@local_infile")
	if err != nil {
		return err
	}
	// This lets a table have some hundred columns of text, and a row that is too large is still an error.
	_ = p.conn.exec(ctx, "SET SESSION innodb_strict_mode = OFF") // not every user may
	err = p.eachTable(func(t *graphTable) error {
		const parameters = 8000
		if err := p.conn.exec(ctx, p.create(t, p.staged(t.number), true)); err != nil {
			return err
		} else if allowed[0][0] == "1" {
			return p.loadData(ctx, t)
		}
		return p.insert(ctx, p.conn.(mySQLConn).driverConn, t, p.staged(t.number), parameters)
	})
	if errors.Is(err, mysql.ErrPktTooLarge) {
		err = fmt.Errorf("%w: raise the server's max_allowed_packet, or turn on its local_infile", err)
	}
	if err != nil {
		return err
	}
	p.rows.job.Progress(graph.Progress{Step: "making keys"})
	err = p.eachTable(func(t *graphTable) error {
		clauses := p.foreignKeys(t, func(to *graphTable) string { return p.qualify(p.staged(to.number)) })
		for i := range clauses { // the server's own names would get too long beside a long table's
			clauses[i] = fmt.Sprintf("CONSTRAINT fk_%s_%d_%d %s", p.own.Owner, t.number, i, clauses[i])
		}
		return p.alter(ctx, p.staged(t.number), clauses)
	})
	if err != nil {
		return err
	}
	var renames, leaving []string
	for i, name := range p.old {
		leaving = append(leaving, p.staged(len(p.tables)+i))
		renames = append(renames, p.qualify(name)+" TO "+p.qualify(leaving[i]))
	}
	for _, t := range p.tables {
		renames = append(renames, p.qualify(p.staged(t.number))+" TO "+p.qualify(t.Name))
	}
	if err := p.hold(ctx, ""); err != nil {
		return err
	}
	if err := p.conn.exec(ctx, "RENAME TABLE "+strings.Join(renames, ", ")); err != nil {
		return err
	}
	return p.drop(ctx, leaving...)
}

// loadData fails at any warning, for that is all that the server gives where it cuts a value or skips a row.
func (p *publication) loadData(ctx context.Context, t *graphTable) error {
	name := p.staged(t.number)
	var columns, decoded []string
	for i, c := range t.Columns {
		columns = append(columns, p.quote(c.Name))
		if c.kind == schema.KindBytes {
			decoded = append(decoded, fmt.Sprintf("%s = UNHEX(@v%d)", columns[i], i))
			columns[i] = fmt.Sprint("@v", i)
		}
	}
	sql := fmt.Sprintf("LOAD DATA LOCAL INFILE 'Reader::%s' INTO TABLE %s CHARACTER SET utf8mb4 (%s)",
		name, p.qualify(name), strings.Join(columns, ", "))
	if len(decoded) > 0 {
		sql += " SET " + strings.Join(decoded, ", ")
	}
	var stored int64
	err := p.stream(ctx, t, func(lines io.Reader) error {
		mysql.RegisterReaderHandler(name, func() io.Reader { return lines })
		defer mysql.DeregisterReaderHandler(name)
		result, err := p.conn.(mySQLConn).Conn.(driver.ExecerContext).ExecContext(ctx, sql, nil)
		if err == nil {
			stored, err = result.RowsAffected()
		}
		return err
	})
	if err != nil {
		return err
	} else if err := p.conn.(mySQLConn).checkWarnings(ctx); err != nil {
		return err
	}
	return checkCount(t, stored)
}

// checkWarnings asks in plain text, since to prepare a statement would clear them.
func (c mySQLConn) checkWarnings(ctx context.Context) error {
	rows, err := c.Conn.(driver.QueryerContext).QueryContext(ctx, "SHOW WARNINGS LIMIT 1", nil)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // a lost connection shows in the next call
	warning := make([]driver.Value, len(rows.Columns()))
	if err := rows.Next(warning); err == io.EOF { //nolint:errorlint // a lost connection may wrap it
		return nil
	} else if err != nil {
		return err
	}
	return fmt.Errorf("the server has not stored the rows as they are: %s",
		value.Printable(textOf(warning[len(warning)-1])))
}
