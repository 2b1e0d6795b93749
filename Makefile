STOKER_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/stoker-tools
tools := $(abspath $(STOKER_TOOLS))

.PHONY: build test lint generate bench gpu-check

# Needs only Go.
build:
	go build -o bin/stoker ./cmd/stoker

# Needs only Go. Tests that compare with other libraries skip unless STOKER_TOOLS and STOKER_CORPUS are set.
test:
	go test $(TESTFLAGS) ./...

lint:
	scripts/install-tools "$(tools)" lint ref
	"$(tools)/lint/bin/golangci-lint" run ./...
	cd internal/asmgen && "$(tools)/lint/bin/golangci-lint" run ./...
	"$(tools)/ref/bin/ruff" check .
	"$(tools)/ref/bin/ruff" format --diff .
	"$(tools)/ref/bin/mypy"

generate:
	scripts/install-tools "$(tools)" cuda
	cd internal/asmgen && go generate ./...
	STOKER_TOOLS="$(tools)" go generate ./...

# make bench DATA=dir [WORK=train,val,...|all] [ROUNDS=n] [PHOTOS=dir] [TINY=dir] [JSON=file]
bench: build
	$(if $(DATA),,$(error name an image folder: make bench DATA=dir))
	scripts/install-tools "$(tools)" ref dali
	"$(tools)/ref/bin/python" -m bench "$(DATA)" --tools "$(tools)" --stoker bin/stoker \
		$(call option,work,$(WORK)) $(call option,rounds,$(ROUNDS)) $(call option,json,$(JSON)) \
		$(call option,photos,$(PHOTOS)) $(call option,tiny,$(TINY))

gpu-check:
	scripts/gpu-bundle $(DATA)

option = $(if $(2),--$(1) "$(2)")
