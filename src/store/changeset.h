#ifndef ENSUE_STORE_CHANGESET_H
#define ENSUE_STORE_CHANGESET_H

#include "store/store.h"

/* Frees what the world's changesets hold, so that each can then only be destroyed. */
void ens_orphan_changesets(Store *store);

#endif
