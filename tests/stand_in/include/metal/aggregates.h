// Arrays, and matrices as storage: columns that can be built, indexed and copied.
#pragma once

namespace metal {

template <class T, size_t N>
struct array {
  T __elements[N];

  constexpr size_t size() const { return N; }
  __INDEXING(T)
};

template <class T, int Columns, int Rows = Columns>
struct matrix {
  using __Column = vec<T, Rows>;
  __Column __columns[Columns];

  matrix() = default;
  template <class... Rest, __If<sizeof...(Rest) + 1 == Columns, int> = 0>
  matrix(__Column first, Rest... rest) : __columns{first, rest...} {}
  __INDEXING(__Column)
};

#define __MATRIX_NAMES(T, Columns)              \
  using T##Columns##x2 = matrix<T, Columns, 2>; \
  using T##Columns##x3 = matrix<T, Columns, 3>; \
  using T##Columns##x4 = matrix<T, Columns, 4>;
__MATRIX_NAMES(half, 2)
__MATRIX_NAMES(half, 3)
__MATRIX_NAMES(half, 4)
__MATRIX_NAMES(float, 2)
__MATRIX_NAMES(float, 3)
__MATRIX_NAMES(float, 4)

}  // namespace metal
