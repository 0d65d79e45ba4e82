/* Whose code a class is. A name that the programmer wrote says more than any in a library. No dump records that. */
#ifndef CW_ANALYSES_HOLDERS_AUTHORS_H
#define CW_ANALYSES_HOLDERS_AUTHORS_H

#include "model/classes.h"

/* The more telling come later. */
enum cw_author {
	CW_BY_JDK,
	CW_BY_LIBRARY, /* a well-known one */
	CW_BY_OTHER,   /* the programmer, or a library that is not known here */
	CW_BY_PROGRAMMER,
};

/* The name of the class that the launcher started, or NULL. It lives as long as the model. */
const char *cw_main_class_name(struct cw_model *model);
/* By the name of a class, which may be followed by that of a method and no further dot. `main_class` may be NULL. */
enum cw_author cw_author_of(const char *class_name, const char *main_class);
/* Whether the packages of two classes begin alike, as com.acme.web and com.acme.billing do. */
bool cw_are_of_one_project(const char *class_name, const char *other_name);
/* Whether it is a collection, a part of one, or a mere wrapper, of the JDK or of a well-known library. */
bool cw_only_contains(struct cw_model *model, const struct cw_class *class);
/* Whether its name says so, whoever wrote it. */
bool cw_is_named_as_container(const struct cw_class *class);

#endif
