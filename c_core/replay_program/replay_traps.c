/* What Clang's checks call, in place of its own run-time library. Each place in the source is
 * reported once, on a line that verification/traps.py reads. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    uint16_t kind,
        info; /* bit 0 of `info` says that it is signed, and the rest is log2 of its width */
} type_t;

/* Every check's record starts like this. */
typedef struct {
    const char *file;
    uint32_t line, column;
    const type_t *type;
} place_t;

static void report(place_t *place, const char *what) {
    if (place->column != UINT32_MAX) {
        place->column = UINT32_MAX;
        (void)fprintf(stderr, "trap %s %s %lu\n", what, place->file, (unsigned long)place->line);
    }
}

#define HANDLER(check, what)                                                                       \
    void __ubsan_handle_##check(place_t *place);                                                   \
    void __ubsan_handle_##check(place_t *place) {                                                  \
        report(place, what);                                                                       \
    }

#define OVERFLOW_OR_WRAP (place->type->info & 1 ? "overflow" : "wrap")

HANDLER(add_overflow, OVERFLOW_OR_WRAP)
HANDLER(sub_overflow, OVERFLOW_OR_WRAP)
HANDLER(mul_overflow, OVERFLOW_OR_WRAP)
HANDLER(negate_overflow, OVERFLOW_OR_WRAP)
HANDLER(divrem_overflow, "division")
HANDLER(implicit_conversion, "narrowing")
HANDLER(out_of_bounds, "index")

/* NOLINTNEXTLINE(bugprone-reserved-identifier): Clang chooses the name */
void __ubsan_handle_shift_out_of_bounds(place_t *place, uintptr_t value, uintptr_t bits);
void __ubsan_handle_shift_out_of_bounds(place_t *place, uintptr_t value, uintptr_t bits) {
    (void)value;
    const bool too_far = bits >= 1U << (place->type->info >> 1);
    report(place, too_far ? "shift" : OVERFLOW_OR_WRAP);
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): Clang chooses the name */
void __ubsan_handle_local_out_of_bounds(void);
void __ubsan_handle_local_out_of_bounds(void) {
    static bool reported;
    if (!reported) {
        reported = true;
        (void)fputs("trap pointer\n", stderr);
    }
}
