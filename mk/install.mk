# Installing, and the two kinds of package. doc/install.md describes them.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/ptop
BASH_COMPLETION ?= $(DATADIR)/bash-completion/completions/ptop
ZSH_COMPLETION ?= $(DATADIR)/zsh/site-functions/_ptop
FISH_COMPLETION ?= $(DATADIR)/fish/vendor_completions.d/ptop.fish
# What runs the program when it was built for another processor.
EMULATOR ?=

DOCUMENTS := $(wildcard README.md CHANGELOG.md)
# $(call generate,NAME,PATH)
generate = $(EMULATOR) $(BUILD)/ptop generate $(1) >"$$scratch" && install -Dm 644 "$$scratch" "$(DESTDIR)$(2)"

.PHONY: install uninstall deb dist

install: all
	install -Dm 755 $(BUILD)/ptop "$(DESTDIR)$(BINDIR)/ptop"
	install -Dm 644 -t "$(DESTDIR)$(DATADIR)/ptop/keymaps" keymaps/*.keys
	@install -Dm 644 -t "$(DESTDIR)$(DOCDIR)/doc" doc/*.*
	@install -m 644 -t "$(DESTDIR)$(DOCDIR)" LICENSE $(DOCUMENTS)
	@scratch=$$(mktemp) && trap 'rm "$$scratch"' EXIT && \
	$(call generate,bash,$(BASH_COMPLETION)) && \
	$(call generate,zsh,$(ZSH_COMPLETION)) && \
	$(call generate,fish,$(FISH_COMPLETION)) && \
	for page in $$($(EMULATOR) $(BUILD)/ptop generate | grep '\.[15]$$'); do \
		$(call generate,$$page,$(MANDIR)/man$${page##*.}/$$page) || exit; \
	done

# A page is ours if its title says so: Free Pascal has a ptop.1 too.
uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/ptop" "$(DESTDIR)$(BASH_COMPLETION)" "$(DESTDIR)$(ZSH_COMPLETION)" \
		"$(DESTDIR)$(FISH_COMPLETION)"
	@grep -lsZ '^\.TH .*"ptop manual"' "$(DESTDIR)$(MANDIR)"/man[15]/ptop* | xargs -0r rm
	@for file in keymaps/*.keys; do rm -f "$(DESTDIR)$(DATADIR)/ptop/$$file"; done
	@for file in doc/*.* LICENSE $(DOCUMENTS); do rm -f "$(DESTDIR)$(DOCDIR)/$$file"; done
	@rmdir "$(DESTDIR)$(DATADIR)/ptop/keymaps" "$(DESTDIR)$(DATADIR)/ptop" \
		"$(DESTDIR)$(DOCDIR)/doc" "$(DESTDIR)$(DOCDIR)" 2>/dev/null || true

deb:
	@scripts/install-packages build deb
	@rm -rf $(BUILD)/deb
	@$(SUBMAKE) install DESTDIR=$(abspath $(BUILD))/deb/debian/ptop PREFIX=/usr \
		ZSH_COMPLETION=/usr/share/zsh/vendor-completions/_ptop
	@packaging/make-deb $(VERSION) $(BUILD)

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=ptop-$(VERSION)/ -o $(BUILD)/ptop-$(VERSION).tar.gz HEAD

.PHONY: check-bare-debian
check-bare-debian: dist
	@tests/heavy/bare-debian $(BUILD)/ptop-$(VERSION).tar.gz
