#include "pages/aliases.h"

#include "pages/tables.h"
#include "pages/usage.h"

/* The first match wins, so a longer name comes before one that it starts with. */
static const struct cw_alias aliases[] = {
	{"context|!context|!coreinfo|!gpinfo|!findvm|info proc|info process|info sys|info system", "summary"},
	{"info thread *|info thread all|!threads stack|!nativestacks|!nstack|jstack --mixed|pstack", "stack --native"},
	{"info thread", "stack --native $1"},
	{"!threads stackslots|!threads monitors|!threads flags|!threads search|!threads|thread -a|!vthreads",
	 "threads"},
	{"jstack|where -a", "stack"},
	{"!stack|where|thread|!continuationstack|!jitstack", "stack $1"},
	{"!stackslots|!continuationstackslots|!jitstackslots", "slots $1"},
	{"threadcontext -v|threadcontext", "registers $1"},
	{"deadlock|!monitors deadlock", "deadlocks"},
	{"info lock|!monitors", "locks"},
	{"!j9object|!flatobject", "object $1"},
	{"!fj9object", "object decompress($1)"},
	{"x/j|inspect|!sym|findsym|symbol", "go $1"},
	{"printas", "print ($1*)$2"},
	{"!whatis|findpc|!jitmetadatafrompc|!findmethodfrompc|!findheader", "whatis $1"},
	{"hexdump", "hex $1 $2"},
	{"jhisto|jmap --histo|!objectsizeinfo", "histogram"},
	{"info class", "class $1", .if_bare = "histogram"},
	{"!classforname|!romclassforname", "classes $1"},
	{"!allclasses", "classes"},
	{"!dumpallclassloaders|!classloaderssummary|jmap --clstats", "loaders"},
	{"!j9statics|printstatics", "statics $1"},
	{"!j9classshape", "class $1"},
	{"!dumpramclasslinear|!j9vtables|!constantpool", "ramclass $1"},
	{"!dumpromclasslinear|!dumpromclass|!cpdescription|!queryromclass", "romclass $1"},
	{"!dumpallromclasslinear|!dumpallramclasslinear|!romclasssummary|!ramclasssummary", "footprint"},
	{"!methodforname", "methods $1"},
	{"!bytecodes|!dumprommethod -a|!dumprommethod|jdis", "bytecode $1"},
	{"!findinstances", "objects $1 --subclasses"},
	{"scanoops", "objects --from $1 --to $2"},
	{"info heap|!dumpallregions|universe|g1regiondetails|jmap --heap", "regions"},
	{"!gccheck|!vmcheck", "check"},
	{"!rootpathfind|!strongrootpathfind|!rootpathfindall|!strongrootpathfindall", "path $1"},
	{"!anyrootpathfind|!weakrootpathfind|!anyrootpathfindall|!weakrootpathfindall|!isobjectalive",
	 "path $1 --weak"},
	{"!objectrefs|revptrs|!findstackvalue", "referrers $1"},
	{"!find ascii|!findall ascii", "find $1 --text"},
	{"!find u8|!findall u8", "find $1 --size 1"},
	{"!find u16|!findall u16", "find $1 --size 2"},
	{"!find u32|!findall u32", "find $1 --size 4"},
	{"!find u64|!find udata|!find pointer|!findall u64|!findall udata|!findall pointer", "find $1 --size 8"},
	{"search heap|search rawheap|search codecache|search threads|findptr", "find $1"},
	{"!findpattern", "find $1 --bytes"},
	{"info mod|info sym", "modules"},
	{"info mmap|pmap|!ranges", "maps"},
	{"info memory|!nativememinfo|!dumpallsegments", "memory"},
	{"!findallcallsites|!printallcallsites", "allocations"},
	{"!findcallsite", "allocations $1"},
	{"sysprops|jinfo --sysprops", "properties"},
	{"jinfo|!runtimesettings", "flags"},
	{"vmstructsdump", "types"},
	{"dumpheap|jmap --binaryheap --dumpfile", "export hprof $1"},
	{"!j9help", "help"},

	{"heapdump|set heapdump|show heapdump|jmap --binaryheap", .nearest = "export hprof FILE"},
	{"+|-|!extractmemory|!findnext|findnext|!find|!findall|search", .nearest = "hex ADDR LEN, or find PATTERN"},
	{"set|show|log|cmdfile|source|open|close|cd|pwd|history|his|attach|detach|reattach|echo|verbose|assert|"
	 "versioncheck|"
	 "tokenize|hsdb|debugd|!setvm|!foreach|!do|!time|!plugins|!quit|!exit|!whatissetdepth|!rootpathverbose|"
	 "!rootpathnoverbose",
	 .nearest = "help; files are given with -cmdfile and -outfile"},
	{"!stackmap|!localmap", .nearest = "slots THREAD"},
	{"!shrc|!vmconstantpool|!dumpcontload|!analyseromclassutf8|!itablesize|dumpclass|printall|buildreplayjars",
	 .nearest = "footprint"},
	{"!snapformat|!snaptrace|!tpconfig|!walkutthreaddata|!validatetracefreequeue|!trprint|!showdumpagents|!"
	 "buildflags|"
	 "!j9extendedmethodflaginfo|jsnap|jmap|info",
	 .nearest = "summary"},
	{"!findfreedcallsites|!printfreedcallsites|!findfreedcallsite|!dumpsegmentsinlist|!findoverlappingsegments|!"
	 "walkj9pool",
	 .nearest = "allocations"},
	{"!markmap|!ac|!acforobject|!dumpsegregatedstats|!dumpalloffheapentries", .nearest = "regions"},
	{"!hashcode|!fj9objecttoj9object|!j9objecttofj9object", .nearest = "object ADDR"},
	{"!dumpstringtable|!searchstringtable|!walkinterntable", .nearest = "roots"},
	{"!findmodules|!dumpmodule|!dumppackage|!findallmodules|!findmodulebyname|!findallreads|!dumpmodulereads|"
	 "!dumpmoduleexports|!dumpallclassesinmodule|!dumpmoduledirectedexports",
	 .nearest = "objects java.lang.Module"},
	{"!dclibs", .nearest = "modules"},
	{"dis|disassemble|dumpcodecache|livenmethods|printmdo", .nearest = "whatis ADDR"},
	{"field|intconstant|longconstant", .nearest = "type NAME, or print CONSTANT"},
};

