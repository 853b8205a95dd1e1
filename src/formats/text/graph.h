/* The call graph under a row, in each of perf's styles. */
#pragma once

#include "base/buffer.h"
#include "formats/text/style.h"
#include "model/call_graph.h"

struct graph_printer {
    const struct store *store;
    const struct view *view;
    struct graph_style style;
    struct call_graphs *graphs; /* NULL when there are none to print */
    call_step_list steps;
};

void graph_printer_init(struct graph_printer *printer, const struct store *store,
                        const struct view *view, const struct graph_style *style);
void graph_printer_deinit(struct graph_printer *printer);

void graph_print(struct graph_printer *printer, const struct row *row, struct buffer *out);
