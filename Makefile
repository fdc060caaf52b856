.DEFAULT_GOAL := help
.PHONY: help build test test-long test-stock test-dataplane test-dashboard test-packets test-ovn test-guest test-networkmanager test-image test-safety demo lint bench dist docs schemas clean

VERSION ?= $(shell git describe --always --dirty 2>/dev/null)
LDFLAGS = -X github.com/cnoctl/cnoctl/internal/release/version.stamp=$(VERSION)

# Trading memory for time speeds up the compiler, the linter and the API server alike.
export GOGC ?= 400

# Prefixes for a command that needs the servers or the linters; the first use installs them.
WITH_SERVERS = tools="$$(hack/tools.sh test)" && PATH="$$tools:$$PATH" KUBEBUILDER_ASSETS="$$tools"
# The linter's cache holds paths, so one shared between checkouts reports another's findings.
WITH_LINTERS = tools="$$(hack/tools.sh lint)" && PATH="$$tools:$$PATH" GOLANGCI_LINT_CACHE='$(CURDIR)/_output/lint'

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-19s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the programs into bin/
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

# Packages that start an API server run one at a time. CI runs the whole of go vet on its own.
WITH_API_SERVER = ./test/... ./internal/mco ./internal/sandbox ./internal/sandbox/realstock
LONG = ./test/changes ./test/daytwo ./test/gitops ./test/safety ./test/stock

test: ## Run all but the long tests; the first run installs kube-apiserver and etcd
	$(WITH_SERVERS) go test -vet=off $$(go list ./... | grep -vxF "$$(go list $(WITH_API_SERVER))")
	$(WITH_SERVERS) go test -vet=off -p 1 -timeout 30m $$(go list $(WITH_API_SERVER) | grep -vxF "$$(go list $(LONG))")

test-long: ## Run each kind of change in both modes, the crashes and random schedules, and the stock model
	$(WITH_SERVERS) go test -vet=off -p 1 -timeout 30m $(LONG)

# SUITE picks stock or daytwo. RUN picks scenarios, as in RUN=force-reset. LIGHT=1 installs the pod network alone.
# BENCH=. times IPsec beside the bare patch instead. Stock's logs go to _output/_artifacts.
test-stock: ## Run the scenarios against the stock operator of RELEASE, built in STOCK_DIR
	$(if $(STOCK_DIR),,$(error set STOCK_DIR to the folder that holds the stock operator, its bindata and its manifests))
	$(if $(RELEASE),,$(error set RELEASE to the release that STOCK_DIR was built from, such as 4.18))
	mkdir -p _output
	$(WITH_SERVERS) STOCK_DIR='$(abspath $(STOCK_DIR))' RELEASE='$(RELEASE)' LIGHT='$(LIGHT)' \
		go test -vet=off -tags realstock -p 1 -count 1 -v -timeout 40m -artifacts -outputdir '$(CURDIR)/_output' \
		-run '$(if $(BENCH),^$$,^TestRealStock/$(RUN))' -bench '$(BENCH)' -benchtime 1x $(addprefix ./test/,$(or $(SUITE),stock daytwo))

# RUN picks scenarios, as in RUN='install|mtu-down'. Those of the stock operator need STOCK_DIR. Logs go to _output/_artifacts.
test-dataplane: ## Run the real OVN-Kubernetes and Multus, prebuilt in DATAPLANE_DIR, under traffic; needs root on Linux
	$(if $(filter linux,$(shell go env GOOS)),,$(error the data plane lab needs Linux))
	$(if $(DATAPLANE_DIR),,$(error set DATAPLANE_DIR to the folder of programs that docs/development/dataplane.md describes))
	mkdir -p _output
	$(WITH_SERVERS) go test -vet=off -tags dataplane -count 1 -v -timeout 90m -artifacts -outputdir '$(CURDIR)/_output' \
		-run '/($(RUN))' ./test/dataplane -programs '$(abspath $(DATAPLANE_DIR))' -stock '$(abspath $(STOCK_DIR))'

test-dashboard: ## Run the dashboard's queries on the prometheus in PATH, during a migration
	$(WITH_SERVERS) go test -vet=off -tags prometheus -count 1 ./test/dashboard

# BENCH=. times the agent of a live MTU change instead.
test-packets: ## Send real packets through migrations; needs Debian 12 with user namespaces, and python3
	$(if $(filter linux,$(shell go env GOOS)),,$(error the packet lab needs Linux))
	packages="$$(hack/ovn.sh)" && $(WITH_SERVERS) go test -vet=off -tags packets -count 1 -v -timeout 20m \
		-run '$(if $(BENCH),^$$,$(RUN))' -bench '$(BENCH)' -benchtime 3x ./test/packets -packages "$$packages"

