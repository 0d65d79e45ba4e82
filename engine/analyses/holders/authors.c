#include "analyses/holders/authors.h"

#include <string.h>

#include "model/collections.h"
#include "model/traits.h"

static bool starts_with_any(const char *name, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (cw_starts_with(name, *prefixes))
			return true;
	return false;
}

static bool is_of_jdk(const char *name)
{
	static const char *const packages[] = {
		"java.",	"javax.",	"jdk.",		 "sun.",	  "com.sun.", "com.ibm.oti.",
		"com.ibm.jit.", "com.ibm.jvm.", "com.ibm.lang.", "com.ibm.java.", "openj9.",  NULL,
	};
	return starts_with_any(name, packages);
}

static bool is_of_known_library(const char *name)
{
	/* clang-format off */
	static const char *const packages[] = {
		"akka.", "ch.qos.", "clojure.", "com.fasterxml.", "com.github.benmanes.", "com.google.common.",
		"com.google.gson.", "com.google.inject.", "com.google.protobuf.", "com.hazelcast.", "com.lmax.",
		"com.mongodb.", "com.mysql.", "com.zaxxer.", "gnu.trove.", "groovy.", "io.grpc.", "io.micrometer.",
		"io.netty.", "io.quarkus.", "io.reactivex.", "io.undertow.", "io.vertx.", "it.unimi.", "jakarta.",
		"kotlin.", "kotlinx.", "okhttp3.", "okio.", "oracle.", "org.apache.", "org.codehaus.", "org.eclipse.",
		"org.ehcache.", "org.glassfish.", "org.h2.", "org.hibernate.", "org.jboss.", "org.jctools.",
		"org.junit.", "org.postgresql.", "org.slf4j.", "org.springframework.", "reactor.", "scala.", NULL,
	};
	/* clang-format on */

	/* Programs often carry their own copy of a library under a longer name. */
	return starts_with_any(name, packages) || strstr(name, ".google.common.") || strstr(name, ".caffeine.cache.") ||
	       strstr(name, ".shaded.");
}

/* The length of "com.acme.", "org.apache.kafka." or "shop." at the start of a name; 0 for the unnamed package. */
static size_t project_length(const char *name)
{
	static const char *const hosts[] = {"com.github.", "io.github.", "org.apache.", "org.eclipse.", "com.google.",
					    "uk.co.",	   "br.com.",	 "au.com.",	"jp.co.",	NULL};
	static const char *const domains[] = {"com.", "org.", "net.", "edu.", "gov.", "dev.", "info.", NULL};
	bool starts_with_country = strcspn(name, ".") == 2;
	unsigned parts = starts_with_any(name, hosts)				 ? 3
			 : starts_with_any(name, domains) || starts_with_country ? 2
										 : 1;

	/* What starts with a capital is no package, but a class before its method. */
	const char *end = name;
	for (; parts && strchr(end, '.') && !(*end >= 'A' && *end <= 'Z'); parts--)
		end = strchr(end, '.') + 1;
	return end - name;
}

bool cw_are_of_one_project(const char *class_name, const char *other_name)
{
	size_t length = project_length(class_name);
	return length == project_length(other_name) && memcmp(class_name, other_name, length) == 0;
}

const char *cw_main_class_name(struct cw_model *model)
{
	if (!cw_model_has_values(model))
		return NULL;
	uint64_t mirror = cw_static_get(model, "sun.launcher.LauncherHelper", "appClass", CW_IGNORE_FAULT);
	const struct cw_class *class = mirror ? cw_class_mirrored_by(model, mirror) : NULL;
	return class ? class->name : NULL;
}

enum cw_author cw_author_of(const char *class_name, const char *main_class)
{
	if (is_of_jdk(class_name))
		return CW_BY_JDK;

	/* A server such as Tomcat has the main class, and is no more the programmer's for that. */
	if (is_of_known_library(class_name))
		return CW_BY_LIBRARY;
	return main_class && cw_are_of_one_project(class_name, main_class) ? CW_BY_PROGRAMMER : CW_BY_OTHER;
}

bool cw_is_named_as_container(const struct cw_class *class)
{
	static const char *const endings[] = {"Map",   "Multimap", "List",  "Set",     "Queue",	 "Deque",     "Stack",
					      "Table", "Node",	   "Entry", "Segment", "Bucket", "Reference", "Bin"};
	for (size_t i = 0; i < CW_COUNT(endings); i++)
		if (cw_ends_with(class->name, endings[i]))
			return true;
	return false;
}

bool cw_only_contains(struct cw_model *model, const struct cw_class *class)
{
	static const char *const wrappers[] = {
		"java.lang.String",
		"java.lang.AbstractStringBuilder",
		"java.io.ByteArrayOutputStream",
		"java.nio.ByteBuffer",
		"java.nio.CharBuffer",
		"java.util.Optional",
		"java.util.concurrent.atomic.AtomicReferenceArray",
	};
	for (size_t i = 0; i < CW_COUNT(wrappers); i++)
		if (strcmp(class->name, wrappers[i]) == 0)
			return true;
	if (cw_author_of(class->name, NULL) > CW_BY_LIBRARY)
		return false;

	/* Caffeine generates its nodes, and calls them PS, FWAWR and so on. */
	bool is_in_collection_package = strstr(class->name, ".common.collect.") ||
					strstr(class->name, ".common.cache.") ||
					strstr(class->name, ".caffeine.cache.");
	return is_in_collection_package || cw_is_named_as_container(class) || cw_class_is_collection(model, class);
}
