#include <jni.h>

static int parse_nested(int depth)
{
	volatile char token[64] = {(char)depth};
	return parse_nested(depth + 1) + token[0];
}

JNIEXPORT jint Java_NativeOverflow_parse(JNIEnv *env, jclass self)
{
	return parse_nested(0);
}
