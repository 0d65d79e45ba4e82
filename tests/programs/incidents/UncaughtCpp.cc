#include <jni.h>
#include <stdexcept>
#include <string>

namespace shop
{
struct Missing : std::out_of_range {
	using std::out_of_range::out_of_range;
};

__attribute__((noinline)) int find(int item)
{
	throw Missing("no such item: " + std::to_string(item));
}
} // namespace shop

extern "C" JNIEXPORT jint Java_UncaughtCpp_load(JNIEnv *, jclass)
{
	return shop::find(42);
}
