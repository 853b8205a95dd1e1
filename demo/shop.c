/* A small shop with something to find: `make demo` opens ptop on it.
 *
 * One thread takes orders, and is slower than it should be. Another sends a report every few
 * seconds, and holds the catalogue's lock all the while. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* So that each function keeps its own frame, as it would in a larger program. */
#define SEPARATE __attribute__((noinline)) static

enum { PRODUCTS = 20000, LINES_IN_ORDER = 8, LIFETIME_SECONDS = 600 };

struct product {
    char code[24];
    unsigned cents, sold;
};

struct shop {
    pthread_mutex_t lock;
    struct product products[PRODUCTS];
    unsigned long orders, takings;
};

SEPARATE void spell_code(char code[24], unsigned number)
{
    snprintf(code, 24, "product-%08u", number);
}

SEPARATE struct product *find_product(struct shop *shop, const char *code)
{
    for (struct product *product = shop->products; product < shop->products + PRODUCTS; product++)
        if (strcmp(product->code, code) == 0)
            return product;
    abort();
}

SEPARATE unsigned price_of(struct shop *shop, const char *code)
{
    return find_product(shop, code)->cents;
}

SEPARATE void note_sale(struct shop *shop, const char *code)
{
    find_product(shop, code)->sold++;
}

SEPARATE unsigned sign_receipt(unsigned total)
{
    for (unsigned round = 0; round < 150000; round++)
        total = total * 31 + (total >> 7) + round;
    return total;
}

SEPARATE void take_order(struct shop *shop, unsigned *seed)
{
    char code[24];
    unsigned total = 0;
    pthread_mutex_lock(&shop->lock);
    for (int line = 0; line < LINES_IN_ORDER; line++) {
        spell_code(code, (unsigned)rand_r(seed) % PRODUCTS);
        total += price_of(shop, code);
        if (line % 3 == 0)
            note_sale(shop, code);
    }
    shop->orders++;
    pthread_mutex_unlock(&shop->lock);
    shop->takings += total + sign_receipt(total) % 2;
}

static int by_sales(const void *left, const void *right)
{
    const struct product *a = left, *b = right;
    return a->sold != b->sold ? (a->sold < b->sold) - (a->sold > b->sold)
                              : strcmp(a->code, b->code);
}

SEPARATE void send_report(struct shop *shop)
{
    struct product *ranked = malloc(sizeof shop->products);
    pthread_mutex_lock(&shop->lock);
    for (int region = 0; ranked && region < 150; region++)
        qsort(memcpy(ranked, shop->products, sizeof shop->products), PRODUCTS, sizeof *ranked,
              by_sales);
    printf("%lu orders so far\n", shop->orders);
    pthread_mutex_unlock(&shop->lock);
    free(ranked);
}

SEPARATE void *report_now_and_then(void *shop)
{
    pthread_setname_np(pthread_self(), "reports");
    for (;;) {
        sleep(4);
        send_report(shop);
    }
    return NULL;
}

int main(void)
{
    static struct shop shop = {PTHREAD_MUTEX_INITIALIZER};
    for (unsigned number = 0; number < PRODUCTS; number++) {
        spell_code(shop.products[number].code, number);
        shop.products[number].cents = 100 + number % 900;
    }
    alarm(LIFETIME_SECONDS);
    pthread_t reporter;
    pthread_create(&reporter, NULL, report_now_and_then, &shop);
    for (unsigned seed = 1;; usleep(100))
        take_order(&shop, &seed);
}
