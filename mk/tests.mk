# Each tests/AREA/test_NAME.c is one cmocka program. Those in tests/heavy/ need big toolchains
# or much time, and run only under `make test-all`. `make check ONLY=model/` picks by path.

TEST_SOURCES := $(sort $(shell find tests -name 'test_*.c'))
TEST_SUPPORT_SOURCES := $(wildcard tests/support/*.c)
TEST_SUPPORT := $(BUILD)/tests/libsupport.a
chosen = $(foreach path,$(1),$(if $(ONLY),$(if $(strip $(foreach part,$(ONLY),$(findstring $(part),$(path)))),$(path)),$(path)))
ALL_TESTS := $(patsubst %.c,$(BUILD)/%,$(TEST_SOURCES))
HEAVY_TESTS := $(call chosen,$(filter $(BUILD)/tests/heavy/%,$(ALL_TESTS)))
LIGHT_TESTS := $(call chosen,$(filter-out $(BUILD)/tests/heavy/%,$(ALL_TESTS)))
TESTED_BUILD ?= $(abspath $(BUILD))
TEST_CPPFLAGS = -Itests -DSOURCE_DIR='"$(CURDIR)"' -DBUILD_DIR='"$(TESTED_BUILD)"'
SUBMAKE := $(MAKE) --no-print-directory -j$(JOBS)

.PHONY: test test-all test-programs check check-heavy check-asan check-tsan

$(BUILD)/tests/%.o: ALL_CPPFLAGS += $(TEST_CPPFLAGS)

$(TEST_SUPPORT): $(call objects_of,$(TEST_SUPPORT_SOURCES))
	@rm -f $@
	@$(AR) rcs $@ $^

$(ALL_TESTS): %: %.o $(TEST_SUPPORT) $(ARCHIVE)
	@$(CC) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LIBS) -lcmocka -lvterm

test-programs: $(ALL_TESTS)

check: all $(LIGHT_TESTS)
	@scripts/run-tests $(LIGHT_TESTS)

check-heavy: all $(HEAVY_TESTS)
	@scripts/run-tests $(HEAVY_TESTS)

check-asan:
	@$(SUBMAKE) check BUILD=$(BUILD)/asan CFLAGS='-O1 -g' \
		EXTRA_FLAGS='-fsanitize=address,undefined -fno-sanitize-recover=all'

# Only the areas whose tests are about the threads.
check-tsan:
	@TSAN_OPTIONS=halt_on_error=1 $(SUBMAKE) check BUILD=$(BUILD)/tsan CFLAGS='-O1 -g' \
		EXTRA_FLAGS=-fsanitize=thread ONLY='$(or $(ONLY),tests/engine/ tests/cli/ tests/ptrace/ tests/report/ tests/ui/ test_sharing)'

test:
	@scripts/install-packages build test
	@$(SUBMAKE) check

test-all:
	@scripts/install-packages build optional test heavy fuzz
	@$(SUBMAKE) check-heavy
	@$(SUBMAKE) check-asan
	@$(SUBMAKE) check-tsan
	@$(SUBMAKE) check-fuzz
	@$(SUBMAKE) check-aarch64
	@$(SUBMAKE) check-bare-debian
