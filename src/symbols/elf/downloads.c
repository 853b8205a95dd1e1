#include "symbols/elf/downloads.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/thread.h"
#include "symbols/library.h"

#include <stdatomic.h>

#if __has_include(<elfutils/debuginfod.h>)
#include <elfutils/debuginfod.h>
#else
typedef struct debuginfod_client debuginfod_client;
#endif

struct download {
    struct build_id id;
    enum download_state state;
    char *path;
};

struct downloads {
    struct worker thread;
    atomic_bool is_ending;
    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t changed;
    VEC(struct download) all;
    struct id_index index;
    size_t finished; /* they are served in order */
};

/* libdebuginfod brings in curl and TLS, which would triple the time that ptop takes to start. */
struct client {
    debuginfod_client *handle;
    int (*find)(debuginfod_client *handle, const unsigned char *id, int size, char **path);
    void (*end)(debuginfod_client *handle);
};

#if __has_include(<elfutils/debuginfod.h>)

#define LIBRARY "libdebuginfod.so.1"

static int should_stop(debuginfod_client *handle, long done, long total)
{
    (void)done, (void)total;
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_NOLOAD);
    struct downloads *downloads = LIBRARY_FUNCTION(library, debuginfod_get_user_data)(handle);
    dlclose(library);
    return downloads->is_ending;
}

static struct client client_start(struct downloads *downloads)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (!library || !LIBRARY_FUNCTION(library, debuginfod_get_user_data))
        return (struct client){0};
    struct client client = {LIBRARY_FUNCTION(library, debuginfod_begin)(),
                            LIBRARY_FUNCTION(library, debuginfod_find_debuginfo),
                            LIBRARY_FUNCTION(library, debuginfod_end)};
    if (client.handle) {
        LIBRARY_FUNCTION(library, debuginfod_set_user_data)(client.handle, downloads);
        LIBRARY_FUNCTION(library, debuginfod_set_progressfn)(client.handle, should_stop);
    }
    return client;
}

#else

static struct client client_start(struct downloads *downloads)
{
    (void)downloads;
    return (struct client){0};
}

#endif

static bool await_request(struct downloads *downloads, struct download *next)
{
    LOCK_SCOPE(&downloads->lock);
    while (!downloads->is_ending && downloads->finished == downloads->all.count)
        pthread_cond_wait(&downloads->changed, &downloads->lock);
    if (downloads->is_ending)
        return false;
    *next = downloads->all.items[downloads->finished];
    return true;
}

static void serve(void *argument)
{
    struct downloads *downloads = argument;
    struct client client = client_start(downloads);
    for (struct download next; await_request(downloads, &next);) {
        next.state = DOWNLOAD_NO_LIBRARY;
        if (client.handle) {
            SCOPED(close)
            int fd = client.find(client.handle, next.id.bytes, (int)next.id.size, &next.path);
            next.state = fd < 0 ? DOWNLOAD_FAILED : DOWNLOAD_DONE;
        }
        LOCK_SCOPE(&downloads->lock);
        downloads->all.items[downloads->finished++] = next;
    }
    if (client.handle)
        client.end(client.handle);
}

struct downloads *downloads_create(void)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (!servers || !servers[strspn(servers, " \t")])
        return NULL;
    struct downloads *downloads = xcalloc(1, sizeof *downloads);
    pthread_mutex_init(&downloads->lock, NULL);
    pthread_cond_init(&downloads->changed, NULL);
    return downloads;
}

void downloads_destroy(struct downloads *downloads)
{
    if (!downloads)
        return;
    if (downloads->thread.has_started) {
        pthread_mutex_lock(&downloads->lock);
        downloads->is_ending = true;
        pthread_cond_signal(&downloads->changed);
        pthread_mutex_unlock(&downloads->lock);
        worker_join(&downloads->thread);
    }
    VEC_FOR_EACH (download, &downloads->all)
        free(download->path);
    VEC_FREE(&downloads->all);
    id_index_deinit(&downloads->index);
    pthread_cond_destroy(&downloads->changed);
    pthread_mutex_destroy(&downloads->lock);
    free(downloads);
}

enum download_state downloads_ask(struct downloads *downloads, const struct build_id *id,
                                  const char **path)
{
    LOCK_SCOPE(&downloads->lock);
    uint64_t hash = hash_bytes(id->bytes, id->size);
    ID_INDEX_FOR_EACH (index, &downloads->index, hash) {
        const struct download *download = &downloads->all.items[index];
        if (build_id_equal(&download->id, id)) {
            *path = download->path;
            return download->state;
        }
    }
    if (!downloads->thread.has_started) {
        SCOPED(error_destroy)
        struct error *error = worker_start(&downloads->thread, "ptop-debuginfod", serve, downloads);
        if (error)
            return DOWNLOAD_FAILED;
    }
    id_index_add(&downloads->index, hash,
                 (uint32_t)VEC_PUSH(&downloads->all, (struct download){.id = *id}));
    pthread_cond_signal(&downloads->changed);
    return DOWNLOAD_PENDING;
}

size_t downloads_pending(struct downloads *downloads)
{
    LOCK_SCOPE(&downloads->lock);
    return downloads->all.count - downloads->finished;
}
