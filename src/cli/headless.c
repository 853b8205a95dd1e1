#include "cli/headless.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* How long a command that got a signal may take to end by itself, while it is still sampled. */
static const uint64_t GRACE = 2 * NS_PER_SECOND;

struct waiting {
    const struct headless_job *job;
    struct query query; /* also asks for the lines that the format carries */
    struct engine_status status;
    uint64_t stop_at, next_in_series, forget_at;
    uint64_t progress_from;
    bool was_signalled, shows_progress;
    bool wants_snapshot, wants_series;
    string_list series_paths; /* oldest first */
};

static sigset_t held_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++) {
        struct sigaction action;
        /* Under nohup, a hang-up must not end a recording. */
        if (numbers[i] != SIGHUP ||
            (sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler != SIG_IGN))
            sigaddset(&signals, numbers[i]);
    }
    return signals;
}

void headless_hold_signals(void)
{
    sigset_t signals = held_signals();
    sigprocmask(SIG_BLOCK, &signals, NULL);
}

static void take_signal(struct waiting *waiting, int fd)
{
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) != sizeof info)
        return;
    struct engine *engine = waiting->job->engine;
    if (info.ssi_signo == SIGUSR1) {
        waiting->wants_snapshot =
            !output_is_stdout(&waiting->job->output) && !waiting->job->has_no_snapshots;
        engine_request_store(engine, &waiting->query);
        return;
    }
    bool gives_grace = waiting->status.has_command && !waiting->was_signalled;
    /* What the terminal sends reaches the command by itself. */
    if (gives_grace && info.ssi_code != SI_KERNEL)
        engine_signal_command(engine, (int)info.ssi_signo);
    waiting->was_signalled = true;
    waiting->stop_at = clock_now() + (gives_grace ? GRACE : 0);
}

/* "profile.ptop" becomes "profile-20270102-181035.ptop". The caller frees it. */
static char *path_in_series(const struct output *output, bool needs_fraction)
{
    size_t length = strlen(output->path);
    if (text_ends_with(output->path, output->format->extension))
        length -= strlen(output->format->extension);
    uint64_t now = clock_read(CLOCK_REALTIME);
    char stamp[40];
    struct tm utc;
    size_t used = strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S",
                           gmtime_r(&(time_t){(time_t)(now / NS_PER_SECOND)}, &utc));
    if (needs_fraction)
        snprintf(stamp + used, sizeof stamp - used, ".%03u", (unsigned)(now / NS_PER_MS % 1000));
    return xasprintf("%.*s-%s%s", (int)length, output->path, stamp, output->path + length);
}

/* A failure is told and survived: the data is still in memory. */
static bool save_meanwhile(const struct headless_job *job, const char *path, bool keep_old,
                           const struct store *store)
{
    struct error *error = format_save(job->output.format, path, keep_old, store, job->query);
    if (error)
        error_print(error);
    else
        fprintf(stderr, "ptop: wrote %s\n", path);
    return !error;
}

static void save_snapshots(struct waiting *waiting, const struct store *store)
{
    const struct headless_job *job = waiting->job;
    if (waiting->wants_snapshot)
        save_meanwhile(job, job->output.path, job->keep_old, store);
    string_list *paths = &waiting->series_paths;
    if (waiting->wants_series) {
        SCOPED(free)
        char *path = path_in_series(&job->output, job->series.every < 2 * NS_PER_SECOND);
        if (save_meanwhile(job, path, false, store) && job->series.keep)
            VEC_PUSH(paths, TAKE(path));
    }
    if (paths->count > job->series.keep) {
        unlink(paths->items[0]);
        free(paths->items[0]);
        memmove(paths->items, paths->items + 1, --paths->count * sizeof *paths->items);
    }
    waiting->wants_snapshot = waiting->wants_series = false;
}

static bool is_done(const struct waiting *waiting)
{
    const struct engine_status *status = &waiting->status;
    return clock_now() >= waiting->stop_at ||
           (!status->collecting && (!status->awaits_names || waiting->was_signalled));
}

