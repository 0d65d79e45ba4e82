#include "pages/aliases.h"

#include "pages/tables.h"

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
	{"info class", "class $1"},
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

	{"heapdump|set heapdump|show heapdump|jmap --binaryheap", "-export hprof FILE"},
	{"+|-|!extractmemory|!findnext|findnext|!find|!findall|search", "-hex ADDR LEN, or find PATTERN"},
	{"set|show|log|cmdfile|source|open|close|cd|pwd|history|his|attach|detach|reattach|echo|verbose|assert|"
	 "versioncheck|"
	 "tokenize|hsdb|debugd|!setvm|!foreach|!do|!time|!plugins|!quit|!exit|!whatissetdepth|!rootpathverbose|"
	 "!rootpathnoverbose",
	 "-help; files are given with -cmdfile and -outfile"},
	{"!stackmap|!localmap", "-slots THREAD"},
	{"!shrc|!vmconstantpool|!dumpcontload|!analyseromclassutf8|!itablesize|dumpclass|printall|buildreplayjars",
	 "-footprint"},
	{"!snapformat|!snaptrace|!tpconfig|!walkutthreaddata|!validatetracefreequeue|!trprint|!showdumpagents|!"
	 "buildflags|"
	 "!j9extendedmethodflaginfo|jsnap|jmap|info",
	 "-summary"},
	{"!findfreedcallsites|!printfreedcallsites|!findfreedcallsite|!dumpsegmentsinlist|!findoverlappingsegments|!"
	 "walkj9pool",
	 "-allocations"},
	{"!markmap|!ac|!acforobject|!dumpsegregatedstats|!dumpalloffheapentries", "-regions"},
	{"!hashcode|!fj9objecttoj9object|!j9objecttofj9object", "-object ADDR"},
	{"!dumpstringtable|!searchstringtable|!walkinterntable", "-roots"},
	{"!findmodules|!dumpmodule|!dumppackage|!findallmodules|!findmodulebyname|!findallreads|!dumpmodulereads|"
	 "!dumpmoduleexports|!dumpallclassesinmodule|!dumpmoduledirectedexports",
	 "-objects java.lang.Module"},
	{"!dclibs", "-modules"},
	{"dis|disassemble|dumpcodecache|livenmethods|printmdo", "-whatis ADDR"},
	{"field|intconstant|longconstant", "-type NAME, or print CONSTANT"},
};

const struct cw_alias *cw_alias_at(size_t index)
{
	return index < CW_COUNT(aliases) ? &aliases[index] : NULL;
}

/* How many words the alias takes up; 0 if it does not match. */
static size_t words_matched(const char *names, const struct cw_words *words)
{
	for (; *names; names += strcspn(names, "|"), names += *names == '|') {
		const char *at = names;
		for (size_t i = 0; i < words->list.count; i++, at++) {
			size_t length = strcspn(at, " |");
			if (strlen(words->list.items[i].text) != length ||
			    strncasecmp(at, words->list.items[i].text, length) != 0)
				break;
			if (*(at += length) != ' ')
				return i + 1;
		}
	}
	return 0;
}

const struct cw_alias *cw_alias_named(const struct cw_words *words, size_t *used)
{
	for (size_t i = 0; i < CW_COUNT(aliases); i++)
		if ((*used = words_matched(aliases[i].names, words)))
			return &aliases[i];
	return NULL;
}

/* Takes corewalk's own options out of the words, and returns them for the end of a command. */
static const char *take_own_options(struct cw_words *words, struct cw_arena *arena)
{
	const char *options = "";
	size_t kept = 1;
	for (size_t i = 1; i < words->list.count; i++) {
		const struct cw_word *word = &words->list.items[i];
		const char *name =
			word->is_quoted ? "" : cw_arena_copy_bytes(arena, word->text, strcspn(word->text, "="));
		bool has_value = strcasecmp(name, "--limit") == 0 || strcasecmp(name, "--at") == 0;
		if (!has_value && strcasecmp(name, "--overwrite") != 0) {
			words->list.items[kept++] = *word;
			continue;
		}
		bool takes_next = has_value && !strchr(word->text, '=') && i + 1 < words->list.count;
		options = cw_arena_format(arena, "%s %s %s", options, word->text,
					  takes_next ? cw_quoted(arena, words->list.items[++i].text) : "");
	}
	words->list.count = kept;
	return options;
}

