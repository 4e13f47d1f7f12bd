/* Hints that make the per-sample loops cheap on a Cortex-M, and save RAM on an AVR. None of them
 * changes a result, and on other processors the compiler is left to choose. */
#ifndef MAINSIGHT_LOOPS_H
#define MAINSIGHT_LOOPS_H

#include <stdint.h>

/* A Cortex-M0 has eight registers to compute with, no divider, and no cheap load of a signed
 * halfword. So loops are small, and the arrays that they read are unsigned, with an offset. */
#if defined(__thumb__) && !defined(__thumb2__)
#define MAINSIGHT_SMALL_CORE 1
#else
#define MAINSIGHT_SMALL_CORE 0
#endif

/* A computer's processor takes several samples at once, but only in a loop that has no branch. */
#if defined(__SSE2__) || defined(__aarch64__)
#define MAINSIGHT_VECTORS 1
#else
#define MAINSIGHT_VECTORS 0
#endif

/* An AVR copies constants to its RAM unless told not to. This is for 16-bit values. */
#ifdef __AVR__
#include <avr/pgmspace.h>
#define MAINSIGHT_IN_FLASH PROGMEM
#define MAINSIGHT_FROM_FLASH(constant) pgm_read_word(&(constant))
#else
#define MAINSIGHT_IN_FLASH
#define MAINSIGHT_FROM_FLASH(constant) (constant)
#endif

/* A build for size, such as -Os, is left alone too. */
#if defined(__thumb__) && !defined(__OPTIMIZE_SIZE__) && (defined(__clang__) || __GNUC__ >= 8)
#define MAINSIGHT_INLINE inline __attribute__((always_inline))
#define MAINSIGHT_RARELY(condition) __builtin_expect((condition), 0)

/* Gives its argument, but hides where that came from. The compiler would otherwise rewrite a cheap
 * test into one that needs constants, or work out both sides of a rare branch. */
#define MAINSIGHT_AS_WRITTEN(value) mainsight_as_written(value)
static MAINSIGHT_INLINE int32_t mainsight_as_written(int32_t value) {
    __asm__("" : "+r"(value));
    return value;
}

/* Gives a function's loop all the registers. It also hides constant arguments from GCC, which would
 * multiply by them with shifts and adds. */
#if !MAINSIGHT_SMALL_CORE
#define MAINSIGHT_NOINLINE
#elif defined(__clang__)
#define MAINSIGHT_NOINLINE __attribute__((noinline))
#else
#define MAINSIGHT_NOINLINE __attribute__((noipa))
#endif

/* Goes before a loop of constant length. */
#ifdef __clang__
#define MAINSIGHT_UNROLLED _Pragma("unroll")
#else
#define MAINSIGHT_UNROLLED _Pragma("GCC unroll 32")
#endif

/* Repeats `step`, which moves the pointer `at` on by one, until `at` reaches `end`. */
#define MAINSIGHT_SWEEP(at, end, step)                                                             \
    do {                                                                                           \
        const void *const odd_end = (at) + (((end) - (at)) & 3);                                   \
        while ((at) != odd_end) {                                                                  \
            step;                                                                                  \
        }                                                                                          \
        while ((at) != (end)) {                                                                    \
            step;                                                                                  \
            step;                                                                                  \
            step;                                                                                  \
            step;                                                                                  \
        }                                                                                          \
    } while (0)

/* The same for a long `step`. A small core takes two at a time, since its
 * branches cannot reach over four. On a larger one, even two need more registers than it has. */
#define MAINSIGHT_SWEEP_LONG(at, end, step)                                                        \
    do {                                                                                           \
        if (MAINSIGHT_SMALL_CORE && (((end) - (at)) & 1)) {                                        \
            step;                                                                                  \
        }                                                                                          \
        while ((at) != (end)) {                                                                    \
            step;                                                                                  \
            if (MAINSIGHT_SMALL_CORE) {                                                            \
                step;                                                                              \
            }                                                                                      \
        }                                                                                          \
    } while (0)

#else

#define MAINSIGHT_INLINE inline
#define MAINSIGHT_RARELY(condition) (condition)
#define MAINSIGHT_AS_WRITTEN(value) (value)
#ifdef __AVR__ /* or the arrays of all the stages would be on the stack at once */
#define MAINSIGHT_NOINLINE __attribute__((noinline))
#else
#define MAINSIGHT_NOINLINE
#endif
#define MAINSIGHT_UNROLLED
#define MAINSIGHT_SWEEP_LONG MAINSIGHT_SWEEP
#define MAINSIGHT_SWEEP(at, end, step)                                                             \
    while ((at) != (end)) {                                                                        \
        step;                                                                                      \
    }

#endif

#endif
