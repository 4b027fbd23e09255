export CGO_ENABLED := 0

.PHONY: build demo test lint generate bench fuzz

build:
	go build -trimpath -o bin/artifact ./cmd/artifact

# Trains the example in a scratch folder, packs it, and verifies it as a reviewer would.
demo: build
	PATH="$(CURDIR)/bin:$$PATH" examples/demo.sh

test:
	go test $(TESTFLAGS) ./...

# Vetting for another system compiles every dependency, only for its types.
UNOPTIMISED := -gcflags='all=-N -l -dwarf=false'

# Needs golangci-lint, ruff and mypy, which .ci/tools installs.
lint:
	go vet ./...
	GOOS=darwin GOARCH=arm64 go vet $(UNOPTIMISED) ./...
	GOOS=windows go vet $(UNOPTIMISED) ./...
	golangci-lint run --build-tags manual
	ruff check examples bench testdata/vectors
	for dir in examples/*/ bench testdata/vectors; do ! ls $$dir/*.py >/dev/null 2>&1 || mypy --strict $$dir || exit 1; done

# Needs the peers, which `.ci/tools bench` installs.
bench: build
	PATH="$(CURDIR)/bin:$$PATH:$${ARTIFACT_TOOLS:-/opt/artifact-tools}/bench/bin" python3 bench/peers.py $(BENCH)

FUZZTIME ?= 2m
fuzz:
	git grep -oE '^func Fuzz\w+' | while IFS=: read -r file func; do \
		go test "./$$(dirname $$file)" -run '^$$' -fuzz "^$${func#func }$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x || exit 1; done

# Writes the schemas and the reference pages from the code.
generate:
	go generate ./schemas
	go test ./internal/explain -count=1 -run TestFindingsPageIsCurrent -update
