/* A legend: the description in a save, with the place in today's rulebook of each thing that it names. */
#ifndef ENSUE_HISTORY_LEGEND_H
#define ENSUE_HISTORY_LEGEND_H

#include "history/encoder.h"

/* In place of a label of today's. What has no place is a loss, but only if any data uses it. */
#define DROPPED  NOWHERE
#define NO_PLACE (NOWHERE - 1)

typedef struct SavedLabels {
    const char *enumeration; /* its name, if it is one */
    const char **names;
    uint32_t *places;
    uint32_t count;
    uint8_t table;
} SavedLabels;

typedef struct SavedField {
    ens_field_desc desc;
    SavedLabels *labels;         /* or NULL */
    const ens_field_desc *place; /* or NULL */
    bool is_retyped;             /* it has a namesake, which cannot hold its kind */
    bool may_lose;               /* it was dropped, or its loss has been told */
} SavedField;

typedef struct SavedType {
    const char *name;
    SavedField *fields;
    uint32_t field_count;
    uint8_t kind, space;
    const Type *place; /* or NULL */
    bool is_exact;     /* its rows are the very bytes of today's values, and any bytes will do */
    bool has_parcels;
} SavedType;

typedef struct Legend {
    const Memory *source;
    Arena memory;
    Names told; /* the losses so far */
    uint32_t version;
    SavedLabels tables[ENUM_LABELS];
    SavedType *types;
    bool *knows_every; /* by today's rule number: the save was made with this ens_every, on the same aspect */
} Legend;

/* Its memory comes from the store, and must be freed even if this fails. */
bool ens_read_legend(Reader *in, Store *store, Legend *legend);

void ens_free_legend(Legend *legend);

/* The name by which an upgrade would refer to a label. */
void ens_name_label(const SavedLabels *labels, uint32_t label, char name[UPGRADE_NAME]);

#endif
