#include <jni.h>

JNIEXPORT jint Java_JniMisuse_measure(JNIEnv *env, jclass self)
{
	return (*env)->GetStringLength(env, NULL) + 1;
}
