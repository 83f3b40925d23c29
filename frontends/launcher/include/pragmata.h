/* Questions about the processor, and memory accesses with cache policies. */

#ifndef PRAGMATA_H
#define PRAGMATA_H

#ifdef __cplusplus
extern "C" {
#endif

/* The compiler replaces each call of these. */
int __pragmata_query_supports(const char *feature);
int __pragmata_query_processor_is(const char *processor);
int __pragmata_query_invocable(const char *intrinsic);
void __pragmata_cache(const volatile void *address, const char *macro,
                      const char *policies);

#ifdef __cplusplus
}
#endif

/* Each takes a string literal. A name of another target is false. The branch of
 * an `if` that the answer guards may use the features that it proves. */
#define pragmata_supports __pragmata_query_supports
#define pragmata_processor_is __pragmata_query_processor_is
#define pragmata_invocable __pragmata_query_invocable

#ifdef __cplusplus
#define PRAGMATA_VALUE_TYPE(object) __remove_cv(__typeof__(object))
#else
#define PRAGMATA_VALUE_TYPE(object) __typeof_unqual__(object)
#endif

/* The last arguments are policies, as in `level(0, uncached)`. */
#define pragmata_load(address, ...)                                            \
  __extension__({                                                              \
    __typeof__(&*(address)) __pragmata_from = (address);                       \
    PRAGMATA_VALUE_TYPE(*__pragmata_from) __pragmata_loaded;                   \
    {                                                                          \
      __pragmata_cache(__pragmata_from, "pragmata_load", #__VA_ARGS__);        \
      __pragmata_loaded = *__pragmata_from;                                    \
    }                                                                          \
    __pragmata_loaded;                                                         \
  })

#define pragmata_store(address, value, ...)                                    \
  __extension__({                                                              \
    __typeof__(&*(address)) __pragmata_to = (address);                         \
    PRAGMATA_VALUE_TYPE(*__pragmata_to) __pragmata_stored = (value);           \
    {                                                                          \
      __pragmata_cache(__pragmata_to, "pragmata_store", #__VA_ARGS__);         \
      *__pragmata_to = __pragmata_stored;                                      \
    }                                                                          \
    (void)0;                                                                   \
  })

#define pragmata_prefetch(address, ...)                                        \
  __extension__({                                                              \
    const void *__pragmata_line = (address);                                   \
    {                                                                          \
      __pragmata_cache(__pragmata_line, "pragmata_prefetch", #__VA_ARGS__);    \
      __builtin_prefetch(__pragmata_line);                                     \
    }                                                                          \
    (void)0;                                                                   \
  })

#endif
