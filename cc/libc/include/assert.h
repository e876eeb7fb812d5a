/* Assertions. Each inclusion looks at NDEBUG afresh. */
#undef assert

#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
void __assertion_failed(const char *, const char *, int, const char *);
#define assert(condition) ((condition) ? (void)0 : __assertion_failed(#condition, __FILE__, __LINE__, __func__))
#endif

#define static_assert _Static_assert
