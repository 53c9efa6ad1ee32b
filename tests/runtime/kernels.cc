// Kernels for hand-built artifacts, with the signature of generated ones.

#include <cstdint>

#define KERNEL(name)                                                                 \
  extern "C" __attribute__((visibility("default"))) void name(void* const* operands, \
                                                              int64_t begin, int64_t end)

/// operands[0][i] += operands[1][i], in f32.
KERNEL(add) {
  for (int64_t i = begin; i < end; ++i) {
    static_cast<float*>(operands[0])[i] += static_cast<const float*>(operands[1])[i];
  }
}

/// The same, unless the fault code operands[2] is set.
KERNEL(guarded_add) {
  if (*static_cast<const int64_t*>(operands[2]) == 0) add(operands, begin, end);
}

/// Sets the fault code operands[0] for check 0 if the f32 operands[1][0] is negative.
KERNEL(check_sign) {
  auto value = static_cast<int64_t>(*static_cast<const float*>(operands[1]));
  *static_cast<int64_t*>(operands[0]) =
      value < 0 ? (int64_t{32767} << 48) + (int64_t{1} << 47) + value : 0;
}

KERNEL(stamp) { *static_cast<float*>(operands[0]) = STAMP; }
