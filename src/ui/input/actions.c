#include "ui/input/actions.h"

const struct action_info actions[ACTION_COUNT] = {[ACTION_NONE] = {GROUP_GENERAL, "none", ""},
#define AS_INFO(id, group, name, help) [ACTION_##id] = {GROUP_##group, name, help},
                                                  ACTIONS(AS_INFO)
#undef AS_INFO
};

const char *const action_group_titles[ACTION_GROUP_COUNT] = {
#define AS_TITLE(id, title) title,
    ACTION_GROUPS(AS_TITLE)
#undef AS_TITLE
};
