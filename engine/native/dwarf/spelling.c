/* The type of a variable, as its declaration has it. */
#include "base/limits.h"
#include "native/dwarf/private.h"

static bool spell(struct cw_dwarf *dwarf, uint64_t type, unsigned depth, struct cw_text *text);

static bool spell_with_suffix(struct cw_dwarf *dwarf, const struct cw_die *die, const char *suffix, unsigned depth,
			      struct cw_text *text)
{
	bool is_spelled = spell(dwarf, die->type, depth + 1, text);

	cw_text_add(text, suffix);
	return is_spelled;
}

/* A constant pointer is spelled as any other: only what it points at matters to a reader. */
static bool spell_constant(struct cw_dwarf *dwarf, const struct cw_die *die, unsigned depth, struct cw_text *text)
{
	struct cw_die inner;
	bool is_pointer = cw_dwarf_entry(dwarf, die->type, &inner) &&
			  (inner.tag == DW_TAG_pointer_type || inner.tag == DW_TAG_reference_type);

	cw_text_add(text, is_pointer ? "" : "const ");
	return spell(dwarf, die->type, depth + 1, text);
}

static bool spell(struct cw_dwarf *dwarf, uint64_t type, unsigned depth, struct cw_text *text)
{
	struct cw_die die;

	if (!type) {
		cw_text_add(text, "void");
		return depth > 0;
	}
	if (depth == CW_LIMIT_TYPE_DEPTH || !cw_dwarf_entry(dwarf, type, &die))
		return false;

	switch (die.tag) {
	case DW_TAG_pointer_type:
		return spell_with_suffix(dwarf, &die, "*", depth, text);
	case DW_TAG_reference_type:
		return spell_with_suffix(dwarf, &die, "&", depth, text);
	case DW_TAG_rvalue_reference_type:
		return spell_with_suffix(dwarf, &die, "&&", depth, text);
	case DW_TAG_const_type:
		return spell_constant(dwarf, &die, depth, text);
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
		return spell(dwarf, die.type, depth + 1, text);
	default:
		/* gcc names the structure of a va_list "typedef __va_list_tag __va_list_tag". */
		cw_text_add(text, cw_starts_with(cw_or_empty(die.name), "typedef ") ? strrchr(die.name, ' ') + 1
										    : cw_or_empty(die.name));
		return die.name;
	}
}

bool cw_dwarf_spell_type(struct cw_dwarf *dwarf, uint64_t type, struct cw_text *text)
{
	return spell(dwarf, type, 0, text);
}
