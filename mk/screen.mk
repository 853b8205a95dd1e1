# The assembler embeds the keymaps, so the compiler's list of dependencies lacks them.

$(BUILD)/src/ui/input/keymap.o: $(wildcard keymaps/*.keys)

# Writes doc/keys.md and the screens that the tests expect afresh. Read the diff before you commit.
.PHONY: update-expected
update-expected:
	@UPDATE_EXPECTED=1 $(MAKE) --no-print-directory check ONLY=tests/ui/