const struct cw_alias *cw_alias_at(size_t index)
{
	return index < CW_COUNT(aliases) ? &aliases[index] : NULL;
}

/* How many words one name takes up; 0 if it does not match. */
static size_t match_name(const char *name, const struct cw_words *words)
{
	for (size_t i = 0; i < words->list.count; i++) {
		const char *word = words->list.items[i].text;
		size_t length = strcspn(name, " |");
		if (strlen(word) != length || strncasecmp(name, word, length) != 0)
			return 0;
		if (name[length] != ' ')
			return i + 1;
		name += length + 1;
	}
	return 0;
}

/* The same for the first that matches, of several joined by '|'. */
static size_t match_names(const char *names, const struct cw_words *words)
{
	for (;;) {
		size_t used = match_name(names, words);
		const char *bar = strchr(names, '|');
		if (used || !bar)
			return used;
		names = bar + 1;
	}
}

const struct cw_alias *cw_alias_named(const struct cw_words *words, size_t *used)
{
	for (size_t i = 0; i < CW_COUNT(aliases); i++) {
		*used = match_names(aliases[i].names, words);
		if (*used)
			return &aliases[i];
	}
	return NULL;
}

/* Takes corewalk's own options out of the words, and returns them for the end of a command. */
static const char *take_own_options(struct cw_words *words, struct cw_arena *arena)
{
	CW_SCOPED(cw_text_deinit) struct cw_text options = {0};
	size_t kept = 1;

	for (size_t i = 1; i < words->list.count; i++) {
		const struct cw_word *word = &words->list.items[i];
		const char *name = cw_or_empty(cw_option_name(word, arena));
		bool has_value = strcasecmp(name, "limit") == 0 || strcasecmp(name, "at") == 0;
		if (!has_value && strcasecmp(name, "overwrite") != 0) {
			words->list.items[kept++] = *word;
			continue;
		}

		cw_text_printf(&options, " %s ", word->text);
		bool value_is_next = has_value && !strchr(word->text, '=') && i + 1 < words->list.count;
		if (value_is_next) {
			i++;
			cw_text_add(&options, cw_quoted(arena, words->list.items[i].text));
		}
	}
	words->list.count = kept;
	return cw_arena_copy(arena, cw_text_string(&options));
}

static bool is_peers_option(const char *text)
{
	return text[0] == '-' || cw_starts_with(text, "sort:") || cw_starts_with(text, "gz=");
}

/* Quoted, and without a peer's prefix "name:" and what follows a comma. */
static const char *plain_argument(const struct cw_word *word, struct cw_arena *arena)
{
	const char *text = word->text;
	if (cw_starts_with(text, "name:"))
		text += strlen("name:");
	if (!word->is_quoted)
		text = cw_arena_copy_bytes(arena, text, strcspn(text, ","));
	return cw_quoted(arena, text);
}

