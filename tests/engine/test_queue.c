#include "engine/records/queue.h"
#include "engine/records/thinner.h"
#include "support/test.h"

enum { CPUS = 256, STACK_SIZE = 8192, PERIOD = 1000 };

struct received {
    uint64_t samples, forks, last_time;
    double period[2]; /* of even and of odd CPUs */
};

static void receive(void *context, const struct record *record)
{
    struct received *received = context;
    assert_true(record->time > received->last_time);
    received->last_time = record->time;
    if (record->type == PERF_RECORD_FORK) {
        received->forks++;
        return;
    }
    assert_int_equal(((const uint8_t *)record->sample.stack.bytes)[STACK_SIZE - 1], record->cpu);
    received->samples++;
    received->period[record->cpu % 2] += (double)record->sample.period;
}

static void add_round(struct record_queue *queue, uint64_t *time)
{
    uint8_t stack[STACK_SIZE] = {0};
    for (int cpu = 0; cpu < CPUS; cpu++) {
        stack[STACK_SIZE - 1] = (uint8_t)cpu;
        struct record record = {PERF_RECORD_SAMPLE, .cpu = cpu, .time = ++*time};
        record.sample = (struct sample_record){.period = PERIOD, .stack = {stack, sizeof stack}};
        record_queue_add(queue, &record);
    }
    record_queue_add(queue, &(struct record){PERF_RECORD_FORK, .time = ++*time});
    record_queue_flush(queue);
}

TEST(a_consumer_that_keeps_up_gets_every_sample)
{
    struct record_queue *queue;
    assert_ok(record_queue_create(16 << 20, &queue));
    struct received received = {0};
    uint64_t time = 0;
    for (int round = 0; round < 20; round++) {
        add_round(queue, &time);
        record_queue_consume(queue, time - 1, UINT64_MAX, receive, &received);
        assert_int_equal(received.forks, round);
    }
    assert_int_equal(received.samples, 20 * CPUS);
    assert_false(record_queue_has_thinned(queue));
    record_queue_destroy(queue);
}

TEST(an_overload_thins_the_samples_and_keeps_their_weight)
{
    enum { ROUNDS = 400, LIMIT = 8 << 20 };
    struct record_queue *queue;
    assert_ok(record_queue_create(LIMIT, &queue));
    struct received received = {0};
    uint64_t time = 0;
    for (int round = 1; round <= ROUNDS; round++) {
        add_round(queue, &time);
        if (round % 10 == 0) {
            uint64_t before = received.samples;
            record_queue_consume(queue, UINT64_MAX, UINT64_MAX, receive, &received);
            assert_true((received.samples - before) * STACK_SIZE <= LIMIT);
        }
    }
    assert_true(record_queue_has_thinned(queue));
    assert_int_equal(received.forks, ROUNDS);
    double all = (double)ROUNDS * CPUS * PERIOD;
    assert_near(received.period[0] + received.period[1], all, all / 100);
    assert_near(received.period[0], all / 2, all / 20);
    record_queue_destroy(queue);
}

/* In frequency mode, a thread that faults often has far longer periods than one that seldom does.
 */
TEST(thinning_keeps_the_shares_of_long_and_of_short_periods)
{
    enum { ROUNDS = 200000, SHORT_ONES = 9, LONG_PERIOD = 81 };
    SCOPED_VALUE(thinner_deinit) struct thinner thinner = {0};
    uint64_t weights[2] = {0}, passed = 0;
    for (int i = 0; i < ROUNDS * (SHORT_ONES + 1); i++) {
        bool is_long = i % (SHORT_ONES + 1) == 0;
        uint64_t period = is_long ? LONG_PERIOD : 1;
        if (thinner_passes(&thinner, 3, 50, &period)) {
            weights[is_long] += period;
            passed++;
        }
    }
    assert_near(passed, ROUNDS * (SHORT_ONES + 1) / 50.0, ROUNDS / 100.0);
    assert_near((double)weights[0] / (double)(weights[0] + weights[1]), 0.1, 0.005);
    uint64_t last = 0;
    assert_true(thinner_passes(&thinner, 3, 1, &last));
    assert_int_equal(weights[0] + weights[1] + last, ROUNDS * (SHORT_ONES + LONG_PERIOD));
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(a_consumer_that_keeps_up_gets_every_sample),
                     cmocka_unit_test(an_overload_thins_the_samples_and_keeps_their_weight),
                     cmocka_unit_test(thinning_keeps_the_shares_of_long_and_of_short_periods));
}
