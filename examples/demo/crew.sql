-- A small SQLite database, for docs/guides/sql.md.
CREATE TABLE ships (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, launched DATE, price DECIMAL(10, 2));
CREATE TABLE sailors (id INTEGER PRIMARY KEY, name TEXT NOT NULL, reports_to INTEGER REFERENCES sailors);
CREATE TABLE sails_on (sailor_id INTEGER REFERENCES sailors, ship_id INTEGER REFERENCES ships, role TEXT, PRIMARY KEY (sailor_id, ship_id));
INSERT INTO ships VALUES (1, 'Petrel', '1998-04-12', 1250000.50), (2, 'Tern', '2011-09-30', NULL);
INSERT INTO sailors VALUES (1, 'Captain', NULL), (2, 'Mate', 1), (3, 'Cook', 2);
INSERT INTO sails_on VALUES (1, 1, 'master'), (2, 1, 'mate'), (3, 1, 'cook'), (3, 2, 'cook');