/* Only on a terminal, and only once a load has proved slow. */
static void show_progress(struct waiting *waiting)
{
    enum { WIDTH = 30 };
    static const char bar[] = "##############################";
    double progress = waiting->status.progress;
    if (progress >= 0 && !is_done(waiting) && clock_now() >= waiting->progress_from &&
        isatty(STDERR_FILENO)) {
        fprintf(stderr, "\rReading [%-*.*s] %3.0f%%  Ctrl-C shows what has been read", WIDTH,
                (int)(progress * WIDTH), bar, 100 * progress);
        waiting->shows_progress = true;
    } else if (waiting->shows_progress) {
        fprintf(stderr, "\r%*s\r", 79, "");
        waiting->shows_progress = false;
    }
}

static struct error *wait_for_the_end(struct waiting *waiting)
{
    const struct headless_job *job = waiting->job;
    sigset_t signals = held_signals();
    SCOPED(close) int signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
    if (signal_fd < 0)
        return error_errno(errno, "cannot wait for signals");
    do {
        struct pollfd waits[] = {{engine_fd(job->engine), POLLIN}, {signal_fd, POLLIN}};
        poll(waits, ARRAY_LENGTH(waits),
             clock_ms_until(
                 MIN(MIN(waiting->stop_at, waiting->forget_at), waiting->next_in_series)));
        struct engine_update update = engine_take(job->engine);
        waiting->status = update.status;
        if (update.store)
            save_snapshots(waiting, update.store);
        store_destroy(update.store);
        if (waits[1].revents)
            take_signal(waiting, signal_fd);
        if (clock_now() >= waiting->forget_at) {
            waiting->forget_at = UINT64_MAX;
            engine_forget(job->engine);
        }
        if (clock_now() >= waiting->next_in_series) {
            waiting->next_in_series = MAX(waiting->next_in_series + job->series.every, clock_now());
            waiting->wants_series = true;
            engine_request_store(job->engine, &waiting->query);
        }
        show_progress(waiting);
    } while (!is_done(waiting));
    return NULL;
}

/* What was sampled cannot be sampled again, so it must go somewhere. */
static struct error *rescue(struct error *error, const struct headless_job *job,
                            const struct store *store)
{
    const char *folder = getenv("TMPDIR");
    SCOPED(free)
    char *path = xasprintf("%s/ptop-%d.ptop", folder && *folder ? folder : "/tmp", getpid());
    const struct format *snapshot;
    SCOPED(error_destroy) struct error *again = format_choose(NULL, path, &snapshot);
    if (!again)
        again = format_save(snapshot, path, false, store, job->query);
    return again ? error : error_hint(error, "the profile is safe in %s", path);
}

struct error *headless_run(const struct headless_job *job, struct headless_result *result)
{
    struct waiting waiting = {job, format_needs(job->output.format, job->query),
                              .stop_at = UINT64_MAX, .next_in_series = UINT64_MAX,
                              .progress_from = clock_now() + NS_PER_SECOND / 2};
    if (job->series.every)
        waiting.next_in_series = clock_now() + job->series.every;
    waiting.forget_at = job->delay ? clock_now() + job->delay : UINT64_MAX;
    struct error *error = wait_for_the_end(&waiting);
    string_list_deinit(&waiting.series_paths);
    TRY(error);

    bool ended_by_itself = waiting.status.exit_status >= 0;
    result->store = engine_finish(job->engine, &waiting.query);
    struct engine_update last = engine_take(job->engine);
    store_destroy(last.store);
    result->status = last.status;
    result->command_status =
        ended_by_itself || waiting.was_signalled ? MAX(last.status.exit_status, 0) : 0;
    if (last.status.failed)
        return error_new("%s", last.status.ending);

    if (job->delay && !result->store->start)
        fputs("ptop: the run ended before --delay did, so all of it is kept\n", stderr);
    if (job->settings)
        error = query_settings_apply_time(job->settings, result->store, job->query);
    if (!error && job->settings)
        error = query_settings_apply_clock(job->settings, result->store, job->query);
    if (!error)
        error = format_save(job->output.format, job->output.path, job->keep_old, result->store,
                            job->query);
    if (!error && last.status.lacks_memory)
        return error_hint(error_new(ENDING_FOR_MEMORY "; what came before is written"),
                          "raise 'ulimit -v', or lower --max-memory");
    bool is_at_risk = error && last.status.live && error->errnum != EPIPE;
    return is_at_risk ? rescue(error, job, result->store) : error;
}
