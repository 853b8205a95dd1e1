/* Keymap files. */
#include "fuzz/fuzz.h"
#include "ui/input/keymap.h"

void fuzz_make_seeds(void)
{
    fuzz_seed_text("include vi # note\nbind d drill\r\nbind Ctrl-X exclude\nunbind z\n"
                   "bind Alt-\xc3\xa9 cancel\nbind F12 quit\nbind Shift-Tab up\nbind # help\n");
}

void fuzz_try(struct cursor input)
{
    fuzz_file("it.keys", input);
    SCOPED_VALUE(keymap_deinit) struct keymap keymap = {0};
    if (!fuzz_succeeds(keymap_load(&keymap, "it.keys")))
        return;
    VEC_FOR_EACH (binding, &keymap.bindings)
        free(keymap_key_names(&keymap, binding->action, " "));
}
