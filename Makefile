# Where install puts the programs: PREFIX/bin if PREFIX is set, or else where go install would.
BINDIR ?= $(if $(PREFIX),$(PREFIX)/bin,$(or $(shell go env GOBIN),$(shell go env GOPATH)/bin))
VERSION ?= $(or $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null),v0.0.0-g$(shell git describe --always --abbrev=12 --exclude '*' --dirty 2>/dev/null || echo 0))
# Where the archives will be published, for the krew manifest.
RELEASE_URL ?= https://github.com/lacuna-k8s/lacuna/releases/download/$(VERSION)
PLATFORMS ?= linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64
FUZZTIME ?= 30s
GOLANGCI_LINT ?= golangci-lint
# The benchmark's generator and peers, a folder for its inputs, and its flags (see BENCH_FLAGS=-h).
BENCH_KIT ?= ../shared/bench
BENCH_DIR ?= $(or $(TMPDIR),/tmp)/lacuna-bench
BENCH_FLAGS ?=

EXE = $(shell go env GOEXE)
BUILD_FLAGS = -trimpath -ldflags '-s -w -X main.version=$(VERSION)'
E2E_PACKAGES = $(sort $(dir $(shell grep -rlE --include='*_test.go' '^//go:build .*e2e' .)))

.PHONY: build demo test lint generate e2e bench fuzz screenshot install dist clean help

build: ## build bin/lacuna, a static binary
	CGO_ENABLED=0 go build $(BUILD_FLAGS) -o bin/ ./cmd/lacuna

demo: build ## scan a recorded incident
	bin/lacuna demo

test: ## run the tests that need only Go
	go test ./...

lint: ## run go vet and golangci-lint
	go vet ./...
	go vet -tags e2e ./...
	$(GOLANGCI_LINT) run

generate: ## write the generated files again
	go generate ./...

e2e: ## test with real control planes, DuckDB and Chromium (needs micromamba and chromium)
	go test -tags e2e -p 1 -timeout 60m $(E2E_PACKAGES)

bench: build ## time bin/lacuna beside its peers (Linux)
	go run ./internal/bench -lacuna bin/lacuna -kit '$(BENCH_KIT)' -dir '$(BENCH_DIR)' $(BENCH_FLAGS)

fuzz: ## run each fuzz target for FUZZTIME
	grep -roE --include='*_test.go' '^func Fuzz[[:alnum:]_]*' . | while IFS=': ' read -r file _ target; do \
		go test "$$(dirname "$$file")" -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) || exit; \
	done

screenshot: ## draw the pictures in the docs again
	go run ./internal/screenshot

install: build ## install lacuna and kubectl-lacuna into GOBIN, or PREFIX/bin
	mkdir -p '$(DESTDIR)$(BINDIR)'
	install bin/lacuna$(EXE) '$(DESTDIR)$(BINDIR)/lacuna$(EXE)'
	ln -sf lacuna$(EXE) '$(DESTDIR)$(BINDIR)/kubectl-lacuna$(EXE)'

dist: ## write release archives, checksums and a krew manifest to dist/
	rm -rf dist
	go run ./internal/dist -out dist -platforms '$(PLATFORMS)' -version '$(VERSION)' -url '$(RELEASE_URL)' -- $(BUILD_FLAGS)

clean: ## remove bin/ and dist/
	rm -rf bin dist

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / { printf "%-11s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
