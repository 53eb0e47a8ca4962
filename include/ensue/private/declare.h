/* Private: how a declaration becomes a struct, a key and a description, and how values of it are written. */
#ifndef ENSUE_PRIVATE_DECLARE_H
#define ENSUE_PRIVATE_DECLARE_H

#include "ensue/types.h"

#include <string.h>

/* A key is 40 bits of the name's hash above the type's size, so a struct of the wrong size finds no column. The name is
 * padded with zeros and read as whole words, which lets optimisers fold all of this to a constant. */
ENS_INLINE_ uint64_t ens_mix_word_(uint64_t hash, const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 29;
}

ENS_INLINE_ ens_type ens_make_type_(const char *padded_name, size_t size) {
    uint64_t hash = ens_mix_word_(ens_mix_word_(1, padded_name), padded_name + 8);
    hash = ens_mix_word_(ens_mix_word_(hash, padded_name + 16), padded_name + 24);
    hash = ens_mix_word_(ens_mix_word_(hash, padded_name + 32), padded_name + 40);
    return ENS_LITERAL_(ens_type, hash << 24 | UINT64_C(1) << 63 | size, padded_name);
}

#define ENS_SIZE_OF_(type) ((size_t)((type).key & ENS_MAX_SIZE))
#define ENS_NO_TYPE_       ENS_LITERAL_(ens_type, 0, NULL)

typedef struct ens_field_type_ {
    ens_field_kind kind;
    const ens_enum_desc *enumeration;
} ens_field_type_;

// clang-format off
#define ENS_FIELD_TYPE_(Type) ens_field_type_of_##Type##_()
#define ENS_PLAIN_FIELD_TYPE_(Type, kind) \
    ENS_INLINE_ ens_field_type_ ens_field_type_of_##Type##_(void) { \
        return ENS_LITERAL_(ens_field_type_, ENS_FIELD_##kind, NULL); \
    }
ENS_PLAIN_FIELD_TYPE_(bool, BOOL)
ENS_PLAIN_FIELD_TYPE_(_Bool, BOOL)
ENS_PLAIN_FIELD_TYPE_(char, UINT8)
ENS_PLAIN_FIELD_TYPE_(int, INT32)
ENS_PLAIN_FIELD_TYPE_(unsigned, UINT32)
ENS_PLAIN_FIELD_TYPE_(int8_t, INT8)
ENS_PLAIN_FIELD_TYPE_(int16_t, INT16)
ENS_PLAIN_FIELD_TYPE_(int32_t, INT32)
ENS_PLAIN_FIELD_TYPE_(int64_t, INT64)
ENS_PLAIN_FIELD_TYPE_(uint8_t, UINT8)
ENS_PLAIN_FIELD_TYPE_(uint16_t, UINT16)
ENS_PLAIN_FIELD_TYPE_(uint32_t, UINT32)
ENS_PLAIN_FIELD_TYPE_(uint64_t, UINT64)
ENS_PLAIN_FIELD_TYPE_(float, FLOAT)
ENS_PLAIN_FIELD_TYPE_(double, DOUBLE)
ENS_PLAIN_FIELD_TYPE_(ens_entity, ENTITY)
ENS_PLAIN_FIELD_TYPE_(ens_prefab, PREFAB)
ENS_PLAIN_FIELD_TYPE_(ens_timer, TIMER)
ENS_PLAIN_FIELD_TYPE_(ens_attachment, ATTACHMENT)
ENS_PLAIN_FIELD_TYPE_(ens_text, TEXT)

#define ENS_QUOTE_(unused, x) #x,
#define ENS_DECLARE_ENUM_(Name, ...) \
    typedef enum Name { __VA_ARGS__ } Name; \
    ENS_UNUSED_ static inline ens_field_type_ ens_field_type_of_##Name##_(void) { \
        static const char *const ens_values_[] = {ENS_EACH_(ENS_QUOTE_, 0, __VA_ARGS__)}; \
        static const ens_enum_desc ens_enum_ = {#Name, ens_values_, ENS_COUNT_(__VA_ARGS__)}; \
        return ENS_LITERAL_(ens_field_type_, ENS_FIELD_ENUM, &ens_enum_); \
    } \
    ENS_ASSERT_(sizeof(Name) == sizeof(int32_t), "an enum must take four bytes")

/* Each form of a field becomes M(Owner, watched, Type, name, member, is_list, count, initial). ENS_INNER_FIELD_
 * opens the field inside an ENS_WATCHED, since a macro cannot call itself. */
