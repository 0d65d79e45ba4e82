#include <jni.h>

static volatile int total = 12, count;

JNIEXPORT jint Java_DivideByZero_average(JNIEnv *env, jclass self)
{
	return total / count;
}
