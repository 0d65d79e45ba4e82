#include <jni.h>

struct item {
	char name[24];
	int cents;
} *volatile found;

__attribute__((noinline)) static int price_of(const struct item *item)
{
	return item->cents;
}

JNIEXPORT jint Java_JniNull_price(JNIEnv *env, jclass self)
{
	return price_of(found) + 1;
}
