# Each target installs the programs that it needs: see internal/testing/lab.
LAB := .build/lab
# The provider loads no kustomize plugins. Without the loader, it links in half the time. The user's
# own flags come last, so that they win.
export GOFLAGS := -tags=kustomize_disable_go_plugin_support $(shell go env GOFLAGS)
CORES = $(shell getconf _NPROCESSORS_ONLN)
PARALLEL ?= 6
TEST := go test -timeout 40m -parallel $(PARALLEL) $(TESTARGS)
ACCEPTANCE := ./internal/testing/acceptance
BENCHMARK := go test ./internal/testing/benchmark -timeout 90m -run '^$$' -bench
BENCH ?= Charts|Peers|FiftyHosts
ROUNDS ?= 3
# Go starts packages in the order given. The slowest comes first, and begins with the kubeadm clusters. The packages
# that run beside those are mostly linking, which no timeout limits.
PACKAGES ?= $(ACCEPTANCE) ./internal/resources/... ./internal/tf/... ./...
# The CLI that the tests drive: terraform, terraform-1.15 or tofu.
CLI ?= terraform
ifeq ($(CLI),tofu)
export TF_ACC_PROVIDER_HOST := registry.opentofu.org
endif
# The minor version of Kubernetes for the local cluster and the test hosts, from 1.31. It defaults to the newest.
export KUBEWRIGHT_TEST_KUBERNETES := $(KUBERNETES)
# CONTAINERD=2 gives the test hosts containerd 2 instead of Debian's.
export KUBEWRIGHT_TEST_CONTAINERD := $(CONTAINERD)
TEST_PROGRAMS := terraform=$(CLI),terraform-1.15,helm,helm-4,etcd,kube-apiserver,kube-controller-manager,kube-scheduler,pgrep,jq
PEERS := terraform-provider-kubernetes,terraform-provider-kubectl,terraform-provider-helm,terraform-provider-helm-2

.PHONY: build demo bench compare faults fuzz shell lint docs check-docs $(LAB)
.PHONY: test test-costs testacc-kind cover
.PHONY: install uninstall check-install check-release check-upgrade check-life

build:
	go build -o .build/plugin/terraform-provider-kubewright .

# Every installed build is kept, so leave out the debug information.
install:
	go build -ldflags '-s -w' -o .build/install/terraform-provider-kubewright .
	internal/release/install .build/install/terraform-provider-kubewright

uninstall:
	internal/release/install --remove

# Modules are downloaded now, because a cluster with nodes runs in an isolated network namespace.
$(LAB):
	go mod download
	go build -o $@ ./internal/testing/lab/cmd/lab

demo: build $(LAB)
	$(LAB) -cluster local -with terraform,kubectl internal/testing/lab/try-provider examples/quickstart/demo

# Opens a shell with a throw-away cluster, in which Terraform finds the provider. HOSTS=2 adds bare hosts.
shell: build $(LAB)
	$(LAB) -cluster local $(if $(HOSTS),-hosts $(HOSTS)) -with terraform,kubectl,helm \
		internal/testing/lab/try-provider bash

test testacc-kind: export KUBEWRIGHT_TEST_FULL_SIZE := 1

# With KUBEWRIGHT_TEST_KUBECONFIG set, the tests use that cluster instead of starting one. Go's test cache cannot see
# that cluster change, so it is turned off. A throw-away cluster has a new kubeconfig, and its tests always run.
test: export GOFLAGS += $(if $(KUBEWRIGHT_TEST_KUBECONFIG),-count=1)
# Dozens of Go programs run at once, and each spends less CPU time with fewer threads. The tests keep all cores, so
# that they still meet races. One more package than cores fills the time that each spends waiting. All of them wait
# for the shared cluster, so it runs at a higher priority.
test: $(LAB)
	GOMAXPROCS=$$((($(CORES) + 1) / 2)) $(LAB) -cluster $(if $(KUBEWRIGHT_TEST_KUBECONFIG),none,local) -hosts 0 \
		-with $(TEST_PROGRAMS),$(PEERS) nice $(TEST) -cpu $(CORES) -p $$(($(CORES) + 1)) $(PACKAGES)

# Runs the tests, and lists their workspaces by the CPU time of their CLI commands.
test-costs: $(LAB)
	$(MAKE) test TESTARGS="-v $(TESTARGS)" >.build/test.log 2>&1; status=$$?; \
	sed -n 's/.*CLI cost: //p' .build/test.log | sort -rn; \
	echo "The full output is in .build/test.log."; exit $$status

# KIND_IMAGE replaces kind's default node image.
testacc-kind: $(LAB)
	$(LAB) -cluster kind -image '$(KIND_IMAGE)' -with $(TEST_PROGRAMS),$(PEERS) $(TEST) -count 1 $(PACKAGES)

# Prints the percentage of the product's statements that the tests cover with no cluster.
cover:
	@mkdir -p .build
	@product=$$(go list ./internal/... | grep -v /internal/testing | paste -s -d , -); \
	KUBEWRIGHT_TEST_KUBECONFIG= KUBEWRIGHT_TEST_HOSTS= \
		go test -coverpkg "$$product" -coverprofile .build/cover.out $(PACKAGES) >.build/cover.log 2>&1 || \
		{ grep -v 'coverage: ' .build/cover.log; exit 1; }
	@go tool cover -func .build/cover.out | awk '$$1 == "total:" { print $$NF }'

