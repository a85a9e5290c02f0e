CREATE TABLE "Port" (
  "id" INTEGER NOT NULL,
  "_labels" TEXT,
  "at" TIMESTAMP,
  "clock" TIME,
  "day" DATE,
  "depth" REAL,
  "local" DATETIME,
  "mixed" TEXT,
  "name" TEXT,
  "ok" BOOLEAN,
  "place" JSON,
  "tags" JSON,
  "takes" TEXT,
  "zoned" TEXT,
  "at_exact" TEXT,
  "mixed_exact" TEXT,
  PRIMARY KEY ("id")
);
CREATE TABLE "unlabelled" (
  "_id" INTEGER NOT NULL,
  PRIMARY KEY ("_id")
);
CREATE TABLE "FERRY" (
  "_id" INTEGER NOT NULL,
  "source_id" INTEGER NOT NULL,
  "target_id" INTEGER NOT NULL,
  "n" INTEGER,
  PRIMARY KEY ("_id"),
  FOREIGN KEY ("source_id") REFERENCES "Port" ("id"),
  FOREIGN KEY ("target_id") REFERENCES "Port" ("id")
);
CREATE TABLE "LOOP" (
  "_id" INTEGER NOT NULL,
  "source_id" INTEGER NOT NULL,
  "target_id" INTEGER NOT NULL,
  PRIMARY KEY ("_id"),
  FOREIGN KEY ("source_id") REFERENCES "unlabelled" ("_id"),
  FOREIGN KEY ("target_id") REFERENCES "unlabelled" ("_id")
);
CREATE TABLE "_cypherframe" (
  "name" TEXT NOT NULL,
  "content" TEXT,
  PRIMARY KEY ("name")
);
INSERT INTO "Port" VALUES (1, '["Big"]', '2023-12-31 23:00:00Z', '07:15:00', '1702-05-01', 0.5, '2024-03-31 02:30:00', '1', 'Å', 1, '{"srid":4326,"x":5,"y":60}', '["a","b"]', 'P1M2DT3.5S', '07:15:00+01:00', '{"datetime":"2024-01-01T00:00:00.000000001+01:00[Europe/Oslo]"}', '{"integer":"1"}');
INSERT INTO "Port" VALUES (2, '["Big"]', '2024-01-01 05:00:00Z', NULL, NULL, NULL, NULL, 'one', NULL, NULL, NULL, NULL, NULL, NULL, '{"datetime":"2024-01-01T00:00:00-05:00"}', NULL);
INSERT INTO "unlabelled" VALUES (1);
INSERT INTO "FERRY" VALUES (4, 1, 2, 1);
INSERT INTO "FERRY" VALUES (5, 1, 2, 1);
INSERT INTO "LOOP" VALUES (6, 1, 1);
INSERT INTO "_cypherframe" VALUES ('graph', '{"version":1,"tables":[{"name":"Port","label":"Port","columns":[{"name":"id","property":"id","type":"integer"},{"name":"_labels","type":"string"},{"name":"at","property":"at","type":"datetime","exact":"at_exact"},{"name":"clock","property":"clock","type":"localtime"},{"name":"day","property":"day","type":"date"},{"name":"depth","property":"depth","type":"float"},{"name":"local","property":"local","type":"localdatetime"},{"name":"mixed","property":"mixed","type":"string","exact":"mixed_exact"},{"name":"name","property":"name","type":"string"},{"name":"ok","property":"ok","type":"boolean"},{"name":"place","property":"place","type":"point"},{"name":"tags","property":"tags","type":"string[]"},{"name":"takes","property":"takes","type":"duration"},{"name":"zoned","property":"zoned","type":"time"},{"name":"at_exact","type":"string"},{"name":"mixed_exact","type":"string"}],"key":["id"],"labels":"_labels"},{"name":"unlabelled","columns":[{"name":"_id","type":"integer"}],"key":["_id"]},{"name":"FERRY","type":"FERRY","columns":[{"name":"_id","type":"integer"},{"name":"source_id","type":"integer"},{"name":"target_id","type":"integer"},{"name":"n","property":"n","type":"integer"}],"key":["_id"],"ends":[[{"table":"Port","columns":["source_id"]}],[{"table":"Port","columns":["target_id"]}]]},{"name":"LOOP","type":"LOOP","columns":[{"name":"_id","type":"integer"},{"name":"source_id","type":"integer"},{"name":"target_id","type":"integer"}],"key":["_id"],"ends":[[{"table":"unlabelled","columns":["source_id"]}],[{"table":"unlabelled","columns":["target_id"]}]]}],"rules":"constraints:\n  - {kind: unique, name: port, label: Port, properties: [id]}\n"}');
