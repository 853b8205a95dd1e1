/* A line of filters as it is typed on the screen, and the same line as a search. */
#include "fuzz/exercise.h"
#include "model/filter.h"
#include "model/view.h"
#include "support/exports.h"

void fuzz_make_seeds(void)
{
    fuzz_seed_text("function1 !comm:thread pid:100-102,7 cpu:0");
    fuzz_seed_text("under:/^(fun|a;b)[a-z]+[0-9]{1,2}$/ !dso:=libc.so.6");
    fuzz_seed_text("sym:=function3(int) \"say hi\" vector<a, b> srcline:file1:12 cgroup:a");
}

void fuzz_try(struct cursor input)
{
    /* Making it takes far longer than a try. */
    static struct store *store;
    store = store ? store : small_random_profile();
    QUERY(query);
    query.search = fuzz_text(input);
    query.function_name = fuzz_text(input);
    query.view = fuzz_choose(VIEW_KIND_COUNT);
    filter_split(query.search, &query.filters);
    VEC_FOR_EACH (term, &query.filters)
        fuzz_succeeds(filter_check(*term));
    SCOPED(free) char *names = filter_term_for_names(SORT_SYMBOL, query.search);
    fuzz_succeeds(filter_check(names));
    view_destroy(view_create(store, &query));
}
