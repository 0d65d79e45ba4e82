#include <jni.h>

const char *JVM_GetCPMethodNameUTF(JNIEnv *env, jclass class, jint index);

/* Entry 0 of a constant pool is never a method. */
JNIEXPORT jint Java_VmFatalError_misuse(JNIEnv *env, jclass self)
{
	return JVM_GetCPMethodNameUTF(env, self, 0) != NULL;
}
