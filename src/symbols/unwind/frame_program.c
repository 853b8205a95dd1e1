#include "symbols/unwind/frame_program.h"

#include <dwarf.h>

enum { MAX_REGISTER = 255, MAX_REMEMBERED = 256, SMALL_OPERAND = 0x3f };

/* A register, a number in LEB128, an expression, or so many bytes. NULL for what is not allowed. */
static const char *const operands[SMALL_OPERAND + 1] = {
    [DW_CFA_nop] = "",
    [DW_CFA_advance_loc1] = "1",
    [DW_CFA_advance_loc2] = "2",
    [DW_CFA_advance_loc4] = "4",
    [DW_CFA_offset_extended] = "rn",
    [DW_CFA_restore_extended] = "r",
    [DW_CFA_undefined] = "r",
    [DW_CFA_same_value] = "r",
    [DW_CFA_register] = "rr",
    [DW_CFA_remember_state] = "",
    [DW_CFA_restore_state] = "",
    [DW_CFA_def_cfa] = "rn",
    [DW_CFA_def_cfa_register] = "r",
    [DW_CFA_def_cfa_offset] = "n",
    [DW_CFA_def_cfa_expression] = "e",
    [DW_CFA_expression] = "re",
    [DW_CFA_offset_extended_sf] = "rn",
    [DW_CFA_def_cfa_sf] = "rn",
    [DW_CFA_def_cfa_offset_sf] = "n",
    [DW_CFA_val_offset] = "rn",
    [DW_CFA_val_offset_sf] = "rn",
    [DW_CFA_val_expression] = "re",
    [DW_CFA_GNU_window_save] = "", /* on Arm, the return address is signed */
    [DW_CFA_GNU_args_size] = "n",
    [DW_CFA_GNU_negative_offset_extended] = "rn",
};

enum program_verdict frame_program_check(struct cursor program)
{
    bool may_divide = false;
    for (int remembered = 0; program.left;) {
        uint8_t code = cursor_u8(&program);
        const char *operand = code <= SMALL_OPERAND                      ? operands[code]
                              : (code & ~SMALL_OPERAND) == DW_CFA_offset ? "n"
                                                                         : "";
        remembered += (code == DW_CFA_remember_state) - (code == DW_CFA_restore_state);
        if (!operand || remembered > MAX_REMEMBERED)
            return PROGRAM_UNSAFE;
        for (; *operand; operand++) {
            uint64_t number = *operand <= '9' ? (uint64_t)(*operand - '0') : cursor_uleb(&program);
            if (*operand == 'r' && number > MAX_REGISTER)
                return PROGRAM_UNSAFE;
            const void *bytes =
                *operand == 'r' || *operand == 'n' ? NULL : cursor_take(&program, number);
            may_divide |= *operand == 'e' && bytes && memchr(bytes, DW_OP_div, number);
        }
    }
    return program.failed ? PROGRAM_UNSAFE : may_divide ? PROGRAM_SAFE_TO_READ : PROGRAM_SAFE;
}