/* The alias's name takes up the first `used` words. */
static struct cw_page *run_alias(struct cw_request *request, const struct cw_alias *alias, const struct cw_words *words,
				 size_t used, const char *options)
{
	if (!alias->command)
		return cw_request_fail(request, CW_USAGE, "%s is not supported; the nearest is: %s",
				       words->list.items[0].text, alias->nearest);

	const char *arguments[] = {"", ""};
	size_t count = 0;
	for (size_t i = used; i < words->list.count && count < CW_COUNT(arguments); i++)
		if (!is_peers_option(words->list.items[i].text))
			arguments[count++] = plain_argument(&words->list.items[i], &request->arena);

	CW_SCOPED(cw_text_deinit) struct cw_text line = {0};
	for (const char *at = !count && alias->if_bare ? alias->if_bare : alias->command; *at; at++) {
		if (*at == '$') {
			at++;
			cw_text_add(&line, arguments[*at - '1']);
		} else {
			cw_text_add_bytes(&line, at, 1);
		}
	}
	return cw_request_forward(request, "%s%s", cw_text_string(&line), options);
}

struct memory_view {
	uint64_t low, length;
	uint64_t count, size; /* of the units */
};

/* What follows "x/": a count, a letter for the size, and others that make no difference here. */
static void parse_examine_format(const char *format, struct memory_view *view)
{
	char *letters;
	uint64_t count = strtoull(format, &letters, 10);
	view->count = CW_MAX(count, 1);

	static const char sizes[] = "bhwg";
	for (unsigned shift = 0; sizes[shift]; shift++) {
		if (strchr(letters, sizes[shift])) {
			view->size = 1U << shift;
			return;
		}
	}
}

/* The second part of the operand: the end of a range, or a count, which goes backwards if it has a minus. */
static bool parse_extent(struct cw_request *request, const char *text, bool is_range, struct memory_view *view)
{
	bool goes_back = text[0] == '-';
	if (is_range) {
		uint64_t high;
		if (!cw_argument_address(request, text[0] == ' ' ? text + 1 : text, &high))
			return false;
		view->length = high - view->low;
	} else {
		if (!cw_argument_count(request, goes_back ? text + 1 : text, &view->count))
			return false;
		view->length = view->count * view->size;
	}

	if (goes_back)
		view->low -= view->length;
	return true;
}

/* DDR's !j9x ADDR,COUNT,SIZE and A..B; clhsdb's mem ADDR/COUNT and A,B; jdmpview's x/COUNT[bhwg][xdk] ADDR. */
static struct cw_page *run_memory(struct cw_request *request, const char *name, const char *operand,
				  const char *options)
{
	char *rest = cw_arena_copy(&request->arena, operand);
	char *dots = strstr(rest, "..");
	bool is_range = dots || (name[0] != '!' && strchr(rest, ','));
	if (dots) {
		dots[0] = ',';
		dots[1] = ' ';
	}
	const char *start = strsep(&rest, ",/");
	const char *extent = strsep(&rest, ",");
	const char *size = strsep(&rest, ",");

	struct memory_view view = {.count = 16, .size = request->session->dump->word_size};
	if (!cw_argument_address(request, start, &view.low))
		return NULL;
	if (name[1] == '/')
		parse_examine_format(name + strlen("x/"), &view);
	if (size && !cw_argument_count(request, size, &view.size))
		return NULL;

	view.length = view.count * view.size;
	if (extent && !parse_extent(request, extent, is_range, &view))
		return NULL;
	return cw_request_forward(request, "hex 0x%" PRIx64 " %" PRIu64 " --group %" PRIu64 "%s", view.low, view.length,
				  view.size, options);
}

/* In DDR, the name of any structure is a command. */
static struct cw_page *run_structure(struct cw_request *request, const char *type, const char *address,
				     const char *options)
{
	const char *prefix = strncasecmp(address, "0x", 2) == 0 ? "" : "0x";
	return cw_request_forward(request, "print (%s *)%s%s%s", type, prefix, address, options);
}

static bool reads_memory(const struct cw_words *words)
{
	return match_names("!j9x|!j9xx|mem|examine", words) || strncasecmp(words->list.items[0].text, "x/", 2) == 0;
}

bool cw_alias_is_meant(struct cw_words *words, struct cw_arena *arena)
{
	take_own_options(words, arena);
	bool takes_operand = reads_memory(words) || words->list.items[0].text[0] == '!';
	return cw_alias_named(words, &(size_t){0}) || (takes_operand && words->list.count >= 2);
}

bool cw_alias_run(struct cw_request *request, struct cw_words *words, struct cw_page **page)
{
	const char *options = take_own_options(words, &request->arena);
	size_t used;
	const struct cw_alias *alias = cw_alias_named(words, &used);
	if (alias) {
		*page = run_alias(request, alias, words, used, options);
		return true;
	}
	if (words->list.count < 2)
		return false;

	const char *name = words->list.items[0].text;
	const char *operand = words->list.items[words->list.count - 1].text;
	if (reads_memory(words))
		*page = run_memory(request, name, operand, options);
	else if (name[0] == '!')
		*page = run_structure(request, name + 1, operand, options);
	else
		return false;
	return true;
}
