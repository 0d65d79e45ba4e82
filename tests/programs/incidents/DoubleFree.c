#include <jni.h>
#include <stdlib.h>

static void *volatile buffer;

__attribute__((noinline)) static void release(void)
{
	free(buffer);
}

JNIEXPORT jint Java_DoubleFree_close(JNIEnv *env, jclass self)
{
	buffer = malloc(40);
	release();
	release();
	return 0;
}