test-ovn: ## Send real packets through migrations over OVN and Geneve; needs Debian 12 with user namespaces, and python3
	$(if $(filter linux,$(shell go env GOOS)),,$(error the OVN lab needs Linux))
	packages="$$(hack/ovn.sh)" && $(WITH_SERVERS) go test -vet=off -tags ovn -count 1 -v -timeout 20m -run '$(RUN)' ./test/ovn -packages "$$packages"

# The nodes' logs and the captures go to _output/_artifacts.
test-guest: ## Turn IPsec on and off on the programs in DATAPLANE_DIR, in an emulated guest; needs root and Debian 12
	$(if $(DATAPLANE_DIR),,$(error set DATAPLANE_DIR to the folder of programs that docs/development/dataplane.md describes))
	mkdir -p _output
	packages="$$(hack/guest.sh)" && $(WITH_SERVERS) go test -vet=off -tags guest -count 1 -v -timeout 90m -artifacts \
		-outputdir '$(CURDIR)/_output' ./test/guest -programs '$(abspath $(DATAPLANE_DIR))' -packages "$$packages"

test-networkmanager: ## Run the host script against a real NetworkManager; needs Debian 12 with user namespaces
	packages="$$(hack/networkmanager.sh)" && go test -vet=off -tags networkmanager -count 1 -v \
		-run 'NetworkManagerBoots|ProfilesOfBrEx|ProbePasses' ./internal/checks/hostcheck -packages "$$packages"

test-image: ## Build the release for this machine, and run its image against a sandbox; needs root on Linux, skopeo and umoci
	$(MAKE) dist PLATFORMS=linux/$$(go env GOARCH)
	$(WITH_SERVERS) go test -vet=off -tags image -count 1 -v ./test/image

# SCHEDULES, LIVE, WINDOWS and BLUNDERS say how many random schedules of each sort run in each mode, and SEED which.
SAFETY = go test -vet=off -count 1 -timeout 2h -v ./test/safety -rapid.seed $(or $(SEED),1)

test-safety: ## Crash and disturb workflows for longer than make test does
	$(WITH_SERVERS) go test -vet=off -count 1 -v ./test/daytwo -run SampledWrites -kills 20 -kill-seed $(or $(SEED),1)
	$(SAFETY) -run AnySchedule -rapid.checks $(or $(SCHEDULES),1000)
	$(SAFETY) -run AnyLiveSchedule -rapid.checks $(or $(LIVE),100)
	$(SAFETY) -run Careless -rapid.checks $(or $(BLUNDERS),300)
	$(SAFETY) -run WindowOrTurn -rapid.checks $(or $(WINDOWS),200)
	$(SAFETY) -skip 'AnySchedule|AnyLiveSchedule|WindowOrTurn|Careless' -exhaustive

demo: build ## Watch a simulated cluster install its network and migrate it
	bin/cnoctl demo

lint: ## Check the Go code and the shell scripts
	$(WITH_LINTERS) golangci-lint run ./...
	$(WITH_LINTERS) shellcheck .ci/run hack/*.sh

# NODES=3,200 picks the sizes, and BENCH=Operators one benchmark. docs/development/performance.md has QUICK and BASELINE_DIR.
bench: ## Measure the operator, and with STOCK_DIR the stock one beside it
	$(WITH_SERVERS) go test ./test/bench/ -timeout 2h -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x -v \
		$(if $(NODES),-nodes $(NODES)) $(if $(QUICK),-quick) $(if $(STOCK_DIR),-stock '$(abspath $(STOCK_DIR))') \
		$(if $(BASELINE_DIR),-baseline '$(abspath $(BASELINE_DIR))')

# PLATFORMS=linux/amd64 builds fewer.
dist: ## Build the release archives, the image and their checksums into dist/
	go run ./hack/dist -version '$(VERSION)' -ldflags '-s -w $(LDFLAGS)' $(PLATFORMS)

docs: ## Regenerate the generated docs and manifests
	go test $$(grep -rl --include='*_test.go' internal/testutil/golden . | xargs -n1 dirname | sort -u) -run Generated -update

schemas: ## Regenerate the schemas of the operands' kinds from their Go types
	cd hack/schemas && go run . ../../render/internal/schemas/generated

clean: ## Remove what the build made
	rm -rf bin dist _output
