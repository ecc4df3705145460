.PHONY: build test quick race plugin tools lint lint-go lint-tagged lint-scripts portable emulated compare starter bench cuda-compile gpu-check dist release

TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/mechtrace/tools
STATICCHECK := honnef.co/go/tools/cmd/staticcheck@v0.8.2
GORELEASER := go run github.com/goreleaser/goreleaser/v2@v2.17.0
# go-xla has the header of XLA's C API.
PJRT_HEADER = C_INCLUDE_PATH="$$(go mod download github.com/gomlx/go-xla && go list -m -f '{{.Dir}}' github.com/gomlx/go-xla)/pkg/pjrt"

build:
	go build -o bin/ ./cmd/...

# Archives for every platform, in dist/. The release workflow also uploads them.
dist:
	$(GORELEASER) release --clean --snapshot

release:
	$(GORELEASER) release --clean

# lint runs all of go vet. The part of it that go test would run goes through every dependency again.
test: plugin
	go test -count=1 -vet=off -timeout 18m ./...

# Without the slow tests, such as those in a browser.
quick: plugin
	go test -count=1 -vet=off -short ./...

race: plugin
	scripts/test-race

plugin:
	scripts/get-plugin

lint: lint-go lint-tagged lint-scripts

lint-go:
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "needs gofmt: $$unformatted"; exit 1; }
	go vet ./...
	go run $(STATICCHECK) ./...

# The files that need a build tag.
lint-tagged:
	go vet -tags mpi ./internal/cluster
	go run $(STATICCHECK) -tags mpi ./internal/cluster
	go vet -tags noxla ./internal/graphs
	go run $(STATICCHECK) -tags noxla ./internal/graphs
	$(PJRT_HEADER) go vet -tags cudacompile ./internal/testing/cudacompile
	$(PJRT_HEADER) go run $(STATICCHECK) -tags cudacompile ./internal/testing/cudacompile

lint-scripts: $(TOOLS)/bin/mypy
	scripts/lint-js
	$(TOOLS)/bin/ruff check .
	$(TOOLS)/bin/ruff format --check .
	$(TOOLS)/bin/mypy $$(git ls-files '*.py')

# Downloads what lint-scripts and cuda-compile need, and compiles nothing.
tools: $(TOOLS)/bin/mypy
	scripts/lint-js --install
	scripts/cuda-compile --install

$(TOOLS)/bin/mypy:
	python3 -m venv $(TOOLS)
	$(TOOLS)/bin/pip install --quiet --no-compile mypy==2.5.0 numpy==2.4.6 ruff==0.17.8

# The build for machines with no C compiler.
portable:
	scripts/check-portable

# The vector kernels on other processors. Needs qemu-user.
emulated:
	scripts/test-emulated

compare: plugin
	go run ./cmd/train --compare-backends --example
	go run ./cmd/train --compare-backends --example --precision f64

TRAIN_STARTER = go run ./cmd/mechtrace train internal/example/data/*.csv internal/example/lessons --metadata internal/example/phenomena.csv --backend cpu
starter:
	$(TRAIN_STARTER) --out pipeline/models/starter.mt
	$(TRAIN_STARTER) --out pipeline/models/starter-builtin.mt --encoder builtin

bench: plugin
	benchmarks/engine/run $(ARGS)

cuda-compile: plugin
	$(PJRT_HEADER) scripts/cuda-compile

gpu-check:
	scripts/gpu-check-pack
