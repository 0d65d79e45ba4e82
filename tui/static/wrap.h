/* The linker sends calls of NAME to __wrap_NAME, and calls of __real_NAME to NAME: see --wrap in ld(1). */
#ifndef CW_STATIC_WRAP_H
#define CW_STATIC_WRAP_H

/* Declares `our_NAME`, which takes the calls of NAME, and `real_NAME`, which is the library's own. */
#define WRAP(name) __typeof__(name) our_##name __asm__("__wrap_" #name), real_##name __asm__("__real_" #name)

#endif
