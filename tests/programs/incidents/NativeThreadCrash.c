#include <jni.h>
#include <pthread.h>

static void (*volatile on_event)(void);

static void *poll_events(void *unused)
{
	on_event();
	return NULL;
}

JNIEXPORT jint Java_NativeThreadCrash_start(JNIEnv *env, jclass self)
{
	pthread_t thread;
	return pthread_create(&thread, NULL, poll_events, NULL) || pthread_join(thread, NULL);
}
