/* Which allocator the process has. */
#include "native/malloc/glibc.h"

static const struct allocator {
	const char *name;
	const char *file;   /* how the name of its library starts */
	const char *export; /* a function that only it has, for when it is linked into something else */
} others[] = {
	{"jemalloc", "libjemalloc", "mallctl"},
	{"tcmalloc", "libtcmalloc", "tc_malloc"},
	{"mimalloc", "libmimalloc", "mi_malloc"},
	{"musl", "ld-musl", "__dls3"},
};

bool cw_is_glibc(const struct cw_module *module)
{
	return cw_starts_with(module->name, "libc.so.6") || cw_starts_with(module->name, "libc-2.");
}

static bool exports(struct cw_module *module, const char *name)
{
	struct cw_symbols symbols = {0};
	cw_module_exports(module, name, &symbols, CW_IGNORE_FAULT);
	bool has_any = symbols.list.count;
	CW_VECTOR_DEINIT(&symbols.list);
	return has_any;
}

/* Reading every module's exports is slow, so it is done only on request. */
static const char *find_other(struct cw_runtime *runtime, bool reads_exports)
{
	for (const struct allocator *other = others; other < others + CW_COUNT(others); other++)
		CW_EACH (module, &cw_modules(runtime)->list)
			if (cw_starts_with((*module)->name, other->file) ||
			    (reads_exports && exports(*module, other->export)))
				return other->name;
	return NULL;
}

static const char *why_no_arena(struct cw_runtime *runtime)
{
	if (runtime->dump->promised_size > runtime->dump->file_size)
		return "no arena of glibc's malloc was found, in a core that was cut off";

	CW_EACH (each, &cw_modules(runtime)->list) {
		const struct cw_module *module = *each;
		if (cw_is_glibc(module) && !cw_readable(runtime->dump, module->high - 1, 1, CW_IGNORE_FAULT))
			return "the core lacks the data of glibc, where malloc's records start";
	}
	return "no arena of glibc's malloc was found: it was never called, or the process has an allocator of its own";
}

void cw_name_allocator(struct cw_runtime *runtime, struct cw_malloc *malloc)
{
	/* Another allocator may leave glibc's set up, but with nothing in it. */
	bool is_in_use = malloc->ranges.count || malloc->flaw_count;
	const char *other = find_other(runtime, !is_in_use);

	if (is_in_use || (malloc->arenas.count && !other)) {
		malloc->allocator = "glibc";
		malloc->also = other;
	} else if (other) {
		malloc->allocator = other;
		malloc->not_walked = cw_arena_format(
			&malloc->text, "the process allocates with %s, whose blocks are not walked", other);
	} else if (!malloc->not_walked) {
		malloc->not_walked = why_no_arena(runtime);
	}
}
