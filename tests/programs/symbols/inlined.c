/* main > holder > (inlined) middle > (inlined) innermost */
#include "spin.h"

static inline __attribute__((always_inline)) void innermost(void)
{
    BURN(); /* hot line */
}

static inline __attribute__((always_inline)) void middle(void)
{
    innermost(); /* middle's call */
}

KEPT void holder(void)
{
    FOR_MS(SPIN_MS)
    middle(); /* holder's call */
}

int main(void)
{
    holder();
    STAY();
    return 0;
}
