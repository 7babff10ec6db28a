#pragma once

// The compiler's vector types, at the target's width.

template <typename T>
constexpr size_t kLanes = kVectorBytes / sizeof(T);

template <typename T, size_t N>
struct VectorOf {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias
  typedef T Type __attribute__((vector_size(N * sizeof(T))));
};

template <typename T, size_t N = kLanes<T>>
using Vector = typename VectorOf<T, N>::Type;

// A vector of T from values of any type, at any alignment.
template <typename T, typename Stored>
NEUROICA_INLINE Vector<T> load_as(const Stored* from) {
  Vector<Stored, kLanes<T>> stored;
  std::memcpy(&stored, from, sizeof stored);
  return __builtin_convertvector(stored, Vector<T>);
}

template <typename T>
NEUROICA_INLINE Vector<T> load(const T* from) {
  return load_as<T>(from);
}

template <typename Stored, typename V>
NEUROICA_INLINE void store(Stored* to, V vector) {
  using Converted = Vector<Stored, sizeof(V) / sizeof(vector[0])>;
  const Converted stored = __builtin_convertvector(vector, Converted);
  std::memcpy(to, &stored, sizeof stored);
}

template <typename To, typename From>
NEUROICA_INLINE To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

template <typename V>
NEUROICA_INLINE double sum_lanes(V vector) {
  double sum = 0;
  NEUROICA_UNROLL
  for (size_t i = 0; i < sizeof(V) / sizeof(vector[0]); ++i) sum += vector[i];
  return sum;
}
