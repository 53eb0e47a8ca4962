/* Saves: a world's state as portable bytes, which later versions of a game can still load. All are for the host. */
#ifndef ENSUE_SAVES_H
#define ENSUE_SAVES_H

#include "ensue/base.h"

ENS_BEGIN_

/* Bytes that the library writes. Start with a zeroed one, and reuse it to reuse its memory. It can outlive the world
 * that filled it, but not that world's allocator. */
typedef struct ens_buffer {
    unsigned char *bytes;
    size_t size;
    size_t capacity_;
    ens_allocator allocator_;
} ens_buffer;

/* Leaves it zeroed. */
ENS_API void ens_free_buffer(ens_buffer *buffer);

/* Flushes, and replaces the buffer's contents with a save; or on failure, with nothing. Equal states give equal bytes.
 * It holds no history and no settings. */
ENS_API ens_status ens_save(ens_world *world, ens_buffer *buffer);

/* Writes PATH.saving, syncs it to the disk and renames it, so a failure or a crash leaves the old file whole. Only one
 * process at a time may save to a path. */
ENS_API ens_status ens_save_file(ens_world *world, const char *path);

typedef struct ens_load_desc {
    /* If it is set, data that has no place or does not fit is left out, and this is told once of each kind of loss,
     * such as "Stats.luck has no place in the rulebook". It must not call the library. */
    void (*on_loss)(const char *message, void *user);
    void *user;

    size_t max_bytes; /* for the file, and for the memory that its state takes; 1 GiB by default */
} ens_load_desc;

/* Replaces the world's state, writes that await a flush included, and empties its history. It runs migrations, but no
 * rules. The bytes are not trusted: any failure leaves the world as it was. `desc` may be NULL. It cannot be called
 * inside a transaction or preview.
 *
 * Everything is matched by name. New fields take their defaults, and a number moves to any kind that holds it
 * exactly. */
ENS_API ens_status ens_load(ens_world *world, const void *bytes, size_t size, const ens_load_desc *desc);
ENS_API ens_status ens_load_file(ens_world *world, const char *path, const ens_load_desc *desc);

/* Upgrades say what became of older saves' data. Each belongs to a version, from 1 up, and applies to saves of earlier
 * ones. A rulebook's version is that of its last upgrade, or 0. Declare them in order, and keep them for good.
 *
 * A name is "Type", "Type.field", "Enum.VALUE", "prefab orc", "bundle thorns", "rule sting", "dice loot" or
 * "phase strike", as it stood after the upgrades before. A field or value cannot move to another type. */
ENS_API ens_status ens_rename(ens_rulebook *book, uint32_t version, const char *from, const char *to);

/* A field that held a dropped value or prefab takes its default, and a list loses that item. Timers, attachments,
 * waiting events and choices go with the event, ens_every or bundle that they were of. */
ENS_API ens_status ens_drop(ens_rulebook *book, uint32_t version, const char *name);

/* Runs once all the data is in, after all renames and drops, and after the earlier migrations. Its world is the one
 * being loaded, with the real one's user pointer. It may read and write, no rule reacts, and any error fails the load.
 * To reshape a type, rename it to an old struct that the rulebook still defines, and move the data across. */
typedef void ens_migration_fn(ens_world *world, void *user);
ENS_API ens_status ens_migrate(ens_rulebook *book, uint32_t version, ens_migration_fn *migrate, void *user);

ENS_END_

#endif
