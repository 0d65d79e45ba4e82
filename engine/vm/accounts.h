/* What the VM itself records of its memory outside the heap: for classes, for code, and by its own categories. */
#ifndef CW_VM_ACCOUNTS_H
#define CW_VM_ACCOUNTS_H

#include "vm/runtime.h"

/* In bytes. Each includes the one before. */
struct cw_metadata_size {
	uint64_t used, committed, reserved;
};

/* The memory for classes: HotSpot's Metaspace, or OpenJ9's class segments. A shared archive is no part of it. */
struct cw_metadata {
	uint64_t used, committed, reserved;
	struct cw_metadata_size class_space; /* the part that compressed class pointers reach; 0 if there is none */
	struct cw_metadata_size *by_loader;  /* by cw_loader.index. What they leave of `committed` is free */
	size_t loader_count;
	struct cw_damage_log damage; /* with any, the figures are lower bounds */
};
/* Loaded on first use, and quick. NULL if the dump holds no JVM's memory. */
const struct cw_metadata *cw_metadata(struct cw_runtime *runtime);

enum cw_ledger {
	CW_LEDGER_TRACKING,	/* HotSpot's native memory tracking: the total, and then each category */
	CW_LEDGER_CODE,		/* the code cache: the total, and then each kind of content */
	CW_LEDGER_SHARED_CACHE, /* OpenJ9's shared class cache */
};

struct cw_account {
	const char *name;
	unsigned depth; /* its figures include those of the deeper ones that follow it */
	uint64_t bytes; /* committed */
	/* Each is 0 where it does not apply. `reserved` includes `bytes`, and `bytes` includes `used`. */
	uint64_t reserved, used, count;
	bool is_only_a_count;
};

/* Starts as `{0}`. */
struct cw_accounts {
	CW_VECTOR(struct cw_account) list;
	const char *obstacle; /* a sentence, if the VM keeps these accounts but they cannot be found */
	struct cw_damage_log damage;
	struct cw_arena arena;
};
/* False if the VM keeps no such accounts. Release `accounts` in either case. */
bool cw_runtime_accounts(struct cw_runtime *runtime, enum cw_ledger ledger, struct cw_accounts *accounts);
void cw_accounts_deinit(struct cw_accounts *accounts);

/* What the VM has allocated from one place in its code, where it keeps sums and does not tag each block. */
struct cw_call_site {
	const char *name; /* the innermost callers, innermost first */
	const char *category;
	uint64_t pc; /* in the first of them */
	uint64_t bytes, count;
	bool is_mapped; /* and not from malloc: `bytes` are then those that are committed */
};

/* Starts as `{0}`. */
struct cw_call_sites {
	CW_VECTOR(struct cw_call_site) list;
	const char *obstacle; /* a sentence, if there are none for a reason that the user can mend */
	struct cw_damage_log damage;
	struct cw_arena arena;
};
/* In no order. False if the VM keeps no such sums. Release `sites` in either case. */
bool cw_runtime_call_sites(struct cw_runtime *runtime, struct cw_call_sites *sites);
void cw_call_sites_deinit(struct cw_call_sites *sites);

#endif
