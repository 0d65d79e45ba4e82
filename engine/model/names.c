/* The names of Java's types: as a class file has them (The Java Virtual Machine Specification, 4.2 and 4.3), and as
 * people do. */
#include <string.h>

#include "model/classes.h"

/* Returns what follows the name. */
static const char *add_dotted(struct cw_text *text, const char *name, size_t length)
{
	size_t start = text->length;
	cw_text_add_bytes(text, name, length);

	for (size_t i = 0; i < length; i++) {
		if (name[i] != '/' && name[i] != '+')
			continue;

		/* A hidden class ends with its address: after a slash in Java and OpenJ9, after a plus in HotSpot. */
		if (cw_starts_with(name + i + 1, "0x"))
			text->bytes[start + i] = '/';
		else if (name[i] == '/')
			text->bytes[start + i] = '.';
	}
	return name + length;
}

void cw_type_name_from_internal(struct cw_text *text, const char *internal)
{
	if (internal[0] == '[')
		cw_type_name_from_descriptor(text, internal);
	else
		add_dotted(text, internal, strlen(internal));
}

const char *cw_type_name_from_descriptor(struct cw_text *text, const char *descriptor)
{
	static const char letters[] = "ZBCSIJFDV";
	static const char *const names[] = {"boolean", "byte",	"char",	  "short", "int",
					    "long",    "float", "double", "void"};

	size_t dimensions = strspn(descriptor, "[");
	const char *at = descriptor + dimensions, *letter = *at ? strchr(letters, *at) : NULL;
	if (letter)
		cw_text_add(text, names[letter - letters]);
	else if (*at == 'L')
		at = add_dotted(text, at + 1, strcspn(at + 1, ";"));
	else
		cw_text_add(text, "?");

	while (dimensions--)
		cw_text_add(text, "[]");
	return at + (*at != '\0');
}

const char *cw_short_class_name(const char *name)
{
	const char *dot = strrchr(name, '.');
	return dot ? dot + 1 : name;
}

unsigned cw_primitive_size(char descriptor)
{
	switch (descriptor) {
	case 'J':
	case 'D':
		return 8;
	case 'I':
	case 'F':
		return 4;
	case 'C':
	case 'S':
		return 2;
	default:
		return 1;
	}
}
