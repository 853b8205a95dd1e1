#include "symbols/unwind/interpreter.h"

#include <libunwind.h>

/* libunwind exports this for its own ptrace and core-file readers, but declares it nowhere. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int,
                        void *);

/* libunwind sees a process that holds only the stack, the record, and an index of one entry.
 * The last two lie where no stack does. */
enum { INDEX_ADDRESS = 0x800, SECTION_ADDRESS = 0x1000 };

/* A DWARF expression can loop, and reading it is all that libunwind asks us for meanwhile. */
enum { MAX_READS = 20000 };

struct step {
    const struct arch *arch;
    const uint8_t *section;
    const struct frame_record *record;
    uint64_t start, ip; /* as the record has them */
    struct stack_dump *dump;
    const struct frame *frame;
    bool found_record;
    unsigned reads;
};

static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
                          int need_unwind_info, void *context)
{
    struct step *step = context;
    unw_dyn_info_t table = {
        .start_ip = step->start,
        .end_ip = step->start + step->record->size,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.table_data = INDEX_ADDRESS, .table_len = 1},
    };
    if (ip < table.start_ip || ip >= table.end_ip)
        return -UNW_EINVAL;
    int status = search_unwind_table(space, ip, &table, info, need_unwind_info, context);
    step->found_record |= status >= 0;
    /* Told that there is no information, libunwind would start to guess. */
    return status < 0 ? -UNW_EINVAL : 0;
}

static void release_procedure(unw_addr_space_t space, unw_proc_info_t *info, void *context)
{
    (void)space, (void)info, (void)context;
}

static int no_dynamic_list(unw_addr_space_t space, unw_word_t *list, void *context)
{
    (void)space, (void)list, (void)context;
    return -UNW_ENOINFO;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *context)
{
    (void)space;
    struct step *step = context;
    if (write || ++step->reads > MAX_READS)
        return -UNW_EINVAL;
    if (address == INDEX_ADDRESS) {
        const int32_t entry[] = {(int32_t)step->start,
                                 (int32_t)(SECTION_ADDRESS + step->record->offset)};
        memcpy(value, entry, sizeof entry);
        return 0;
    }
    if (address - SECTION_ADDRESS <= FRAME_RECORD_MAX_SIZE - sizeof *value) {
        memcpy(value, step->section + (address - SECTION_ADDRESS), sizeof *value);
        return 0;
    }
    return stack_dump_read(step->dump, address, sizeof *value, value) ? 0 : -UNW_EINVAL;
}

/* libunwind numbers the general registers as DWARF does. */
static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *context)
{
    (void)space;
    const struct step *step = context;
    /* On Arm, UNW_REG_IP is the link register, and the program counter follows sp. */
    int ip = step->arch->has_link_register ? step->arch->sp + 1 : UNW_REG_IP;
    if (write || number < 0 || number >= ARCH_REGISTERS ||
        (number != ip && !frame_knows(step->frame, (unsigned)number)))
        return -UNW_EBADREG;
    *value = number == ip ? step->ip : step->frame->registers[number];
    return 0;
}

static int no_float_register(unw_addr_space_t space, unw_regnum_t number, unw_fpreg_t *value,
                             int write, void *context)
{
    (void)space, (void)number, (void)value, (void)write, (void)context;
    return -UNW_EBADREG;
}

void interpreter_deinit(struct interpreter *interpreter)
{
    if (interpreter->space)
        unw_destroy_addr_space(interpreter->space);
}

bool interpreter_step(struct interpreter *interpreter, const struct arch *arch,
                      const uint8_t *section, const struct frame_record *record, uint64_t address,
                      struct stack_dump *dump, struct frame *frame)
{
    if (arch->machine != arch_native_machine() || !record->may_be_run)
        return false;
    if (!interpreter->space) {
        unw_accessors_t accessors = {
            .find_proc_info = find_procedure,
            .put_unwind_info = release_procedure,
            .get_dyn_info_list_addr = no_dynamic_list,
            .access_mem = access_memory,
            .access_reg = access_register,
            .access_fpreg = no_float_register,
        };
        interpreter->space = unw_create_addr_space(&accessors, 0);
        if (!interpreter->space)
            return false;
        unw_set_caching_policy(interpreter->space, UNW_CACHE_NONE);
    }
    uint64_t start = record->place + (record->moves ? SECTION_ADDRESS : 0);
    struct step step = {arch, section, record, start, start + (address - record->start),
                        dump, frame};
    unw_cursor_t cursor;
    unw_word_t value;
    if (unw_init_remote(&cursor, interpreter->space, &step) < 0 || unw_step(&cursor) < 0 ||
        !step.found_record || unw_get_reg(&cursor, UNW_REG_IP, &value) < 0)
        return false;
    struct frame caller = {.ip = value & arch->address_mask};
    uint64_t wanted = arch->preserved | UINT64_C(1) << arch->sp;
    for (; wanted; wanted &= wanted - 1) {
        int number = __builtin_ctzll(wanted);
        if (unw_get_reg(&cursor, number, &value) >= 0)
            frame_set(&caller, (unsigned)number, value);
    }
    *frame = caller;
    return true;
}
