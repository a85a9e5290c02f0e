SERVICES := scripts/services.sh
TEST_SERVERS := neo4j-5 neo4j-4 neo4j-2026 neo4j-small s3 postgres mysql mariadb gremlin kafka opensearch temporal
BENCH_SERVERS := bench bench-source mysql postgres gremlin kafka opensearch temporal

# One setting for every target, so that they share the build cache.
export CGO_ENABLED := 0
GO_TEST := go test -vet=off -count=1 -timeout 60m

.PHONY: build demo test quick faults race fuzz lint dist check-install bench bench-frames stop toolchain

build: toolchain
	go build -o bin/cypherframe ./cmd/cypherframe

demo: build
	@PATH="$(CURDIR)/bin:$$PATH" scripts/demo.sh

# The tests that kill processes and stop servers are slow, and have a target of their own.
FAULTS := 'EveryFault|Kill|Restart|WaitsForItsSource'

test: toolchain
	$(SERVICES) start python $(TEST_SERVERS)
	$(GO_TEST) -skip $(FAULTS) ./...

# The packages that compile quickly, and of their tests those that need no server.
quick: toolchain
	$(GO_TEST) -short ./schema ./frame ./change ./connectors/csv ./connectors/ipc ./connectors/jsonl ./connectors/search/internal/... ./internal/base/retry ./internal/base/spill ./internal/base/value

faults: toolchain
	$(SERVICES) start python $(TEST_SERVERS)
	$(GO_TEST) -run $(FAULTS) ./...

# It needs a C compiler. For every package: make race RACE=./...
RACE ?= ./read ./write ./change ./internal/base/retry ./internal/base/spill
race: toolchain
	$(SERVICES) start python $(TEST_SERVERS)
	CGO_ENABLED=1 $(GO_TEST) -race $(RACE)

FUZZ_TIME ?= 1m
fuzz: toolchain
	scripts/fuzz.sh $(FUZZ_TIME)

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
dist: toolchain
	scripts/dist.sh $(PLATFORMS)

check-install: toolchain
	$(SERVICES) start demo
	scripts/check-install.sh

lint: toolchain
	$(SERVICES) install python golangci-lint
	scripts/lint.sh

# For example: make bench BENCH='-suites shapes,latency -runs 1'
bench: build
	go build -o bin/ ./bench ./bench/plain
	$(SERVICES) reset bench bench-source
	$(SERVICES) start python $(BENCH_SERVERS)
	bin/bench $(BENCH)
	$(SERVICES) reset $(BENCH_SERVERS)

bench-frames: toolchain
	$(SERVICES) install python
	go run ./bench/frames $(BENCH)

stop:
	$(SERVICES) stop all

toolchain:
	@command -v go >/dev/null || { echo "go is not on the PATH: install Go 1.26 or later." >&2; exit 1; }
