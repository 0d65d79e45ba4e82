/* Names of files, hosts and resources. */
#include <inttypes.h>

#include "analyses/values/speller.h"
#include "base/limits.h"

/* A String, or the bytes of a path as the system has them. */
void cw_spell_text_field(struct cw_speller *speller, uint64_t addr, const char *field)
{
	struct cw_inspector *inspector = &speller->inspector;
	struct cw_object text = cw_inspect_object(inspector, cw_spell_get(speller, addr, field));
	if (!text.class)
		return;
	if (text.class->element != 'B') {
		cw_spell_string(speller, text.addr);
		return;
	}

	uint64_t length = cw_inspect_length(inspector, &text);
	for (uint64_t i = 0; i < length && cw_speller_goes_on(speller); i++) {
		char byte = (char)cw_inspect_element(inspector, &text, i);
		if (byte)
			cw_text_add_bytes(speller->text, &byte, 1);
		else
			cw_text_add_character(speller->text, 0);
	}
}

/* Nothing, and false, if the field is null. */
static bool add_part(struct cw_speller *speller, uint64_t addr, const char *before, const char *field,
		     const char *after)
{
	uint64_t string = cw_spell_get(speller, addr, field);
	if (!string)
		return false;

	cw_spell_add(speller, before);
	cw_spell_string(speller, string);
	cw_spell_add(speller, after);
	return true;
}

static void add_server(struct cw_speller *speller, uint64_t uri)
{
	cw_spell_add(speller, "//");
	add_part(speller, uri, "", "userInfo", "@");

	CW_SCOPED(cw_text_deinit) struct cw_text host = {0};
	struct cw_inspector *inspector = &speller->inspector;
	cw_string_read(inspector->model, cw_spell_get(speller, uri, "host"), CW_LIMIT_NAME_BYTES, &host,
		       &inspector->fault);
	const char *name = cw_text_string(&host);
	bool needs_brackets = strchr(name, ':') && name[0] != '[';
	cw_text_printf(speller->text, needs_brackets ? "[%s]" : "%s", name);

	int64_t port = cw_spell_signed(speller, uri, "port");
	if (port != -1)
		cw_text_printf(speller->text, ":%" PRId64, port);
}

/* One that resolve() or normalize() made has no string until it is asked for one. */
void cw_spell_uri(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	if (add_part(speller, addr, "", "string", ""))
		return;

	add_part(speller, addr, "", "scheme", ":");
	if (!cw_spell_get(speller, addr, "path")) {
		cw_spell_text_field(speller, addr, "schemeSpecificPart");
	} else {
		if (cw_spell_get(speller, addr, "host"))
			add_server(speller, addr);
		else
			add_part(speller, addr, "//", "authority", "");
		add_part(speller, addr, "", "path", "");
		add_part(speller, addr, "?", "query", "");
	}
	add_part(speller, addr, "#", "fragment", "");
}

/* URLStreamHandler.toExternalForm. */
void cw_spell_url(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	cw_spell_text_field(speller, addr, "protocol");
	cw_spell_add(speller, ":");

	size_t start = speller->text->length;
	add_part(speller, addr, "//", "authority", "");
	if (speller->text->length == start + strlen("//"))
		cw_text_truncate(speller->text, start);

	add_part(speller, addr, "", "path", "");
	add_part(speller, addr, "?", "query", "");
	add_part(speller, addr, "#", "ref", "");
}

/* Java writes all eight groups, even those that are zero. */
static void add_ipv6(struct cw_speller *speller, uint64_t holder)
{
	enum { ADDRESS_BYTES = 16 };
	struct cw_inspector *inspector = &speller->inspector;
	struct cw_object bytes = cw_inspect_object(inspector, cw_spell_get(speller, holder, "ipaddress"));
	for (unsigned i = 0; i < ADDRESS_BYTES; i += 2) {
		unsigned high = (uint8_t)cw_inspect_element(inspector, &bytes, i);
		unsigned low = (uint8_t)cw_inspect_element(inspector, &bytes, i + 1);
		cw_text_printf(speller->text, "%s%x", i ? ":" : "", high << 8 | low);
	}

	if (cw_spell_get(speller, holder, "scope_ifname"))
		add_part(speller, holder, "%", "scope_ifname->name", "");
	else if (cw_spell_get(speller, holder, "scope_id_set"))
		cw_text_printf(speller->text, "%%%" PRId64, cw_spell_signed(speller, holder, "scope_id"));
}

static void add_host(struct cw_speller *speller, uint64_t addr, bool brackets_ipv6)
{
	add_part(speller, addr, "", "holder->hostName", "");
	cw_spell_add(speller, "/");

	if (cw_inspect_field(&speller->inspector, addr, "holder6")) {
		cw_spell_add(speller, brackets_ipv6 ? "[" : "");
		add_ipv6(speller, cw_spell_get(speller, addr, "holder6"));
		cw_spell_add(speller, brackets_ipv6 ? "]" : "");
		return;
	}

	uint32_t bits = (uint32_t)cw_spell_get(speller, addr, "holder->address");
	cw_text_printf(speller->text, "%u.%u.%u.%u", bits >> 24, bits >> 16 & 255, bits >> 8 & 255, bits & 255);
}

void cw_spell_inet_address(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	add_host(speller, addr, false);
}

void cw_spell_socket_address(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	enum { FIRST_WITH_BRACKETS = 14 };
	bool is_modern = cw_java_release(speller->inspector.model) >= FIRST_WITH_BRACKETS;

	uint64_t host = cw_spell_get(speller, addr, "holder->addr");
	if (host)
		add_host(speller, host, is_modern);
	else
		add_part(speller, addr, "", "holder->hostname", is_modern ? "/<unresolved>" : "");
	cw_text_printf(speller->text, ":%" PRId64, cw_spell_signed(speller, addr, "holder->port"));
}
