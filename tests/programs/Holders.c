/* The native half of Holders.java. */
#include <jvmti.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_bool is_holding;
static jweak contended_object;

static jvmtiEnv *agent_of(JNIEnv *env)
{
	JavaVM *vm;
	jvmtiEnv *agent;

	(*env)->GetJavaVM(env, &vm);
	if ((*vm)->GetEnv(vm, (void **)&agent, JVMTI_VERSION_1_2) != JNI_OK)
		abort();

	/* Only a static has its unnamed bits cleared. */
	static const jvmtiCapabilities wanted = {.can_tag_objects = 1, .can_suspend = 1};
	(*agent)->AddCapabilities(agent, &wanted);
	return agent;
}

JNIEXPORT void JNICALL Java_Holders_suspend(JNIEnv *env, jclass holders, jthread thread)
{
	(void)holders;
	jvmtiEnv *agent = agent_of(env);

	if ((*agent)->SuspendThread(agent, thread) != JVMTI_ERROR_NONE)
		abort();
	/* Only one agent at a time may be able to. */
	(*agent)->RelinquishCapabilities(agent, &(jvmtiCapabilities){.can_suspend = 1});
}

JNIEXPORT void JNICALL Java_Holders_holdGlobally(JNIEnv *env, jclass holders, jobject strongly, jobject weakly,
						 jobject tagged)
{
	(void)holders;
	jvmtiEnv *agent = agent_of(env);

	(*env)->NewGlobalRef(env, strongly);
	(*env)->NewWeakGlobalRef(env, weakly);
	if ((*agent)->SetTag(agent, tagged, 1) != JVMTI_ERROR_NONE)
		abort();
}

/* Makes an object and locks it. All that is left of it is a weak reference. */
static jweak lock_new(JNIEnv *env, jclass class)
{
	jobject object = (*env)->AllocObject(env, class);
	jweak weak = (*env)->NewWeakGlobalRef(env, object);

	(*env)->MonitorEnter(env, object);
	(*env)->DeleteLocalRef(env, object);
	return weak;
}

JNIEXPORT void JNICALL Java_Holders_holdLocally(JNIEnv *env, jclass holders, jclass local, jclass outer, jclass locked,
						jclass contended, jclass thrown)
{
	(void)holders;
	(*env)->AllocObject(env, outer);
	(*env)->PushLocalFrame(env, 8);
	(*env)->AllocObject(env, local);

	lock_new(env, locked);
	contended_object = lock_new(env, contended);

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

JNIEXPORT void JNICALL Java_Holders_contend(JNIEnv *env, jclass holders)
{
	(void)holders;
	(*env)->MonitorEnter(env, contended_object);
}
