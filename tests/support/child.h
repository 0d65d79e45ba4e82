/*
 * One child process, and cores of it. Any failure ends the program, with status 77 if ptrace is not allowed.
 *
 * The core is what the kernel would write under its default coredump_filter, and with ZGC's heap: pages that are the
 * same as in a file are left to that file, and pages that were never touched are holes.
 */
#ifndef CW_TESTS_SUPPORT_CHILD_H
#define CW_TESTS_SUPPORT_CHILD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { PAGE = 4096 };

pid_t start_child(char **arguments, int input, int output);
void end_child(void);
/* A file in its folder under /proc. */
int open_about_child(const char *name);
/* Whether it is a 32-bit program. Ask only once it has become the program that matters. */
bool is_child_narrow(void);
/* Lets it run for that much processor time, and stops all its threads. */
void run_for(long milliseconds);
/* Takes hold of a thread of the stopped child. */
bool trace_thread(pid_t thread);

/* The child must be stopped, and the file new. */
void write_core(const char *path);
/* Writes a core the first time, and later only what has changed, given that no other thread than this one has run. */
void refresh_core(const char *path, pid_t thread);
/* The same again, given also that it has changed no other pages than these. */
void refresh_pages_of_core(const uint64_t *pages, size_t count);

#endif
