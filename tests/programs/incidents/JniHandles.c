#include <jni.h>
#include <stdlib.h>

struct image {
	JNIEnv *env;
	char *pixels;
};

JNIEXPORT jlong Java_JniHandles_decode(JNIEnv *env, jclass self)
{
	struct image *image = malloc(sizeof *image);
	*image = (struct image){env, malloc(40000)};
	return (jlong)image;
}
