#include "support/chromium.h"

#include "base/file.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

struct chromium {
    pid_t pid;
    int commands;
    FILE *answers;
    int last_id;
    char *session, *url, *value;
    bool is_loaded;
};

static const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static json_t *next_message(struct chromium *chromium)
{
    SCOPED(free) char *text = NULL;
    size_t room = 0;
    assert_that(getdelim(&text, &room, '\0', chromium->answers) > 0,
                "chromium is missing or ended early: %s", run_output("cat chromium.log"));
    json_t *message = json_loads(text, 0, NULL);
    const char *event = text_in(message, "method");
    assert_that(strcmp(event, "Runtime.exceptionThrown") != 0, "the page failed: %s", text);
    if (strcmp(event, "Network.requestWillBeSent") == 0) {
        const json_t *request = json_object_get(json_object_get(message, "params"), "request");
        assert_string_equal(text_in(request, "url"), chromium->url);
    }
    chromium->is_loaded |= strcmp(event, "Page.loadEventFired") == 0;
    return message;
}

/* Takes `params`. The result is the caller's. */
static json_t *call(struct chromium *chromium, const char *method, json_t *params)
{
    SCOPED(json_decref)
    json_t *command =
        json_pack("{sisssoss*}", "id", ++chromium->last_id, "method", method, "params",
                  params ? params : json_object(), "sessionId", chromium->session);
    SCOPED(free) char *text = json_dumps(command, 0);
    assert_true(file_write_all(chromium->commands, text, strlen(text) + 1));
    for (;;) {
        SCOPED(json_decref) json_t *message = next_message(chromium);
        if (json_integer_value(json_object_get(message, "id")) != chromium->last_id)
            continue;
        json_t *result = json_object_get(message, "result");
        assert_that(result, "%s failed: %s", method, json_dumps(message, 0));
        return json_incref(result);
    }
}

static void order(struct chromium *chromium, const char *method, json_t *params)
{
    json_decref(call(chromium, method, params));
}

/* Chromium reads commands from descriptor 3 and answers on 4. */
static _Noreturn void become_chromium(int commands, int answers)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    commands = fcntl(commands, F_DUPFD_CLOEXEC, 10);
    answers = fcntl(answers, F_DUPFD_CLOEXEC, 10);
    dup2(open("chromium.log", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), STDERR_FILENO);
    dup2(commands, 3);
    dup2(answers, 4);
    execlp("chromium", "chromium", "--headless", "--remote-debugging-pipe", "--disable-gpu",
           "--disable-quic", "--no-first-run", "--disable-background-networking",
           "--disable-component-update", "--disable-sync", "--user-data-dir=chromium-data",
           "--window-size=1400,900", geteuid() == 0 ? "--no-sandbox" : NULL, NULL);
    perror("chromium");
    _exit(EXIT_NOT_FOUND);
}

struct chromium *chromium_open(const char *file)
{
    int commands[2] = {-1, -1}, answers[2] = {-1, -1};
    assert_true(pipe2(commands, O_CLOEXEC) == 0 && pipe2(answers, O_CLOEXEC) == 0);
    struct chromium *chromium = xcalloc(1, sizeof *chromium);
    if (!(chromium->pid = fork()))
        become_chromium(commands[0], answers[1]);
    close(commands[0]);
    close(answers[1]);
    chromium->commands = commands[1];
    chromium->answers = fdopen(answers[0], "r");

    SCOPED(free) char *path = realpath(file, NULL);
    chromium->url = xasprintf("file://%s", path);
    SCOPED(json_decref)
    json_t *target = call(chromium, "Target.createTarget", json_pack("{ss}", "url", "about:blank"));
    SCOPED(json_decref)
    json_t *session =
        call(chromium, "Target.attachToTarget",
             json_pack("{sssb}", "targetId", text_in(target, "targetId"), "flatten", 1));
    chromium->session = xstrdup(text_in(session, "sessionId"));
    order(chromium, "Page.enable", NULL);
    order(chromium, "Runtime.enable", NULL);
    order(chromium, "Network.enable", NULL);
    order(chromium, "Page.navigate", json_pack("{ss}", "url", chromium->url));
    chromium->is_loaded = false;
    while (!chromium->is_loaded)
        json_decref(next_message(chromium));
    return chromium;
}

void chromium_close(struct chromium *chromium)
{
    /* Its answer comes after every event so far. */
    chromium_eval(chromium, "0");
    close(chromium->commands);
    finish(chromium->pid, SIGTERM);
    fclose(chromium->answers);
    free(chromium->session);
    free(chromium->url);
    free(chromium->value);
    free(chromium);
}

const char *chromium_eval(struct chromium *chromium, const char *format, ...)
{
    SCOPED(free) char *expression = FORMATTED(format);
    SCOPED(json_decref)
    json_t *answer = call(chromium, "Runtime.evaluate",
                          json_pack("{ss++}", "expression", "String(", expression, ")"));
    assert_that(!json_object_get(answer, "exceptionDetails"), "%s failed: %s", expression,
                json_dumps(answer, 0));
    free(chromium->value);
    return chromium->value = xstrdup(text_in(json_object_get(answer, "result"), "value"));
}

void chromium_click(struct chromium *chromium, const char *element)
{
    const char *place = chromium_eval(chromium,
                                      "(element => { element.scrollIntoView({block: 'nearest'});"
                                      "const box = element.getBoundingClientRect();"
                                      "return [box.x + Math.min(8, box.width / 2),"
                                      "box.y + box.height / 2].join(' ') })(%s)",
                                      element);
    char *rest;
    double x = strtod(place, &rest), y = strtod(rest, NULL);
    static const char *const steps[] = {"mouseMoved", "mousePressed", "mouseReleased"};
    for (size_t i = 0; i < ARRAY_LENGTH(steps); i++)
        order(chromium, "Input.dispatchMouseEvent",
              json_pack("{sssfsfsssi}", "type", steps[i], "x", x, "y", y, "button",
                        i ? "left" : "none", "clickCount", 1));
}

void chromium_press(struct chromium *chromium, const char *key)
{
    order(chromium, "Input.dispatchKeyEvent", json_pack("{ssss}", "type", "keyDown", "key", key));
    order(chromium, "Input.dispatchKeyEvent", json_pack("{ssss}", "type", "keyUp", "key", key));
}

void chromium_type(struct chromium *chromium, const char *text)
{
    order(chromium, "Input.insertText", json_pack("{ss}", "text", text));
}
