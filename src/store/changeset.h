/* What the rest of the library needs of changesets, beyond the API. */
#ifndef ENSUE_STORE_CHANGESET_H
#define ENSUE_STORE_CHANGESET_H

#include "store/store.h"

/* One that reports any attempt to add to it. */
ens_changes *ens_create_refusing_changes(Store *store);

/* Frees what the world's changesets hold, so that each can then only be destroyed. */
void ens_orphan_changesets(Store *store);

#endif
