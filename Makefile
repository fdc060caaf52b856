.DEFAULT_GOAL := help
.PHONY: help build test demo lint bench docs clean

VERSION ?= $(shell git describe --always --dirty 2>/dev/null)
LDFLAGS = -X github.com/cnoctl/cnoctl/internal/version.stamp=$(VERSION)

# Prefixes for a command that needs the servers or the linters; the first use installs them.
WITH_SERVERS = tools="$$(hack/tools.sh test)" && PATH="$$tools:$$PATH" KUBEBUILDER_ASSETS="$$tools"
WITH_LINTERS = tools="$$(hack/tools.sh lint)" && PATH="$$tools:$$PATH"

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-6s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the programs into bin/
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

# One package at a time, because several start an API server of their own.
test: ## Run every test; the first run installs kube-apiserver and etcd
	$(WITH_SERVERS) go test -p 1 -timeout 15m ./...

demo: build ## Watch a simulated cluster install its network and migrate it
	bin/cnoctl demo

lint: ## Check the Go code and the shell scripts
	$(WITH_LINTERS) golangci-lint run ./...
	$(WITH_LINTERS) shellcheck .ci/run hack/*.sh

bench: ## Measure the end-to-end targets
	$(WITH_SERVERS) go test -p 1 -timeout 30m -run '^$$' -bench . -benchtime 1x ./test/bench/

docs: ## Regenerate the generated docs and manifests
	go test $$(grep -rl --include='*_test.go' internal/golden . | xargs -n1 dirname | sort -u) -run Generated -update

clean: ## Remove what the build made
	rm -rf bin dist _output
