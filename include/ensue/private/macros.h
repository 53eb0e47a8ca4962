/* Private: the preprocessor plumbing behind the public macros, for pedantic C11 and C++17. */
#ifndef ENSUE_PRIVATE_MACROS_H
#define ENSUE_PRIVATE_MACROS_H

#if defined(__GNUC__) && !defined(_WIN32)
#define ENS_API __attribute__((visibility("default")))
#else
#define ENS_API
#endif

#ifdef __GNUC__
#define ENS_INLINE_                static inline __attribute__((always_inline, unused))
#define ENS_UNUSED_                __attribute__((unused))
#define ENS_PRINTF_(string, first) __attribute__((format(printf, string, first)))
#define ENS_LIKELY_(condition)     __builtin_expect(!!(condition), 1)
#define ENS_ASSUME_(condition)     ((condition) ? (void)0 : __builtin_unreachable())
#define ENS_COLD_                  __attribute__((cold))
#else
#define ENS_INLINE_ static inline
#define ENS_UNUSED_
#define ENS_PRINTF_(string, first)
#define ENS_LIKELY_(condition) (condition)
#define ENS_ASSUME_(condition) ((void)0)
#define ENS_COLD_
#endif

/* ENS_NEW_ and ENS_ARRAY_OF_ give a pointer that is good to the end of the full expression. ENS_TYPED_ and
 * ENS_WRITABLE_ check a pointer's type. ENS_CALL_ gives CALL(descriptor, arguments...), and unlike ENS_NEW_ it keeps
 * a C++ temporary in a setting alive through the call. */
// clang-format off
#ifdef __cplusplus
#define ENS_BEGIN_ extern "C" {
#define ENS_END_ }
#define ENS_ASSERT_ static_assert
#define ENS_LITERAL_(T, ...) (T{__VA_ARGS__})
#define ENS_ASSIGN_(value, setting) value setting;
#define ENS_NEW_(T, ...) ENS_NEW_AS_(T, ENS_JOIN_(ens_new_, __COUNTER__), __VA_ARGS__)
#define ENS_NEW_AS_(T, value, ...) \
    ens_address_([&] { T value{}; ENS_EACH_(ENS_ASSIGN_, value, __VA_ARGS__) return value; }())
#define ENS_ARRAY_OF_(T, ...) ens_array_<T>({__VA_ARGS__})
#define ENS_THEN_(value, setting) void(value setting),
#define ENS_CALL_(CALL, arguments, T, ...) ENS_CALL_AS_(CALL, arguments, T, ENS_JOIN_(ens_new_, __COUNTER__), __VA_ARGS__)
#define ENS_CALL_AS_(CALL, arguments, T, value, ...) \
    [&] { T value{}; return ENS_EACH_(ENS_THEN_, value, __VA_ARGS__) ENS_APPLY_(CALL, &value, ENS_UNWRAP_ arguments); }()
#define ENS_TYPED_(T, ...) ens_pointer_<const T>(__VA_ARGS__)
#define ENS_WRITABLE_(T, ...) ens_pointer_<T>(__VA_ARGS__)
template <typename T> T *ens_pointer_(T *pointer) { return pointer; }
template <typename T> const T *ens_address_(const T &value) { return &value; }
template <typename T, unsigned N> const T *ens_array_(const T (&items)[N]) { return items; }
#else
#define ENS_BEGIN_
#define ENS_END_
#define ENS_ASSERT_ _Static_assert
#define ENS_LITERAL_(T, ...) ((T){__VA_ARGS__})
#define ENS_NEW_(T, ...) (&(const T){__VA_ARGS__})
#define ENS_ARRAY_OF_(T, ...) ((T const[]){__VA_ARGS__})
#define ENS_CALL_(CALL, arguments, T, ...) ENS_APPLY_(CALL, (ENS_NEW_(T, __VA_ARGS__)), ENS_UNWRAP_ arguments)
#define ENS_TYPED_(T, ...) (1 ? (__VA_ARGS__) : (const T *)0)
#define ENS_WRITABLE_(T, ...) (1 ? (__VA_ARGS__) : (T *)0)
#endif

