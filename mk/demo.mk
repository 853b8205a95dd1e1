.PHONY: demo

$(BUILD)/demo/shop: demo/shop.c
	@mkdir -p $(@D)
	@$(CC) -D_GNU_SOURCE -O2 -g -fomit-frame-pointer -pthread $(WARNINGS) -o $@ $(abspath $<)

demo:
	@scripts/install-packages build
	@$(MAKE) --no-print-directory -j$(JOBS) all $(BUILD)/demo/shop
	@$(BUILD)/ptop $(ARGS) -- $(BUILD)/demo/shop
