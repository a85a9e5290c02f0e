# docs/development.md explains these targets.

SERVICES := scripts/services.sh

# One setting for every target, so that they share the build cache and need no C compiler.
export CGO_ENABLED := 0

.PHONY: build demo quick test test-duckdb lint slow faults race check-install
.PHONY: bench-smoke bench bench-frames fuzz dist stop toolchain

build: toolchain
	go build -o bin/cypherframe ./cmd/cypherframe

demo: build
	@PATH="$(CURDIR)/bin:$$PATH" scripts/demo.sh

# Every test that needs no server. "make lint" runs vet.
quick: toolchain
	go test -vet=off -short ./...

# The tests that kill processes, stop servers or crash a live sync are slow, and have a target of their own.
FAULTS := 'EveryFault|Kill|Restart|WaitsForItsSource|TestALive'

# With LONG=1, as in CI, it also runs the long tests, and repeats others on every version of Neo4j.
test: toolchain
	CYPHERFRAME_TESTS=$(if $(LONG),all,usual) scripts/test.sh -skip $(FAULTS) ./...

# DuckDB's driver needs cgo, so its example is a module of its own.
test-duckdb: toolchain
	$(SERVICES) start neo4j-5
	CGO_ENABLED=1 go -C examples/duckdb test -count=1 -tags duckdb_arrow .

lint: toolchain
	$(SERVICES) install python golangci-lint
	scripts/lint.sh

# All that .ci/run leaves out. The suites share the servers, so they take turns.
slow:
	$(MAKE) faults
	$(MAKE) race
	$(MAKE) check-install
	$(MAKE) bench-smoke

faults: toolchain
	scripts/test.sh -run $(FAULTS) ./...

# It needs a C compiler. For every package: make race RACE=./...
RACE ?= ./frame ./read/... ./write/... ./change/... ./internal/base/retry ./internal/base/spill
race: toolchain
	CGO_ENABLED=1 scripts/test.sh -race $(RACE)

check-install: toolchain
	$(SERVICES) start demo
	scripts/check-install.sh

# It only shows that the benchmarks work: at this size their figures mean nothing.
SUITES := main,shapes,latency,growth,hosted,graphs,large-graphs,formats,mirror,large-mirror
SUITES := $(SUITES),sql,to-sql,gremlin,sync,search,temporal
bench-smoke:
	$(MAKE) bench BENCH='-suites $(SUITES) -scale 0.002 -runs 1 -warm-up=false'
	$(MAKE) bench-frames BENCH='-rows 2000 -runs 1'
	$(MAKE) bench-frames BENCH='-rows 2000 -memory'

# For example: make bench BENCH='-suites shapes,latency -runs 1'
# The first reset ends any of these servers that the tests have started with their cheaper settings.
BENCH_SERVERS := bench bench-source mysql postgres gremlin kafka opensearch temporal
bench: build
	go build -o bin/ ./bench ./bench/plain ./bench/calls
	$(SERVICES) reset $(BENCH_SERVERS)
	CYPHERFRAME_BENCH=1 $(SERVICES) start python $(BENCH_SERVERS)
	bin/bench $(BENCH)
	$(SERVICES) reset $(BENCH_SERVERS)

bench-frames: toolchain
	$(SERVICES) install python
	go run ./bench/frames $(BENCH)

FUZZ_TIME ?= 1m
fuzz: toolchain
	scripts/fuzz.sh $(FUZZ_TIME)

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
dist: toolchain
	scripts/dist.sh $(PLATFORMS)

stop:
	$(SERVICES) stop all

toolchain:
	@command -v go >/dev/null || { echo "go is not on the PATH: install Go 1.26 or later." >&2; exit 1; }