#define ENS_JOIN_(a, b) ENS_JOIN_NOW_(a, b)
#define ENS_JOIN_NOW_(a, b) a##b
#define ENS_UNWRAP_(...) __VA_ARGS__
#define ENS_APPLY_(M, ...) M(__VA_ARGS__)
#define ENS_DESC_LAST_(desc, function, ...) function(__VA_ARGS__, desc)

#define ENS_33RD_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19, a20, a21, \
    a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, x, ...) x
#define ENS_COUNT_(...) ENS_33RD_(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, \
    15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)

/* Picks PREFIX_ALONE_ or PREFIX_MORE_, since neither language lets a macro's variable arguments be left out. */
#define ENS_ALONE_OR_MORE_(prefix, ...) ENS_JOIN_(prefix, ENS_33RD_(__VA_ARGS__, MORE_, MORE_, MORE_, MORE_, MORE_, \
    MORE_, MORE_, MORE_, MORE_, MORE_, MORE_, MORE_, MORE_, MORE_, MORE_, MORE_, MORE_, MORE_, MORE_, MORE_, MORE_, \
    MORE_, MORE_, MORE_, MORE_, MORE_, MORE_, MORE_, MORE_, MORE_, MORE_, ALONE_, 0))

/* M(c, x) for each argument x. */
#define ENS_EACH_(M, c, ...) ENS_JOIN_(ENS_EACH_, ENS_COUNT_(__VA_ARGS__))(M, c, __VA_ARGS__)
#define ENS_EACH_1(M, c, x) M(c, x)
#define ENS_EACH_2(M, c, x, ...) M(c, x) ENS_EACH_1(M, c, __VA_ARGS__)
#define ENS_EACH_3(M, c, x, ...) M(c, x) ENS_EACH_2(M, c, __VA_ARGS__)
#define ENS_EACH_4(M, c, x, ...) M(c, x) ENS_EACH_3(M, c, __VA_ARGS__)
#define ENS_EACH_5(M, c, x, ...) M(c, x) ENS_EACH_4(M, c, __VA_ARGS__)
#define ENS_EACH_6(M, c, x, ...) M(c, x) ENS_EACH_5(M, c, __VA_ARGS__)
#define ENS_EACH_7(M, c, x, ...) M(c, x) ENS_EACH_6(M, c, __VA_ARGS__)
#define ENS_EACH_8(M, c, x, ...) M(c, x) ENS_EACH_7(M, c, __VA_ARGS__)
#define ENS_EACH_9(M, c, x, ...) M(c, x) ENS_EACH_8(M, c, __VA_ARGS__)
#define ENS_EACH_10(M, c, x, ...) M(c, x) ENS_EACH_9(M, c, __VA_ARGS__)
#define ENS_EACH_11(M, c, x, ...) M(c, x) ENS_EACH_10(M, c, __VA_ARGS__)
#define ENS_EACH_12(M, c, x, ...) M(c, x) ENS_EACH_11(M, c, __VA_ARGS__)
#define ENS_EACH_13(M, c, x, ...) M(c, x) ENS_EACH_12(M, c, __VA_ARGS__)
#define ENS_EACH_14(M, c, x, ...) M(c, x) ENS_EACH_13(M, c, __VA_ARGS__)
#define ENS_EACH_15(M, c, x, ...) M(c, x) ENS_EACH_14(M, c, __VA_ARGS__)
#define ENS_EACH_16(M, c, x, ...) M(c, x) ENS_EACH_15(M, c, __VA_ARGS__)
#define ENS_EACH_17(M, c, x, ...) M(c, x) ENS_EACH_16(M, c, __VA_ARGS__)
#define ENS_EACH_18(M, c, x, ...) M(c, x) ENS_EACH_17(M, c, __VA_ARGS__)
#define ENS_EACH_19(M, c, x, ...) M(c, x) ENS_EACH_18(M, c, __VA_ARGS__)
#define ENS_EACH_20(M, c, x, ...) M(c, x) ENS_EACH_19(M, c, __VA_ARGS__)
#define ENS_EACH_21(M, c, x, ...) M(c, x) ENS_EACH_20(M, c, __VA_ARGS__)
#define ENS_EACH_22(M, c, x, ...) M(c, x) ENS_EACH_21(M, c, __VA_ARGS__)
#define ENS_EACH_23(M, c, x, ...) M(c, x) ENS_EACH_22(M, c, __VA_ARGS__)
#define ENS_EACH_24(M, c, x, ...) M(c, x) ENS_EACH_23(M, c, __VA_ARGS__)
#define ENS_EACH_25(M, c, x, ...) M(c, x) ENS_EACH_24(M, c, __VA_ARGS__)
#define ENS_EACH_26(M, c, x, ...) M(c, x) ENS_EACH_25(M, c, __VA_ARGS__)
#define ENS_EACH_27(M, c, x, ...) M(c, x) ENS_EACH_26(M, c, __VA_ARGS__)
#define ENS_EACH_28(M, c, x, ...) M(c, x) ENS_EACH_27(M, c, __VA_ARGS__)
#define ENS_EACH_29(M, c, x, ...) M(c, x) ENS_EACH_28(M, c, __VA_ARGS__)
#define ENS_EACH_30(M, c, x, ...) M(c, x) ENS_EACH_29(M, c, __VA_ARGS__)
#define ENS_EACH_31(M, c, x, ...) M(c, x) ENS_EACH_30(M, c, __VA_ARGS__)
#define ENS_EACH_32(M, c, x, ...) M(c, x) ENS_EACH_31(M, c, __VA_ARGS__)

