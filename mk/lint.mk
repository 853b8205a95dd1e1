# Each file is checked again only when it, or a header that it includes, has changed.

LINT_DIRS := src tests bench demo
FORMATTED := $(sort $(shell find $(LINT_DIRS) -name '*.[ch]' -o -name '*.cpp'))
TIDIED := $(filter %.c,$(FORMATTED))
SHELL_SCRIPTS = $(shell grep -rlE '^\#!.*(/| )(ba)?sh$$' .ci scripts packaging tests bench)

.PHONY: lint lint-format lint-tidy lint-shell lint-layers lint-compilers format

lint: lint-format lint-shell lint-layers lint-compilers lint-tidy

format:
	@clang-format -i $(FORMATTED)

lint-format:
	@clang-format --dry-run -Werror $(FORMATTED)

lint-shell:
	@shellcheck -x $(SHELL_SCRIPTS)

lint-layers:
	@scripts/check-layers

lint-compilers:
	@$(MAKE) --no-print-directory all test-programs bench-programs fuzz-objects BUILD=$(BUILD)/gcc CC=gcc EXTRA_FLAGS=-Werror
	@$(MAKE) --no-print-directory all test-programs bench-programs fuzz-objects BUILD=$(BUILD)/clang CC=clang EXTRA_FLAGS=-Werror

lint-tidy: $(patsubst %.c,$(BUILD)/tidy/%.passed,$(TIDIED))

$(BUILD)/tidy/%.passed: %.c .clang-tidy
	@mkdir -p $(@D)
	@echo "  TIDY $<"
	@$(CC) $(ALL_CPPFLAGS) $(TEST_CPPFLAGS) -MM -MP -MT $@ -MF $(@:.passed=.d) $<
	@clang-tidy --quiet $< -- -std=gnu17 -fno-caret-diagnostics $(ALL_CPPFLAGS) $(TEST_CPPFLAGS)
	@touch $@

-include $(shell find $(BUILD)/tidy -name '*.d' 2>/dev/null)
