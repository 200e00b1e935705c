// Which instruction sets this build has, and which of them this processor can run.
#include "program.h"

#if defined(__x86_64__)

static bool has_avx2(void) { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

#if defined(ANN_EMULATE_AVX512)
#define has_avx512 has_avx2
#define has_avx512_vnni has_avx2
#define has_halves has_avx2
#else
static bool has_avx512(void) {
  return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512vl");
}
static bool has_avx512_vnni(void) { return has_avx512() && __builtin_cpu_supports("avx512vnni"); }
static bool has_halves(void) { return __builtin_cpu_supports("avx512bf16"); }
#endif

#define VECTOR_ISAS(X) X(avx512_vnni) X(avx512) X(avx2)

#elif defined(__aarch64__)

#if defined(__APPLE__)
#include <sys/sysctl.h>
static bool has_feature(const char *name) {
  int present = 0;
  size_t size = sizeof present;
  return !sysctlbyname(name, &present, &size, NULL, 0) && present;
}
static bool has_neon_dot(void) { return has_feature("hw.optional.arm.FEAT_DotProd"); }
static bool has_neon_i8mm(void) { return has_feature("hw.optional.arm.FEAT_I8MM"); }
static bool has_halves(void) { return has_feature("hw.optional.arm.FEAT_FP16"); }
#else
#include <sys/auxv.h>
enum {
  HAS_HALVES = 1 << 10,
  HAS_DOT_PRODUCT = 1 << 20,
  HAS_I8MM = 1 << 13
};  // Older C libraries lack the names.
static bool has_neon_dot(void) { return getauxval(AT_HWCAP) & HAS_DOT_PRODUCT; }
static bool has_neon_i8mm(void) { return has_neon_dot() && getauxval(AT_HWCAP2) & HAS_I8MM; }
static bool has_halves(void) { return getauxval(AT_HWCAP) & HAS_HALVES; }
#endif
static bool has_neon(void) { return true; }

#define VECTOR_ISAS(X) X(neon_i8mm) X(neon_dot) X(neon)

#else
#define VECTOR_ISAS(X)
static bool has_halves(void) { return false; }
#endif

static bool has_portable(void) { return true; }

#define DECLARE(name) extern const ann_isa ann_isa_##name;
#define ENTRY(name) {&ann_isa_##name, has_##name},

VECTOR_ISAS(DECLARE)
DECLARE(portable)

static const struct {
  const ann_isa *isa;
  bool (*supported)(void);
} isas[] = {VECTOR_ISAS(ENTRY) ENTRY(portable){NULL, NULL}};

const ann_isa *ann_isa_at(int32_t index) { return isas[index].isa; }
bool ann_isa_supported(int32_t index) { return isas[index].supported(); }
bool ann_halves_supported(void) { return has_halves(); }
