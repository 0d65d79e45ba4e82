/*
 * Performance counters: a prologue, then entries that each give their own length, and their name and data as offsets
 * (runtime/perfMemory.hpp).
 */
#include "hotspot/records/records.h"

static const char where[] = "performance counters";

/* The magic number has the same bytes in either byte order. */
static bool is_prologue(const struct cw_hs *hs, uint64_t addr, struct cw_fault *fault)
{
	static const uint8_t magic[] = {0xca, 0xfe, 0xc0, 0xc0};
	uint8_t start[sizeof magic];

	return cw_read(hs->dump, addr, start, sizeof start, fault) && memcmp(start, magic, sizeof magic) == 0;
}

/*
 * As it aborts, JDK 8 forgets where the counters are, but leaves them mapped (PerfMemory::destroy). Those of another
 * process, which a monitoring tool has mapped, are not writable. 0 if there are none.
 */
static uint64_t find_forgotten_prologue(const struct cw_hs *hs)
{
	enum { PAGE = 4096, LARGEST_NEIGHBOURHOOD = 32 << 20 };

	for (size_t i = 0; i < hs->dump->segment_count; i++) {
		const struct cw_segment *segment = &hs->dump->segments[i];
		bool is_its_file = segment->path && strstr(segment->path, "/hsperfdata_");
		bool is_small_and_nameless = !segment->path && segment->saved <= LARGEST_NEIGHBOURHOOD;

		if (!(segment->permissions & CW_WRITE) || !(is_its_file || is_small_and_nameless))
			continue;
		for (uint64_t addr = segment->low; addr - segment->low < segment->saved; addr += PAGE)
			if (is_prologue(hs, addr, CW_IGNORE_FAULT))
				return addr;
	}
	return 0;
}

static struct cw_ptr find_prologue(const struct cw_hs *hs, struct cw_fault *fault)
{
	uint64_t addr = cw_hs_static(hs, "PerfMemory", "_prologue", fault);

	if (!addr && !cw_failed(fault) && cw_hs_flag(hs, "UsePerfData", 1, fault))
		addr = find_forgotten_prologue(hs);
	if (addr && !is_prologue(hs, addr, fault))
		cw_fail(fault, CW_FAULT_CORRUPT, addr, "no magic number of performance counters");
	return cw_hs_ptr(hs, "PerfDataPrologue", addr);
}

struct walk {
	const struct cw_hs *hs;
	struct cw_ptr next;
	uint64_t left, end;
};

/* Where the parts of one counter are. Its name ends before its data. */
struct entry {
	struct cw_ptr header;
	uint64_t name, data, end;
};

static struct walk start_walk(const struct cw_hs *hs, struct cw_ptr prologue, struct cw_fault *fault)
{
	enum { MOST_COUNTERS = 100000, MOST_BYTES = 16 << 20 };

	return (struct walk){
		.hs = hs,
		.next = cw_hs_ptr(hs, "PerfDataEntry", prologue.addr + cw_ptr_get(prologue, "entry_offset", fault)),
		.left = cw_ptr_count(prologue, "num_entries", MOST_COUNTERS, fault),
		.end = prologue.addr + cw_ptr_count(prologue, "used", MOST_BYTES, fault),
	};
}

static bool next_entry(struct walk *walk, struct entry *entry, struct cw_fault *fault)
{
	if (!walk->left || cw_failed(fault))
		return false;

	struct cw_ptr header = walk->next;
	*entry = (struct entry){
		.header = header,
		.name = header.addr + cw_ptr_get(header, "name_offset", fault),
		.data = header.addr + cw_ptr_get(header, "data_offset", fault),
		.end = header.addr + cw_ptr_get(header, "entry_length", fault),
	};
	walk->left--;
	walk->next.addr = entry->end;

	bool is_in_order = header.addr < entry->name && entry->name < entry->data && entry->data < entry->end &&
			   entry->end <= walk->end;
	return is_in_order ? !cw_failed(fault) : cw_fail(fault, CW_FAULT_CORRUPT, header.addr, "an impossible counter");
}

