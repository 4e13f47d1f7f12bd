/* Prints every field of every window and event: on an AVR's serial port, or on standard output.
 * Another file defines the input: each run repeats one of the cycles, until one has no repeats. */
#include <stdio.h>

#include "mainsight.h"

#ifdef __AVR__
#include <avr/io.h>
#include <avr/pgmspace.h>
#include <avr/sleep.h>

static void put(char letter) {
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = (uint8_t)letter;
}
#else
#define pgm_read_word(address) (*(address))
#define put putchar
#endif

extern const uint16_t cycles[][MAINSIGHT_FRAME_SAMPLES];
extern const struct run {
    int cycle, repeats;
} runs[];

static void print(char kind, const uint32_t *values, size_t count) {
    put(kind);
    for (size_t i = 0; i < count; i++) {
        char text[10];
        (void)snprintf(text, sizeof text, " %lx", (unsigned long)values[i]);
        for (const char *letter = text; *letter != '\0'; letter++) {
            put(*letter);
        }
    }
    put('\n');
}

#define VALUE(field) (uint32_t)record->field,

static void print_window(void *context, const mainsight_window_t *record) {
    const uint32_t values[] = {MAINSIGHT_WINDOW_FIELDS(VALUE, VALUE)};
    (void)context;
    print('W', values, sizeof values / sizeof *values);
}

static void print_event(void *context, const mainsight_event_t *record) {
    const uint32_t values[] = {VALUE(type) MAINSIGHT_EVENT_FIELDS(VALUE, VALUE)};
    (void)context;
    print('E', values, sizeof values / sizeof *values);
}

int main(void) {
    static const mainsight_listener_t listener = {NULL, print_window, NULL, print_event};
    static mainsight_t sensor;
    mainsight_init(&sensor);
    mainsight_listen(&sensor, &listener, NULL);
    mainsight_resume(&sensor, 60000); /* so that positions pass 16 bits */
    for (size_t run = 0; runs[run].repeats != 0; run++) {
        uint16_t codes[MAINSIGHT_FRAME_SAMPLES];
        for (size_t i = 0; i < MAINSIGHT_FRAME_SAMPLES; i++) {
            codes[i] = pgm_read_word(&cycles[runs[run].cycle][i]);
        }
        for (int repeat = 0; repeat < runs[run].repeats; repeat++) {
            mainsight_process(&sensor, codes, MAINSIGHT_FRAME_SAMPLES);
        }
    }
    mainsight_finish(&sensor);
#ifdef __AVR__
    sleep_mode(); /* with interrupts off, which ends the simulation */
#endif
    return 0;
}
