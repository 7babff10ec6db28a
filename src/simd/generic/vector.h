#pragma once

// The compiler's vector types, at the target's width.

template <typename T>
constexpr size_t kLanes = kVectorBytes / sizeof(T);

template <typename T, size_t N>
struct VectorOf {
  // NOLINTBEGIN(modernize-use-using): GCC drops attributes from an alias
  typedef T Type __attribute__((vector_size(N * sizeof(T))));
  typedef T InMemory __attribute__((vector_size(N * sizeof(T)),
                                    aligned(sizeof(T)), may_alias));
  // NOLINTEND(modernize-use-using)
};

template <typename T, size_t N = kLanes<T>>
using Vector = typename VectorOf<T, N>::Type;

// A vector of T from values of any type, at any alignment.
template <typename T, typename Stored>
NEUROICA_INLINE Vector<T> load_as(const Stored* from) {
  using InMemory = typename VectorOf<Stored, kLanes<T>>::InMemory;
  return __builtin_convertvector(*reinterpret_cast<const InMemory*>(from),
                                 Vector<T>);
}

template <typename T>
NEUROICA_INLINE Vector<T> load(const T* from) {
  return load_as<T>(from);
}

template <typename Stored, typename V>
NEUROICA_INLINE void store(Stored* to, V vector) {
  using Converted = VectorOf<Stored, sizeof(V) / sizeof(vector[0])>;
  *reinterpret_cast<typename Converted::InMemory*>(to) =
      __builtin_convertvector(vector, typename Converted::Type);
}

// AVX-512's foundation has no arithmetic on bytes.
constexpr size_t kByteLanes = kVectorBytes < 32 ? kVectorBytes : 32;
using Bytes = Vector<std::int8_t, kByteLanes>;

NEUROICA_INLINE Bytes load_bytes(const std::int8_t* from) {
  using InMemory = VectorOf<std::int8_t, kByteLanes>::InMemory;
  return *reinterpret_cast<const InMemory*>(from);
}

template <typename V>
NEUROICA_INLINE V larger(V a, V b) {
  return a > b ? a : b;
}

template <typename V>
NEUROICA_INLINE V smaller(V a, V b) {
  return a < b ? a : b;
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
