// Blocks of a C++ program: some that a variable holds, one that only a frame does, and many that nothing does.
#include <cstdlib>
#include <cstring>

namespace shop {
struct Item {
	virtual ~Item() = default;
	char name[190];
};
struct Receipt {
	virtual ~Receipt() = default;
	char lines[190];
};

struct Parcel {
	virtual ~Parcel() = default;
	void *wrapping = calloc(1, 3000);
};

struct Shelf {
	Shelf *next;
	char goods[992];
} *shelves;

void *volatile tills[4000]; // its first page is in the program's file, and the others are not
} // namespace shop

void *volatile last;

int main()
{
	void *volatile basket = calloc(1, 300000);
	for (int i = 0; i < 1000; i++)
		shop::shelves = new shop::Shelf{shop::shelves};
	for (int i = 0; i < 3000; i++)
		last = i % 3 ? (void *)new shop::Item() : new shop::Receipt();
	for (int i = 0; i < 100; i++)
		last = new shop::Parcel;
	for (auto &till : shop::tills)
		till = calloc(1, 104);
	last = malloc(1);
	abort();
}
