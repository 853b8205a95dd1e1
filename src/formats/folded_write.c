#include "formats/folded.h"

#include "base/buffer.h"
#include "formats/digits.h"
#include "formats/stack_tree.h"
#include "model/unit.h"

#include <string.h>

/* Appends the label as a frame, and a separator. */
static void add_frame(struct buffer *frames, const struct stack_label *label)
{
    for (const char *text = label->text; *text;) {
        size_t plain = strcspn(text, ";");
        buffer_add(frames, text, plain);
        text += plain;
        if (*text) {
            buffer_add_text(frames, FOLDED_SEMICOLON);
            text++;
        }
    }
    buffer_add_text(frames, label->kind == CODE_KERNEL ? FOLDED_KERNEL_MARK ";" : ";");
}

struct error *folded_write(FILE *out, const struct store *store, const struct query *query)
{
    if (query->event >= store->events.count)
        return NULL;
    unsigned decimals = unit_decimals(store_text(store, store->events.items[query->event].unit));
    SCOPED_VALUE(stack_tree_deinit) struct stack_tree tree;
    stack_tree_init(&tree, store, query);

    SCOPED_VALUE(buffer_deinit) struct buffer frames = {0};
    SCOPED(free) size_t *starts = xcalloc(tree.labels.count + 1, sizeof *starts);
    for (size_t label = 0; label < tree.labels.count; label++) {
        add_frame(&frames, &tree.labels.items[label]);
        starts[label + 1] = frames.size;
    }

    SCOPED_VALUE(buffer_deinit) struct buffer line = {0};
    SCOPED(vec) VEC(size_t) ends = {0}; /* of the line, at each depth */
    VEC_PUSH(&ends, 0);
    size_t depth = 0;
    for (uint32_t node = 0; (node = stack_tree_next(&tree, node, true, &depth));) {
        uint32_t label = tree.nodes.items[node].label;
        VEC_EXTEND(&ends, depth + 1);
        buffer_truncate(&line, ends.items[depth - 1]);
        buffer_add(&line, frames.bytes + starts[label], starts[label + 1] - starts[label]);
        ends.items[depth] = line.size;
        uint64_t old =
            tree.old_self.count ? diff_scaled(tree.old_self.items[node].period, tree.old_scale) : 0;
        if (!tree.self.items[node].period && !old)
            continue;
        fwrite(line.bytes, 1, line.size - 1, out);
        if (tree.old_self.count)
            put_period(out, " ", old, decimals);
        put_period(out, " ", tree.self.items[node].period, decimals);
        fputc('\n', out);
    }
    return NULL;
}
