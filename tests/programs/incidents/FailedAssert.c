#include <assert.h>
#include <jni.h>

static volatile int balance = -5;

JNIEXPORT jint Java_FailedAssert_withdraw(JNIEnv *env, jclass self)
{
	assert(balance >= 0);
	return balance;
}
