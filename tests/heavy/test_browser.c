/* The SVG and the HTML in headless Chromium. */
#include "base/clock.h"
#include "base/text.h"
#include "formats/format.h"
#include "support/chromium.h"
#include "support/exports.h"
#include "support/profile.h"

#define FRAMES "[...document.querySelectorAll('.frames > svg')]"
#define NAME_OF "(frame => frame.firstChild.textContent.split('\\n')[0])"
#define FRAME(name) FRAMES ".find(frame => " NAME_OF "(frame) == '" name "').querySelector('rect')"
#define PART(selector) "document.querySelector('" selector "')"

#define assert_page(page, expression, expected)                                                    \
    assert_string_equal(chromium_eval(page, "%s", expression), expected)
/* In whole percent of the graph's width, as drawn. */
#define assert_width(page, name, expected)                                                         \
    assert_page(page,                                                                              \
                "Math.round(100 * " FRAME(name) ".getBoundingClientRect().width / " FRAME(         \
                    "all") ".getBoundingClientRect().width)",                                      \
                expected)

static const char *const files[] = {"profile.svg", "profile.html"};

static struct chromium *show(const char *file, const struct store *store, const struct query *query)
{
    QUERY(plain);
    const struct format *format;
    assert_ok(format_choose(NULL, file, &format));
    assert_ok(format_save(format, file, false, store, query ? query : &plain));
    return chromium_open(file);
}

static struct store *small_profile(void)
{
    struct store *store = profile_create();
    profile_add(store, 0, "app;main;draw", 499900);
    profile_add(store, 0, "app;main;parse", 100000);
    profile_add(store, 0, "app;main;parse;lex", 200000);
    profile_add(store, 0, "app;main;parse;walk;parse", 200000);
    profile_add(store, 0, "app;main;parse;lex;tiny", 100);
    store_seal(store, NS_PER_SECOND);
    return store;
}

TEST(a_click_zooms_and_escape_goes_back)
{
    SCOPED(store_destroy) struct store *store = small_profile();
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
        struct chromium *page = show(files[i], store, NULL);
        assert_width(page, "parse", "50");
        assert_width(page, "lex", "20");
        assert_page(page, FRAME("tiny") ".getBoundingClientRect().width", "0");

        chromium_click(page, FRAME("parse"));
        assert_width(page, "parse", "100");
        assert_width(page, "lex", "40");
        assert_width(page, "draw", "0");
        assert_page(page, PART(".details") ".textContent",
                    "50.01% (0.5 ms), self 10.00% \xc2\xb7 parse");
        chromium_click(page, FRAME("lex"));
        assert_page(page, FRAME("tiny") ".getBoundingClientRect().width > 0", "true");

        chromium_click(page, PART(".tools button"));
        assert_width(page, "draw", "50");
        chromium_click(page, FRAME("draw"));
        assert_width(page, "draw", "100");
        chromium_press(page, "Escape");
        assert_width(page, "draw", "50");
        chromium_close(page);
    }
}

TEST(a_search_marks_frames_and_counts_recursion_once)
{
    static const char *const searches[][3] = {
        {"PARSE", "", "Matched: 0.0%"},
        {"pars", "parse,parse", "Matched: 50.0%"},
        {"/^(lex|draw)$/", "draw,lex", "Matched: 70.0%"},
        {"/(/", "", "Matched: 0.0%"},
    };
    SCOPED(store_destroy) struct store *store = small_profile();
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
        struct chromium *page = show(files[i], store, NULL);
        chromium_press(page, "/");
        for (size_t j = 0; j < ARRAY_LENGTH(searches); j++) {
            chromium_eval(page, PART("input") ".select()");
            chromium_type(page, searches[j][0]);
            assert_page(page, "[...document.querySelectorAll('.found')].map" NAME_OF,
                        searches[j][1]);
            assert_page(page, PART("output") ".textContent", searches[j][2]);
        }
        chromium_close(page);
    }
}

