STOKER_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/stoker-tools
tools := $(abspath $(STOKER_TOOLS))

.PHONY: build dist wheel test lint generate bench bench-containers bench-speech bench-tokens gpu-check

# Needs only Go.
build:
	go build -o bin/stoker ./cmd/stoker

# Needs only Go. Tests that compare with other libraries skip unless STOKER_TOOLS and STOKER_CORPUS are set.
test:
	go test $(TESTFLAGS) ./...
	go -C gomlx test ./...

# The archive and the wheel link against glibc 2.17. The compiler's other specs would have them look for libraries in its own folder.
DIST ?= dist
old_glibc := CC="$(tools)/wheel/bin/x86_64-conda-linux-gnu-gcc -specs=builtin.specs"

dist:
	scripts/install-tools "$(tools)" wheel
	$(old_glibc) scripts/dist "$(DIST)"

# auditwheel refuses a wheel that needs a later glibc.
wheel:
	scripts/install-tools "$(tools)" wheel
	unchecked=$$(mktemp -d) && trap 'rm -rf "$$unchecked"' EXIT && export PATH="$$PATH:$(tools)/wheel/bin" && \
		$(old_glibc) "$(tools)/wheel/bin/pip" wheel --quiet --wheel-dir "$$unchecked" ./python && \
		"$(tools)/wheel/bin/auditwheel" repair --plat manylinux_2_17_x86_64 --only-plat --wheel-dir "$(DIST)" "$$unchecked"/*.whl

lint:
	scripts/install-tools "$(tools)" lint ref cuda
	"$(tools)/lint/bin/golangci-lint" run ./...
	cd gomlx && "$(tools)/lint/bin/golangci-lint" run ./...
	cd internal/asmgen && "$(tools)/lint/bin/golangci-lint" run ./...
	for module in gpu/cubatch examples/cu; do \
		(cd $$module && CGO_CFLAGS='-w -I$(tools)/cuda/targets/x86_64-linux/include' \
			"$(tools)/lint/bin/golangci-lint" run --build-tags cuda ./...) || exit; \
	done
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

# make bench-containers DATA=dir [ROUNDS=n]
bench-containers: build
	$(if $(DATA),,$(error name an image folder: make bench-containers DATA=dir))
	scripts/install-tools "$(tools)" ref formats
	"$(tools)/ref/bin/python" -m bench.containers "$(DATA)" --tools "$(tools)" $(call option,rounds,$(ROUNDS))

# make bench-speech DATA=dir [WORK=flac,wav,short,flac44,wav44] [ROUNDS=n]
bench-speech: build
	$(if $(DATA),,$(error name a folder of speech like LibriSpeech: make bench-speech DATA=dir))
	scripts/install-tools "$(tools)" ref formats dali
	"$(tools)/ref/bin/python" -m bench.speech "$(DATA)" --tools "$(tools)" $(call option,work,$(WORK)) $(call option,rounds,$(ROUNDS))

# make bench-tokens [ROUNDS=n]
bench-tokens: build
	scripts/install-tools "$(tools)" ref
	"$(tools)/ref/bin/python" -m bench.tokens $(call option,rounds,$(ROUNDS))

gpu-check:
	scripts/gpu-bundle $(DATA)

option = $(if $(2),--$(1) "$(2)")
