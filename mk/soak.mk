# `make soak` needs root, and takes half an hour unless MINUTES says otherwise.

MINUTES ?= 30

.PHONY: soak
soak: all
	@tests/heavy/soak $(abspath $(BUILD))/ptop $(MINUTES)
