/* What the launched command wrote, as plain text. */
#include "base/text.h"
#include "ui/browser.h"

#include <string.h>

enum { BYTES_SHOWN = 128 << 10, TAB_STOP = 8, ESC = 0x1b };

/* Steps over the escape sequence that starts `text`: colours and titles are not shown. */
static const char *after_sequence(const char *text)
{
    if (text[1] == ']') {
        text += 2 + strcspn(text + 2, "\a\033\n");
        return text + (*text == '\a');
    }
    char first_final = text[1] == '[' ? '@' : '0';
    for (text += 1 + (text[1] == '['); *text >= ' ' && *text < first_final; text++)
        continue;
    return text + (*text >= first_final);
}

/* Reads one line as a terminal would leave it, and returns where the next starts. */
static const char *read_line(const char *text, struct buffer *line)
{
    while (*text && *text != '\n') {
        size_t run = strcspn(text, "\n\r\t\033");
        text_append_clean(line, text, run);
        text += run;
        if (*text == ESC) {
            text = after_sequence(text);
        } else if (*text == '\t') {
            buffer_printf(line, "%*s", TAB_STOP - (int)(line->size % TAB_STOP), "");
            text++;
        } else if (*text == '\r' && *++text && !strchr("\r\n", *text)) {
            buffer_truncate(line, 0);
        }
    }
    return text + (*text == '\n');
}

static void fill(struct browser *browser, struct sheet *sheet)
{
    SCOPED(free) char *output = engine_command_output(browser->engine, BYTES_SHOWN);
    if (!*output)
        sheet_add_line(sheet, (struct sheet_line){.text = "The command has written nothing.",
                                                  .style = STYLE_FAINT});
    for (const char *text = output; *text;) {
        SCOPED_VALUE(buffer_deinit) struct buffer line = {0};
        text = read_line(text, &line);
        sheet_add_line(sheet, (struct sheet_line){.text = buffer_text(&line)});
    }
}

const struct sheet_kind output_sheet = {"Output", ACTION_OUTPUT, .follows_end = true, .fill = fill};
