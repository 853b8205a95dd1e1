#include "support/tty.h"

#include "base/clock.h"
#include "base/file.h"
#include "ui/input/key.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vterm.h>

#define PATIENCE (60 * NS_PER_SECOND)
enum { SELECTED_BACKGROUND = 24 };

struct tty {
    pid_t pid; /* 0 once it has ended */
    int master, slave;
    struct termios first_modes;
    VTerm *vterm;
    VTermScreen *screen;
    int columns, lines;
    bool on_alternate_screen, hides_cursor, reports_mouse;
    size_t bytes_received;
    struct buffer text, line;
};

static int note_property(VTermProp property, VTermValue *value, void *argument)
{
    struct tty *tty = argument;
    if (property == VTERM_PROP_ALTSCREEN)
        tty->on_alternate_screen = value->boolean;
    if (property == VTERM_PROP_CURSORVISIBLE)
        tty->hides_cursor = !value->boolean;
    if (property == VTERM_PROP_MOUSE)
        tty->reports_mouse = value->number != VTERM_PROP_MOUSE_NONE;
    return 1;
}

static void send_to_program(const char *bytes, size_t size, void *argument)
{
    struct tty *tty = argument;
    while (size) {
        ssize_t sent = write(tty->master, bytes, size);
        assert_that(sent >= 0 || errno == EAGAIN, "cannot type: %s", strerror(errno));
        if (sent < 0)
            tty_read(tty, 1);
        bytes += MAX(sent, 0);
        size -= (size_t)MAX(sent, 0);
    }
}

static _Noreturn void become_program(const struct tty *tty, const char *command)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setsid();
    ioctl(tty->slave, TIOCSCTTY, 0);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(tty->slave, fd);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    setenv("TERM", "xterm-256color", 1);
    unsetenv("LINES");
    unsetenv("COLUMNS");
    execl("/bin/sh", "sh", "-c", command, (char *)NULL);
    _exit(EXIT_NOT_FOUND);
}

struct tty *tty_start(int columns, int lines, const char *format, ...)
{
    static const VTermScreenCallbacks callbacks = {.settermprop = note_property};
    char command[4096] = "exec ";
    va_list args;
    va_start(args, format);
    vsnprintf(command + strlen(command), sizeof command - strlen(command), format, args);
    va_end(args);

    struct tty *tty = xcalloc(1, sizeof *tty);
    assert_that(openpty(&tty->master, &tty->slave, NULL, NULL, NULL) == 0,
                "cannot open a pseudo-terminal: %s", strerror(errno));
    fcntl(tty->master, F_SETFD, FD_CLOEXEC);
    fcntl(tty->slave, F_SETFD, FD_CLOEXEC);
    fcntl(tty->master, F_SETFL, O_NONBLOCK);
    tcgetattr(tty->master, &tty->first_modes);
    tty->vterm = vterm_new(lines, columns);
    vterm_set_utf8(tty->vterm, 1);
    vterm_output_set_callback(tty->vterm, send_to_program, tty);
    tty->screen = vterm_obtain_screen(tty->vterm);
    vterm_screen_enable_altscreen(tty->screen, 1);
    vterm_screen_set_callbacks(tty->screen, &callbacks, tty);
    vterm_screen_reset(tty->screen, 1);
    tty_resize(tty, columns, lines);
    tty->pid = fork();
    assert_that(tty->pid >= 0, "cannot fork: %s", strerror(errno));
    if (!tty->pid)
        become_program(tty, command);
    return tty;
}

void tty_destroy(struct tty *tty)
{
    if (tty->pid) {
        kill(tty->pid, SIGTERM);
        int status = tty_finish(tty);
        assert_that(status == 0, "exit status %d after:\n%s", status, tty_text(tty));
    }
    scoped_close(&tty->master);
    close(tty->slave);
    vterm_free(tty->vterm);
    buffer_deinit(&tty->text);
    buffer_deinit(&tty->line);
    free(tty);
}

pid_t tty_pid(const struct tty *tty)
{
    return tty->pid;
}

void tty_type(struct tty *tty, const char *keys)
{
    send_to_program(keys, strlen(keys), tty);
}

void tty_click(struct tty *tty, int button, int column, int line)
{
    vterm_mouse_move(tty->vterm, line, column, VTERM_MOD_NONE);
    vterm_mouse_button(tty->vterm, button, true, VTERM_MOD_NONE);
    if (button == 1)
        vterm_mouse_button(tty->vterm, button, false, VTERM_MOD_NONE);
}

void tty_click_on(struct tty *tty, const char *text)
{
    tty_await(tty, text);
    const char *screen = tty_text(tty), *found = strstr(screen, text);
    int column = 0, line = 0;
    for (; screen < found; screen++) {
        line += *screen == '\n';
        column = *screen == '\n' ? 0 : column + ((*screen & 0xc0) != 0x80);
    }
    tty_click(tty, 1, column, line);
}

void tty_resize(struct tty *tty, int columns, int lines)
{
    tty->columns = columns;
    tty->lines = lines;
    vterm_set_size(tty->vterm, lines, columns);
    ioctl(tty->master, TIOCSWINSZ,
          &(struct winsize){(unsigned short)lines, (unsigned short)columns});
}

void tty_hang_up(struct tty *tty)
{
    close(tty->master);
    tty->master = -1;
}

static VTermScreenCell cell_at(const struct tty *tty, int column, int line)
{
    VTermScreenCell cell = {0};
    vterm_screen_get_cell(tty->screen, (VTermPos){line, column}, &cell);
    return cell;
}

