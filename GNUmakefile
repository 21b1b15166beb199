# Each target installs the programs that it needs: see internal/testing/lab.
LAB := .build/lab
TEST := go test -timeout 40m -parallel 6 $(TESTARGS)
BENCHMARK := go test ./internal/testing/benchmark -timeout 90m -run '^$$' -bench
BENCH ?= Peers
PACKAGES ?= ./...
# The CLI that the tests drive: terraform, terraform-1.15 or tofu.
CLI ?= terraform
ifeq ($(CLI),tofu)
export TF_ACC_PROVIDER_HOST := registry.opentofu.org
endif
TEST_PROGRAMS := terraform=$(CLI),terraform-1.15,helm,etcd,kube-apiserver,kube-controller-manager,kube-scheduler,pgrep
PEERS := terraform-provider-kubernetes,terraform-provider-kubectl,terraform-provider-helm,terraform-provider-helm-2

.PHONY: build demo test testacc-kind bench faults fuzz shell lint docs check-docs $(LAB)
.PHONY: install uninstall check-install check-release check-upgrade

build:
	go build -o .build/plugin/terraform-provider-kubewright .

# Without debugging symbols, as every installed build is kept.
install:
	go build -ldflags '-s -w' -o .build/install/terraform-provider-kubewright .
	internal/release/install .build/install/terraform-provider-kubewright

uninstall:
	internal/release/install --remove

# A cluster with nodes has a network of its own, from which no module can be downloaded.
$(LAB):
	go mod download
	go build -o $@ ./internal/testing/lab/cmd/lab

demo: build $(LAB)
	$(LAB) -cluster local -with terraform,kubectl internal/testing/lab/try-provider examples/quickstart/demo

# A shell beside a throw-away cluster, in which Terraform finds the provider. HOSTS=2 adds bare hosts.
shell: build $(LAB)
	$(LAB) -cluster local $(if $(HOSTS),-hosts $(HOSTS)) -with terraform,kubectl,helm internal/testing/lab/try-provider bash

# With KUBEWRIGHT_TEST_KUBECONFIG set, the tests use that cluster instead of starting one.
test: $(LAB)
	$(LAB) -cluster $(if $(KUBEWRIGHT_TEST_KUBECONFIG),none,local) -hosts 0 -with $(TEST_PROGRAMS),$(PEERS) $(TEST) -count 1 $(PACKAGES)

testacc-kind: $(LAB)
	$(LAB) -cluster kind -with $(TEST_PROGRAMS),$(PEERS) $(TEST) -count 1 $(PACKAGES)

# The seeds spend most of their time waiting, so many run at once.
SEEDS ?= 200
faults: $(LAB)
	KUBEWRIGHT_TEST_SEEDS=$(SEEDS) $(LAB) -cluster local -nodes 0 -with $(TEST_PROGRAMS) $(TEST) -timeout 2h -parallel 12 -v -count 1 ./internal/testing/acceptance -run TestFaults

bench: $(LAB)
	$(LAB) -cluster local -nodes 1 -hosts 0 -with terraform $(BENCHMARK) FiftyHosts -benchtime 5x
	$(LAB) -cluster local -nodes 0 -with terraform,kubectl $(BENCHMARK) '$(BENCH)' -benchtime 1x -v

# Go fuzzes one target at a time. Their seeds alone are part of every test run.
FUZZTIME ?= 20s
fuzz:
	grep -ro --include '*_test.go' '^func Fuzz[A-Za-z]*' internal | sed 's|/[^/]*:func | |' | while read -r package target; do \
		go test ./$$package -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s $(TESTARGS) || exit; \
	done

# The linter's cache holds absolute paths. Shared between checkouts, it reports on the other one's files.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.build/lint-cache
lint: $(LAB)
	$(LAB) -with golangci-lint golangci-lint run ./...
	go vet ./...
	$(LAB) -with terraform terraform fmt -check -recursive examples
	$(LAB) -with goreleaser goreleaser check

check-install: $(LAB)
	KUBEWRIGHT_TEST_INSTALL=1 $(LAB) -with terraform,tofu $(TEST) -count 1 ./internal/release -run TestInstall

# A release build shares nothing with the others in Go's cache, so the first run takes minutes.
check-release: $(LAB)
	KUBEWRIGHT_TEST_RELEASE=1 $(LAB) -cluster local -nodes 0 -with terraform,tofu,goreleaser,gpg \
		$(TEST) -count 1 ./internal/release -run TestSnapshot

# The last release is built once, from this repository's history.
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

DOCS ?= docs
docs: $(LAB)
	CHECKPOINT_DISABLE=1 $(LAB) -with terraform=terraform-1.15,tfplugindocs tfplugindocs generate \
		--provider-name kubewright --rendered-provider-name Kubewright --rendered-website-dir $(DOCS)

check-docs:
	rm -rf .build/docs
	$(MAKE) docs DOCS=.build/docs
	diff -ru docs .build/docs || { echo "docs/ is stale: run make docs"; exit 1; }