/* An array of values and its length. ENS_VALUE uses ENS_EACH_, which cannot nest, so this has a loop of its own. */
#define ENS_VALUES_(...) \
    ENS_ARRAY_OF_(ens_value, ENS_JOIN_(ENS_VALUES_, ENS_COUNT_(__VA_ARGS__))(__VA_ARGS__)), ENS_COUNT_(__VA_ARGS__)
#define ENS_VALUES_1(x) ENS_VALUE x
#define ENS_VALUES_2(x, ...) ENS_VALUE x, ENS_VALUES_1(__VA_ARGS__)
#define ENS_VALUES_3(x, ...) ENS_VALUE x, ENS_VALUES_2(__VA_ARGS__)
#define ENS_VALUES_4(x, ...) ENS_VALUE x, ENS_VALUES_3(__VA_ARGS__)
#define ENS_VALUES_5(x, ...) ENS_VALUE x, ENS_VALUES_4(__VA_ARGS__)
#define ENS_VALUES_6(x, ...) ENS_VALUE x, ENS_VALUES_5(__VA_ARGS__)
#define ENS_VALUES_7(x, ...) ENS_VALUE x, ENS_VALUES_6(__VA_ARGS__)
#define ENS_VALUES_8(x, ...) ENS_VALUE x, ENS_VALUES_7(__VA_ARGS__)
#define ENS_VALUES_9(x, ...) ENS_VALUE x, ENS_VALUES_8(__VA_ARGS__)
#define ENS_VALUES_10(x, ...) ENS_VALUE x, ENS_VALUES_9(__VA_ARGS__)
#define ENS_VALUES_11(x, ...) ENS_VALUE x, ENS_VALUES_10(__VA_ARGS__)
#define ENS_VALUES_12(x, ...) ENS_VALUE x, ENS_VALUES_11(__VA_ARGS__)
#define ENS_VALUES_13(x, ...) ENS_VALUE x, ENS_VALUES_12(__VA_ARGS__)
#define ENS_VALUES_14(x, ...) ENS_VALUE x, ENS_VALUES_13(__VA_ARGS__)
#define ENS_VALUES_15(x, ...) ENS_VALUE x, ENS_VALUES_14(__VA_ARGS__)
#define ENS_VALUES_16(x, ...) ENS_VALUE x, ENS_VALUES_15(__VA_ARGS__)
// clang-format on

#endif
