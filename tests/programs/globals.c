/* A native program with known globals, built as C and as C++. It crashes three calls deep. */
#include <stdint.h>

enum colour { RED, GREEN = 5, BLUE = -1 };
typedef struct node {
	struct node *next;
	const char *name;
	unsigned low : 3;
	int middle : 9;
	enum colour colour;
	union {
		uint32_t whole;
		uint8_t parts[4];
	};
	double grid[2][3];
} node_t;

static node_t last = {0, "last", 1, 2, BLUE};
node_t first = {&last, "first", 5, -7, GREEN, {0x01020304}, {{0, 0, 0}, {0, 0, 2.5}}};

#ifdef __cplusplus
namespace shop
{
struct Named {
	const char *name = "base";
};
struct Priced {
	long cents = 1999;
};
class Item : public Named, public Priced
{
      public:
	static int made;
	bool is_sold = true;
};
int Item::made = 3;
Item item;
} // namespace shop
#endif

static void inner(volatile int *nowhere)
{
	*nowhere = 1;
}

static void outer(void)
{
	inner((volatile int *)0xbad);
}

int main(void)
{
	outer();
	return 0;
}
