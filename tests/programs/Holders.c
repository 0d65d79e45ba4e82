/* The native half of Holders.java. */
#include <jni.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_bool is_holding;

JNIEXPORT void JNICALL Java_Holders_holdGlobally(JNIEnv *env, jclass holders, jobject strongly, jobject weakly)
{
	(void)holders;
	(*env)->NewGlobalRef(env, strongly);
	(*env)->NewWeakGlobalRef(env, weakly);
}

JNIEXPORT void JNICALL Java_Holders_holdLocally(JNIEnv *env, jclass holders, jclass local, jclass outer, jclass locked,
						jclass thrown)
{
	(void)holders;
	(*env)->AllocObject(env, outer);
	(*env)->PushLocalFrame(env, 8);
	(*env)->AllocObject(env, local);

	jobject lock = (*env)->AllocObject(env, locked);
	(*env)->MonitorEnter(env, lock);
	(*env)->DeleteLocalRef(env, lock);

	jobject exception = (*env)->AllocObject(env, thrown);
	(*env)->Throw(env, exception);
	(*env)->DeleteLocalRef(env, exception);

	is_holding = 1;
	for (;;)
		pause();
}

JNIEXPORT jboolean JNICALL Java_Holders_isHoldingLocally(JNIEnv *env, jclass holders)
{
	(void)env, (void)holders;
	return is_holding;
}
