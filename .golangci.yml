version: "2"

linters:
  enable: [depguard, errorlint, forbidigo, gocritic, lll, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    errcheck:
      # Scratch space is unlinked and never read again, so a failure to close it loses nothing.
      exclude-functions:
        - (*github.com/cypherframe/cypherframe/internal/base/spill.Buckets).Close
        - (*github.com/cypherframe/cypherframe/internal/base/spill.File).Close
        - (*github.com/cypherframe/cypherframe/internal/base/spill.Index).Close
        - (*github.com/cypherframe/cypherframe/internal/base/spill.Ints).Close
        - (*github.com/cypherframe/cypherframe/internal/base/spill.Records).Close
        - (*github.com/cypherframe/cypherframe/internal/base/spill.Sorter).Close
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(fmt\.Print.*|log\..*|os\.(Exit|Stdout|Stderr|Getenv|LookupEnv))$
          msg: the library never prints or exits, and reads the environment only in a function named for it
    lll:
      line-length: 120
      tab-width: 4
    staticcheck:
      dot-import-whitelist: [github.com/cypherframe/cypherframe/tests/kit/testenv]
    # Each layer imports only those below it. ARCHITECTURE.md draws them.
    depguard:
      rules:
        schema:
          files:
            - "**/schema/*.go"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/cypherframe/cypherframe/internal/base/iso8601
          deny:
            - pkg: github.com/cypherframe/cypherframe/
              desc: schema is the lowest layer
        base:
          files:
            - "**/internal/base/**"
            - "**/internal/files/**"
            - "**/internal/neo/*.go"
            - "**/internal/neo/lane/*.go"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/cypherframe/cypherframe/schema
            - github.com/cypherframe/cypherframe/internal/base/
            - github.com/cypherframe/cypherframe/internal/files/
            - github.com/cypherframe/cypherframe/internal/neo/lane
          deny:
            - pkg: github.com/cypherframe/cypherframe/
              desc: these leaves import only schema and each other
        model:
          files:
            - "**/frame/*.go"
            - "**/graph/*.go"
            - "**/change/*.go"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/cypherframe/cypherframe/schema
            - github.com/cypherframe/cypherframe/internal/base/
            - github.com/cypherframe/cypherframe/internal/files/
            - github.com/cypherframe/cypherframe/frame
            - github.com/cypherframe/cypherframe/internal/infer
          deny:
            - pkg: github.com/cypherframe/cypherframe/
              desc: frames and the interfaces know no server and no connector
        connections:
          files:
            - "**/connectors/bolt/*.go"
            - "**/connectors/storage/*.go"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/cypherframe/cypherframe/schema
            - github.com/cypherframe/cypherframe/internal/base/
            - github.com/cypherframe/cypherframe/internal/files/
            - github.com/cypherframe/cypherframe/internal/neo$
            - github.com/cypherframe/cypherframe/internal/neo/lane
          deny:
            - pkg: github.com/cypherframe/cypherframe/
              desc: bolt and storage import only the leaves
        rules:
          files:
            - "**/internal/{cluster,fileio,infer,keys,mapping,resolve,streaming,twins}/*.go"
            - "**/internal/neo/*/*.go"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/cypherframe/cypherframe/schema
            - github.com/cypherframe/cypherframe/frame
            - github.com/cypherframe/cypherframe/graph
            - github.com/cypherframe/cypherframe/internal/
            - github.com/cypherframe/cypherframe/connectors/storage$
          deny:
            - pkg: github.com/cypherframe/cypherframe/
              desc: shared rules import no engine and no connector but storage
        engines:
          files:
            - "**/read/**"
            - "**/write/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/cypherframe/cypherframe/schema
            - github.com/cypherframe/cypherframe/frame
            - github.com/cypherframe/cypherframe/graph
            - github.com/cypherframe/cypherframe/internal/
            - github.com/cypherframe/cypherframe/write/internal/
            - github.com/cypherframe/cypherframe/connectors/bolt
          deny:
            - pkg: github.com/cypherframe/cypherframe/
              desc: read and write know no connector but bolt
        connectors:
          files:
            - "**/connectors/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/cypherframe/cypherframe/schema
            - github.com/cypherframe/cypherframe/frame
            - github.com/cypherframe/cypherframe/graph
            - github.com/cypherframe/cypherframe/change
            - github.com/cypherframe/cypherframe/internal/
            - github.com/cypherframe/cypherframe/connectors/
          deny:
            - pkg: github.com/cypherframe/cypherframe/
              desc: no connector imports read, write or pipeline
        pipeline:
          files:
            - "**/pipeline/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/cypherframe/cypherframe/schema
            - github.com/cypherframe/cypherframe/frame
            - github.com/cypherframe/cypherframe/graph
            - github.com/cypherframe/cypherframe/internal/
            - github.com/cypherframe/cypherframe/read
            - github.com/cypherframe/cypherframe/write$
            - github.com/cypherframe/cypherframe/pipeline/internal/
            - github.com/cypherframe/cypherframe/connectors/bolt
            - github.com/cypherframe/cypherframe/connectors/storage$
            - github.com/cypherframe/cypherframe/connectors/ipc
          deny:
            - pkg: github.com/cypherframe/cypherframe/
              desc: the pipeline's caller passes in the other connectors
        # A program compiles a heavy dependency only if it imports the connector that needs it.
        cloud:
          files: ["!**/connectors/storage/s3/*", "!**/cmd/cypherframe/internal/cli/*", "!$test"]
          deny:
            - {pkg: github.com/aws/, desc: only storage/s3 compiles the AWS SDK}
            - {pkg: github.com/xitongsys/, desc: only storage/s3 compiles the AWS SDK}
            - {pkg: github.com/cypherframe/cypherframe/connectors/storage/s3, desc: whoever wants S3 passes it in}
        google:
          files: ["!**/connectors/storage/gcs/*", "!**/cmd/cypherframe/internal/cli/*", "!$test"]
          deny:
            - {pkg: golang.org/x/oauth2, desc: only storage/gcs compiles Google's login}
            - {pkg: cloud.google.com/, desc: only storage/gcs compiles Google's login}
            - {pkg: github.com/cypherframe/cypherframe/connectors/storage/gcs, desc: whoever wants it passes it in}
        azure:
          files: ["!**/connectors/storage/azure/*", "!**/cmd/cypherframe/internal/cli/*", "!$test"]
          deny:
            - {pkg: github.com/Azure/, desc: only storage/azure compiles Microsoft's login}
            - {pkg: github.com/cypherframe/cypherframe/connectors/storage/azure, desc: whoever wants it passes it in}
        arrow18:
          files: ["!**/connectors/arrow18/*", "!$test"]
          deny:
            - {pkg: github.com/apache/arrow-go/, desc: only the bridge compiles a second Arrow}
            - {pkg: github.com/cypherframe/cypherframe/connectors/arrow18, desc: only the bridge compiles a second Arrow}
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
        size:
          files: ["!$test"]
          deny:
            - {pkg: github.com/apache/arrow/go/v17/arrow/compute, desc: the kernels add a third to every program}
        product:
          files: ["!**/bench/**", "!**/tests/**", "!$test"]
          deny:
            - {pkg: github.com/cypherframe/cypherframe/tests/, desc: that is for tests}
  exclusions:
    rules:
      - path: (_test\.go$|^(cmd|examples|bench|tests)/|^connectors/(bolt/config|storage/gcs/gcs|storage/azure/env)\.go$)
        linters: [forbidigo]
      - path: (_test\.go$|^tests/)
        text: dot-imports
      - text: "(ST1005|error-strings):" # errors may begin with a name, such as Neo4j
        source: '"(Neo4j|Parquet)'

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
