# `make check-aarch64` cross-builds ptop, and runs under qemu-user the tests that neither sample nor
# read their own process. The libraries are unpacked into a folder, and no binfmt handler is needed.

CROSS := $(abspath $(BUILD))/aarch64
CROSS_PACKAGES = $(shell awk '$$1 ~ /^(build|optional|test)$$/ && $$2 ~ /-dev$$/ { print $$2 }' scripts/packages.txt)
CROSS_LIBRARIES := $(CROSS)/root/usr/lib/aarch64-linux-gnu
EMULATED_AREAS := model formats cli symbols ui
NOT_EMULATED := %/test_install.c %/test_record.c
EMULATED_TESTS = $(call chosen,$(basename $(filter-out $(NOT_EMULATED),\
	$(filter $(EMULATED_AREAS:%=tests/%/%),$(TEST_SOURCES)))))

.PHONY: check-aarch64

$(CROSS)/root/packages: scripts/packages.txt
	@echo $(CROSS_PACKAGES) | cmp -s - $@ || scripts/make-sysroot arm64 $(@D) $(CROSS_PACKAGES)
	@echo $(CROSS_PACKAGES) >$@

# The tests find these scripts in place of the programs. The standard cipher for pointer
# authentication would make them ten times slower.
$(CROSS)/emulated/%:
	@mkdir -p $(@D)
	@printf '#!/bin/sh\nexec qemu-aarch64 -cpu max,pauth-impdef=on -L %s %s "$$@"\n' $(CROSS)/root $(CROSS)/$* >$@
	@chmod +x $@

check-aarch64: $(CROSS)/root/packages $(addprefix $(CROSS)/emulated/,ptop $(EMULATED_TESTS))
	@$(SUBMAKE) all $(EMULATED_TESTS:%=$(CROSS)/%) BUILD=$(CROSS) TESTED_BUILD=$(CROSS)/emulated \
		CC='aarch64-linux-gnu-gcc --sysroot=$(CROSS)/root' AR=aarch64-linux-gnu-ar \
		PKG_CONFIG='env PKG_CONFIG_SYSROOT_DIR=$(CROSS)/root PKG_CONFIG_LIBDIR=$(CROSS_LIBRARIES)/pkgconfig pkg-config' \
		CFLAGS=-O1 EXTRA_FLAGS=-Werror
	@scripts/run-tests $(EMULATED_TESTS:%=$(CROSS)/emulated/%)
