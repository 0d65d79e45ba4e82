/* What a VM wrote down as it ran: logs of its latest events, and performance counters. Text is raw. */
#ifndef CW_VM_RECORDS_H
#define CW_VM_RECORDS_H

#include "vm/runtime.h"

/* A ring that keeps only the latest events of one kind. */
struct cw_event_log {
	const char *name; /* as a crash report heads it, such as "Internal exceptions" */
	uint64_t addr;
	size_t count, capacity; /* a full one has probably lost older events */
	bool is_locked;		/* a thread was using it, so its newest event may be half written */
};

struct cw_event {
	double time; /* in seconds since the VM started */
	size_t log;  /* an index in `logs` */
	uint64_t addr;
	uint64_t thread; /* the VM's structure for the one that it is about, or 0. That thread may have ended */
	/* The logs show that no other thread has come to lie at that address since. */
	bool is_thread_sure;
	const char *text; /* may have several lines; never NULL */
};

/* Starts as `{0}`, and owns its text. */
struct cw_events {
	CW_VECTOR(struct cw_event_log) logs;
	CW_VECTOR(struct cw_event) list; /* of all logs, oldest first */
	struct cw_damage_log damage;
	struct cw_arena arena;
};
/* Takes a few milliseconds. False, with the reason, if the dump has no logs. `error` may be NULL. */
bool cw_runtime_events(struct cw_runtime *runtime, struct cw_events *events, struct cw_error *error);
void cw_events_deinit(struct cw_events *events);

enum cw_counter_unit { CW_UNIT_NONE, CW_UNIT_BYTES, CW_UNIT_TICKS, CW_UNIT_EVENTS, CW_UNIT_STRING, CW_UNIT_HERTZ };

struct cw_counter {
	const char *name; /* such as "sun.gc.collector.0.time" */
	uint64_t addr;	  /* of its value */
	enum cw_counter_unit unit;
	int64_t number;
	const char *text; /* NULL for a number */
};

/* Starts as `{0}`, and owns its text. */
struct cw_counters {
	CW_VECTOR(struct cw_counter) list; /* by name */
	uint64_t lost_bytes;		   /* of counters for which the VM had no room, and which are missing */
	struct cw_damage_log damage;
	struct cw_arena arena;
};
/* Quick. False, with the reason, if the VM kept none or the core lacks them. `error` may be NULL. */
bool cw_runtime_counters(struct cw_runtime *runtime, struct cw_counters *counters, struct cw_error *error);
void cw_counters_deinit(struct cw_counters *counters);
/* NULL if there is none. */
const struct cw_counter *cw_counter_named(const struct cw_counters *counters, const char *name);
/* A counter of ticks, as seconds. False if it is NULL, has another unit, or the length of a tick is not known. */
bool cw_counter_seconds(const struct cw_counters *counters, const struct cw_counter *counter, double *seconds);

/* What a VM that keeps such records implements. Neither list need be in order. */
struct cw_record_ops {
	bool (*events)(struct cw_runtime *runtime, struct cw_events *events, struct cw_error *error);
	bool (*counters)(struct cw_runtime *runtime, struct cw_counters *counters, struct cw_error *error);
};

#endif
