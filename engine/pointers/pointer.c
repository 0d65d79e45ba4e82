/* Making typed pointers, arithmetic on them, and steps through members. */
#include "pointers/pointer.h"

static struct cw_ptr failure(enum cw_fault_kind kind, uint64_t addr, const char *what)
{
	return (struct cw_ptr){.addr = addr, .failure = kind, .failure_what = what};
}

struct cw_ptr cw_ptr_failed(const struct cw_fault *fault)
{
	return failure(fault->kind, fault->addr, fault->what);
}

struct cw_ptr cw_ptr_make(const struct cw_types *types, const char *type, uint64_t addr)
{
	const struct cw_type *found = cw_types_find(types, type);

	return found ? cw_ptr_to(found, addr) : failure(CW_FAULT_NO_TYPE, 0, type);
}

struct cw_ptr cw_ptr_static(const struct cw_types *types, const char *type, const char *member)
{
	struct cw_member found = cw_member_find(types, type, member);

	if (!found.field)
		return failure(found.absence, 0, found.name);
	if (!found.field->is_static)
		return failure(CW_FAULT_NO_FIELD, 0, found.name);
	return cw_ptr_to(found.field->type, found.field->offset);
}

struct cw_ptr cw_ptr_cast(struct cw_ptr ptr, const char *type)
{
	return ptr.type ? cw_ptr_make(ptr.type->types, type, ptr.addr) : ptr;
}

struct cw_ptr cw_ptr_cast_to(struct cw_ptr ptr, const struct cw_type *type)
{
	return ptr.type ? cw_ptr_to(type, ptr.addr) : ptr;
}

bool cw_ptr_check(struct cw_ptr ptr, struct cw_fault *fault)
{
	if (ptr.type)
		return true;

	/* One that was never set has no type and no cause. */
	return cw_fail(fault, ptr.failure ? ptr.failure : CW_FAULT_NULL, ptr.addr, ptr.failure_what);
}

uint64_t cw_ptr_address(struct cw_ptr ptr, struct cw_fault *fault)
{
	return cw_ptr_check(ptr, fault) ? ptr.addr : 0;
}

uint64_t cw_ptr_nonnull_address(struct cw_ptr ptr, struct cw_fault *fault)
{
	if (cw_ptr_is_null(ptr))
		return cw_fail(fault, CW_FAULT_NULL, 0, ptr.type->name);
	return cw_ptr_address(ptr, fault);
}

const char *cw_ptr_type_name(struct cw_ptr ptr)
{
	return ptr.type ? ptr.type->name : "(unreadable)";
}

uint64_t cw_ptr_target_size(struct cw_ptr ptr)
{
	return ptr.type ? ptr.type->size : 0;
}

static uint64_t stride(struct cw_ptr ptr)
{
	return CW_MAX(cw_ptr_target_size(ptr), 1);
}

static unsigned word_size_of(struct cw_ptr ptr)
{
	return ptr.type->types->dump->word_size;
}

static struct cw_ptr moved(struct cw_ptr ptr, uint64_t bytes)
{
	if (!ptr.type)
		return ptr;

	ptr.addr += bytes;
	if (word_size_of(ptr) == 4)
		ptr.addr &= UINT32_MAX;
	return ptr;
}

struct cw_ptr cw_ptr_add(struct cw_ptr ptr, int64_t elements)
{
	return moved(ptr, (uint64_t)elements * stride(ptr));
}

struct cw_ptr cw_ptr_subtract(struct cw_ptr ptr, int64_t elements)
{
	return moved(ptr, -(uint64_t)elements * stride(ptr));
}

struct cw_ptr cw_ptr_add_bytes(struct cw_ptr ptr, int64_t bytes)
{
	return moved(ptr, (uint64_t)bytes);
}

struct cw_ptr cw_ptr_subtract_bytes(struct cw_ptr ptr, int64_t bytes)
{
	return moved(ptr, -(uint64_t)bytes);
}

struct cw_ptr cw_ptr_index(struct cw_ptr ptr, int64_t index)
{
	if (cw_ptr_is_null(ptr))
		return failure(CW_FAULT_NULL, 0, ptr.type->name);

	bool is_array = ptr.type && ptr.type->kind == CW_TYPE_ARRAY;
	struct cw_ptr first = is_array ? cw_ptr_to(ptr.type->target, ptr.addr) : ptr;
	return cw_ptr_add(first, index);
}

int64_t cw_ptr_difference(struct cw_ptr a, struct cw_ptr b, struct cw_fault *fault)
{
	if (!cw_ptr_check(a, fault) || !cw_ptr_check(b, fault))
		return 0;

	int64_t bytes = cw_sign_extend(a.addr - b.addr, 8 * word_size_of(a));
	return bytes / (int64_t)CW_MIN(stride(a), INT64_MAX);
}

