#include <jni.h>
#include <stdlib.h>

struct entry {
	struct entry *next;
	char *text;
} * remembered;

JNIEXPORT void Java_JniCache_remember(JNIEnv *env, jclass self)
{
	struct entry *entry = malloc(sizeof *entry);
	*entry = (struct entry){remembered, malloc(4000)};
	remembered = entry;
}
