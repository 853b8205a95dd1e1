# The assembler embeds the keymaps, so the compiler's list of dependencies lacks them.

$(BUILD)/src/ui/input/keymap.o: $(wildcard keymaps/*.keys)
