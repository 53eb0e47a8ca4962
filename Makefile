# A thin front for CMake. `make help` lists the targets.

BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
SECONDS ?= 600
MAKEFLAGS += --no-print-directory

need = @bash scripts/need.sh
configure = cmake --log-level=WARNING -S . -B $(BUILD)$(1)
compile = cmake --build $(BUILD)$(1) --parallel $(JOBS)
ctest = cd $(BUILD)$(1) && ctest --output-on-failure --no-tests=error --timeout 300 --parallel $(JOBS)

signals = bench/signals/node_modules/.package-lock.json

release = -DCMAKE_BUILD_TYPE=Release
debug = -DCMAKE_BUILD_TYPE=Debug
peers = -DENSUE_PEERS=ON -DENTT_PREFIX="$(ENTT_PREFIX)" -DFLECS_PREFIX="$(FLECS_PREFIX)"
strict = -DENSUE_TESTS=ON -DENSUE_WERROR=ON $(peers)

.PHONY: build demo test test-asan test-tsan test-release test-neon test-fuzz fuzz fuzzers samples bench bench-costs
.PHONY: lint lint-style lint-gcc lint-clang lint-tidy format clean help
# Each step is parallel in itself, and two at once would fight over apt's lock.
.NOTPARALLEL:

build: ## the library in build/lib, and the programs in build/bin
	$(need) cc cmake
	$(call configure) $(release) -DENSUE_PEERS=OFF
	$(call compile)

demo: ## play the battle, and explain one unit's final health
	$(need) cc cmake
	$(call configure) $(release) -DENSUE_PEERS=OFF
	$(call compile) --target battle
	$(BUILD)/bin/battle --why

test: test-asan test-tsan test-release ## the next three

test-asan: ## tests, examples and the docs' samples under ASan and UBSan; ONLY=regex picks some
	$(need) cc c++ cmake cmocka xxhash
	$(call configure,/asan) $(debug) -DENSUE_TESTS=ON -DENSUE_SANITIZE=address,undefined
	$(call compile,/asan)
	$(call ctest,/asan) $(if $(ONLY),-R '$(ONLY)')

test-tsan: ## worlds on several threads, under TSan
	$(need) cc c++ cmake cmocka xxhash
	$(call configure,/tsan) $(debug) -DENSUE_TESTS=ON -DENSUE_SANITIZE=thread
	$(call compile,/tsan) --target test_threads example-search
	$(call ctest,/tsan) -R '^(test_threads|example-search)$$'

test-release: build ## the release build's examples, workload checksums and lack of globals
	$(call ctest)

test-neon: ## the comparison kernels on 64-bit ARM, under qemu
	$(need) cmake aarch64 qemu
	$(call configure,/neon) $(release) -DENSUE_TESTS=ON -DCMAKE_TOOLCHAIN_FILE=cmake/aarch64.cmake
	$(call compile,/neon) --target kernels
	$(call ctest,/neon) -R '^kernels$$'

test-fuzz: fuzzers ## a short, seeded pass of the fuzzers for saves, recordings and feeds
	bash tests/fuzz/run.sh $(BUILD)/fuzz

fuzz: fuzzers ## run each fuzzer for SECONDS, 600 by default, on a corpus that is kept
	bash tests/fuzz/run.sh $(BUILD)/fuzz $(SECONDS)

fuzzers:
	$(need) clang libfuzzer cmake xxhash
	CC=clang $(call configure,/fuzz) $(debug) -DENSUE_SANITIZE=fuzzer-no-link,address,undefined
	$(call compile,/fuzz) --target fuzzers

samples: ## write this format's sample save and recording in tests/samples
	$(need) cc cmake
	$(call configure) $(release) -DENSUE_PEERS=OFF
	$(call compile) --target make_samples
	$(BUILD)/bin/make_samples tests/samples

bench: $(signals) ## time the workloads; takes RUNS, WORKLOADS, ENTT_PREFIX and FLECS_PREFIX
	$(need) cc c++ cmake
	$(call configure) $(release) $(peers)
	$(call compile) --target compare
	$(if $(WORKLOADS),,$(call compile) --target compare-costs)

bench-costs: ## only the part of that which times Ensue against itself: history and views
	$(need) cc cmake
	$(call configure) $(release)
	$(call compile) --target compare-costs

$(signals): bench/signals/package-lock.json
	$(need) node npm
	cd bench/signals && npm ci --no-audit --no-fund --ignore-scripts

lint: lint-style lint-gcc lint-clang lint-tidy ## the next four

lint-style: $(signals) ## formatting, the linters of shell and JavaScript, and the order of the folders in src
	$(need) clang-format shellcheck shfmt
	bash scripts/style.sh check
	bash scripts/layers.sh

lint-gcc: ## build everything with gcc, optimised, with warnings as errors
	$(need) gcc g++ cmake cmocka xxhash
	CC=gcc CXX=g++ $(call configure,/gcc) $(release) $(strict)
	$(call compile,/gcc)

lint-clang: ## build everything with clang, unoptimised, with warnings as errors
	$(need) clang c++ cmake cmocka xxhash
	CC=clang CXX=clang++ $(call configure,/clang) $(debug) $(strict)
	$(call compile,/clang)

lint-tidy: lint-clang ## clang-tidy on all C code
	$(need) clang-tidy
	bash scripts/tidy.sh $(BUILD)/clang $(JOBS)

format: $(signals) ## reformat C, C++, JavaScript and shell
	$(need) clang-format shfmt
	bash scripts/style.sh fix

clean: ## remove the build directory
	rm -rf "$(BUILD)"

help: ## this list; BUILD=dir and JOBS=n apply to every target
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-13s %s\n", $$1, $$2 }' Makefile
