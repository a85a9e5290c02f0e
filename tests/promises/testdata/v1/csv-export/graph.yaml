version: 2
tables:
  Big+Port: {file: Big+Port.csv, rows: 2, sha256: e380d72f7cf9bb5ce6fe03b25b7381bdbd3772f5fd094810c5469d62b97e94ef, columns: [{name: <id>, type: integer}, {name: at, type: datetime, nanos: true}, {name: <exact.at>, type: string}, {name: clock, type: localtime}, {name: day, type: date}, {name: depth, type: float}, {name: id, type: integer}, {name: local, type: localdatetime}, {name: mixed, type: string}, {name: <exact.mixed>, type: string}, {name: name, type: string}, {name: ok, type: boolean}, {name: place, type: point}, {name: tags, type: list, items: {type: string}}, {name: takes, type: duration}, {name: zoned, type: time}]}
  FERRY: {file: FERRY.csv, rows: 2, sha256: 5cff76920a43a49a47838f419c7bb7798d4460dc9a677d1164188230c2ec061a, columns: [{name: <rel.id>, type: integer}, {name: <source.id>, type: integer}, {name: <target.id>, type: integer}, {name: source.id, type: integer}, {name: target.id, type: integer}, {name: rel.n, type: integer}]}
  LOOP: {file: LOOP.csv, rows: 1, sha256: 4828cb739fef5cba7eee2b534164ac7bf2edbd8e37f43a586e521808282a3103, columns: [{name: <rel.id>, type: integer}, {name: <source.id>, type: integer}, {name: <target.id>, type: integer}]}
  unlabelled: {file: unlabelled.csv, rows: 1, sha256: 3228739690e2cd1c626df73522561f065a0981cbbb6ae19564d7a7ebd92673ca, columns: [{name: <id>, type: integer}]}
nodes:
  - {table: unlabelled, ref: <id>, mode: create}
  - {table: Big+Port, labels: [Big, Port], ref: <id>, mode: create}
relationships:
  - {table: FERRY, type: FERRY, source: {ref: <source.id>}, target: {ref: <target.id>}, mode: create, exclude: [source.id, target.id]}
  - {table: LOOP, type: LOOP, source: {ref: <source.id>}, target: {ref: <target.id>}, mode: create}
constraints:
  - {kind: unique, name: port, label: Port, properties: [id]}
indexes:
  - {kind: range, name: ferry, type: FERRY, properties: [n]}
checksum: 8111d6eb3ab77dd6ba55d1eb1b43884d8fbc80d65ee7ddd721ac8c6e2a5502dd
