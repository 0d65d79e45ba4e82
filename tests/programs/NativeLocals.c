/* The native half of NativeLocals.java. */
#include <jni.h>

JNIEXPORT void JNICALL Java_NativeLocals_crash(JNIEnv *env, jclass self, jstring greeting, jintArray numbers,
					       jobject nothing, jlong count)
{
	const char *characters = (*env)->GetStringUTFChars(env, greeting, NULL);
	jstring local = (*env)->NewStringUTF(env, "made in C");
	jobject global = (*env)->NewGlobalRef(env, local);
	jweak weak = (*env)->NewWeakGlobalRef(env, greeting);
	jstring deleted = (*env)->NewStringUTF(env, "gone");

	(*env)->DeleteLocalRef(env, deleted);
	*(volatile int *)0xbad =
		characters[0] + (self == numbers) + (global == weak) + (nothing == deleted) + (int)count;
}
