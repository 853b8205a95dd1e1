# Each tests/fuzz/fuzz_NAME.c is one libFuzzer program, built by clang with ASan and UBSan.
# `make fuzz` gives each FUZZ_SECONDS of CPU time, and keeps what they learn in $(BUILD)/fuzz/corpus.
# `make check-fuzz` tries the same few inputs each time. ONLY=NAME picks by name.

FUZZ_SECONDS ?= 300
FUZZ_SOURCES := $(sort $(wildcard tests/fuzz/*.c))
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(filter tests/fuzz/fuzz_%,$(FUZZ_SOURCES)))
FUZZ_SUPPORT := $(call objects_of,$(filter-out tests/fuzz/fuzz_%,$(FUZZ_SOURCES)))
FUZZERS := $(addprefix $(BUILD)/fuzz/tests/fuzz/fuzz_,$(call chosen,$(FUZZ_NAMES)))

.PHONY: fuzz check-fuzz fuzzers fuzz-objects

$(FUZZ_NAMES:%=$(BUILD)/tests/fuzz/fuzz_%): %: %.o $(FUZZ_SUPPORT) $(TEST_SUPPORT) $(ARCHIVE)
	@$(CC) $(ALL_LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(ALL_LIBS) -lcmocka -lvterm

# For lint, since any compiler can build these.
fuzz-objects: $(call objects_of,$(FUZZ_SOURCES))

fuzzers:
	@$(SUBMAKE) -s $(FUZZERS) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g' \
		EXTRA_FLAGS='-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'

check-fuzz: fuzzers
	@scripts/run-fuzzers quick $(BUILD)/fuzz $(FUZZERS)

fuzz:
	@scripts/install-packages build optional test fuzz
	@$(MAKE) --no-print-directory fuzzers
	@scripts/run-fuzzers $(FUZZ_SECONDS) $(BUILD)/fuzz $(FUZZERS)
