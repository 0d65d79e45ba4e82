#include "openj9/spellings.h"

#include <string.h>

#include "base/limits.h"
#include "base/text.h"
#include "types/builder.h"

/*
 * A blob made from DWARF has most typedefs resolved. That of IBM's Java 8 was made by a C parser, and keeps them.
 * The VM's own reader has the like in debugtools/DDR_VM/src/com/ibm/j9ddr/StructureAliases29-edg.dat.
 */
static const struct meaning {
	const char *type;
	unsigned pointers; /* how many stars follow it */
	const char *typedefs[8];
} meanings[] = {
	{"J9Object", 0, {"J9VMJavaLangClass", "J9VMJavaLangClassLoader", "J9VMJavaLangString", "J9VMJavaLangThread"}},
	{"J9Object", 1, {"omrobjectptr_t", "languageobjectptr_t"}},
	{"J9Object", 2, {"jobject", "jthread", "jthreadGroup", "jclass", "jarray"}},
	{"J9IndexableObject", 1, {"omrarrayptr_t"}},
	{"fj9object_t", 0, {"fomrobject_t", "fomrarray_t"}},

	{"J9Thread", 1, {"omrthread_t", "hythread_t"}},
	{"J9ThreadLibrary", 1, {"omrthread_library_t"}},
	{"J9ThreadMonitor", 1, {"omrthread_monitor_t"}},
	{"J9ThreadMonitorPool", 1, {"omrthread_monitor_pool_t"}},
	{"J9JNIFieldID", 1, {"jfieldID"}},
	{"J9JNIMethodID", 1, {"jmethodID"}},
	{"J9JITExceptionTable", 0, {"J9TR_MethodMetaData"}},
	{"GC_ArrayObjectModel|GC_ArrayletObjectModel", 0, {"GC_ArrayletObjectModel", "GC_ArrayObjectModel"}},
	{"void", 1, {"omrthread_rwmutex_t", "omrthread_entrypoint_t", "omrthread_tls_finalizer_t", "J9HookFunction"}},

	{"U8", 0, {"jboolean", "Card"}},
	{"I8", 0, {"jbyte"}},
	{"U16", 0, {"jchar", "LRU", "MM_SubpoolsPoolIndex"}},
	{"I16", 0, {"jshort", "UT_I16"}},
	{"U32", 0, {"UT_U32", "jvmtiError", "jvmtiTimerKind"}},
	{"I32", 0, {"jint", "UT_I32", "UT_BOOL", "UT_FD"}},
	{"U64", 0, {"UT_U64"}},
	{"I64", 0, {"jlong", "jlocation"}},
	{"UDATA", 0, {"omrthread_tls_key_t", "UT_UPTR"}},
	{"IDATA", 0, {"omrthread_os_errno_t"}},
	{"float", 0, {"jfloat"}},
	{"double", 0, {"jdouble"}},
};

static const struct cw_type *pointer_to(struct cw_types *types, const struct cw_type *target)
{
	return strcmp(target->name, "J9Object") == 0 ? cw_types_find(types, "j9object_t") : cw_type_pointer_to(target);
}

static const struct meaning *meaning_of(const char *name)
{
	for (const struct meaning *meaning = meanings; meaning < meanings + CW_COUNT(meanings); meaning++)
		for (const char *const *known = meaning->typedefs; *known; known++)
			if (strcmp(*known, name) == 0)
				return meaning;
	return NULL;
}

static const struct cw_type *resolve_typedef(struct cw_types *types, const char *name)
{
	const struct meaning *meaning = meaning_of(name);
	const struct cw_type *type = meaning ? cw_types_find(types, meaning->type) : NULL;
	for (unsigned i = 0; type && i < meaning->pointers; i++)
		type = pointer_to(types, type);
	return type;
}

/* A member calls a nested type "Outer::Inner" or "Outer$Inner"; its own record calls it "Outer__Inner". */
static const struct cw_type *find_by_flat_name(struct cw_types *types, const char *name)
{
	char flat[CW_J9_LONGEST_NAME * 2 + 1];
	char *end = flat;
	for (const char *at = name; *at; at++) {
		if (*at == '$')
			end = stpcpy(end, "__");
		else if (*at == ':')
			*end++ = '_';
		else
			*end++ = *at;
	}
	*end = '\0';
	return cw_types_find(types, flat);
}

static const struct cw_type *type_named(struct cw_types *types, const char *name)
{
	/* Those that stand for Java classes may have a record, but say nothing that J9Object does not. */
	const struct cw_type *type = cw_starts_with(name, "J9VMJavaLang") ? NULL : find_by_flat_name(types, name);
	if (!type)
		type = resolve_typedef(types, name);
	return type ? type : cw_type_create(types, CW_TYPE_VOID, name, 0);
}

static char *without_qualifiers(char *spelling)
{
	static const char *const before[] = {" ", "const ", "volatile ", "struct ", "class ", "enum "};
	static const char *const after[] = {" ", " const", " volatile"};

	for (bool is_shorter = true; is_shorter;) {
		size_t length = strlen(spelling);
		for (size_t i = 0; i < CW_COUNT(before); i++)
			if (cw_starts_with(spelling, before[i]))
				spelling += strlen(before[i]);
		for (size_t i = 0; i < CW_COUNT(after); i++)
			if (cw_ends_with(spelling, after[i]))
				spelling[strlen(spelling) - strlen(after[i])] = '\0';
		is_shorter = strlen(spelling) < length;
	}
	return spelling;
}

static const struct cw_type *parse(struct cw_types *types, char *spelling, uint64_t room, unsigned depth);

/* `rest` follows "J9SRP" or "J9WSRP": nothing, or the target in brackets. NULL if it is anything else. */
static const struct cw_type *parse_relative(struct cw_types *types, char *rest, unsigned width, unsigned depth)
{
	if (!*rest)
		return cw_type_relative_to(cw_types_find(types, "void"), width);
	if (*rest != '(' || !cw_ends_with(rest, ")"))
		return NULL;

	rest[strlen(rest) - 1] = '\0';
	return cw_type_relative_to(parse(types, rest + 1, 0, depth + 1), width);
}

static const struct cw_type *parse(struct cw_types *types, char *spelling, uint64_t room, unsigned depth)
{
	spelling = without_qualifiers(spelling);
	if (!*spelling || depth >= CW_LIMIT_TYPE_DEPTH)
		return type_named(types, spelling);

	char *last = spelling + strlen(spelling) - 1;
	char *bracket = strchr(spelling, '[');
	if (*last == ']' && bracket) {
		*bracket = '\0';
		const struct cw_type *element = parse(types, spelling, 0, depth + 1);
		return cw_type_array_of(element, element->size ? room / element->size : 0);
	}
	if (*last == '*' || *last == '&') {
		*last = '\0';
		return pointer_to(types, parse(types, spelling, 0, depth + 1));
	}

	/* Self-relative pointers, narrow and wide. */
	const struct cw_type *relative = NULL;
	if (cw_starts_with(spelling, "J9SRP"))
		relative = parse_relative(types, spelling + strlen("J9SRP"), 4, depth);
	else if (cw_starts_with(spelling, "J9WSRP"))
		relative = parse_relative(types, spelling + strlen("J9WSRP"), types->dump->word_size, depth);
	return relative ? relative : type_named(types, spelling);
}

const struct cw_type *cw_j9_type_spelled(struct cw_types *types, char *spelling, uint64_t room)
{
	return parse(types, spelling, room, 0);
}
