MODULES := . examples
LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

# The Debian packages that the tests need and that are not installed.
missing = $(if $(shell command -v $(1)),,$(2))
MISSING := $(strip $(call missing,redis-server,redis-server) $(call missing,chromium,chromium) \
	$(call missing,spin,spin) $(call missing,gcc,gcc libc6-dev) $(call missing,git,git) \
	$(if $(wildcard /usr/lib/postgresql/*/bin/initdb),,$(call missing,initdb,postgresql)))

.PHONY: test test-long lint servers

# lint runs go vet.
test: servers
	for module in $(MODULES); do go -C $$module test -vet=off ./... || exit; done

test-long: servers
	go test -timeout 1h ./properties ./internal/acceptance -long
	go -C examples test ./libraries/... -long
	go test -timeout 1h ./internal/engine -rapid.checks 500 -states 20000

lint:
	for module in $(MODULES); do (cd $$module && go vet ./... && $(LINT) run ./...) || exit; done

servers:
ifneq ($(MISSING),)
	$(SUDO) apt-get update -qq
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $(MISSING)
endif