#define ENS_FIELD_(c, field) ENS_FIELD_OPEN_(ENS_UNWRAP_ c, 0, ENS_UNWRAP_ field)
#define ENS_FIELD_OPEN_(...) ENS_JOIN_(ENS_FIELD_OF_, ENS_COUNT_(__VA_ARGS__))(__VA_ARGS__)
#define ENS_FIELD_OF_5(M, O, w, Type, name) M(O, w, Type, name, Type name, 0, 0, NULL)
#define ENS_FIELD_OF_6(M, O, w, Type, name, initial) M(O, w, Type, name, Type name, 0, 0, ENS_ARRAY_OF_(Type, initial))
#define ENS_FIELD_OF_7(M, O, w, form, Type, name, count) form##FIELD_(M, O, w, Type, name, count)
#define ENS_FIELD_OF_8(M, O, w, form, field, a, b, c) ENS_INNER_FIELD_(M, O, 1, ENS_UNWRAP_ field)
#define ENS_INNER_FIELD_(...) ENS_JOIN_(ENS_FIELD_OF_, ENS_COUNT_(__VA_ARGS__))(__VA_ARGS__)
#define ENS_ARRAY_FIELD_(M, O, w, Type, name, count) M(O, w, Type, name, Type name[count], 0, count, NULL)
#define ENS_LIST_FIELD_(M, O, w, Type, name, count) M(O, w, Type, name, ens_list name, 1, 0, NULL)

