#include "engine/records/converter.h"

#include "base/clock.h"
#include "base/cursor.h"

struct converter *converter_create(const struct symbols_options *options)
{
    struct converter *converter = xcalloc(1, sizeof *converter);
    converter->symbols = symbols_create(options);
    converter->tasks = (struct tasks){converter->symbols, .is_live = !options->is_recording};
    converter->namer = namer_create(converter->symbols, options->is_recording);
    return converter;
}

void converter_destroy(struct converter *converter)
{
    if (!converter)
        return;
    namer_destroy(converter->namer);
    tasks_deinit(&converter->tasks);
    symbols_destroy(converter->symbols);
    free(converter);
}

void converter_use_store(struct converter *converter, struct store *store)
{
    converter->store = store;
    namer_use_store(converter->namer, store);
    tasks_forget_ids(&converter->tasks);
}

static void push_frame(struct converter *converter, code_address code)
{
    if (converter->frame_count < CONVERTER_MAX_FRAMES - UNWIND_MAX_FRAMES)
        converter->frames[converter->frame_count++] = code;
}

/* Pushes the kernel's part of the chain, and returns the user's. */
static struct cursor take_kernel_frames(struct converter *converter, struct record_bytes chain,
                                        unsigned mode)
{
    struct cursor in = cursor_over(chain.bytes, chain.size);
    uint64_t context = mode == PERF_RECORD_MISC_USER ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL;
    while (in.left) {
        struct cursor here = in;
        uint64_t address = cursor_u64(&in);
        if (address >= PERF_CONTEXT_MAX)
            context = address;
        else if (context == PERF_CONTEXT_USER)
            return here;
        else if (context == PERF_CONTEXT_KERNEL)
            push_frame(converter, symbols_locate_kernel(converter->symbols,
                                                        address - (converter->frame_count > 0)));
    }
    return in;
}

code_address converter_locate(struct converter *converter, const struct thread *thread,
                              const struct record *record)
{
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (mode == PERF_RECORD_MISC_KERNEL)
        return symbols_locate_kernel(converter->symbols, record->sample.ip);
    if (mode == PERF_RECORD_MISC_USER)
        return address_space_locate(thread->process->space, record->sample.ip, record->time);
    return CODE_NOWHERE;
}

/* The CPU's own record of the open calls stands in for the user's part of the chain. */
static struct cursor chain_of_branches(struct converter *converter, struct cursor user_chain,
                                       const struct record *record)
{
    struct cursor in = cursor_over(record->sample.branches.bytes, record->sample.branches.size);
    uint64_t *chain = converter->branch_chain;
    size_t length = 0;
    chain[length++] = cursor_u64(&user_chain);
    while (in.left && length < ARRAY_LENGTH(converter->branch_chain)) {
        struct perf_branch_entry call;
        cursor_read(&in, &call, sizeof call);
        chain[0] = chain[0] ? chain[0] : call.to;
        /* A chain holds return addresses, which lie past the start of the call. */
        if (call.from)
            chain[length++] = call.from + 1;
    }
    return cursor_over(chain, length * sizeof *chain);
}

void converter_unwind(struct converter *converter, struct thread *thread,
                      const struct record *record)
{
    const struct sample_record *sample = &record->sample;
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    converter->frame_count = converter->user.count = converter->user.missing_address = 0;
    struct cursor user_chain = take_kernel_frames(converter, sample->chain, mode);
    if (sample->branches_are_calls && sample->branches.size)
        user_chain = chain_of_branches(converter, user_chain, record);
    if (mode != PERF_RECORD_MISC_USER && !converter->frame_count)
        push_frame(converter, CODE_NOWHERE);

    /* On its way into exec or out of exit a thread has registers, but no program behind them. */
    bool reaches_memory =
        mode == PERF_RECORD_MISC_USER || sample->stack.size || user_chain.left > sizeof(uint64_t);
    thread->in_exec &= !reaches_memory;
    bool has_user_part = (sample->register_abi || user_chain.left) &&
                         (reaches_memory || !(thread->in_exec || thread->ended_at));
    converter->whole = mode == PERF_RECORD_MISC_KERNEL && sample->chain.size;
    if (has_user_part) {
        struct unwind_input input = {
            .time = record->time,
            .register_abi = sample->register_abi,
            .register_mask = sample->register_mask,
            .registers = sample->registers.bytes,
            .stack = sample->stack.bytes,
            .stack_size = sample->stack.size,
            .stack_size_asked = sample->stack_size_asked,
            .chain = user_chain.at,
            .chain_length = user_chain.left / sizeof(uint64_t),
        };
        unwind_user_stack(thread->process->space, &input, &converter->user);
        memcpy(converter->frames + converter->frame_count, converter->user.frames,
               converter->user.count * sizeof(code_address));
        converter->frame_count += converter->user.count;
        converter->whole = converter->user.whole;
    }
    /* A precise event knows the place better than the registers at the interrupt do. */
    converter->frames[0] = converter_locate(converter, thread, record);
    converter->frame_count = MAX(converter->frame_count, 1);
}

struct cell converter_cell(struct converter *converter, struct thread *thread,
                           const struct record *record)
{
    struct store *store = converter->store;
    bool is_cut = !converter->whole && store->events.items[record->event].has_stacks;
    return (struct cell){
        .task = tasks_intern(&converter->tasks, thread, store),
        .stack = namer_stack(converter->namer, converter->frames, converter->frame_count, !is_cut,
                             (uint32_t)thread->tid),
        .cpu = (uint16_t)MIN((uint32_t)record->cpu, CPU_UNKNOWN),
        .event = record->event,
        .samples = 1,
        .period = record->sample.period,
    };
}

void converter_count(struct converter *converter, const struct record *record, struct cell cell)
{
    struct store *store = converter->store;
    uint64_t time = converter_time(converter, record->time);
    store_add(store, time, cell);
    if (converter->whole)
        store_tally(store, time, record->event)->whole_stacks++;
}

void converter_add(struct converter *converter, struct thread *thread, const struct record *record,
                   uint32_t extra)
{
    struct cell cell = converter_cell(converter, thread, record);
    cell.extra = extra;
    converter_count(converter, record, cell);
}

static struct tally *tally_for(struct converter *converter, const struct record *record)
{
    return store_tally(converter->store, converter_time(converter, record->time), record->event);
}

void converter_apply(struct converter *converter, const struct record *record)
{
    switch (record->type) {
    case PERF_RECORD_SAMPLE: {
        struct thread *thread = tasks_thread(&converter->tasks, record->pid, record->tid);
        converter_unwind(converter, thread, record);
        converter_add(converter, thread, record, 0);
        break;
    }
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        tally_for(converter, record)->lost += record->lost;
        break;
    case PERF_RECORD_THROTTLE:
        tally_for(converter, record)->throttled++;
        break;
    case PERF_RECORD_KSYMBOL:
        symbols_kernel_code_changed(converter->symbols, record->kernel_code.address,
                                    record->kernel_code.size, record->text,
                                    record->kernel_code.removed);
        break;
    default:
        tasks_apply(&converter->tasks, record);
    }
}

void converter_seal(struct converter *converter, uint64_t time)
{
    /* A thread is still sampled for a while after its EXIT: freeing much memory takes seconds. */
    const uint64_t grace = 5 * NS_PER_SECOND;
    namer_catch_up(converter->namer);
    store_seal(converter->store, converter_time(converter, time));
    if (time > grace)
        tasks_reap(&converter->tasks, time - grace);
}
