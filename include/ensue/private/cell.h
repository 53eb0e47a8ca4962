/* Private: what the macros of cells expand to. */
#ifndef ENSUE_PRIVATE_CELL_H
#define ENSUE_PRIVATE_CELL_H

#include "ensue/cells.h"

/* It is no kind of field, so a component cannot have one. */
ENS_INLINE_ ens_field_type_ ens_field_type_of_ens_string_(void) {
    return ENS_LITERAL_(ens_field_type_, (ens_field_kind)ENS_CELL_STRING, NULL);
}

/* Braces would refuse, in C++, a conversion that narrows. */
#ifdef __cplusplus
#define ENS_CELL_VALUE_(Type, value) ens_address_<Type>(value)
#else
#define ENS_CELL_VALUE_(Type, value) ENS_ARRAY_OF_(Type, value)
#endif

#define ENS_CELL_KIND_(Type) ((ens_cell_kind)ENS_FIELD_TYPE_(Type).kind)

ENS_INLINE_ ens_cell ens_compute_(ens_site_ site, ens_cell_kind kind, const ens_view_desc *desc) {
    return ens_compute_raw(site.hub, site.world, kind, desc);
}

ENS_INLINE_ ens_token ens_bind_(ens_site_ site, const ens_view_desc *desc) {
    return ens_bind_raw(site.hub, site.world, desc);
}

#endif
