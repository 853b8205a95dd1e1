#include "base/buffer.h"
#include "support/test.h"
#include "symbols/demangle.h"

static void check(const char *symbol, const char *name, const char *short_name)
{
    SCOPED_VALUE(arena_deinit) struct arena arena = {0};
    struct function_info info = demangle(&arena, symbol);
    assert_string_equal(info.name, name);
    assert_string_equal(info.short_name, short_name);
}

TEST(cxx)
{
    check("_ZNSt6vectorIiSaIiEE9push_backERKi",
          "std::vector<int, std::allocator<int> >::push_back(int const&)",
          "std::vector::push_back");
    check("_Z3maxIiET_S0_S0_", "int max<int>(int, int)", "max");
    check("_ZN12_GLOBAL__N_14workEv", "(anonymous namespace)::work()",
          "(anonymous namespace)::work");
    check("_Z4nameB5cxx11v", "name[abi:cxx11]()", "name");
    check("_ZZNK1A3runEiENKUlcE_clEc",
          "A::run(int) const::{lambda(char)#1}::operator()(char) const",
          "A::run::{lambda#1}::operator()");
}

TEST(operators_keep_their_brackets)
{
    check("_ZlsIiEvR1AT_", "void operator<< <int>(A&, int)", "operator<<");
    check("_ZNK1AIiEltERKS0_", "A<int>::operator<(A<int> const&) const", "A::operator<");
    check("_ZN1AIiEptEv", "A<int>::operator->()", "A::operator->");
    check("_ZN1AixEi", "A::operator[](int)", "A::operator[]");
    check("_Znwm", "operator new(unsigned long)", "operator new");
}

TEST(pieces_show_whose_they_are)
{
    check("_ZN1A3runEi.cold", "A::run(int) [clone .cold]", "A::run.cold");
    check("_Z3runi.isra.0", "run(int) [clone .isra.0]", "run.isra.0");
    check("parse.part.0", "parse.part.0", "parse.part.0");
}

TEST(versions_go_and_stubs_stay)
{
    check("memcpy@@GLIBC_2.14", "memcpy", "memcpy");
    check("_ZdlPv@plt", "operator delete(void*)@plt", "operator delete@plt");
    check("example.com/a@v1/b.(*T).Run", "example.com/a@v1/b.(*T).Run",
          "example.com/a@v1/b.(*T).Run");
}

TEST(rust)
{
    check("_ZN4shop16Counter$LT$T$GT$3add17h0123456789abcdefE",
          "shop::Counter<T>::add::h0123456789abcdef", "shop::Counter::add");
    check("_ZN4shop3run17h0123456789abcdefE.llvm.123", "shop::run::h0123456789abcdef", "shop::run");
    check("_RINvCs1234_4shop3runmEB2_", "shop::run::<u32>", "shop::run");
    check("_RNvXCs1234_4shopINtB2_4CartmENtB2_5Price5total",
          "<shop::Cart<u32> as shop::Price>::total", "<shop::Cart as shop::Price>::total");
}

TEST(a_name_that_would_explode_stays_mangled)
{
    SCOPED_VALUE(buffer_deinit) struct buffer symbol = {0};
    buffer_add_text(&symbol, "_Z1f1A1BIS_S_E");
    for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        buffer_printf(&symbol, "S0_IS%c_S%c_E", *digit, *digit);
    check(symbol.bytes, symbol.bytes, symbol.bytes);
    check("_Z", "_Z", "_Z");
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(cxx), cmocka_unit_test(operators_keep_their_brackets),
                     cmocka_unit_test(pieces_show_whose_they_are),
                     cmocka_unit_test(versions_go_and_stubs_stay), cmocka_unit_test(rust),
                     cmocka_unit_test(a_name_that_would_explode_stays_mangled));
}