/* Without a peer's own options, its prefix "name:", and what follows a comma. */
static const char *argument(struct cw_request *request, const struct cw_words *words, size_t first, size_t wanted)
{
	for (size_t i = first; i < words->list.count; i++) {
		const char *text = words->list.items[i].text;
		if (text[0] == '-' || cw_starts_with(text, "sort:") || cw_starts_with(text, "gz=") || wanted--)
			continue;
		text += cw_starts_with(text, "name:") ? strlen("name:") : 0;
		return cw_quoted(&request->arena,
				 words->list.items[i].is_quoted
					 ? text
					 : cw_arena_copy_bytes(&request->arena, text, strcspn(text, ",")));
	}
	return "";
}

static struct cw_page *run_alias(struct cw_request *request, const struct cw_alias *alias, const struct cw_words *words,
				 size_t used, const char *options)
{
	const char *line = "";
	if (alias->command[0] == '-')
		return cw_request_fail(request, CW_USAGE, "%s is not supported; the nearest is: %s",
				       words->list.items->text, alias->command + 1);
	if (strcmp(alias->names, "info class") == 0 && !*argument(request, words, used, 0))
		return cw_request_forward(request, "histogram%s", options);
	for (const char *at = alias->command; *at; at++)
		line = *at == '$' ? cw_arena_format(&request->arena, "%s%s", line,
						    argument(request, words, used, *++at - '1'))
				  : cw_arena_format(&request->arena, "%s%c", line, *at);
	return cw_request_forward(request, "%s%s", line, options);
}

/* !j9x ADDR,COUNT,SIZE and A..B; mem ADDR/COUNT and A,B; x/COUNT[bhwg][xdk] ADDR. */
static struct cw_page *run_memory(struct cw_request *request, const char *name, const char *operand,
				  const char *options)
{
	uint64_t word = request->session->dump->word_size, size = word, count = 16, low, high;
	char *rest = cw_arena_copy(&request->arena, operand), *dots = strstr(rest, "..");
	bool is_range = dots || (name[0] != '!' && strchr(rest, ','));
	if (dots) {
		dots[0] = ',';
		dots[1] = ' ';
	}
	const char *start = strsep(&rest, ",/"), *second = rest ? strsep(&rest, ",") : NULL;
	if (!cw_argument_address(request, start, &low))
		return NULL;
	if (name[1] == '/') {
		char *letters;
		count = strtoull(name + 2, &letters, 10);
		count = CW_MAX(count, 1);
		size = strchr(letters, 'b')   ? 1
		       : strchr(letters, 'h') ? 2
		       : strchr(letters, 'w') ? 4
		       : strchr(letters, 'g') ? 8
					      : word;
	}
	if ((rest && !cw_argument_count(request, strsep(&rest, ","), &size)) ||
	    (second && (is_range ? !cw_argument_address(request, second + (*second == ' '), &high)
				 : !cw_argument_count(request, second + (*second == '-'), &count))))
		return NULL;
	uint64_t length = second && is_range ? high - low : count * size;
	return cw_request_forward(request, "hex 0x%" PRIx64 " %" PRIu64 " --group %" PRIu64 "%s",
				  second && *second == '-' ? low - length : low, length, size, options);
}

bool cw_alias_run(struct cw_request *request, struct cw_words *words, struct cw_page **page)
{
	const char *name = words->list.items->text;
	for (size_t i = 1; i < words->list.count && strcasecmp(name, "print") != 0; i++) {
		const struct cw_word *word = &words->list.items[i];
		if (!word->is_quoted &&
		    (strcmp(word->text, "|") == 0 || strcmp(word->text, ">") == 0 || strcmp(word->text, ">>") == 0)) {
			*page = cw_request_fail(request, CW_USAGE,
						"%s is not supported here; use the shell's, -outfile, or the \\ key",
						word->text);
			return true;
		}
	}
	if (cw_command_named(name))
		return false;
	const char *options = take_own_options(words, &request->arena),
		   *last = words->list.items[words->list.count - 1].text;
	size_t used;
	const struct cw_alias *alias = cw_alias_named(words, &used);
	bool has_operand = words->list.count > 1;
	if (alias)
		*page = run_alias(request, alias, words, used, options);
	else if (has_operand && (words_matched("!j9x|!j9xx|mem|examine", words) || strncasecmp(name, "x/", 2) == 0))
		*page = run_memory(request, name, last, options);
	else if (has_operand && name[0] == '!')
		*page = cw_request_forward(request, "print (%s *)%s%s%s", name + 1,
					   strncasecmp(last, "0x", 2) ? "0x" : "", last, options);
	else
		return false;
	return true;
}
