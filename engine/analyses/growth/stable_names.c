#include "analyses/growth/stable_names.h"

#include "analyses/threads/groups.h"
#include "base/scope.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"

/* After each of these, a generator puts a serial number, a hash or random letters. */
static const char *const generator_marks[] = {
	"$$Lambda",
	"$Proxy",
	".GeneratedMethodAccessor",
	".GeneratedConstructorAccessor",
	".GeneratedSerializationConstructorAccessor",
	"CGLIB$$",
	"ByGuice$$",
	"$ByteBuddy$",
	"$HibernateProxy$",
	"$MockitoMock$",
	"_$$_jvst",
	"_$$_javassist",
};

/* How much of the name, without its brackets, is the same in every run. */
static size_t stable_length(const char *name, size_t length)
{
	/* A hidden class ends with its address, or in Java 8 with a hash, after a slash. */
	length = CW_MIN(length, strcspn(name, "/"));

	for (size_t i = 0; i < CW_COUNT(generator_marks); i++) {
		const char *mark = strstr(name, generator_marks[i]);
		if (!mark)
			continue;

		/* A programmer's own Server$ProxyHandler is no proxy. */
		const char *end = mark + strlen(generator_marks[i]);
		bool needs_number = strcmp(generator_marks[i], "$Proxy") == 0;
		if (!needs_number || strspn(end, DIGITS))
			length = CW_MIN(length, (size_t)(end - name));
	}
	return length;
}

const char *cw_stable_class_name(const char *name, struct cw_arena *arena)
{
	static const char proxy_module[] = "jdk.proxy";
	const char *prefix = "";
	if (cw_starts_with(name, proxy_module)) {
		prefix = proxy_module;
		name += strlen(proxy_module);
		name += strspn(name, DIGITS);
	}

	size_t element_length = strcspn(name, "[");
	return cw_arena_format(arena, "%s%.*s%s", prefix, (int)stable_length(name, element_length), name,
			       name + element_length);
}

/* The length of the hash or UUID that starts here; 0 if none does. */
static size_t identifier_length(const char *at)
{
	enum { SHORTEST_HASH = 6, UUID_LENGTH = 36 };
	if (strspn(at, HEX_DIGITS "-") >= UUID_LENGTH)
		return UUID_LENGTH;

	size_t length = strspn(at, HEX_DIGITS);
	return length >= SHORTEST_HASH && strcspn(at, DIGITS) < length ? length : 0;
}

const char *cw_stable_thread_name(const char *name, struct cw_arena *arena)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	for (const char *at = name; *at;) {
		bool starts_word = at == name || strchr(" -_@#:[(/.", at[-1]);
		size_t varying = starts_word ? identifier_length(at) : 0;
		cw_text_add_bytes(&text, varying ? "*" : at, 1);
		at += CW_MAX(varying, 1);
	}
	return cw_thread_name_pattern(cw_text_string(&text), arena);
}
