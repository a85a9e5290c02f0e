version: "2"

linters:
  enable: [depguard, errorlint, forbidigo, gocritic, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(fmt\.Print.*|log\..*|os\.(Exit|Stdout|Stderr|Getenv|LookupEnv))$
          msg: the library never prints or exits, and reads the environment only in a function named for it
    staticcheck:
      dot-import-whitelist: [github.com/cypherframe/cypherframe/tests/kit/testenv]
    # Each layer may import only those below it, and the leaves in internal/.
    depguard:
      rules:
        schema:
          files: ["**/schema/*.go", "!$test"]
          deny:
            - {pkg: github.com/cypherframe/, desc: schema is the lowest layer}
        below-connectors:
          files: ["**/frame/*.go", "**/graph/*.go", "**/change/*.go", "**/internal/*/*.go", "!**/connectors/internal/*/*", "!**/cmd/cypherframe/internal/cli/*", "!**/internal/cluster/*", "!**/cmd/cypherframe/internal/temporal/*", "!**/tests/kit/testgraph/*", "!**/tests/kit/testsync/*", "!$test"]
          list-mode: lax
          allow:
            - github.com/cypherframe/cypherframe/schema
            - github.com/cypherframe/cypherframe/frame
            - github.com/cypherframe/cypherframe/internal/
          deny:
            - {pkg: github.com/cypherframe/, desc: "this layer may import only schema, frame and internal/"}
        bases:
          files: ["**/connectors/bolt/*.go", "**/connectors/storage/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/cypherframe/cypherframe/internal/]
          deny:
            - {pkg: github.com/cypherframe/, desc: bolt and storage may import only internal/}
        engine:
          files: ["**/read/*.go", "**/write/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/cypherframe/cypherframe/schema
            - github.com/cypherframe/cypherframe/frame
            - github.com/cypherframe/cypherframe/graph
            - github.com/cypherframe/cypherframe/connectors/bolt
            - github.com/cypherframe/cypherframe/internal/
          deny:
            - {pkg: github.com/cypherframe/, desc: read and write know no connector but bolt}
        pipeline:
          files: ["**/pipeline/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/cypherframe/cypherframe/connectors/bolt
            - github.com/cypherframe/cypherframe/connectors/storage$
          deny:
            - {pkg: github.com/cypherframe/cypherframe/connectors/, desc: its caller passes in the other connectors}
        cloud:
          files: ["!**/connectors/storage/s3/*", "!**/cmd/cypherframe/internal/cli/*", "!$test"]
          deny:
            - {pkg: github.com/aws/, desc: only storage/s3 compiles the AWS SDK}
            - {pkg: github.com/xitongsys/, desc: only storage/s3 compiles the AWS SDK}
            - {pkg: github.com/cypherframe/cypherframe/connectors/storage/s3, desc: whoever wants S3 passes it in}
        sql:
          files: ["!**/connectors/sqldb/*", "!**/cmd/cypherframe/internal/cli/*", "!**/tests/kit/testsql/*", "!$test"]
          deny:
            - {pkg: github.com/jackc/, desc: only sqldb compiles the drivers}
            - {pkg: github.com/go-sql-driver/, desc: only sqldb compiles the drivers}
            - {pkg: modernc.org/, desc: only sqldb compiles the drivers}
            - {pkg: github.com/cypherframe/cypherframe/connectors/sqldb, desc: whoever wants SQL passes it in}
        kafka:
          files: ["!**/connectors/kafka/*", "!**/cmd/cypherframe/internal/cli/*", "!**/tests/kit/testsync/*", "!**/bench/*", "!$test"]
          deny:
            - {pkg: github.com/twmb/, desc: only kafka compiles the client}
            - {pkg: github.com/cypherframe/cypherframe/connectors/kafka, desc: whoever wants Kafka passes it in}
        excel:
          files: ["!**/connectors/xlsx/*", "!$test"]
          deny:
            - {pkg: github.com/xuri/, desc: only xlsx compiles excelize}
        temporal:
          files: ["!**/cmd/cypherframe/internal/temporal/*", "!$test"]
          deny:
            - {pkg: go.temporal.io/, desc: only the worker compiles the SDK}
        product:
          files: ["!**/cmd/**", "!**/bench/*", "!**/internal/test*/*", "!$test"]
          deny:
            - {pkg: github.com/cypherframe/cypherframe/cmd/cypherframe/internal/cli, desc: only the command wires everything}
            - {pkg: github.com/cypherframe/cypherframe/internal/test, desc: that is for tests}
  exclusions:
    rules:
      - path: (_test\.go$|^(cmd|examples|bench|cmd/cypherframe/internal/cli|cmd/cypherframe/internal/temporal|internal/test\w+)/|^connectors/bolt/config\.go$)
        linters: [forbidigo]
      - path: (_test\.go$|^internal/test\w+/)
        text: dot-imports
      - text: "(ST1005|error-strings):" # errors may begin with a name, such as Neo4j
        source: '"(Neo4j|Parquet)'

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