struct cw_ptr cw_ptr_untag(struct cw_ptr ptr)
{
	return ptr.type ? cw_ptr_untag_mask(ptr, word_size_of(ptr) - 1) : ptr;
}

struct cw_ptr cw_ptr_untag_mask(struct cw_ptr ptr, uint64_t mask)
{
	if (ptr.type)
		ptr.addr &= ~mask;
	return ptr;
}

bool cw_ptr_all_bits(struct cw_ptr ptr, uint64_t mask, struct cw_fault *fault)
{
	return cw_ptr_check(ptr, fault) && (ptr.addr & mask) == mask;
}

bool cw_ptr_any_bits(struct cw_ptr ptr, uint64_t mask, struct cw_fault *fault)
{
	return cw_ptr_address(ptr, fault) & mask;
}

int cw_ptr_compare(struct cw_ptr a, struct cw_ptr b, struct cw_fault *fault)
{
	return cw_ptr_check(a, fault) && cw_ptr_check(b, fault) ? CW_ORDER(a.addr, b.addr) : 0;
}

bool cw_ptr_equal(struct cw_ptr a, struct cw_ptr b, struct cw_fault *fault)
{
	return cw_ptr_check(a, fault) && cw_ptr_check(b, fault) && a.addr == b.addr;
}

struct cw_ptr cw_ptr_field(struct cw_ptr ptr, const struct cw_field *field)
{
	if (!ptr.type)
		return ptr;
	if (!ptr.addr && !field->is_static)
		return failure(CW_FAULT_NULL, 0, ptr.type->name);

	return (struct cw_ptr){
		.type = field->type,
		.addr = field->is_static ? field->offset : ptr.addr + field->offset,
		.bit_width = field->bit_width,
		.bit_shift = field->bit_shift,
	};
}

/* What a member leads to: its target if it is a pointer, else itself. */
static struct cw_ptr through(struct cw_ptr member)
{
	return member.type && member.type->kind == CW_TYPE_STRUCT ? member : cw_ptr_load(member);
}

struct cw_ptr cw_ptr_member(struct cw_ptr ptr, const char *path)
{
	const char *step = path;

	while (ptr.type) {
		const char *arrow = strstr(step, "->");
		size_t length = arrow ? (size_t)(arrow - step) : strlen(step);
		const struct cw_field *field = cw_type_field_bytes(ptr.type, step, length);

		if (!field)
			return failure(CW_FAULT_NO_FIELD, ptr.addr, step);
		if (!arrow)
			return cw_ptr_field(ptr, field);

		ptr = through(cw_ptr_field(ptr, field));
		step = arrow + strlen("->");
	}
	return ptr;
}

bool cw_ptr_has(struct cw_ptr ptr, const char *member)
{
	return cw_type_field(ptr.type, member);
}

struct cw_ptr cw_ptr_load(struct cw_ptr ptr)
{
	if (!ptr.type)
		return ptr;
	if (ptr.type->kind == CW_TYPE_ARRAY)
		return cw_ptr_index(ptr, 0);

	struct cw_fault fault = {0};
	uint64_t addr = cw_ptr_value(ptr, &fault);
	if (cw_failed(&fault))
		return cw_ptr_failed(&fault);
	return ptr.type->target ? cw_ptr_to(ptr.type->target, addr) : cw_ptr_make(ptr.type->types, "void", addr);
}

struct cw_ptr cw_ptr_follow(struct cw_ptr ptr, const char *path)
{
	return through(cw_ptr_member(ptr, path));
}

struct cw_member cw_member_find(const struct cw_types *types, const char *type, const char *member)
{
	struct cw_member found = {.name = type, .absence = CW_FAULT_NO_TYPE};
	const char *rest = type;

	/* A member may move between the types that are listed, so each is tried. */
	while (*rest && !found.field) {
		char name[128];
		size_t length = strcspn(rest, "|");

		snprintf(name, sizeof name, "%.*s", (int)length, rest);
		rest += rest[length] == '|' ? length + 1 : length;

		const struct cw_type *owner = cw_types_find(types, name);
		if (owner)
			found = (struct cw_member){
				.field = cw_type_field(owner, member), .name = member, .absence = CW_FAULT_NO_FIELD};
	}
	return found;
}

uint64_t cw_member_offset(struct cw_member member, struct cw_fault *fault)
{
	return member.field ? member.field->offset : cw_fail(fault, member.absence, 0, member.name);
}

struct cw_ptr cw_member_at(struct cw_member member, uint64_t addr)
{
	if (!member.field)
		return failure(member.absence, addr, member.name);
	return cw_ptr_field(cw_ptr_to(member.field->owner, addr), member.field);
}

uint64_t cw_member_get(struct cw_member member, uint64_t addr, struct cw_fault *fault)
{
	return cw_ptr_value(cw_member_at(member, addr), fault);
}
