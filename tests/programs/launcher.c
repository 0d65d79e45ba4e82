/* A program that embeds a JVM, and aborts once that has started. */
#include <jni.h>
#include <stdlib.h>

int main(void)
{
	JavaVMOption options[] = {{.optionString = "-Xmx16m"},
				  {.optionString = "-XX:+UseSerialGC"},
				  {.optionString = "-Xint"},
				  {.optionString = "-XX:CompressedClassSpaceSize=8m"},
				  {.optionString = "-XX:ReservedCodeCacheSize=8m"}};
	JavaVMInitArgs arguments = {
		.version = JNI_VERSION_1_8, .nOptions = sizeof options / sizeof *options, .options = options};
	JavaVM *vm;
	void *environment;

	if (JNI_CreateJavaVM(&vm, &environment, &arguments) == JNI_OK)
		abort();
	return 1;
}
