/*
 * The matching of two dominator trees. A branch is all the objects, in both dumps, that are reached by one run of field
 * names, map keys and classes. Branching out gives those one step further down.
 */
#ifndef CW_ANALYSES_GROWTH_BRANCHES_H
#define CW_ANALYSES_GROWTH_BRANCHES_H

#include "analyses/growth/ownership.h"
#include "analyses/growth/views.h"

struct cw_member {
	uint64_t addr;
	uint32_t node;
};

/* How a branch hangs from the one above. */
enum cw_joint {
	CW_JOINT_FIELD,
	CW_JOINT_KEY,
	CW_JOINT_ITEMS,	  /* of one class, in a collection or an array */
	CW_JOINT_STATICS, /* the members are classes of one name */
	CW_JOINT_UNNAMED, /* of one class, where the dump or the VM has no name for the reference */
	CW_JOINT_SHARED,  /* of one class, owned by the branch above though held by several things beneath it */
};

struct cw_branch {
	enum cw_joint joint;
	const char *label; /* the field, the key as it is written, or the class */
	enum cw_tenure tenure;

	CW_VECTOR(struct cw_member) members[CW_SIDES];
	uint64_t bytes[CW_SIDES];
	struct cw_member heaviest[CW_SIDES];
	/* Of a field of one object: what it holds without owning it. */
	struct cw_member borrowed[CW_SIDES];

	/* These are known once it has branched out. */
	bool has_entries;
	uint64_t entries[CW_SIDES];
	const char *item_class; /* of its entries, if they have one; else NULL */
	bool shares_items;	/* it owns few of them */
};

/* Starts as `{0}`. */
struct cw_branches {
	CW_VECTOR(struct cw_branch *) list;
	struct cw_name_table by_identity;
	struct cw_arena arena;
};
void cw_branches_deinit(struct cw_branches *branches);

struct cw_matching {
	struct cw_growth_work *work;
	struct cw_matched_side {
		struct cw_owned_tree ownership;
		struct cw_edge_reader reader;
		uint8_t *is_placed;	  /* by node: it is in a branch */
		const char **class_names; /* the stable ones, by cw_class.index; filled in as they are wanted */
		CW_VECTOR(struct cw_member) heavy_shared; /* of the branches with CW_JOINT_SHARED below the top */
	} sides[CW_SIDES];
	struct cw_arena arena;

	bool has_names;		    /* both dumps have fields and values */
	uint64_t least_bytes;	    /* that are worth following */
	unsigned tree_passes_left;  /* each reads a whole tree */
	bool has_moved, lacks_room; /* after a move, what has been matched so far is out of date */
};

/* branches.c */
const char *cw_matched_class_name(struct cw_matching *matching, enum cw_side side, const struct cw_class *class);
/* Finds or adds one. Branches of one joint and label are told apart by `aspect`. */
struct cw_branch *cw_branch_for(struct cw_branches *branches, enum cw_joint joint, const char *label,
				const char *aspect);
/* It does nothing to an object that is in some branch already. */
void cw_branch_add(struct cw_matching *matching, struct cw_branch *branch, enum cw_side side, struct cw_member member);
/* Whether most of the change in its bytes comes from its having more or fewer members. */
bool cw_changed_in_number(const struct cw_matching *matching, const struct cw_branch *branch);
/* Where a single object owns something in one dump and only borrows it in the other, it is made the owner in both. */
void cw_even_out(struct cw_matching *matching, const struct cw_branch *branch, const struct cw_branch *child);

/* fields.c */
void cw_branch_out_top(struct cw_matching *matching, struct cw_branches *children);
/* False, with the chain's links among the members, if it is a chain or tree that has changed in their number. */
bool cw_branch_out_fields(struct cw_matching *matching, struct cw_branch *branch, struct cw_branches *children);

/* For a collection: the fields that the program has added in a subclass. */
void cw_branch_out_added_fields(struct cw_matching *matching, struct cw_branch *branch, struct cw_branches *children);

/*
 * risen.c. Each sets `has_moved` if it finds anything. The first puts the `heavy_shared` at the top, since which object
 * above them dominates them is a matter of chance.
 */
void cw_raise_shared(struct cw_matching *matching);
void cw_lower_risen(struct cw_matching *matching, const struct cw_branches *top);

/* items.c. False, having done nothing, unless its heaviest member is a collection or an array of references. */
bool cw_branch_out_items(struct cw_matching *matching, struct cw_branch *branch, struct cw_branches *children);

#endif
