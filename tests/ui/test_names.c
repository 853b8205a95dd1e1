#include "base/text.h"
#include "base/vec.h"
#include "support/test.h"
#include "ui/panes/names.h"
#include "ui/terminal/canvas.h"

#include <locale.h>
#include <string.h>

#define assert_shortened(name, width, expected)                                                    \
    ({                                                                                             \
        SCOPED(free) char *short_name = name_shorten(name, width, NULL, 0);                        \
        assert_string_equal(short_name, expected);                                                 \
    })

TEST(the_least_telling_parts_give_way_first)
{
    const char *name = "db::index::Tree<std::pair<long, long> >::insert(std::string const&) const";
    assert_shortened(name, 80, name);
    assert_shortened(name, 66, "db::index::Tree<std::pair<…> >::insert(std::string const&) const");
    assert_shortened(name, 40, "db::index::Tree<…>::insert(…) const");
    assert_shortened(name, 26, "…:Tree<…>::insert(…) const");
    assert_shortened("a_very_long_plain_c_function_name", 19, "a_very_long_…n_name");
    assert_shortened("find_product.constprop.0.isra.0", 20, "find_product…");
    assert_shortened("<std::sys::time::Timespec>::sub", 20, "…ime::Timespec>::sub");
    assert_shortened("io::operator<<(std::ostream&, io::Row const&)", 20, "io::operator<<(…)");
    assert_shortened("io::Less::operator()(io::Row const&, long)", 24, "io::Less::operator()(…)");
}

TEST(names_that_would_look_alike_show_where_they_differ)
{
    const char *const names[] = {
        "std::sort<std::vector<Price, std::allocator<Row> >, std::less<void> >(Row*, Row*)",
        "std::sort<std::vector<Score, std::allocator<Row> >, std::less<void> >(Row*, Row*)",
        "std::sort<std::vector<Score, std::allocator<Row> >, std::greater<void> >(Row*, Row*)",
        "handle_incoming_request_for_reading_from_the_main_database_table",
        "handle_incoming_request_for_writing_from_the_main_database_table",
    };
    for (int width = 16; width < 90; width++) {
        SCOPED_VALUE(string_list_deinit) string_list shown = {0};
        for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
            VEC_PUSH(&shown, name_shorten(names[i], width, names, ARRAY_LENGTH(names)));
            for (size_t j = 0; j < i; j++)
                assert_string_not_equal(shown.items[i], shown.items[j]);
        }
    }
}

TEST(any_name_fits_and_stays_text)
{
    static const char *const pieces[] = {
        "<", ">", "(", ")", "::", "operator", "漢", "é", "ab", " "};
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        SCOPED_VALUE(buffer_deinit) struct buffer name = {0}, other = {0};
        for (uint32_t i = 1 + test_random(&seed, 30); i; i--) {
            const char *piece = pieces[test_random(&seed, ARRAY_LENGTH(pieces))];
            buffer_add_text(&name, piece);
            buffer_add_text(&other, test_random(&seed, 20) ? piece : "漣");
        }
        int width = 2 + (int)test_random(&seed, 30);
        SCOPED(free) char *shown = name_shorten(name.bytes, width, &(const char *){other.bytes}, 1);
        assert_that(columns_of(shown) <= width && text_is_clean(shown, strlen(shown)),
                    "'%s' became '%s' in %d columns", name.bytes, shown, width);
    }
}

int main(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    return RUN_TESTS(cmocka_unit_test(the_least_telling_parts_give_way_first),
                     cmocka_unit_test(names_that_would_look_alike_show_where_they_differ),
                     cmocka_unit_test(any_name_fits_and_stays_text));
}
