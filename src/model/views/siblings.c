/* Most of 100,000 rows tie in weight and share long beginnings of their names, which makes
 * comparing slow. So long lists are sorted by one field, or eight bytes of text, at a time. */
#include "model/views/siblings.h"

#include "base/sort.h"

#include <string.h>

enum { FEW = 96, FIRST_KEY_FIELD = 3 };

uint64_t siblings_weight_at(const sibling_list *siblings, size_t rank)
{
    SCOPED(free) struct sort_item *items = xreallocarray(NULL, siblings->count, sizeof *items);
    for (size_t i = 0; i < siblings->count; i++)
        items[i] = (struct sort_item){~siblings->items[i].first};
    sort_by_key(items, siblings->count);
    return ~items[rank].key;
}

static void describe(struct tree *tree, struct sibling *sibling, struct key_value *keys)
{
    struct view *view = tree->view;
    const struct node *node = tree_node(tree, sibling->node);
    for (size_t i = 0; i < node->key_count; i++) {
        enum sort_key key =
            node->kind == ROW_KEYS ? view->keys.keys[node->first_key + i] : SORT_SYMBOL;
        keys[i] = sort_key_value(key, &node->point, &view->arena);
        if (view->query.full_names)
            keys[i].text = keys[i].full_text;
    }
    sibling->keys = keys;
}

/* The two weights, the number of keys, each key's number and text, and last the id. */
struct field {
    size_t index, offset;
};

static bool is_last(struct field field, const struct sibling *sibling)
{
    return field.index == FIRST_KEY_FIELD + 2 * (size_t)sibling->key_count;
}

static bool is_text(struct field field)
{
    return field.index > FIRST_KEY_FIELD && (field.index - FIRST_KEY_FIELD) % 2;
}

static uint64_t value_of(const struct sibling *sibling, struct field field)
{
    if (field.index < FIRST_KEY_FIELD)
        return ~(field.index == 0   ? sibling->first
                 : field.index == 1 ? sibling->second
                                    : sibling->key_count);
    if (is_last(field, sibling))
        return sibling->id;
    const struct key_value *key = &sibling->keys[(field.index - FIRST_KEY_FIELD) / 2];
    if (!is_text(field))
        return (uint64_t)key->number + 1;
    uint64_t bytes = 0;
    const char *text = key->text + field.offset;
    for (int shift = 56; shift >= 0 && *text; shift -= 8)
        bytes |= (uint64_t)(uint8_t)*text++ << shift;
    return bytes;
}

static int compare_keys(const void *left, const void *right)
{
    return COMPARE(((const struct sort_item *)left)->key, ((const struct sort_item *)right)->key);
}

/* The items agree on all before `field`. */
static void sort_from(struct sort_item *items, size_t count, struct field field)
{
    for (size_t i = 0; i < count; i++)
        items[i].key = value_of(items[i].value, field);
    bool is_sorted = true;
    for (size_t i = 1; i < count; i++)
        is_sorted &= items[i - 1].key <= items[i].key;
    if (!is_sorted && count < FEW)
        qsort(items, count, sizeof *items, compare_keys);
    else if (!is_sorted)
        sort_by_key(items, count);
    if (is_last(field, items->value))
        return;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && items[end].key == items[first].key;)
            end++;
        bool text_goes_on = is_text(field) && (uint8_t)items[first].key;
        if (end - first > 1)
            sort_from(&items[first], end - first,
                      text_goes_on ? (struct field){field.index, field.offset + sizeof(uint64_t)}
                                   : (struct field){field.index + 1});
    }
}

void siblings_sort(struct tree *tree, sibling_list *siblings)
{
    size_t count = siblings->count, key_count = 0;
    VEC_FOR_EACH (sibling, siblings)
        key_count += sibling->key_count;
    struct key_value *keys = arena_alloc(&tree->view->arena, key_count * sizeof *keys);
    VEC_FOR_EACH (sibling, siblings) {
        describe(tree, sibling, keys);
        keys += sibling->key_count;
    }
    if (count < 2)
        return;
    SCOPED(free) struct sort_item *items = xreallocarray(NULL, count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i].value = &siblings->items[i];
    sort_from(items, count, (struct field){0});
    struct sibling *sorted = xreallocarray(NULL, count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = *(const struct sibling *)items[i].value;
    free(siblings->items);
    *siblings = (sibling_list){sorted, count, count};
}
