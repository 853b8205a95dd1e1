/* Totals by scanning all the stacks: much the quicker way for a large selection of few groups. */
#pragma once

#include "model/views/tree.h"

/* NULL where it would not pay, or cannot be done. */
struct totals_scan *totals_scan_create(const struct tree *tree, bool nested);
/* The jobs touch no node, so they may run beside each other and while the tree grows. */
size_t totals_scan_job_count(const struct totals_scan *scan);
void totals_scan_do_job(struct totals_scan *scan, size_t job);
/* After all the jobs: sets the totals as levels_add_totals does, and destroys the scan. */
void totals_scan_finish(struct totals_scan *scan, struct tree *tree);
