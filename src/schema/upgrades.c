/* What became of the names in older saves. */
#include "schema/schema.h"

#include <stdio.h>

const char *ens_label_prefix(unsigned table) {
    static const char prefixes[ENUM_LABELS + 1][8] = {
        [PREFAB_LABELS] = "prefab ", [RULE_LABELS] = "rule ", [BUNDLE_LABELS] = "bundle ", [PHASE_LABELS] = "phase "};
    return prefixes[table];
}

/* How much of a name says what it belongs to: "prefab " or "Stats.", or nothing for a type. */
static size_t scope_length(const char *name) {
    size_t length = strcspn(name, " .");
    return name[length] ? length + 1 : 0;
}

static bool is_scope(const char *name, size_t length) {
    if (!length || name[length - 1] == '.') return length != 1 && length <= ENS_MAX_NAME + 1;
    bool known = strncmp(name, "dice ", length) == 0;
    for (unsigned table = PREFAB_LABELS; table <= PHASE_LABELS; table++)
        known |= strncmp(name, ens_label_prefix(table), length) == 0;
    return known;
}

static ens_status check_name(ens_rulebook *book, const char *name) {
    size_t scope = name ? scope_length(name) : 0;
    if (is_scope(name, scope)) return ens_check_name(&book->reporter, "upgrade", name ? name + scope : NULL);
    return ens_report(&book->reporter, ENS_ERROR_INVALID,
                      "\"%s\" is no Type, Type.field or Enum.VALUE, and does not start with prefab, bundle, rule, dice "
                      "or phase",
                      name);
}

static ens_status add_upgrade(ens_rulebook *book, Upgrade upgrade) {
    ens_status status = ens_may_define(book, "upgrade");
    if (status) return status;
    if (upgrade.version < MAX(version_of(book), 1)) {
        return ens_report(&book->reporter, ENS_ERROR_INVALID,
                          "an upgrade has version %u, but versions start at 1, and come in order",
                          (unsigned)upgrade.version);
    }
    if ((upgrade.from && !(upgrade.from = keep_name(book, upgrade.from))) ||
        (upgrade.to && !(upgrade.to = keep_name(book, upgrade.to))) ||
        !array_reserve(&book->memory, &book->upgrades, 1)) {
        return ENS_ERROR_MEMORY;
    }
    book->upgrades.items[book->upgrades.count++] = upgrade;
    return ENS_OK;
}

ens_status ens_rename(ens_rulebook *book, uint32_t version, const char *from, const char *to) {
    ens_status status = check_name(book, from);
    if (status || (status = check_name(book, to))) return status;
    size_t scope = scope_length(from);
    if (scope != scope_length(to) || strncmp(from, to, scope) != 0) {
        return ens_report(&book->reporter, ENS_ERROR_INVALID,
                          "\"%s\" cannot become \"%s\": a rename changes only the last part of a name", from, to);
    }
    return add_upgrade(book, (Upgrade){.version = version, .from = from, .to = to});
}

ens_status ens_drop(ens_rulebook *book, uint32_t version, const char *name) {
    ens_status status = check_name(book, name);
    return status ? status : add_upgrade(book, (Upgrade){.version = version, .from = name});
}

ens_status ens_migrate(ens_rulebook *book, uint32_t version, ens_migration_fn *migrate, void *user) {
    if (!migrate) return ens_report(&book->reporter, ENS_ERROR_INVALID, "ens_migrate: the callback is NULL");
    return add_upgrade(book, (Upgrade){.version = version, .migrate = migrate, .user = user});
}

bool ens_upgrade_name(const ens_rulebook *book, uint32_t version, char name[UPGRADE_NAME]) {
    for (uint32_t i = 0; i < book->upgrades.count; i++) {
        const Upgrade *upgrade = &book->upgrades.items[i];
        if (upgrade->version <= version || !upgrade->from) continue;
        size_t length = strlen(upgrade->from);
        if (strncmp(name, upgrade->from, length) != 0) continue;

        /* What happens to a type or an enum happens to its members. */
        if (name[length] && (name[length] != '.' || scope_length(upgrade->from))) continue;
        if (!upgrade->to) return false;
        char renamed[UPGRADE_NAME];
        (void)snprintf(renamed, sizeof renamed, "%s%s", upgrade->to, name + length);
        memcpy(name, renamed, sizeof renamed);
    }
    return true;
}
