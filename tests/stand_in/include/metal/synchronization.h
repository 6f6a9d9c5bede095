// Barriers, fences and atomics. Threads change places only before a volatile load, so a volatile
// load and the store after it are one step.
#pragma once

namespace metal {

enum class mem_flags { mem_none = 0, mem_device = 1, mem_threadgroup = 2, mem_texture = 4 };
constexpr mem_flags operator|(mem_flags a, mem_flags b) { return mem_flags(int(a) | int(b)); }

enum memory_order { memory_order_relaxed, memory_order_seq_cst };
enum thread_scope {
  thread_scope_thread,
  thread_scope_simdgroup,
  thread_scope_threadgroup,
  thread_scope_device
};

inline void threadgroup_barrier(mem_flags flags) { __stand_in_barrier(0, int(flags), 0); }
inline void simdgroup_barrier(mem_flags flags) { __stand_in_warp_barrier(0, int(flags)); }

inline void atomic_thread_fence(mem_flags flags, memory_order order,
                                thread_scope scope = thread_scope_device) {
  if (order == memory_order_seq_cst && scope != thread_scope_thread)
    __stand_in_fence(int(flags), scope != thread_scope_simdgroup);
}

template <class T>
struct atomic {
  static_assert(__is_one_of<T, int, uint, bool, float>(), "no such atomic type");
  T __value;

  atomic() = default;
  atomic(const atomic&) = delete;
  void operator=(const atomic&) = delete;
};
using atomic_int = atomic<int>;
using atomic_uint = atomic<uint>;
using atomic_bool = atomic<bool>;
using atomic_float = atomic<float>;

#define __RELAXED(order) \
  __attribute__((enable_if(order == memory_order_relaxed, "atomics must be relaxed")))

#define __ATOMIC_UPDATE(space, name, allowed, updated)                                         \
  template <class T>                                                                           \
  __If<allowed, T> atomic_##name##_explicit(volatile space atomic<T>* object, __If<true, T> b, \
                                            memory_order order) __RELAXED(order) {             \
    T a = object->__value;                                                                     \
    object->__value = updated;                                                                 \
    return a;                                                                                  \
  }

#define __ATOMICS(space, exists)                                                                   \
  template <class T>                                                                               \
  __If<exists, T> atomic_load_explicit(const volatile space atomic<T>* object, memory_order order) \
      __RELAXED(order) {                                                                           \
    return object->__value;                                                                        \
  }                                                                                                \
  template <class T>                                                                               \
  __If<exists> atomic_store_explicit(volatile space atomic<T>* object, __If<true, T> value,        \
                                     memory_order order) __RELAXED(order) {                        \
    object->__value = value;                                                                       \
  }                                                                                                \
  template <class T>                                                                               \
  __If<exists, bool> atomic_compare_exchange_weak_explicit(                                        \
      volatile space atomic<T>* object, thread __If<true, T>* expected, __If<true, T> desired,     \
      memory_order success, memory_order failure) __RELAXED(success) __RELAXED(failure) {          \
    T found = object->__value;                                                                     \
    bool same = __bits_of(found) == __bits_of(*expected);                                          \
    if (same) object->__value = desired;                                                           \
    *expected = found;                                                                             \
    return same;                                                                                   \
  }                                                                                                \
  __ATOMIC_UPDATE(space, exchange, exists, b)                                                      \
  __ATOMIC_UPDATE(space, fetch_add, exists && !__is_same(T, bool), a + b)                          \
  __ATOMIC_UPDATE(space, fetch_sub, exists && !__is_same(T, bool), a - b)                          \
  __ATOMIC_UPDATE(space, fetch_min, __is_integer<T>(), min(a, b))                                  \
  __ATOMIC_UPDATE(space, fetch_max, __is_integer<T>(), max(a, b))                                  \
  __ATOMIC_UPDATE(space, fetch_and, __is_integer<T>(), (a & b))                                    \
  __ATOMIC_UPDATE(space, fetch_or, __is_integer<T>(), a | b)                                       \
  __ATOMIC_UPDATE(space, fetch_xor, __is_integer<T>(), a ^ b)

// Metal 3 has atomic floats only in device memory.
__ATOMICS(device, true)
__ATOMICS(threadgroup, !__is_same(T, float))

}  // namespace metal
