#include <jni.h>
#include <stdio.h>
#include <stdlib.h>

struct request {
	const char *method;
	char body[3992];
} *volatile current;

JNIEXPORT void Java_JniLeak_handle(JNIEnv *env, jclass self, jint number)
{
	current = malloc(sizeof *current);
	current->method = "GET";
	sprintf(current->body, "request %d of the day", number);
}
