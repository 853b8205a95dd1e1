/* Debug files from a server on the loopback interface. */
#include "base/file.h"
#include "support/objects.h"

#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#define SIMPLE SYMBOL_PROGRAMS "/simple.c"
#define ID "0123456789abcdef0123456789abcdef01234567"

/* The test is the server, so it decides when the answer comes. */
static int start_server(void)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    assert_false(bind(fd, (struct sockaddr *)&address, size) || listen(fd, 16) ||
                 getsockname(fd, (struct sockaddr *)&address, &size));
    SCOPED(free) char *url = xasprintf("http://127.0.0.1:%d", ntohs(address.sin_port));
    setenv("DEBUGINFOD_URLS", url, true);
    setenv("DEBUGINFOD_CACHE_PATH", "cache", true);
    setenv("no_proxy", "127.0.0.1", true);
    run_ok("rm -rf cache && " COMPILE "-g -Wl,--build-id=0x" ID " -o full " SIMPLE
           " && strip -o app full");
    return fd;
}

/* Sends `path` to a request for our id, and "not found" to any other. Returns which it was. */
static bool answer(int server, const char *path)
{
    SCOPED(close) int client = accept(server, NULL, NULL);
    char request[4096] = "";
    assert_true(read(client, request, sizeof request - 1) > 0);
    bool is_ours = __builtin_strstr(request, "GET /buildid/" ID "/debuginfo");
    SCOPED_VALUE(buffer_deinit) struct buffer body = {0};
    if (is_ours)
        assert_ok(file_read(path, SIZE_MAX, &body));
    dprintf(client, "HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n",
            is_ours ? "200 OK" : "404 Not Found", body.size);
    file_write_all(client, body.bytes, body.size);
    return is_ours;
}

static size_t finish_download(const struct probe *probe)
{
    while (symbols_downloads(probe->symbols))
        usleep(1000);
    return probe_poll(probe);
}

/* First, while the library has not been loaded. */
TEST(nothing_is_fetched_unasked)
{
    SCOPED(close) int server = start_server();
    unsetenv("DEBUGINFOD_URLS");
    PROBE probe = probe_file("app", (struct symbols_options){0});
    probe_name(&probe, symbol_value("full", "inner"));
    assert_int_equal(symbols_downloads(probe.symbols), 0);
    run_ok("! grep libdebuginfod /proc/$PPID/maps");
}

TEST(names_arrive_later_and_nothing_waits_for_them)
{
    SCOPED(close) int server = start_server();
    uint64_t inner = symbol_value("full", "inner");
    PROBE probe = probe_file("app", (struct symbols_options){0});
    assert_contains(probe_name(&probe, inner), "[app+0x");
    assert_contains(probe_object(&probe, inner).advice, "being fetched");
    assert_int_equal(probe_poll(&probe), 0);
    assert_true(answer(server, "full"));
    assert_int_equal(finish_download(&probe), 1);
    assert_string_equal(probe_name(&probe, inner), "inner");
    assert_contains(probe_object(&probe, inner).origin, "debuginfod");
}

TEST(a_file_with_another_build_id_is_not_used)
{
    SCOPED(close) int server = start_server();
    run_ok(COMPILE "-DINNER=impostor -o other " SIMPLE);
    PROBE probe = probe_file("app", (struct symbols_options){0});
    probe_name(&probe, symbol_value("full", "inner"));
    assert_true(answer(server, "other"));
    assert_int_equal(finish_download(&probe), 0);
    assert_contains(probe_name(&probe, symbol_value("full", "inner")), "[app+0x");
}

TEST(a_server_that_never_answers_does_not_keep_ptop_from_ending)
{
    SCOPED(close) int server = start_server();
    PROBE probe = probe_file("app", (struct symbols_options){0});
    probe_name(&probe, symbol_value("full", "inner"));
    assert_int_equal(poll(&(struct pollfd){server, POLLIN}, 1, -1), 1);
    assert_int_equal(symbols_downloads(probe.symbols), 1);
}

TEST(past_samples_take_the_names)
{
    need_perf_events();
    SCOPED(close) int server = start_server();
    pid_t ptop = spawn(PTOP " record -o late.folded -- sh -c './app; touch ran; while ! test -e "
                            "sent; do sleep 0.05; done'");
    await_file("ran");
    while (!answer(server, "full"))
        continue;
    write_file("sent", "");
    close(server);
    server = -1;
    assert_int_equal(finish(ptop, 0), 0);
    STACKS stacks = run_output("grep '^app;' late.folded");
    assert_mostly(stacks, ";main;outer;inner$");
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(nothing_is_fetched_unasked),
                     cmocka_unit_test(names_arrive_later_and_nothing_waits_for_them),
                     cmocka_unit_test(a_file_with_another_build_id_is_not_used),
                     cmocka_unit_test(a_server_that_never_answers_does_not_keep_ptop_from_ending),
                     cmocka_unit_test(past_samples_take_the_names));
}
