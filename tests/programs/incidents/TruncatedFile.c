#include <fcntl.h>
#include <jni.h>
#include <sys/mman.h>
#include <unistd.h>

JNIEXPORT jint Java_TruncatedFile_readRecord(JNIEnv *env, jclass self)
{
	int file = open("records.dat", O_RDWR | O_CREAT, 0600);
	if (ftruncate(file, 1 << 20))
		return -1;

	const char *records = mmap(NULL, 1 << 20, PROT_READ, MAP_SHARED, file, 0);
	return ftruncate(file, 4096) ? -1 : records[0x80010];
}
