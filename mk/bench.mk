# Each executable script in bench/ measures one job beside its peers; `make bench ONLY=live` runs
# one. Each bench/NAME.c is built as $(BUILD)/bench/NAME for the scripts to use.

BENCH_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard bench/*.c))
BENCH_SCRIPTS = $(shell find bench -maxdepth 1 -type f -executable -name '*$(ONLY)*' | sort)

.PHONY: bench bench-programs

$(BENCH_PROGRAMS): %: %.o $(ARCHIVE)
	@$(CC) $(ALL_LDFLAGS) -o $@ $(filter %.o,$^) $(ARCHIVE) $(ALL_LIBS) -lvterm

$(BUILD)/bench/synthesize.o: ALL_CPPFLAGS += -Itests
$(BUILD)/bench/synthesize: $(BUILD)/tests/support/perf_data.o

bench-programs: $(BENCH_PROGRAMS)

# Heavy tests check the answers of these.
check-heavy: $(BUILD)/bench/unwinder $(BUILD)/bench/many_cpus

bench:
	@scripts/install-packages build bench
	@$(MAKE) --no-print-directory -j$(JOBS) all bench-programs
	@status=0; for script in $(BENCH_SCRIPTS); do \
		echo "== $$script"; BUILD=$(abspath $(BUILD)) $$script || status=1; \
	done; exit $$status