SEEDS ?= 200
faults: $(LAB)
	KUBEWRIGHT_TEST_SEEDS=$(SEEDS) $(LAB) -cluster local -nodes 0 -with $(TEST_PROGRAMS) \
		$(TEST) -timeout 2h -v -count 1 $(ACCEPTANCE) -run TestFaults

# INPUTS is a folder of charts, as for compare. BASELINE is another build of the provider, to time on those too.
bench: export KUBEWRIGHT_TEST_ROUNDS := $(ROUNDS)
bench: export KUBEWRIGHT_TEST_CHARTS := $(abspath $(INPUTS))
bench: export KUBEWRIGHT_TEST_BASELINE := $(abspath $(BASELINE))
bench: $(LAB)
ifneq ($(findstring FiftyHosts,$(BENCH)),)
	$(LAB) -cluster local -nodes 1 -hosts 0 -with terraform $(BENCHMARK) FiftyHosts -benchtime 5x
endif
	$(LAB) -cluster local -nodes 0 -with terraform,kubectl,helm \
		$(BENCHMARK) '$(BENCH)' -skip FiftyHosts -benchtime 1x -v

# Compares the live objects with those of helm and kubectl: see docs/guides/fidelity.md.
RANDOM_SEEDS ?= $(if $(INPUTS),0,1)
compare: build $(LAB)
	$(LAB) -with terraform=$(CLI),helm,kubectl go run ./internal/testing/compare/cmd/compare \
		$(if $(INPUTS),-inputs '$(INPUTS)') -seeds $(RANDOM_SEEDS) -run '$(CASES)' $(if $(VERBOSE),-v)

# Go fuzzes one target at a time. An ordinary test run covers only the seed corpora.
FUZZTIME ?= 20s
fuzz:
	grep -ro --include '*_test.go' '^func Fuzz[A-Za-z]*' internal | sed 's|/[^/]*:func | |' | \
	while read -r package target; do \
		go test ./$$package -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s $(TESTARGS) || exit; \
	done

# The linter's cache holds absolute paths. If checkouts shared it, it would report on the wrong files.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.build/lint-cache
lint: $(LAB)
	$(LAB) -with golangci-lint golangci-lint run ./...
	go vet ./...
	$(LAB) -with terraform terraform fmt -check -recursive examples
	$(LAB) -with goreleaser goreleaser check
	$(LAB) -with actionlint actionlint

check-install: $(LAB)
	KUBEWRIGHT_TEST_INSTALL=1 $(LAB) -with terraform,tofu $(TEST) -count 1 ./internal/release -run TestInstall

# GoReleaser's build flags bypass Go's existing build cache, so the first run takes minutes.
check-release: $(LAB)
	KUBEWRIGHT_TEST_RELEASE=1 $(LAB) -cluster local -nodes 0 -with terraform,tofu,goreleaser,gpg \
		$(TEST) -count 1 ./internal/release -run TestSnapshot

# The last published version is built once, from this repository's history.
LAST_RELEASE := 05ef1e7
LAST_PROVIDER := .build/release-$(LAST_RELEASE)/terraform-provider-kubewright
$(LAST_PROVIDER):
	rm -rf $(@D)
	mkdir -p $(@D)/source
	git archive --output $(@D)/source.tar $(LAST_RELEASE)
	tar -xf $(@D)/source.tar -C $(@D)/source
	go build -C $(@D)/source -buildvcs=false -o ../$(@F) .
	rm -r $(@D)/source $(@D)/source.tar

check-upgrade: $(LAB) $(LAST_PROVIDER)
	KUBEWRIGHT_TEST_LAST_RELEASE="$(CURDIR)/$(LAST_PROVIDER)" $(LAB) -cluster local -hosts 0 \
		-with $(TEST_PROGRAMS) $(TEST) -count 1 ./internal/testing/upgrade

# Takes a cluster of four test hosts through its whole life. With KEEP=1, a failure leaves the hosts running.
check-life: $(LAB)
	KUBEWRIGHT_TEST_LIFE=1 KUBEWRIGHT_TEST_KEEP=$(KEEP) GOMAXPROCS=$$((($(CORES) + 1) / 2)) \
		$(LAB) -cluster hosts -with terraform-1.15,tofu \
		$(TEST) -timeout $(if $(KEEP),0,90m) -v -count 1 ./internal/testing/life

DOCS ?= docs
docs: $(LAB)
	CHECKPOINT_DISABLE=1 $(LAB) -with terraform=terraform-1.15,tfplugindocs tfplugindocs generate \
		--provider-name kubewright --rendered-provider-name Kubewright --rendered-website-dir $(DOCS)

check-docs:
	rm -rf .build/docs
	$(MAKE) docs DOCS=.build/docs
	diff -ru docs .build/docs || { echo "docs/ is stale: run make docs"; exit 1; }
