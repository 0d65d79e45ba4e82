#include <jni.h>
#include <stdio.h>

static volatile int port = 7070;

JNIEXPORT jint Java_JniFatalError_connect(JNIEnv *env, jclass self)
{
	char message[80];
	snprintf(message, sizeof message, "no licence for port %d", port);
	(*env)->FatalError(env, message);
	return 0;
}
