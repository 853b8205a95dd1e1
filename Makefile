# make            build build/ptop          make run       install what is missing, build, run
# make check      run the tests             make test      install what is missing, then check
# make demo       profile a small program   make test-all  also heavy tests and sanitizers
# make lint       format, tidy, -Werror     make bench     compare with perf
# make fuzz       fuzz every parser
# make install    honours PREFIX, DESTDIR   make deb, make dist, make uninstall

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
JOBS := $(shell nproc)

LIBRARIES := ncursesw libelf libdw libzstd liblzma zlib jansson inih
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wno-format-nonliteral -Wvla -Wundef -Wno-missing-field-initializers
# Asked for only when something is compiled, because `make run` may have to install them first.
library_cflags = $(eval library_cflags := $$(shell $(PKG_CONFIG) --cflags $(LIBRARIES)))$(library_cflags)
# Your own flags come after these, and so override them. Sanitizers do without _FORTIFY_SOURCE.
FORTIFY := $(if $(findstring FORTIFY,$(CPPFLAGS) $(CFLAGS))$(findstring sanitize,$(EXTRA_FLAGS)),,\
	$(if $(filter-out -O0,$(lastword $(filter -O%,$(CFLAGS)))),-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2))
PROCESSOR = $(eval PROCESSOR := $$(firstword $$(subst -, ,$$(shell $(CC) -dumpmachine))))$(PROCESSOR)
HARDENING_x86_64 := -fstack-clash-protection -fcf-protection
HARDENING_aarch64 := -mbranch-protection=standard
HARDENING ?= $(FORTIFY) -fPIE -fstack-protector-strong $(HARDENING_$(PROCESSOR))
LINK_HARDENING ?= -pie -Wl,-z,relro,-z,now,-z,noexecstack
# Optimizing across files gains about 8%. Only the program's own link pays for it, not each test's.
GCC = $(eval GCC := $$(shell LC_ALL=C $(CC) -v 2>&1 | grep '^gcc version'))$(GCC)
LTO ?= $(if $(EXTRA_FLAGS),,$(if $(GCC),-flto=auto -ffat-lto-objects))
ALL_CPPFLAGS = -D_GNU_SOURCE -DPTOP_VERSION='"$(VERSION)"' -Isrc $(library_cflags) $(CPPFLAGS)
ALL_CFLAGS = -std=gnu17 -pthread $(WARNINGS) $(HARDENING) $(LTO) $(CFLAGS) $(EXTRA_FLAGS)
ALL_LDFLAGS = -pthread -Wl,--as-needed $(if $(LTO),-fno-lto) $(LINK_HARDENING) $(LDFLAGS) $(EXTRA_FLAGS)
ALL_LIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -lunwind-generic -liberty -ldeflate -lm $(LDLIBS)

SOURCES := $(sort $(shell find src -name '*.c'))
objects_of = $(patsubst %.c,$(BUILD)/%.o,$(1))
OBJECTS := $(call objects_of,$(SOURCES))
MAIN_OBJECT := $(BUILD)/src/cli/main.o
# Everything but main(), so that tests and benchmarks can link it.
ARCHIVE := $(BUILD)/libptop.a

.PHONY: all run clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/ptop

$(ARCHIVE): $(filter-out $(MAIN_OBJECT),$(OBJECTS))
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

run:
	@scripts/install-packages build
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@scripts/run-or-offer-sudo $(BUILD)/ptop $(ARGS)

clean:
	rm -rf $(BUILD)

include mk/tests.mk $(filter-out mk/tests.mk,$(sort $(wildcard mk/*.mk)))
-include $(shell find $(BUILD)/src $(BUILD)/tests $(BUILD)/bench -name '*.d' 2>/dev/null)
