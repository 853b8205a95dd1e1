# `make corpus CORPUS=FOLDER` checks the recordings there against FOLDER/expected.tsv.

.PHONY: corpus
corpus: all
	@scripts/check-corpus $(BUILD)/ptop $(CORPUS)