static void assert_has_text(struct chromium *page, const char *texts, const char *name)
{
    SCOPED(free) char *clean = text_clean(name);
    SCOPED(json_decref) json_t *string = json_string(clean);
    SCOPED(free) char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    assert_that(*chromium_eval(page, "%s.includes(%s)", texts, quoted) == 't', "%s lacks %s", texts,
                quoted);
}

TEST(hostile_names_stay_text)
{
    SCOPED(store_destroy) struct store *store = profile_create();
    store_set_fact(store, FACT_TARGET, hostile_names[0]);
    store_set_fact(store, FACT_HOST, hostile_names[1]);
    store_notice(store, "%s", hostile_names[0]);
    store->events.items[0].name = store_string(store, hostile_names[1]);
    for (const char *const *name = hostile_names; *name; name++) {
        SCOPED(free)
        char *sample = xasprintf("t%td;f%td", name - hostile_names, name - hostile_names);
        profile_add(store, 0, sample, 1000);
        VEC_LAST(&store->functions).name = VEC_LAST(&store->functions).short_name =
            VEC_LAST(&store->tasks).comm = store_string(store, *name);
    }
    store_seal(store, NS_PER_SECOND);
    QUERY(query);
    string_list_add(&query.filters, "!</title></style><img src=x>");

    for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
        struct chromium *page = show(files[i], store, &query);
        for (const char *const *name = hostile_names; *name; name++) {
            assert_has_text(page, FRAMES ".map" NAME_OF, *name);
            if (i)
                assert_has_text(
                    page, "[...document.querySelectorAll('.name')].map(e => e.textContent)", *name);
        }
        chromium_click(page, FRAME("</script><script>window.hacked=1</script>"));
        assert_contains(chromium_eval(page, PART(".details") ".textContent"), hostile_names[0]);
        assert_page(page, "window.hacked", "undefined");
        assert_page(page, "document.querySelectorAll('img, parsererror').length", "0");
        assert_page(page, "document.querySelectorAll('script').length", i ? "2" : "1");
        chromium_close(page);
    }
}

TEST(the_page_holds_counters_and_a_tree_that_folds_and_finds)
{
    SCOPED(store_destroy) struct store *store = random_profile(4);
    struct chromium *page = show("profile.html", store, NULL);
    assert_contains(chromium_eval(page, PART(".counters") ".textContent"), "task-clock");
    assert_page(page, "document.querySelectorAll('.flame').length", "2");
    assert_page(page, PART(".name") ".checkVisibility()", "true");
    chromium_click(page, PART(".name"));
    assert_page(page, NAME_OF "(" PART(".found") ") == " PART(".name") ".textContent", "true");
    chromium_click(page, PART(".tree summary"));
    assert_page(page, PART(".name") ".checkVisibility()", "false");
    chromium_close(page);
}

TEST(a_differential_graph_colours_only_real_changes)
{
    SCOPED(store_destroy) struct store *store = profile_create();
    for (uint64_t second = 0; second < 2; second++) {
        for (int i = 0; i < 200; i++) {
            profile_add(store, second * NS_PER_SECOND, "app;steady", NS_PER_MS);
            profile_add(store, second * NS_PER_SECOND, second ? "app;added" : "app;removed",
                        NS_PER_MS);
        }
        store_seal(store, (second + 1) * NS_PER_SECOND);
    }
    QUERY(query);
    query.baseline.window.end = NS_PER_SECOND;
    struct chromium *page = show("diff.svg", store, &query);
    assert_page(page, FRAME("added") ".getAttribute('fill')", "#ec7867");
    assert_page(page, FRAME("removed") ".getAttribute('fill')", "#70a5e9");
    assert_page(page, FRAME("steady") ".getAttribute('fill')", "#d9dce1");
    assert_width(page, "removed", "25");
    chromium_close(page);
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(a_click_zooms_and_escape_goes_back),
                     cmocka_unit_test(a_search_marks_frames_and_counts_recursion_once),
                     cmocka_unit_test(hostile_names_stay_text),
                     cmocka_unit_test(the_page_holds_counters_and_a_tree_that_folds_and_finds),
                     cmocka_unit_test(a_differential_graph_colours_only_real_changes));
}
