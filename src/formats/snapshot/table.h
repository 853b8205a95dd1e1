/* One section of a snapshot: rows of fields, stored by column.
 *
 * One function both writes and reads a section. It passes each field of a row through one of the
 * table_ functions, which returns the same value when writing and the file's when reading:
 *
 *     for (size_t i = 0; table_row(table, i, things.count); i++) {
 *         struct thing thing = TABLE_ITEM(table, &things, i);
 *         thing.size = table_number(table, thing.size, UINT64_MAX);
 *         if (table_keeps(table))
 *             add(thing);
 *     }
 *
 * The nth field of a row goes to the nth column. A column that a file lacks reads as zeros, and
 * one that the reader does not ask for is ignored, so a new field goes at the end of its row.
 * A value out of range fails the table and reads as zero. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "formats/varint.h"
#include "model/query.h"

enum { TABLE_MAX_COLUMNS = 64 };

/* The tables of the store whose rows others refer to. */
enum id_kind {
    ID_STRING,
    ID_OBJECT,
    ID_FUNCTION,
    ID_LOCATION,
    ID_FRAME,
    ID_STACK,
    ID_TASK,
    ID_EVENT,
    ID_EXTRA,
    ID_KIND_COUNT
};

typedef VEC(uint32_t) id_list;

/* What the sections of one file share. While writing, the store and the query stay as they are. */
struct transfer {
    struct store *store;
    struct query *query;
    /* Reading: the store's id for each row so far. Writing: the row of each id, or empty if the
     * two are the same. */
    id_list ids[ID_KIND_COUNT];
    /* The frames that frame row F calls are callees[callees_start[F]] up to the next one's start,
     * ascending. The outermost frames are those of the row after the last. */
    id_list callees, callees_start;
    id_list stack_calls; /* writing: for each stack, its index in `callees` */
};

struct column {
    struct buffer out;
    struct cursor in;
    bool present;
    uint64_t previous;
};

struct table {
    struct transfer *transfer;
    bool reading, failed;
    uint64_t row_count;
    size_t column_count;
    struct column *next;
    struct column columns[TABLE_MAX_COLUMNS];
};

void table_deinit(struct table *table);

/* Starts row `index` and says whether there is one. `count` matters only when writing. */
static inline bool table_row(struct table *table, size_t index, size_t count)
{
    if (table->next)
        table->column_count = MAX(table->column_count, (size_t)(table->next - table->columns));
    table->next = table->columns;
    if (table->reading)
        return index < table->row_count && !table->failed;
    table->row_count += index < count;
    return index < count;
}

/* The item to write, or a zeroed one to read into. */
#define TABLE_ITEM(table, vec, index)                                                              \
    ((table)->reading ? (__typeof__(*(vec)->items)){0} : (vec)->items[index])

/* Whether the row was read, and is sound. */
static inline bool table_keeps(const struct table *table)
{
    return table->reading && !table->failed;
}

/* Fails a table that is being read unless `sound` holds. */
static inline void table_require(struct table *table, bool sound)
{
    table->failed |= table->reading && !sound;
}

static inline uint64_t table_pass(struct table *table, struct column *column, uint64_t value)
{
    if (!table->reading) {
        varint_add(&column->out, value);
        return value;
    }
    if (column->in.left && *column->in.at < 0x80)
        return cursor_u8(&column->in);
    if (!column->present)
        return 0;
    value = cursor_uleb(&column->in);
    table->failed |= column->in.failed;
    return value;
}

static inline uint64_t table_bounded(struct table *table, uint64_t value, uint64_t most)
{
    table_require(table, value <= most);
    return table->failed ? 0 : value;
}

/* Differences wrap around, and those of 0, -1, 1, -2 are stored as 0, 1, 2, 3. */
static inline uint64_t table_pass_difference(struct table *table, struct column *column,
                                             uint64_t value, uint64_t base)
{
    uint64_t difference = value - base;
    uint64_t code = table_pass(table, column, difference << 1 ^ -(difference >> 63));
    return base + (code >> 1 ^ -(code & 1));
}

static inline uint64_t table_pass_delta(struct table *table, uint64_t value)
{
    struct column *column = table->next++;
    return column->previous = table_pass_difference(table, column, value, column->previous);
}

static inline uint64_t table_number(struct table *table, uint64_t value, uint64_t most)
{
    return table_bounded(table, table_pass(table, table->next++, value), most);
}

/* Stored as the change from the row before: for columns that change little. */
static inline uint64_t table_delta(struct table *table, uint64_t value, uint64_t most)
{
    return table_bounded(table, table_pass_delta(table, value), most);
}

/* Stored as the difference from `expected`. */
static inline uint64_t table_near(struct table *table, uint64_t value, uint64_t expected)
{
    return table_pass_difference(table, table->next++, value, expected);
}

int32_t table_int32(struct table *table, int32_t value);
bool table_flag(struct table *table, bool value);
/* Always finite. */
double table_real(struct table *table, double value);
/* Any bytes but NUL, so not yet clean. What is read lasts until the section's function returns. */
NEVER_NULL const char *table_text(struct table *table, const char *text);

/* An id in the store. A file may refer only to rows that came before. */
static inline uint32_t table_id(struct table *table, enum id_kind kind, uint32_t id)
{
    const id_list *ids = &table->transfer->ids[kind];
    if (!table->reading) {
        table_pass_delta(table, ids->count ? ids->items[id] : id);
        return id;
    }
    uint64_t row = table_pass_delta(table, 0);
    table_require(table, row < ids->count);
    return table->failed ? 0 : ids->items[row];
}

/* While reading, gives the next row of this kind its id in the store. */
void table_define(struct table *table, enum id_kind kind, uint32_t id);