static void append_line(const struct tty *tty, int line, struct buffer *out)
{
    size_t end = out->size;
    for (int column = 0; column < tty->columns;) {
        VTermScreenCell cell = cell_at(tty, column, line);
        buffer_add_text(out, key_text(cell.chars[0] ? cell.chars[0] : ' ').text);
        if (cell.chars[0] > ' ')
            end = out->size;
        column += MAX(cell.width, 1);
    }
    buffer_truncate(out, end);
}

const char *tty_text(struct tty *tty)
{
    buffer_truncate(&tty->text, 0);
    for (int line = 0; line < tty->lines; line++) {
        append_line(tty, line, &tty->text);
        buffer_add_char(&tty->text, '\n');
    }
    return buffer_text(&tty->text);
}

int tty_background_at(const struct tty *tty, int column, int line)
{
    VTermScreenCell cell = cell_at(tty, column, line);
    return VTERM_COLOR_IS_DEFAULT_BG(&cell.bg) ? -1 : cell.bg.indexed.idx;
}

static bool is_selected(const struct tty *tty, int column, int line)
{
    return cell_at(tty, column, line).attrs.reverse ||
           tty_background_at(tty, column, line) == SELECTED_BACKGROUND;
}

const char *tty_selected_line(struct tty *tty)
{
    buffer_truncate(&tty->line, 0);
    for (int line = 0; line < tty->lines && !tty->line.size; line++)
        if (is_selected(tty, tty->columns / 2, line))
            append_line(tty, line, &tty->line);
    return buffer_text(&tty->line);
}

bool tty_has_color(struct tty *tty)
{
    for (int i = 0; i < tty->lines * tty->columns; i++) {
        VTermScreenCell cell = cell_at(tty, i % tty->columns, i / tty->columns);
        if (!VTERM_COLOR_IS_DEFAULT_FG(&cell.fg) || !VTERM_COLOR_IS_DEFAULT_BG(&cell.bg))
            return true;
    }
    return false;
}

size_t tty_bytes_received(const struct tty *tty)
{
    return tty->bytes_received;
}

/* libvterm 0.1 garbles a character whose bytes come in two pieces. */
static bool ends_inside_character(const char *bytes, size_t size)
{
    size_t trailing = 0;
    while (trailing < size && (bytes[size - 1 - trailing] & 0xc0) == 0x80)
        trailing++;
    unsigned char first = trailing < size ? (unsigned char)bytes[size - 1 - trailing] : 0;
    return trailing < (size_t)(first >= 0xc0) + (first >= 0xe0) + (first >= 0xf0);
}

bool tty_read(struct tty *tty, int milliseconds)
{
    SCOPED_VALUE(buffer_deinit) struct buffer input = {0};
    while (poll(&(struct pollfd){tty->master, POLLIN}, 1, milliseconds) > 0) {
        char bytes[4096];
        ssize_t size = read(tty->master, bytes, sizeof bytes);
        if (size <= 0)
            break;
        buffer_add(&input, bytes, (size_t)size);
        milliseconds = ends_inside_character(input.bytes, input.size) ? 10000 : 0;
    }
    tty->bytes_received += input.size;
    vterm_input_write(tty->vterm, buffer_text(&input), input.size);
    return input.size;
}

#define AWAIT(tty, condition, ...)                                                                 \
    for (uint64_t deadline = clock_now() + PATIENCE; !(condition); tty_read(tty, 20)) {            \
        if (clock_now() > deadline) {                                                              \
            fprintf(stderr, "On this screen:\n%s", tty_text(tty));                                 \
            test_fail(__VA_ARGS__);                                                                \
        }                                                                                          \
    }

void tty_await(struct tty *tty, const char *part)
{
    AWAIT(tty, strstr(tty_text(tty), part), "'%s' never appeared", part);
}

void tty_await_absence(struct tty *tty, const char *part)
{
    AWAIT(tty, !strstr(tty_text(tty), part), "'%s' never went", part);
}

void tty_await_selected(struct tty *tty, const char *part)
{
    AWAIT(tty, strstr(tty_selected_line(tty), part), "the cursor is on '%s', not on '%s'",
          tty_selected_line(tty), part);
}

void tty_await_screen(struct tty *tty, const char *name)
{
    SCOPED(free) char *path = xasprintf(SOURCE_DIR "/tests/ui/screens/%s.txt", name);
    if (getenv("UPDATE_EXPECTED")) {
        while (tty_read(tty, 400))
            continue;
        write_file(path, tty_text(tty));
    }
    SCOPED_VALUE(buffer_deinit) struct buffer expected = {0};
    assert_ok(file_read(path, 1 << 20, &expected));
    AWAIT(tty, strcmp(tty_text(tty), buffer_text(&expected)) == 0, "%s has instead:\n%s", path,
          buffer_text(&expected));
}

/* A prompt opens only once the view is current, and the last line is the last that curses sends. */
void tty_settle(struct tty *tty)
{
    tty_type(tty, "/");
    tty_await(tty, "\n Filter\n");
    tty_type(tty, ENTER);
    tty_await(tty, "q quit\n");
}

int tty_finish(struct tty *tty)
{
    siginfo_t info = {0};
    AWAIT(tty, waitid(P_PID, (id_t)tty->pid, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid,
          "the program never ended");
    int status = finish(tty->pid, 0);
    tty->pid = 0;
    tty_read(tty, 0);
    return status;
}

bool tty_is_restored(struct tty *tty)
{
    struct termios modes;
    tcgetattr(tty->master, &modes);
    return modes.c_iflag == tty->first_modes.c_iflag && modes.c_oflag == tty->first_modes.c_oflag &&
           modes.c_lflag == tty->first_modes.c_lflag && !tty->on_alternate_screen &&
           !tty->hides_cursor && !tty->reports_mouse;
}
