# The program is linked twice. The first link is the usual one: it shows what ptop takes from each
# shared library, and is what packaging tools should read. The second puts stubs in their place,
# so that they are loaded only when needed; see src/cli/libraries.h.

LINKED := $(BUILD)/link/ptop

$(LINKED): $(MAIN_OBJECT) $(ARCHIVE)
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(CC) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LIBS)

$(BUILD)/link/symbols.h: $(LINKED) scripts/list-library-symbols
	@scripts/list-library-symbols $< $(CC) $(ALL_LDFLAGS) >$@

$(BUILD)/link/stubs.o: src/cli/libraries.c $(BUILD)/link/symbols.h
	@$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -fno-lto -include $(BUILD)/link/symbols.h -c -o $@ $<

$(BUILD)/ptop: $(MAIN_OBJECT) $(BUILD)/link/stubs.o $(ARCHIVE)
	@echo "  LINK $@"
	@$(CC) $(filter-out -fno-lto,$(ALL_LDFLAGS)) $(LTO) -o $@ $^ $(ALL_LIBS) \
		$$(sed -n 's/.*VARIABLE(\(.*\),.*/-Wl,--export-dynamic-symbol=\1/p' $(BUILD)/link/symbols.h)