uint64_t cw_hs_counter(const struct cw_hs *hs, const char *name, struct cw_fault *fault)
{
	struct cw_ptr prologue = cw_ptr_load(cw_ptr_static(hs->types, "PerfMemory", "_prologue"));
	struct walk walk = start_walk(hs, prologue, fault);
	size_t name_size = strlen(name) + 1;

	for (struct entry entry; next_entry(&walk, &entry, fault);) {
		const uint8_t *own_name = cw_read_in_place(hs->dump, entry.name, name_size, fault);

		if (own_name && memcmp(own_name, name, name_size) == 0)
			return cw_read_uint(hs->dump, entry.data, sizeof(int64_t), fault);
	}
	return cw_fail(fault, CW_FAULT_NO_FIELD, prologue.addr, name);
}

/* Ours are in the order of PerfData::Units, which starts at 1 (runtime/perfData.hpp). */
static enum cw_counter_unit unit_of(const struct entry *entry, struct cw_fault *fault)
{
	uint64_t unit = cw_ptr_get(entry->header, "data_units", fault) - 1;

	return unit <= CW_UNIT_HERTZ ? unit : CW_UNIT_NONE;
}

/* The VM makes only single longs and rows of bytes, and names their types as class files do. */
static void add_counter(const struct cw_hs *hs, const struct entry *entry, struct cw_counters *counters)
{
	struct cw_fault fault = {0};
	uint64_t type = cw_ptr_get(entry->header, "data_type", &fault);
	uint64_t length = cw_ptr_get(entry->header, "vector_length", &fault);
	uint64_t room = entry->end - entry->data;
	struct cw_counter counter = {
		.name = cw_read_string(hs->dump, entry->name, entry->data - entry->name, &counters->arena, &fault),
		.addr = entry->data,
		.unit = unit_of(entry, &fault),
	};

	if (type == 'J' && !length && room >= sizeof counter.number) {
		counter.number = cw_read_int(hs->dump, entry->data, sizeof counter.number, &fault);
	} else if (type == 'B' && length && length <= room) {
		const char *bytes = (const char *)cw_read_in_place(hs->dump, entry->data, length, &fault);
		counter.text = bytes ? cw_arena_copy_bytes(&counters->arena, bytes, strnlen(bytes, length)) : NULL;
	} else {
		cw_fail(&fault, CW_FAULT_CORRUPT, entry->header.addr, "a counter of an unknown type");
	}

	if (!cw_damage_note(&counters->damage, where, &fault))
		CW_PUSH(&counters->list, counter);
}

static bool explain_unreadable(const struct cw_hs *hs, const struct cw_fault *fault, struct cw_error *error)
{
	const struct cw_segment *segment = cw_dump_segment_at(hs->dump, fault->addr);

	if (fault->kind != CW_FAULT_NOT_SAVED || !segment || !segment->path)
		return cw_error_from_fault(error, "the performance counters", fault);
	return cw_error_set(error, CW_FAILED,
			    "the performance counters lie in the shared file %s, which the core leaves out; the next "
			    "will hold them with bit 3 of coredump_filter, or -XX:+PerfDisableSharedMem",
			    segment->path);
}

bool cw_hs_counters(struct cw_runtime *runtime, struct cw_counters *counters, struct cw_error *error)
{
	const struct cw_hs *hs = runtime->vm;
	struct cw_fault fault = {0};
	struct cw_ptr prologue = find_prologue(hs, &fault);

	if (cw_failed(&fault))
		return explain_unreadable(hs, &fault, error);
	if (!prologue.addr && !cw_hs_flag(hs, "UsePerfData", 1, CW_IGNORE_FAULT))
		return cw_error_set(error, CW_FAILED, "no performance counters: the VM ran with -XX:-UsePerfData");
	if (!prologue.addr)
		return cw_error_set(error, CW_FAILED,
				    "no performance counters: the VM had given them up, and the core holds no copy");

	struct walk walk = start_walk(hs, prologue, &fault);
	for (struct entry entry; next_entry(&walk, &entry, &fault);)
		add_counter(hs, &entry, counters);

	counters->lost_bytes = (uint32_t)cw_ptr_get(prologue, "overflow", &fault);
	cw_damage_note(&counters->damage, where, &fault);
	return true;
}