#define ENS_MEMBER_(O, w, Type, name, member, is_list, count, initial) member;
#define ENS_WEIGHT_(O, w, Type, name, member, is_list, count, initial) + ((count) > 0 ? 100 : 1)
#define ENS_DESCRIBE_(O, w, Type, name, member, is_list, count, initial) \
    ens_field_(#name, ENS_FIELD_TYPE_(Type), is_list, count, offsetof(O, name), initial, w),

/* ens_field_count_of_NAME_ is out of reach for a type with an array, whose elements can be named one by one. */
#define ENS_DECLARE_(kind, ...) ENS_ALONE_OR_MORE_(ENS_DECLARE_, __VA_ARGS__)(kind, __VA_ARGS__)
#define ENS_DECLARE_ALONE_(kind, Name) \
    typedef struct Name { char empty_; } Name; \
    ENS_DECLARE_FUNCTIONS_(kind, Name, 0, 0, NULL)
#define ENS_DECLARE_MORE_(kind, Name, ...) \
    typedef struct Name { ENS_EACH_(ENS_FIELD_, (ENS_MEMBER_, Name), __VA_ARGS__) } Name; \
    enum { ens_field_count_of_##Name##_ = 0 ENS_EACH_(ENS_FIELD_, (ENS_WEIGHT_, Name), __VA_ARGS__) }; \
    ENS_DECLARE_FUNCTIONS_(kind, Name, sizeof(Name), ENS_COUNT_(__VA_ARGS__), \
                           (ENS_ARRAY_OF_(ens_field_desc, ENS_EACH_(ENS_FIELD_, (ENS_DESCRIBE_, Name), __VA_ARGS__))))
#define ENS_DECLARE_FUNCTIONS_(kind, Name, size, count, fields) \
    ENS_INLINE_ ens_type ens_type_of_##Name##_(void) { \
        static const char ens_name_[ENS_MAX_TYPE_NAME + 1] = #Name; \
        return ens_make_type_(ens_name_, size); \
    } \
    ENS_UNUSED_ static inline ens_status ens_define_##Name##_(ens_rulebook *ens_book_) { \
        return ens_define_declared_(ens_book_, \
                                    ENS_ARRAY_OF_(ens_type_desc, ENS_LITERAL_(ens_type_desc, #Name, kind, fields, count, size))); \
    } \
    ENS_ASSERT_(sizeof #Name <= ENS_MAX_TYPE_NAME + 1 && sizeof(Name) <= ENS_MAX_SIZE, #Name " is too long or too large")

typedef ens_status (*ens_definer_)(ens_rulebook *book);
#define ENS_DEFINER_(unused, Type) ens_define_##Type##_,
#define ENS_DEFINE_(book, ...) \
    ens_define_each_(book, ENS_ARRAY_OF_(ens_definer_, ENS_EACH_(ENS_DEFINER_, 0, __VA_ARGS__)), ENS_COUNT_(__VA_ARGS__))

#define ENS_LIST_TYPE_(unused, Type) ENS_TYPE(Type),
#define ENS_TYPES_(...) ENS_LITERAL_(ens_types, {ENS_EACH_(ENS_LIST_TYPE_, 0, __VA_ARGS__)})

/* The settings, one a line, tell the library which fields were named. With all of them named it need not look. */
#define ENS_LINE_(unused, setting) #setting "\n"
#define ENS_VALUE_ALONE_(Type) ENS_LITERAL_(ens_value, ENS_TYPE(Type), NULL, NULL)
#define ENS_VALUE_MORE_(Type, ...) \
    ENS_LITERAL_(ens_value, ENS_TYPE(Type), ENS_NEW_(Type, __VA_ARGS__), \
                 ENS_COUNT_(__VA_ARGS__) == ens_field_count_of_##Type##_ ? NULL : ENS_EACH_(ENS_LINE_, 0, __VA_ARGS__))

#define ENS_PREFAB_CALL_(desc, book, ...) ens_define_prefab_raw(book, desc, __VA_ARGS__)
#define ENS_PREFAB_(arguments, ...) ENS_CALL_(ENS_PREFAB_CALL_, arguments, ens_prefab_desc, .name = __VA_ARGS__)
#define ENS_DEFINE_PREFAB_ALONE_(book, desc) ENS_PREFAB_((book, NULL, 0), ENS_UNWRAP_ desc)
#define ENS_DEFINE_PREFAB_MORE_(book, desc, ...) ENS_PREFAB_((book, ENS_VALUES_(__VA_ARGS__)), ENS_UNWRAP_ desc)

#define ENS_DEFINE_PHASE_ALONE_(book, name) ens_define_phase_raw(book, name, NULL, 0)
#define ENS_DEFINE_PHASE_MORE_(book, name, ...) \
    ens_define_phase_raw(book, name, ENS_ARRAY_OF_(ens_type, ENS_EACH_(ENS_LIST_TYPE_, 0, __VA_ARGS__)), \
                         ENS_COUNT_(__VA_ARGS__))

/* A field's offset and size, and the address of a value converted to its type. */
#define ENS_FIELD_BYTES_(Type, field, value) \
    ENS_OFFSET_(Type, field), sizeof(((Type *)0)->field), ENS_CONVERT_(((Type *)0)->field, value)
#ifdef __cplusplus
/* g++ refuses a variable index in offsetof, so this measures from a made-up address that is never read. */
#define ENS_OFFSET_(Type, field) (reinterpret_cast<uintptr_t>(&reinterpret_cast<Type *>(4096)->field) - 4096)
template <typename T> struct ens_plain_ { using type = T; };
template <typename T> struct ens_plain_<T &> { using type = T; };
#define ENS_CONVERT_(field, value) ens_address_<typename ens_plain_<decltype(field)>::type>(value)
#else
#define ENS_OFFSET_(Type, field) offsetof(Type, field)
typedef struct ens_box_ { unsigned char bytes[8]; } ens_box_;
#define ENS_BOXED_TYPES_(M) \
    M(_Bool, bool) M(char, char) M(signed char, schar) M(unsigned char, uchar) M(short, short) \
    M(unsigned short, ushort) M(int, int) M(unsigned, uint) M(long, long) M(unsigned long, ulong) M(long long, llong) \
    M(unsigned long long, ullong) M(float, float) M(double, double) M(ens_entity, entity) M(ens_prefab, prefab) \
    M(ens_timer, timer) M(ens_attachment, attachment) M(ens_text, text) M(ens_list, list)
#define ENS_BOXER_(Type, name) \
    ENS_INLINE_ const void *ens_box_##name##_(Type value, ens_box_ *box) { return memcpy(box, &value, sizeof value); }
#define ENS_BOXER_CASE_(Type, name) , Type: ens_box_##name##_
ENS_BOXED_TYPES_(ENS_BOXER_)
#define ENS_CONVERT_(field, value) ENS_CHOOSE_((field) ENS_BOXED_TYPES_(ENS_BOXER_CASE_))(value, &(ens_box_){{0}})
#define ENS_CHOOSE_(...) _Generic(__VA_ARGS__)
#endif
// clang-format on

ENS_BEGIN_

ENS_API ens_status ens_define_declared_(ens_rulebook *book, const ens_type_desc *desc);

ENS_INLINE_ ens_field_desc ens_field_(const char *name, ens_field_type_ type, bool is_list, uint32_t count,
                                      size_t offset, const void *initial, bool watched) {
    ens_field_kind no_kind = (ens_field_kind)0;
    return ENS_LITERAL_(ens_field_desc, name, is_list ? ENS_FIELD_LIST : type.kind, is_list ? type.kind : no_kind,
                        type.enumeration, count, (uint32_t)offset, initial, watched);
}

ENS_INLINE_ ens_status ens_define_each_(ens_rulebook *book, const ens_definer_ *definers, int count) {
    ens_status first = ENS_OK;
    for (int i = 0; i < count; i++) {
        ens_status status = definers[i](book);
        if (first == ENS_OK) first = status;
    }
    return first;
}

ENS_END_

#endif
