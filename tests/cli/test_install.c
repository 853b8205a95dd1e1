/* Installing this build, and the step that installs what a build needs. */
#include "support/test.h"

#include <string.h>

/* -o keeps make from building anything. */
#define MAKE "env -u MAKEFLAGS make -s -C " SOURCE_DIR " -o all BUILD=" BUILD_DIR " "

TEST(uninstall_removes_what_install_put_there_and_no_more)
{
    run_ok(
        "mkdir -p 'a root/opt/share/man/man1' && echo .TH >'a root/opt/share/man/man1/ptop-3.1'");
    run_ok(MAKE "install PREFIX=/opt DESTDIR=\"$PWD/a root\"");
    run_ok("cd 'a root/opt' && bin/ptop --version && cd share && test -s ptop/keymaps/vi.keys && "
           "test -s man/man1/ptop-stat-record.1 && test -s man/man5/ptop-keymap.5 && "
           "test -s bash-completion/completions/ptop && test -s zsh/site-functions/_ptop && "
           "test -s fish/vendor_completions.d/ptop.fish && test -s doc/ptop/doc/keys.md");
    run_ok(MAKE "uninstall PREFIX=/opt DESTDIR=\"$PWD/a root\"");
    SCOPED(free) char *left = run_output("find 'a root' -name '*ptop*'");
    assert_string_equal(left, "a root/opt/share/man/man1/ptop-3.1\n");
}

TEST(the_program_is_hardened)
{
    SCOPED(free) char *elf = run_output("readelf -Wdl --dyn-syms " PTOP);
    assert_contains(elf, "NOW PIE");
    assert_contains(elf, "GNU_RELRO");
    assert_contains(elf, "__stack_chk_fail");
    assert_lacks(elf, " RWE ");
}

TEST(each_man_page_has_every_flag_of_the_help)
{
    SCOPED(free)
    char *missing =
        run_output("for page in $(" PTOP " generate | grep '[.]1$'); do "
                   "  " PTOP " generate $page | sed 's/\\\\-/-/g' >page; "
                   "  " PTOP " $(echo ${page%%.1} | cut -s -d- -f2- | tr - ' ') --help >help; "
                   "  for flag in $(grep -oE '^  (-., |    )--[a-z-]+' help | cut -c7-); do "
                   "    echo >>count; grep -qe $flag page || echo $page $flag; "
                   "  done; "
                   "done; test $(wc -l <count) -gt 100");
    assert_string_equal(missing, "");
}

static void assert_completes(const char *words, const char *due)
{
    SCOPED(free)
    char *offered = run_output("bash -c 'eval \"$(" PTOP " generate bash)\"; COMP_WORDS=(ptop %s); "
                               "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
                               "_ptop ptop \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; "
                               "printf %%s \"${COMPREPLY[*]}\"'",
                               words);
    assert_string_equal(offered, due);
}

TEST(bash_completes_commands_flags_and_values)
{
    write_file("saved.ptop", "");
    assert_completes("doc", "doctor");
    assert_completes("stat rec", "record");
    assert_completes("record --samp", "--sampler");
    assert_completes("stat --samp", "");
    assert_completes("record --sampler pt", "ptrace");
    assert_completes("report --format = sv", "svg");
    assert_completes("--keymap em", "emacs");
    assert_completes("report --sort comm,cg", "comm,cgroup");
    assert_completes("report sav", "saved.ptop");
    assert_completes("record -- mapfil", "mapfile");
}

/* Stand-ins log how they are called. They have installed nothing, and offer all but Zydis. */
static char *install_with(const char *manager, const char *sets)
{
    write_file("stand-in", "#!/bin/sh\n"
                           "case \"${0##*/} $*\" in\n"
                           "*zydis* | rpm* | 'pacman -T'*) exit 1 ;;\n"
                           "*repoquery* | 'pacman -Si'*) echo offered ;;\n"
                           "sudo*) \"$@\" ;;\n"
                           "*) echo \"${0##*/} $*\" ;;\n"
                           "esac\n");
    return run_output("rm -rf bin; mkdir bin; chmod +x stand-in; "
                      "for name in %s sudo; do ln stand-in bin/$name; done; "
                      "for name in awk dirname tr; do ln -s $(command -v $name) bin; done; "
                      "PATH=$PWD/bin " SOURCE_DIR "/scripts/install-packages %s",
                      manager, sets);
}

TEST(the_dependency_step_knows_dnf_and_pacman)
{
    SCOPED(free) char *fedora = install_with("dnf rpm", "build test");
    assert_contains(fedora, "dnf install -y -q gcc glibc-devel ");
    assert_contains(fedora, " gcc-c++ ");
    assert_contains(fedora, " capstone-devel");
    SCOPED(free) char *arch = install_with("pacman", "build");
    assert_contains(arch, "pacman -S --needed --noconfirm gcc glibc ");
    assert_lacks(arch, "cmocka");

    SCOPED(free)
    char *unnamed = run_output("awk '$1 ~ /^(build|optional|test)$/ && NF != 4' " SOURCE_DIR
                               "/scripts/packages.txt");
    assert_string_equal(unnamed, "");
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(uninstall_removes_what_install_put_there_and_no_more),
                     cmocka_unit_test(the_program_is_hardened),
                     cmocka_unit_test(each_man_page_has_every_flag_of_the_help),
                     cmocka_unit_test(bash_completes_commands_flags_and_values),
                     cmocka_unit_test(the_dependency_step_knows_dnf_and_pacman));
}
