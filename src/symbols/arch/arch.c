#include "symbols/arch/arch.h"

#include "base/memory.h"

#include <elf.h>

const struct arch *arch_for_machine(uint16_t machine)
{
    static const struct arch *const all[] = {&arch_x86_64, &arch_i386, &arch_aarch64};
    for (size_t i = 0; i < ARRAY_LENGTH(all); i++)
        if (all[i]->machine == machine)
            return all[i];
    return NULL;
}

const struct arch *arch_for_process(uint16_t machine, bool is_32_bit)
{
    if (is_32_bit && machine != EM_386)
        return machine == EM_X86_64 ? &arch_i386 : NULL;
    return arch_for_machine(machine);
}

uint16_t arch_native_machine(void)
{
#if defined(__x86_64__)
    return EM_X86_64;
#elif defined(__aarch64__)
    return EM_AARCH64;
#else
#error "ptop runs on x86-64 and aarch64"
#endif
}
