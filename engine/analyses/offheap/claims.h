/* What the steps of the search for owners share. */
#ifndef CW_ANALYSES_OFFHEAP_CLAIMS_H
#define CW_ANALYSES_OFFHEAP_CLAIMS_H

#include "analyses/holders/holders.h"
#include "analyses/limits/buffers.h"
#include "analyses/offheap/index.h"
#include "analyses/offheap/offheap.h"

/* Memory that one owner has: a Java object, a library's variable, a thread. */
struct cw_claim {
	enum cw_offheap_kind kind;
	uint32_t group;	 /* from 1, once they are formed */
	uint64_t object; /* the Java object, or 0 */
	uint64_t bytes, block_count;
	uint64_t addr; /* of its largest block, or of memory that is no block */

	const char *held_by;	   /* if there is no object */
	const char *what;	   /* or NULL */
	const char *field;	   /* by which Java holds it, or NULL */
	const char *small_held_by; /* if it is too small for a group of its own, it joins those with this holder */
	uint64_t largest;	   /* the size of that block */
	bool has_own_size;	   /* its bytes are not those of its blocks */
};

/* What is kept afterwards, for paths. */
struct cw_ownership {
	struct cw_block_index index;
	CW_VECTOR(struct cw_claim) claims; /* the first stands for none */
};

typedef CW_VECTOR(uint32_t) cw_block_numbers;

/* A search under way. Once `lacks_memory` is set, whatever is added is dropped. */
struct cw_search {
	struct cw_runtime *runtime;
	struct cw_offheap *offheap;
	struct cw_ownership *ownership;
	struct cw_block_index *index;
	struct cw_namer *namer; /* NULL with no Java */
	struct cw_job *job;
	bool lacks_memory;

	uint32_t vm; /* the claim of a JVM's own, or 0 */

	/* Claimed blocks whose words are yet to be read: in order, and those that go first. */
	cw_block_numbers queue, urgent;
	size_t queue_head;
	cw_block_numbers doubtful; /* blocks that only a doubtful word has pointed to so far */
	cw_block_numbers buffers;  /* claimed blocks of Java's data, where a pointer is doubtful */
	bool accepts_doubt;
	struct cw_window window;

	/* Words that wait to be looked up together, so that the waits for memory overlap. */
	struct cw_offer {
		uint64_t word, slot;
		const uint32_t *cell;
		uint32_t claim;
		uint32_t from_units; /* the size of the block that has the word, or 0 */
		bool is_doubtful;
	} offers[128];
	size_t offer_count;
};

/* In a block's `claim`: it holds only if no better one comes. */
#define CW_DOUBTFUL (UINT32_C(1) << 31)

static inline bool cw_is_claimed(const struct cw_owned_block *block)
{
	return block->claim && !(block->claim & CW_DOUBTFUL);
}

static inline struct cw_claim *cw_claim_at(const struct cw_search *search, uint32_t claim)
{
	return &search->ownership->claims.items[claim];
}

/* reach.c. Returns the claim's number, or 0 for want of memory. */
uint32_t cw_add_claim(struct cw_search *search, struct cw_claim claim);
/* Whether a pointer is to where the block's data could start: after an allocator's own header, or aligned. */
bool cw_points_at_start(const struct cw_owned_block *block, uint64_t word);
/* Gives the claim the block, and no more. */
void cw_take_block(struct cw_search *search, uint32_t claim, struct cw_owned_block *block, uint64_t slot);
/* Offers the claim the block that `word` points into, and with it all that this leads to. */
void cw_offer_word(struct cw_search *search, uint32_t claim, uint64_t word, uint64_t slot, bool is_doubtful);
/* The same where the block is known, and which of its bytes was pointed to has been judged. */
void cw_offer_start(struct cw_search *search, uint32_t claim, struct cw_owned_block *block, uint64_t slot,
		    bool is_doubtful);
/* cw_offer_word for each in [low, high). */
void cw_offer_memory(struct cw_search *search, uint32_t claim, uint64_t low, uint64_t high, bool is_doubtful);
/* Follows the pointers in the blocks that were offered and taken. The second accepts doubtful ones too. */
void cw_follow_pointers(struct cw_search *search);
void cw_follow_doubtful_pointers(struct cw_search *search);

/* The objects that the Java side looks at, from one pass over the heap. */
enum cw_object_role {
	CW_IS_ORDINARY,
	CW_IS_ZLIB_USER,   /* an Inflater or a Deflater */
	CW_IS_ZLIB_STREAM, /* its record of the z_stream, which its cleaner has too */
	CW_IS_DEALLOCATOR, /* the same for a direct buffer */
	CW_IS_SEGMENT,
	CW_IS_NETTY_CHUNK,
	CW_IS_NETTY_BUFFER,
	CW_IS_NETTY_CACHE_ENTRY,
	CW_OBJECT_ROLE_COUNT,
};

/* Starts as `{0}`. Each list is by the object's address. */
struct cw_suspects {
	cw_addresses by_role[CW_OBJECT_ROLE_COUNT];
	CW_VECTOR(struct cw_long {
		uint64_t slot, object, value;
		const struct cw_java_field *field; /* NULL for an element */
	}) longs;				   /* those that point into a used block */
};
/* objects.c. False if cancelled, or out of memory. */
bool cw_find_suspects(struct cw_search *search, struct cw_suspects *suspects, struct cw_error *error);
void cw_suspects_deinit(struct cw_suspects *suspects);

/* java.c */
bool cw_claim_for_java(struct cw_search *search, struct cw_error *error);
bool cw_is_alive(struct cw_search *search, uint64_t object);
/* netty.c. It divides the claims of the buffers that are Netty's chunks. */
void cw_claim_for_netty(struct cw_search *search, const struct cw_suspects *suspects,
			const struct cw_direct_buffers *buffers);

/* roots.c. It offers what lies outside malloc's memory and the Java heap, and follows it. */
void cw_claim_from_roots(struct cw_search *search);
/* groups.c. It also gives the blocks that are left to claims of their own. */
void cw_form_groups(struct cw_search *search);

/* C that casts a 32-bit pointer to a jlong extends its sign, as the JDK's ptr_to_jlong does. */
static inline uint64_t cw_address_in_long(const struct cw_search *search, uint64_t value)
{
	bool is_extended = search->runtime->dump->word_size == 4 && cw_sign_extend(value, 32) == (int64_t)value;
	return is_extended ? (uint32_t)value : value;
}

#endif
